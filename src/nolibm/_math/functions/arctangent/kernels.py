"""atan and atan2. atan x is atan2(x, 1).

Reflections bring the point into the first octant, where the slope is small / large. From a slope of 1/4 up, the point
is then turned back by the tilt, atan(1/2), which leaves

    t = (small - large / 2) / (large + small / 2),    |t| <= 1/3,

with an exact numerator. The result's magnitude is that of quarters * pi/2 + tilt + atan t, for quarters from -2 to 1.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from nolibm._core.formats import FLOAT32, Format
from nolibm._core.ir import Value, maximum, minimum, rare, where
from nolibm._math.blocks.bits import flip_sign, is_outside, sign_of
from nolibm._math.blocks.division import divide, divide_double
from nolibm._math.blocks.doubleword import Double, fast_two_sum, multiply, two_sum
from nolibm._math.blocks.narrowing import round_to_odd
from nolibm._math.blocks.polynomial import horner, horner_by_length, mul_add
from nolibm._math.constants import Stored
from nolibm._math.functions.arctangent import by_rows

_DOUBLE_TERMS = 4  # of the precise series; the others are under 2**-19 of the result, so their roundings are negligible
_TINY_ANGLE = 2.0**-14  # below it, atan t is t to a fiftieth of a float32 ulp


class ArctangentConstants(NamedTuple):
    polynomial: tuple[float, ...]
    quarter_turn: tuple[float, ...]
    tilt: tuple[float, ...] = ()  # none where the polynomial serves the whole octant


class PreciseSeries(NamedTuple):
    polynomial: tuple[tuple[float, ...], ...]


class Fits:
    careful = Stored(ArctangentConstants)
    tilted = Stored(ArctangentConstants)
    whole_octant = Stored(ArctangentConstants)  # by the format stored
    tilts = Stored(by_rows.Tilts)
    precise = Stored(PreciseSeries)
    half_turns = Stored(ArctangentConstants)  # with its angles lifted
    half_turns_loose = Stored(ArctangentConstants)  # atan(t) / (pi t), in t**2


class Octant(NamedTuple):
    small: Value
    large: Value
    quarters: Value

    @property
    def slope(self) -> Value:
        """Returns the slope of the tilt, or 0 where the point stays."""
        return where(self.large < self.small * 4, 0.5, 0.0, self.small.type)


Angle: TypeAlias = Callable[..., Value]  # it takes the octant, the constants and perhaps a narrow format


def atan(x: Value, c: ArctangentConstants, angle: Angle) -> Value:
    size = minimum(2.0 ** (2 * x.format.precision), abs(x))  # from there on the result is pi/2
    octant = Octant(minimum(1, size), maximum(size, 1), where(size > 1, -1.0, 0.0, x.type))
    return flip_sign(angle(octant, c), sign_of(x))


def atan2(y: Value, x: Value, c: ArctangentConstants, angle: Angle, **options: Format) -> Value:
    width, height = abs(x), abs(y)
    steep = where(width < height, 1.0, 0.0, x.type)
    quarters = where(x.signed_bits < 0, mul_add(steep, 3, -2), -steep)
    # The order of the operands sends a NaN in x to small, and one in y to large.
    octant = Octant(*_rescale(minimum(height, width), maximum(width, height)), quarters)
    return flip_sign(angle(octant, c, **options), sign_of(y))


def _rescale(small: Value, large: Value) -> tuple[Value, Value]:
    """Returns the same slope with large from 8 to 2**(emax - 4), so that no remainder underflows by enough to matter.

    At the origin and at infinity, it is the slope that Annex F implies.
    """
    fmt = large.format
    reach = fmt.emax // 2 - 3
    factor = 2.0 ** (reach + 4)

    def rescale_extremes() -> tuple[Value, Value]:
        first, second = (where(large < 1, up, 2.0**-3, fmt) for up in (factor, 2.0 ** (reach + fmt.precision + 4)))
        infinite = large == math.inf
        scaled = where(infinite, where(small == math.inf, factor, small * 0), small * first * second)
        return scaled, where(infinite | (large == 0), factor, large * first * second)

    return rare(is_outside(large, 2.0**-reach, 2.0**reach), (small * factor, large * factor), rescale_extremes)


def arc_polynomial(z: Value, c: ArctangentConstants) -> Value:
    return horner_by_length(z, c.polynomial, longest=7)


def _series(t: Value, c: ArctangentConstants) -> Value:
    z = t * t
    return mul_add(t * z, arc_polynomial(z, c), t)


def angle_directly(octant: Octant, c: ArctangentConstants) -> Value:
    """One series serves the whole octant. In float32, its extra terms cost less than the tilt does."""
    return abs(mul_add(octant.quarters, c.quarter_turn[0], _series(divide(octant.small, octant.large), c)))


def angle_by_tilt(octant: Octant, c: ArctangentConstants) -> Value:
    (small, large, quarters), slope = octant, octant.slope
    t = divide(mul_add(slope, -large, small), mul_add(slope, small, large))
    return abs(mul_add(quarters, c.quarter_turn[0], mul_add(slope, 2 * c.tilt[0], _series(t, c))))


def rotate_back(octant: Octant, c: ArctangentConstants) -> tuple[Double, Double]:
    """Returns t, and the angle to add to atan t."""
    (small, large, quarters), slope = octant, octant.slope
    bottom = mul_add(slope, small, large)
    t = divide_double(mul_add(slope, -large, small), Double(bottom, mul_add(slope, small, large - bottom)))
    hi, lo = (mul_add(quarters, turn, slope * (2 * tilt)) for turn, tilt in zip(c.quarter_turn, c.tilt, strict=True))
    return t, Double(hi, lo)


def angle_carefully(octant: Octant, c: ArctangentConstants) -> Value:
    """atan(hi + lo) = hi + hi z p(z) + lo (1 - z), with z = hi**2."""
    t, start = rotate_back(octant, c)
    z = t.hi * t.hi
    head = fast_two_sum(start.hi, t.hi)
    return abs(head.hi + mul_add(z, mul_add(t.hi, arc_polynomial(z, c), -t.lo), (head.lo + start.lo) + t.lo))


def angle_precisely(octant: Octant) -> Double:
    """Computes the angle in float32 double-words throughout, to about 2**-43."""
    t, start = rotate_back(octant, Fits.careful(FLOAT32))
    terms = [(1.0, 0.0), *Fits.precise(FLOAT32).polynomial]
    z = multiply(t, t)
    series = Double(horner(z.hi, [hi for hi, _ in terms[_DOUBLE_TERMS + 1 :]]), z.hi.const(0))
    for hi, lo in reversed(terms[: _DOUBLE_TERMS + 1]):
        product = multiply(z, series)
        head = fast_two_sum(z.hi.const(hi), product.hi)
        series = Double(head.hi, head.lo + (product.lo + lo))
    within = multiply(t, series)
    head = two_sum(start.hi, within.hi)
    return fast_two_sum(head.hi, head.lo + (within.lo + start.lo))


def angle_for_narrow(octant: Octant, c: ArctangentConstants, narrow: Format) -> Value:
    """Returns a float32 that rounds as the true angle does: the plain one, unless its error could carry it past a
    midpoint.
    """
    angle = angle_directly(octant, c)

    def settle() -> Value:
        precise = angle_precisely(octant)
        size = abs(precise.hi)
        # A tiny angle lies just under its slope, which is either on a midpoint or at least two float32 ulps from it.
        return where(size < _TINY_ANGLE, (size.bits - 1).bitcast(FLOAT32), abs(round_to_odd(precise, narrow)))

    return rare(is_near_midpoint(angle, narrow, 4 if angle.can("div") else 8), angle, settle)


def is_near_midpoint(angle: Value, narrow: Format, doubt: int) -> Value:
    """Says whether the angle is within `doubt` float32 ulps, a power of two, of a midpoint."""
    aligned = angle
    if narrow.emin > FLOAT32.emin:  # subnormal midpoints are spaced like those of the first binade
        aligned = angle + where(angle < narrow.smallest_normal, narrow.smallest_normal, 0.0, FLOAT32)
    step = 1 << (FLOAT32.precision - narrow.precision)
    return ((aligned.bits + (step // 2 + doubt)) & (step - 2 * doubt)) == 0
