"""The first stage of correctly rounded atan, in two words of the argument's own format."""

from typing import NamedTuple

from nolibm._core.ir import Value, fma, lookup, maximum, minimum
from nolibm._math.blocks.bits import flip_sign, sign_of
from nolibm._math.blocks.polynomial import horner
from nolibm._math.blocks.ziv import Fast
from nolibm._math.constants import Stored


class Directions(NamedTuple):
    """Each row is a slope with its angle in two words. The first slope is 0, and the last is as good as infinite."""

    reach: float  # the row of |x| is found from its leading bits, once it is clamped between 1 / reach and reach
    split_bits: int  # each binade holds 2**split_bits rows
    columns: tuple[tuple[float, ...], ...]
    polynomial: tuple[float, ...]  # atan t = t + t**3 p(t**2)
    error: float  # relative to the low word


class StageFits:
    directions = Stored(Directions)


def atan(x: Value, c: Directions) -> tuple[Fast, None]:
    """atan s = angle + atan(top / bottom), where the point (1, s) is turned back by the row's angle.

    t is what the high word holds of that quotient, so one remainder restores both the division and the sum.
    """
    fmt = x.format
    size = minimum(2.0 ** (2 * fmt.precision), abs(x))  # from there on the result is pi/2
    clamped = minimum(c.reach * 63 / 64, maximum(1 / c.reach, abs(x)))  # the upper end lies inside the last row
    row = clamped.bits >> (fmt.mantissa_bits - c.split_bits)
    slope, angle, angle_lo = (lookup(column, row, fmt) for column in c.columns)
    top, bottom = size - slope, fma(size, slope, 1)  # the first is exact, except in the last row
    inverse = 1 / bottom
    hi = fma(top, inverse, angle)
    t = hi - angle
    t_lo = fma(-t, fma(size, slope, 1 - bottom), fma(-t, bottom, top)) * inverse
    z = t * t
    lo = fma(z, fma(t, horner(z, c.polynomial), -t_lo), angle_lo + t_lo)
    return Fast(hi, lo, c.error, lo, lambda y: flip_sign(y, sign_of(x))), None
