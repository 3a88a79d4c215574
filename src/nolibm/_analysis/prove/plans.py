"""A proof starts from the boxes that its statement lays out, and from plain ones for all other inputs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from flint import arb, arb_poly

from nolibm._analysis.prove.blocks import MOST_OCTAVES
from nolibm._analysis.prove.coverage import covered_intervals, gaps
from nolibm._math.enclosures.balls import ZERO, neighbour, to_float, two_to
from nolibm._math.enclosures.boxes import Box, Region
from nolibm._math.enclosures.forms import TINY, Application, Form, Span, Truncation, Unknowns
from nolibm._math.enclosures.layouts import Scope, Statement, in_pieces, octave_box


def left_out(statement: Statement, scope: Scope) -> list[Span]:
    """Returns the inputs that need no box. A block gets boxes for its single points, unless it has a pole there."""
    if not scope.domain:
        return [(arb(x), arb(x)) for x in statement.single_points]
    return scope.outside() if statement.smooth else [*scope.outside(), (ZERO, ZERO)]


def plan(statement: Statement, scope: Scope) -> list[Box]:
    """Returns the symbolic boxes, and plain ones for what those leave."""
    boxes = list(statement.pairs(scope)) if statement.pairs else _of_one_argument(statement, scope)
    if statement.leaves_power and scope.summarised:
        boxes = [replace(box, first=-MOST_OCTAVES, last=MOST_OCTAVES) for box in boxes]
    return boxes


def _of_one_argument(statement: Statement, scope: Scope) -> list[Box]:
    fmt = scope.format
    boxes = [box for sign in (-1, 1) for box in statement.layout(scope, sign)]
    if statement.is_smooth_at_zero:
        boxes += [octave_box("tiny octaves", fmt, sign, fmt.emin + 2, TINY - 3) for sign in (-1, 1)]
    if scope.domain:
        boxes = [part for box in boxes for part in _inside(box, *scope.domain)]
        if statement.smooth and scope.domain[0] <= 0 <= scope.domain[1]:
            boxes.append(Box(Region("zero", fmt), ZERO, ZERO))
    for low, high in gaps(fmt, [*covered_intervals(boxes), *left_out(statement, scope)]):
        defined = statement.low <= low and high <= statement.high
        region = Region("single binades" if defined else "outside the domain", fmt, defined=defined)
        boxes += [Box(region, *span) for span in in_pieces(low, high, fmt)]
    return boxes


def _inside(box: Box, low: float, high: float) -> Iterator[Box]:
    """Yields the part of the box whose values of m keep it within the bounds."""
    if low <= box.bounds[0] and box.bounds[1] <= high:
        yield box
    elif box.last - box.first <= 1 << 12:  # any more are too many to try
        ends = ((m, replace(box, first=m, last=m).bounds) for m in range(box.first, box.last + 1))
        if kept := [m for m, (start, end) in ends if low <= start and end <= high]:
            yield replace(box, first=kept[0], last=kept[-1])


def by_results(statement: Statement, box: Box, truncation: Truncation) -> list[Box]:
    """Returns boxes of results that hold a box of arguments, if the statement has an inverse and they are not tiny.

    Each is so narrow that its arguments have a series.
    """
    inverse = statement.slow.inverse
    if not inverse or box.region.kind != "plain" or not box.region.defined:
        return [box]
    low, high = inverse.result(box.low).lower(), inverse.result(box.high).upper()
    if max(-low, high) < two_to(TINY + 2):
        return [box]
    if low < 0 < high:  # the floats beside the zero keep the results away from it
        zero, fmt = inverse.argument(Unknowns(0, 0, truncation).constant(0)).span[0], box.region.format
        zero = to_float(zero, fmt)
        spans = (box.low, neighbour(zero, fmt, -1)), (zero, zero), (neighbour(zero, fmt, 1), box.high)
        parts = (part for span in spans for part in box.child(*span))
        return [found for part in parts for found in by_results(statement, part, truncation)]
    pending, found = [Box(replace(box.region, kind="results"), low, high)], []
    while pending:
        x = inverse.argument((part := pending.pop()).t(Unknowns(0, 0, truncation)))
        if x.spread < abs(x.poly[1]) * two_to(-truncation.bits // 3):
            found.append(part)
        else:
            pending += part.halves()
    return found


def argument_for(statement: Statement, result: Form) -> Form:
    """Returns the argument with this result, which the true value then finds again. It has no ball and no noise."""
    assert statement.slow.inverse
    x, space = statement.slow.inverse.argument(result), result.space
    middle = Form(space, arb_poly([c.mid() for c in x.poly.coeffs()]), {})
    x = middle.widened((x - middle).size).within(*x.span).with_noise_as_symbol()
    space.applied.append(Application("result", x, result))
    return x
