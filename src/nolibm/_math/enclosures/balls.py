"""Exact steps between Arb's balls and the float formats. A bound is a ball of radius 0."""

import math
from functools import cache

from flint import arb

from nolibm._core.formats import Format

PRECISION = 320  # bits; a slow path has 150, and its argument may cancel 60 more
ZERO, ONE, UNIT = arb(0), arb(1), arb(0, 1)


@cache
def two_to(n: int) -> arb:
    return arb((1, n))


def parts(x: arb) -> tuple[int, int]:
    """Returns an odd mantissa, or 0, and its exponent."""
    mantissa, exponent = x.man_exp()
    return int(mantissa), int(exponent)


def floor_log2(x: arb) -> int:
    mantissa, exponent = parts(x)
    return exponent + mantissa.bit_length() - 1


def ceil_log2(x: arb) -> int:
    mantissa, exponent = parts(x)
    return exponent + (abs(mantissa) - 1).bit_length()


def floor(x: arb) -> int:
    """Returns the floor of the ball's lower end."""
    mantissa, exponent = parts(x.lower())
    return mantissa << exponent if exponent >= 0 else mantissa >> -exponent


def ceil(x: arb) -> int:
    return -floor(-x)


def to_multiple(x: arb, place: int, direction: int = 0) -> arb:
    """Rounds x to a multiple of 2**place: downward for a negative direction, upward for a positive one, and else to
    nearest even.
    """
    mantissa, exponent = parts(x)
    if exponent >= place:
        return x
    shift = place - exponent
    kept = mantissa >> shift
    lost, half = mantissa - (kept << shift), 1 << (shift - 1)
    up = direction > 0 if direction else lost > half or (lost == half and kept & 1 == 1)
    return arb((kept + up, place))


def to_float(x: arb, fmt: Format, direction: int = 0) -> arb:
    """Rounds x to the format, with no upper limit on the exponent."""
    return x if x.is_zero() else to_multiple(x, last_place(x, fmt), direction)


def last_place(x: arb, fmt: Format) -> int:
    """Returns the exponent of a bound's ulp."""
    return (fmt.emin if x.is_zero() else max(floor_log2(x), fmt.emin)) - fmt.mantissa_bits


def neighbour(x: arb, fmt: Format, direction: int) -> arb:
    """Returns the next float in a direction."""
    return to_float(x + direction * two_to(last_place(x, fmt) - 2), fmt, direction)


def upward(x: arb) -> float:
    """Returns a float that is no less than a positive ball."""
    nearest = float(x.upper())
    return math.nextafter(nearest, math.inf) if nearest < x.upper() else nearest
