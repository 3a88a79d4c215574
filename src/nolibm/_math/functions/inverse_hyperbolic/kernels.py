"""asinh, acosh and atanh. Each is the logarithm of a ratio a / b, where with t = 2**k near a / b

    log(a / b) = k log 2 + 2 atanh(s / 2),    s = (a - t b) / ((a + t b) / 2).

README.md derives each s, and adds up the errors.
"""

import math
from typing import NamedTuple

from nolibm._core.ir import Value, fma, rare, sqrt, where
from nolibm._math.blocks.bits import estimate_quotient, flip_sign, frexp_normal, is_outside, sign_of
from nolibm._math.blocks.division import divide_double, remainder
from nolibm._math.blocks.doubleword import Double, add_product, fast_two_sum, two_product
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.blocks.roots import square_root
from nolibm._math.constants import Stored
from nolibm._math.functions.logarithm.kernels import strict_series

_LARGEST, _LARGE = 60, 30  # as exponents: the square of the first is finite, and that of the second absorbs a 1
_LOWEST_RATIO = 25 / 32  # of a / (t b), as estimated; a little over 3/4, so that t is 2 for every x in [1/4, 1/2)


class LogOfRatio(NamedTuple):
    polynomial: tuple[float, ...]
    log_two: tuple[float, ...]  # k times the first piece is exact
    lowest: float  # sqrt(1/2)


class Fits:
    narrower = Stored(LogOfRatio)  # for |s| <= 0.344
    wider = Stored(LogOfRatio)  # for |s| <= 1/2


def asinh(x: Value, c: LogOfRatio) -> Value:
    """Computes log(|x| + sqrt(x**2 + 1))."""
    size, shift = _moderate(abs(x), 0.0)
    root = _root(add_product(x.const(1), size, size))  # exact until the 1 no longer counts
    return flip_sign(_log_of_sum(fast_two_sum(root.hi, size), root.lo, shift, c), sign_of(x))


def acosh(x: Value, c: LogOfRatio) -> Value:
    """Computes log(x + sqrt(x**2 - 1)). Near 1 the difference cancels, so the square's low word moves up."""
    size, shift = _moderate(x, 1.0)
    square = two_product(size, size)
    root = _root(fast_two_sum(square.hi - 1, square.lo))
    return _log_of_sum(fast_two_sum(size, root.hi), root.lo, shift, c)


def atanh(x: Value, c: LogOfRatio) -> Value:
    """Computes log((1 + |x|) / (1 - |x|)) / 2. The difference of two bit patterns estimates the ratio."""
    size, small = abs(x), abs(x) < 0.25
    ratio = where(small, 1.0, estimate_quotient(1 + size, 1 - size))
    m, k = frexp_normal(ratio, _LOWEST_RATIO)
    t = estimate_quotient(ratio, m)
    top = size + where(small, size, mul_add(t, size - 0.5, mul_add(t, -0.5, 1)))  # every step is exact
    bottom = mul_add(top, -0.5, 1 + size)
    s = divide_double(top, Double(bottom, mul_add(top, -0.5, (1 - bottom) + size)))
    half = _add_up(s, k, c) * 0.5
    return flip_sign(rare(size >= 1, half, lambda: where(size == 1, math.inf, math.nan, x.type)), sign_of(x))


def acosh_plainly(x: Value) -> Value:
    """Computes log1p(x - 1 + sqrt(x**2 - 1))."""
    size, shift = _moderate(x, 1.0)
    return _log_of_one_plus((size - 1) + sqrt(fma(size, size, -1)), shift)


def atanh_plainly(x: Value) -> Value:
    """Computes log1p(2 |x| / (1 - |x|)) / 2."""
    size = abs(x)
    half = _log_of_one_plus((size + size) / (1 - size), x.const(-0.0)) * 0.5
    return flip_sign(rare(~(size < 1), half, lambda: where(size == 1, math.inf, math.nan, x.type)), sign_of(x))


def _log_of_one_plus(x: Value, shift: Value) -> Value:
    """Computes log(1 + x) + shift log 2. For an x that is neither negative nor huge, so there is no rare path."""
    (series, c), total = strict_series(x, "1+"), 1 + x
    m, k = frexp_normal(total, c.lowest)
    scale = estimate_quotient(m, total)
    return series(fma(x, scale, scale - 1), k + shift, c)


def _moderate(x: Value, least: float) -> tuple[Value, Value]:
    """Returns x / 2**shift, whose square is finite. At infinity and outside the domain, the shift is the result."""

    def scale() -> tuple[Value, Value]:
        m, k = frexp_normal(x, 2.0**_LARGE)
        return m, where(x > least, where(x < math.inf, k, x), math.nan)

    return rare(is_outside(x, least, 2.0**_LARGEST), (x, x.const(0)), scale)


def _root(z: Double) -> Double:
    """The low word is the remainder over twice the root. That divisor's estimate is exact at 1, where it must be."""
    hi = square_root(z.hi)
    return Double(hi, (remainder(z.hi, hi, hi) + z.lo) * estimate_quotient(hi.const(0.5), hi))


def _log_of_sum(a: Double, rest: Value, shift: Value, c: LogOfRatio) -> Value:
    """Computes log(a + rest) + shift log 2. With f = (a + rest) / t - 1, s is f / (1 + f / 2)."""
    m, k = frexp_normal(a.hi, c.lowest)
    scale = estimate_quotient(m, a.hi)
    f = fast_two_sum(m - 1, a.lo * scale)  # for a small result, a.lo has most of its digits
    f = Double(f.hi, mul_add(rest, scale, f.lo))
    bottom = fast_two_sum(m.const(1), f.hi * 0.5)
    return _add_up(divide_double(f, Double(bottom.hi, mul_add(f.lo, 0.5, bottom.lo))), k + shift, c)


def _add_up(s: Double, k: Value, c: LogOfRatio) -> Value:
    """Computes k log 2 + hi + hi z p(z) + lo (1 + z / 4), with z = hi**2."""
    z = s.hi * s.hi
    rest = mul_add(z, mul_add(s.hi, horner(z, c.polynomial), s.lo * 0.25), mul_add(k, c.log_two[1], s.lo))
    return mul_add(k, c.log_two[0], s.hi + rest)
