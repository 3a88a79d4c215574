"""xlogy and xlog1py: a logarithm in two words, times x, rounded once."""

import math

from nolibm._core.formats import Format
from nolibm._core.ir import Value, rare, where
from nolibm._math.blocks.bits import copy_sign, is_outside, scale_by, unpack
from nolibm._math.blocks.doubleword import Double, fast_two_sum, multiply, product_plus
from nolibm._math.blocks.narrowing import round_to_odd
from nolibm._math.blocks.precise.logarithms import log, log1p
from nolibm._math.blocks.precise.number import FAST, Precise


def xlogy(x: Value, y: Value, narrow: Format | None = None) -> Value:
    fmt = x.format
    is_edge = is_outside(y, fmt.smallest, fmt.largest)
    logarithm = log(Precise([where(is_edge, 1.0, y)], FAST)).tidy().double
    return _times(x, y, logarithm, is_edge, where(y > 0, y, where(y == 0, -math.inf, math.nan, fmt)), narrow)


def xlog1py(x: Value, y: Value, narrow: Format | None = None) -> Value:
    """The logarithm takes an argument far from overflow. Beyond that the 1 counts for nothing, so y is scaled."""
    fmt = x.format
    shift, is_large = fmt.precision, y > 8.0**fmt.precision
    scaled = Precise([where(is_large, y * 2.0**-shift, y)], FAST)
    hi, lo = log1p(scaled, where(is_large, shift, 0.0, fmt)).tidy().words
    edge = where(y > -1, y, where(y == -1, -math.inf, math.nan, fmt))
    return _times(x, y, Double(where(y == 0, y, hi), lo), ~((y > -1) & (y < math.inf)), edge, narrow)


def _times(x: Value, y: Value, log: Double, is_edge: Value, edge: Value, narrow: Format | None) -> Value:
    """Multiplies x by a logarithm, or by `edge` where y has none that is finite. A zero x stays on the usual path."""
    fmt, rough = x.format, x * log.hi
    if narrow:  # in float64, no product of narrow numbers leaves the range
        usual = round_to_odd(fast_two_sum(*multiply(log, (x,))), narrow)
    else:
        usual = product_plus(x, log.hi, x * log.lo)
    reach = 2.0 ** (fmt.emax // 3)  # within it, neither word of the product underflows or overflows
    is_extreme = is_outside(abs(x), 1 / reach, reach) | ((abs(log.hi) < 1 / reach) & (log.hi != 0))

    def scaled() -> Value:
        (m, i), (hi, j) = unpack(x), unpack(log.hi)
        product = usual if narrow else scale_by(product_plus(m, hi, m * scale_by(log.lo, -j)), i + j)
        is_finite = (abs(x) < math.inf) & (log.hi != 0)
        return where(is_edge, x * edge, where(is_finite, product, rough))

    value = rare((is_edge | is_extreme) & (x != 0), copy_sign(abs(usual), rough), scaled)
    return where(x == 0, where(y == y, 0.0, y), value)
