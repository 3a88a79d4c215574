"""A fused multiply-add in NumPy, which has none. It gives the operation its meaning."""

from fractions import Fraction

import numpy as np

from nolibm._core.formats import FLOAT64, Array


def _two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


def _add_to_odd(a: Array, b: Array) -> Array:
    """The float64 sum rounded to odd, which a later rounding to fewer bits does not disturb."""
    total, error = _two_sum(a, b)
    inexact_and_even = (np.abs(error) > 0) & (total.view(np.uint64) & 1 == 0)
    return np.where(inexact_and_even, np.nextafter(total, np.copysign(np.inf, error)), total)


def _halves(x: Array) -> tuple[Array, Array]:
    scaled = x * (2.0**27 + 1)
    high = scaled - (scaled - x)
    return high, x - high


def fma(a: Array, b: Array, c: Array) -> Array:
    """Boldo and Melquiond's emulation by rounding to odd, on operands scaled away from the range's ends."""
    if a.dtype == np.float32:
        return _add_to_odd(a.astype(np.float64) * b, c.astype(np.float64)).astype(np.float32)
    a, b, c = np.broadcast_arrays(a, b, c)
    (ma, ea), (mb, eb), (mc, ec) = np.frexp(a), np.frexp(b), np.frexp(c)
    gap = ec - ea - eb
    (ah, al), (bh, bl), product = _halves(ma), _halves(mb), ma * mb
    high, low = _two_sum(np.ldexp(mc, np.clip(gap, -200, 200)), product)  # further down, c only breaks ties
    scaled = high + _add_to_odd(low, ((ah * bh - product) + ah * bl + al * bh) + al * bl)
    result = np.where((gap > 200) & (c != 0), c, np.ldexp(scaled, ea + eb))
    ordinary = np.isfinite(a) & np.isfinite(b) & (a != 0) & (b != 0)
    result = np.where(ordinary, np.where(np.isfinite(c), result, c), a * b + c)
    subnormal = (np.abs(result) <= FLOAT64.smallest_normal) & (np.ldexp(scaled, ea + eb + 1) != 0)
    for i in np.flatnonzero(ordinary & subnormal & ((gap <= 200) | (c == 0))):
        result[i] = FLOAT64.round(Fraction(a[i]) * Fraction(b[i]) + Fraction(c[i]))  # ldexp rounded these twice
    return result
