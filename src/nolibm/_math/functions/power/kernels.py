"""pow: |x|**y = b**(y log_b |x|). The product magnifies the logarithm's error by up to the exponent range, so each body
takes the logarithm with that many bits to spare. One rare path then sees to signs and special values.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._core.ir import Value, maximum, minimum, rare, rint, where
from nolibm._core.ir.claims import Allowance, Computes, Raises, state
from nolibm._math.blocks.bits import (
    flip_sign,
    frexp_normal,
    is_not_positive_normal,
    is_outside,
    scale_subnormal,
    sign_of,
)
from nolibm._math.blocks.division import divide_double
from nolibm._math.blocks.doubleword import Double, fast_two_sum, horner_double, multiply, two_product, two_sum
from nolibm._math.blocks.exponential import Reduction, exponential_of_double
from nolibm._math.blocks.narrowing import round_to_odd
from nolibm._math.blocks.polynomial import Polynomial, horner, horner_by_length, mul_add
from nolibm._math.blocks.table_log import TableLog, add_logs, find_cell
from nolibm._math.constants import Stored
from nolibm._math.functions.exponential import kernels as exponential
from nolibm._math.functions.exponential.fused import by_eighths
from nolibm._math.functions.logarithm import kernels as logarithm
from nolibm._math.functions.power.overflow import with_exact_overflow

# Some narrow powers, such as 47**2 in float16, lie exactly on a midpoint. A result this many bits beyond the format's
# precision from one is taken to lie on it; a sweep of all pairs shows that no other comes as close.
_TIE_BITS = 32


class WideConstants(NamedTuple):
    log_series: logarithm.Series
    log: logarithm.LogConstants
    exp2: tuple[float, ...]


class DoubleWordConstants(NamedTuple):
    lowest: float
    log2: tuple[tuple[float, ...], ...]
    exp2: tuple[tuple[float, ...], ...]


class Fits:
    short_exp2 = Stored(Polynomial)
    long_exp2 = Stored(Polynomial)
    double_words = Stored(DoubleWordConstants)


def power(x: Value, y: Value, c: Any, size: Callable[..., Value], **options: Any) -> Value:
    """`size` gives |x|**y for finite non-zero x and moderate y. The rest is C's table of special cases."""
    fmt = x.format
    moderate = 2.0 ** (fmt.bits + 1)  # beyond it, even the neighbours of 1 overflow or vanish
    usual = size(x, y, c, **options)

    def repair() -> Value:
        base, finite = abs(x), ~is_outside(abs(x), fmt.smallest, fmt.largest)
        limit = where(base == 1, 1.0, where((base > 1) != (y > 0), 0.0, math.inf, fmt))
        result = where(finite & (abs(y) < moderate), usual, limit)
        whole = rint(y) == y
        result = where(whole & (rint(y * 0.5) * 2 != y), flip_sign(result, sign_of(x)), result)
        undefined = (x != x) | (y != y) | (finite & (x < 0) & ~whole)
        return where((y == 0) | (x == 1), 1.0, where(undefined, math.nan, result))

    return rare(is_not_positive_normal(x) | ~(abs(y) < moderate), usual, repair)


def _normalised(x: Value) -> tuple[Value, Value]:
    """Returns |x| as a normal number times 2**shift."""

    def repair() -> tuple[Value, Value]:
        tiny = abs(x) < x.format.smallest_normal
        return where(tiny, scale_subnormal(abs(x)), abs(x)), where(tiny, x.format.emin, 0.0, x.type)

    return rare(is_not_positive_normal(x), (x, x.const(-0.0)), repair)


def size_by_table(x: Value, y: Value, c: TableLog) -> Value:
    """The logarithm's error, magnified, costs the result under 0.2 ULP."""
    normal, shift = _normalised(x)
    cell = find_cell(normal, c)
    words, largest = add_logs(cell._replace(k=cell.k + shift), c), x.format.largest
    allowance = Allowance(c.error, c.far_errors[0], c.far_errors[1], floor=0.0)
    state(Computes(words, "log size", [x], (-largest, largest), allowance))
    log = fast_two_sum(*words)
    hi, lo = two_product(y, log.hi)
    lo = mul_add(y, log.lo, lo)
    if x.format is FLOAT64 and x.can("fma"):
        size = by_eighths(hi, exponential.Fits.eighths(x, "e"), "e", lo)
    else:
        size = exponential_of_double(Double(hi, lo), "e")
    state(Raises(size, hi, lo, (-(2.0**80), 2.0**80), 0.1875 * 2.0**-x.format.precision))
    return with_exact_overflow(size, hi, sum(c.log_two), x, y)


