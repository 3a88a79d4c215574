"""The prover takes a point by the ratio of its coordinates."""

import itertools
from collections.abc import Iterator

from flint import arb, arb_series

from nolibm._math.enclosures.balls import ZERO, two_to
from nolibm._math.enclosures.boxes import Box, Region
from nolibm._math.enclosures.elementary import is_negative, magnitude, monotonic, over, quotient
from nolibm._math.enclosures.forms import TINY, Form
from nolibm._math.enclosures.layouts import Hug, Scope, SlowPath, Statement, all_ratios, in_pieces, octave_box, ratios

_WIDTH = 40  # binades of a ratio in one box

atan = monotonic(arb.atan, arb_series.atan)


def _of_slope(x: Form) -> Form:
    if not x.scale or x.is_tiny:
        return atan(x)
    return x.space.constant(arb.pi() / 2 * x.span[0].sgn()) - atan(x.inverse_root(1))


def _slopes(scope: Scope, sign: int) -> Iterator[Box]:
    """A slow path needs several boxes for the reciprocal in each octave, so there large ones are taken together."""
    if scope.unscaled:
        yield octave_box("whole octaves", scope.format, sign, 1 - TINY, scope.format.emax)


def atan2(y: Form, x: Form) -> Form:
    rise, run = magnitude(y), magnitude(x)
    if rise.size <= run.size:
        angle = rise if rise.size.is_zero() else atan(quotient(rise, run))
    else:
        angle = arb.pi() / 2 - atan(quotient(run, rise))
    angle = arb.pi() - angle if is_negative(x) else angle
    return -angle if is_negative(y) else angle


def _points(scope: Scope) -> Iterator[Box]:
    """The ordinary kernels rescale beyond half the range. On the axes, a zero's sign counts."""
    fmt = scope.format
    smallest, largest = arb(fmt.smallest), arb(fmt.largest)
    if scope.unscaled:
        spans = (-largest, -smallest), (ZERO, ZERO), (smallest, largest)
        yield from (Box(Region("quadrants", fmt, other=x), *y) for y, x in itertools.product(spans, repeat=2))
        return
    if not scope.ordinary:
        yield from ratios(fmt)
        return
    edges = map(two_to, range(fmt.emin - 2 * fmt.mantissa_bits, 0, _WIDTH))
    yield from all_ratios(fmt, fmt.emax // 2 - 3, [smallest * two_to(-fmt.emax - 1), *edges])
    for span in (*in_pieces(smallest, largest, fmt), *in_pieces(-largest, -smallest, fmt)):
        yield Box(Region("axes", fmt, other=(ZERO, ZERO)), *span)
        yield Box(Region("axes", fmt, other=span), ZERO, ZERO)


def _slope(y: Form, x: Form) -> Hug:
    """A small angle is nearer 0 than its slope, and a quotient of floats is a midpoint or 2**-107 away from any."""
    return Hug(quotient(y, x), 1 if is_negative(y) else -1, 2.0**-110)


STATEMENTS = {
    "atan": Statement(_of_slope, _slopes),
    "atanpi": Statement(over(_of_slope, arb.pi), _slopes),
    "atan2": Statement(atan2, pairs=_points, slow=SlowPath(hugs=_slope, by_quotient=True)),
    "atan2pi": Statement(over(atan2, arb.pi), pairs=_points, slow=SlowPath(by_quotient=True)),
}
