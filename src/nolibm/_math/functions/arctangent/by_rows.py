"""atan with FMA and div: atan s = atan c + atan t, with t = (s - c) / (1 + s c), for one of eight slopes c."""

from typing import NamedTuple

from nolibm._core.ir import Value, fma, lookup, minimum
from nolibm._math.blocks.bits import flip_sign, sign_of
from nolibm._math.blocks.doubleword import fast_two_sum
from nolibm._math.blocks.polynomial import horner

STRETCH, START, LAST = 6.0, 2.203125, 24.0  # the half binade of min(STRETCH s + START, LAST) is s's row


class Tilts(NamedTuple):
    slopes: tuple[float, ...]
    angles: tuple[float, ...]  # each within 1/64 ulp of its slope's
    polynomial: tuple[float, ...]  # atan t = t p(t**2)


def atan_plainly(x: Value, c: Tilts) -> Value:
    """Computes atan x in the unit of the constants."""
    t, angle = _rotate_back(x, c)
    return flip_sign(fma(t, horner(t * t, c.polynomial), angle), sign_of(x))


def atan_carefully(x: Value, c: Tilts) -> Value:
    t, angle = _rotate_back(x, c)
    z, head = t * t, fast_two_sum(angle, t)
    return flip_sign(head.hi + fma(t * z, horner(z, c.polynomial[1:]), head.lo), sign_of(x))


def _rotate_back(x: Value, c: Tilts) -> tuple[Value, Value]:
    fmt = x.format
    size = minimum(2.0 ** (2 * fmt.precision), abs(x))  # from there on the result is pi/2
    row = minimum(LAST, fma(abs(x), STRETCH, START)).bits >> (fmt.mantissa_bits - 1)
    slope = lookup(c.slopes, row, fmt)
    return (size - slope) / fma(size, slope, 1), lookup(c.angles, row, fmt)