def size_in_float64(x: Value, y: Value, c: WideConstants) -> Value:
    """float64 has the bits to spare, and the range: its cast to float32 does the overflow and underflow."""
    exponent = _wide_exponent(x, y, c)
    return with_exact_overflow(rounded_power(exponent, c), exponent, 1.0, x, y)


def size_in_both_widths(x: Value, y: Value, c: WideConstants, exp2: Callable[..., Value]) -> Value:
    """This is `size_in_float64` with fewer operations on float64: x is split as a float32, and the clamps are on the
    rare path.
    """
    normal, shift = _normalised(x)
    m, k = frexp_normal(normal, FLOAT32.round(c.log.lowest))
    exponent = y.cast(FLOAT64) * c.log_series((m - 1).cast(FLOAT64), (k + shift).cast(FLOAT64), c.log)

    def beyond() -> Value:
        clamped = maximum(minimum(exponent, 2 * FLOAT32.bias), -2 * FLOAT32.bias)
        return with_exact_overflow(rounded_power(clamped, c), clamped, 1.0, x, y)

    return rare(abs(exponent) > -FLOAT32.emin - 1, exp2(exponent, c), beyond)


def rounded_power(exponent: Value, c: WideConstants) -> Value:
    return _wide_power(exponent, c).bitcast(FLOAT64).cast(FLOAT32)


def power_in_float32(exponent: Value, c: WideConstants) -> Value:
    """Only the logarithm needs bits to spare."""
    steps = Reduction(exponent)
    power = horner(steps.rest().cast(FLOAT32), (1.0, *exponential.Fits.binary(FLOAT32).polynomial))
    return (power.bits + steps.field(FLOAT32)).bitcast(FLOAT32)


def narrow_size_in_float64(x: Value, y: Value, c: WideConstants, result: Format) -> Value:
    """The power is first rounded at `_TIE_BITS`, which puts one that belongs on a midpoint there."""
    bits, unit = _wide_power(_wide_exponent(x, y, c), c), 1 << (FLOAT64.precision - result.precision - _TIE_BITS)
    return round_to_odd(((bits + unit // 2) & -unit).bitcast(FLOAT64), result).cast(FLOAT32)


def _wide_exponent(x: Value, y: Value, c: WideConstants) -> Value:
    """Returns y log2 |x|, held where its power is a normal float64."""
    m, k = frexp_normal(abs(x).cast(FLOAT64), c.log.lowest)
    reach = 2 * FLOAT32.bias
    return maximum(minimum(y.cast(FLOAT64) * c.log_series(m - 1, k, c.log), reach), -reach)


def _wide_power(exponent: Value, c: WideConstants) -> Value:
    """Returns the bits of 2**exponent."""
    steps = Reduction(exponent)
    return horner_by_length(steps.rest(), c.exp2).bits + steps.field()


def size_in_double_words(x: Value, y: Value, c: DoubleWordConstants, result: Format) -> Value:
    """This serves narrow formats without float64. Their y and m are so short that y * k, m - 1 and m + 1 are exact."""
    normal, shift = _normalised(x)
    m, k = frexp_normal(normal, c.lowest)
    s = fast_two_sum(*divide_double(m - 1, m + 1))
    log = multiply(horner_double(multiply(s, s), c.log2), s)
    whole, part = y * (k + shift), two_product(log.hi, y)
    estimate, reach = whole + part.hi, FLOAT32.bias + FLOAT32.precision
    steps = Reduction(estimate)
    head = two_sum(whole - steps.n, part.hi)
    hi, lo = horner_double(two_sum(head.hi, head.lo + mul_add(log.lo, y, part.lo)), c.exp2)
    lo = where(abs(lo) < 2.0 ** -(result.precision + _TIE_BITS), 0.0, lo)
    step = where(estimate < 0, -64 << FLOAT32.mantissa_bits, 64 << FLOAT32.mantissa_bits, FLOAT32.unsigned)
    first = (round_to_odd(Double(hi, lo), result).bits + steps.field() - step).bitcast(FLOAT32)
    scaled = first * (step + FLOAT32.encode(1.0)).bitcast(FLOAT32)
    return where(abs(estimate) > reach, where(estimate < 0, 0.0, math.inf, FLOAT32), scaled)
