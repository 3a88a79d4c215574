"""Estimates of x**(-1/n) from the bit pattern, which is nearly a logarithm. Unlike a processor's, they never vary."""

from typing import NamedTuple

from nolibm._core.ir import Value
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.constants import Stored


class Estimate(NamedTuple):
    seed: int
    slope: float  # -1/n
    correction: tuple[float, ...]
    error: float


class Fits:
    estimate = Stored(Estimate)  # for each n
    one_step = Stored(Estimate)  # for n = 2, with (1 - e)**(-1/2) = 1 + e correction(e)


def inverse_root_estimate(x: Value, n: int) -> Value:
    """For n = 1, 2 or 3, and x two binades inside the normal range. Only n = 1 takes a negative x.

    In float32 it is good to 20, 10 and 15 bits; in float64 to 20, 21 and 29.
    """
    c = Fits.estimate(x, str(n))
    y = from_pattern(x, n, c)
    closeness = x * y if n == 1 else (x * y) * (y if n == 2 else y * y)
    return y * horner(closeness, c.correction)


def from_pattern(x: Value, n: int, c: Estimate) -> Value:
    """Returns a constant multiple of x**(-1/n), to a few percent."""
    fmt = x.format
    if n < 3:
        pattern = c.seed - (x.bits >> 1 if n == 2 else x.bits)
    else:  # vectors cannot divide integers, so the pattern's top is divided in a float's last places
        dropped, whole = fmt.bits - fmt.mantissa_bits + 1, 2.0**fmt.mantissa_bits
        top = ((x.bits >> dropped) | fmt.encode(whole)).bitcast(fmt)
        pattern = mul_add(top, c.slope, fmt.round(whole + (c.seed >> dropped) - whole * c.slope)).bits << dropped
    return pattern.bitcast(fmt)
