"""A proof starts from the boxes that its statement lays out, and from plain ones for all other inputs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from flint import arb

from nolibm._analysis.prove.blocks import MOST_OCTAVES
from nolibm._analysis.prove.coverage import covered_intervals, gaps
from nolibm._math.enclosures.balls import ZERO
from nolibm._math.enclosures.boxes import Box, Region
from nolibm._math.enclosures.forms import TINY, Span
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
