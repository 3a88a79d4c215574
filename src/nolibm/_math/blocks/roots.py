"""Square roots, also where the op set has none."""

import math

from nolibm._core.ir import Value, sqrt, where
from nolibm._math.blocks import estimates
from nolibm._math.blocks.bits import is_outside
from nolibm._math.blocks.division import remainder
from nolibm._math.blocks.estimates import inverse_root_estimate
from nolibm._math.blocks.polynomial import horner, mul_add


def reciprocal_root(x: Value) -> Value:
    """Computes 1 / sqrt(x) to 0.6 ULP, for a positive x that lies `precision` binades inside the normal range.

    With y cut to half a word, y**2 is exact, and so nearly is e = 1 - x y**2. Then (1 - e)**(-1/2) = 1 + e/2 + 3e**2/8.
    """
    return _corrected_root(x, inverse_root_estimate(x, 2).bits, (1 / 2, 3 / 8))


def reciprocal_root_in_one_step(x: Value) -> Value:
    """Computes 1 / sqrt(x) to 0.95 ULP in float32 with FMA, by a longer series straight from the bit pattern."""
    c = estimates.Fits.one_step(x)
    return _corrected_root(x, c.seed - (x.bits >> 1), c.correction)


def _corrected_root(x: Value, estimate: Value, series: tuple[float, ...]) -> Value:
    y = (estimate & -(1 << (x.format.precision + 1) // 2)).bitcast(x.type)
    e = remainder(1, y * y, x)
    return mul_add(y * e, horner(e, series), y)


def square_root(x: Value) -> Value:
    """Computes sqrt(x), correctly rounded, for every x."""
    if x.can("sqrt"):
        return sqrt(x)
    fmt = x.format
    small, shift = x < 1, 2 * fmt.precision  # so that no product below leaves the normal range
    scaled = x * where(small, 4.0**shift, 4.0**-fmt.precision, fmt)
    y = inverse_root_estimate(scaled, 2)
    for _ in range(2):
        y = mul_add(y * 0.5, mul_add(scaled * y, -y, 1), y)
    root = scaled * y
    # Aiming 2**-3 ulp low leaves the right result or the float below it, and Tuckerman's exact test tells which.
    below = root + mul_add(remainder(scaled, root, root), y * 0.5, root * -(2.0 ** -(fmt.precision + 3)))
    above = (below.bits + 1).bitcast(fmt)
    root = where(remainder(scaled, below, above) > 0, above, below) * where(small, 2.0**-shift, 2.0**fmt.precision, fmt)
    return where(is_outside(x, fmt.smallest, fmt.largest), where(x < 0, math.nan, x), root)
