"""pow with a constant exponent that is whole or half. It keeps pow's bound and special values, but not its last bit.

A whole power is a chain of squarings and products with bits to spare, which is rounded once. Its error is a hair over
0.5 ULP, or 0.75 where it is subnormal. For a half, the chain starts from the square root or its inverse.
"""

import math
import operator
from collections.abc import Callable
from typing import TypeVar

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import Value, rare, where
from nolibm._math.blocks.bits import is_outside, scale_by, unpack
from nolibm._math.blocks.division import divide_double, remainder
from nolibm._math.blocks.doubleword import Double, multiply, two_product
from nolibm._math.blocks.narrowing import round_to_odd
from nolibm._math.blocks.polynomial import mul_add

LONGEST = 32  # for any longer chain, float32's double-words would be normal only for x next to 1

Number = TypeVar("Number")


def _pow(x: Value, y: float, library: Callable[[str, Value], Value], ulp: float) -> Value | None:
    fmt = x.format
    if y == -0.5 and not fmt.is_narrow:  # unlike rsqrt, pow ignores the sign of a zero or an infinity
        return library("rsqrt", where(x == -math.inf, math.inf, x + 0.0))
    if abs(2 * y) <= LONGEST and 2 * y % 2 == 1 and ulp >= 1 and not fmt.is_narrow:
        return _half_power(x, y, library)
    if not (1 <= abs(y) <= LONGEST and y == int(y)):
        return None
    n = int(y)
    if fmt.is_narrow:  # it must be correctly rounded, so only an exact chain will do
        if not (x.can("float64") and x.can("int64") and 0 < n * fmt.precision <= FLOAT64.precision):
            return None
        return round_to_odd(_chain(x.cast(FLOAT32).cast(FLOAT64), n, operator.mul), fmt).cast(FLOAT32).cast(fmt)
    if ulp < 1:
        return None
    if fmt is FLOAT32 and x.can("float64") and (n > 0 or x.can("div")):
        power = _chain(x.cast(FLOAT64), abs(n), operator.mul)  # where it leaves float64's range, so does its inverse
        return (power if n > 0 else 1 / power).cast(FLOAT32)
    return _in_double_words(x, n)


def _chain(x: Number, n: int, times: Callable[[Number, Number], Number]) -> Number:
    """Computes x**n for n >= 1, from the leading bit of n down."""
    power = x
    for bit in f"{n:b}"[1:]:
        power = times(power, power)
        if bit == "1":
            power = times(power, x)
    return power


def _times(a: Value | Double, b: Value | Double) -> Value | Double:
    if isinstance(a, Value):  # only the chain's first squaring has no low word
        return two_product(a, a)
    if a is b:
        hi, lo = two_product(a.hi, a.hi)
        return Double(hi, mul_add(a.hi + a.hi, a.lo, lo))
    return multiply(a, b if isinstance(b, Double) else (b,))


def _rounded_chain(base: Value | Double, n: int) -> Value:
    power = _chain(base, abs(n), _times)
    return power.hi + power.lo if isinstance(power, Double) else power


def _is_extreme(x: Value, y: float) -> Value:
    """Says whether x is negative, or a low word of its power could underflow, or the power overflow."""
    reach = (-x.format.emin - 2 * x.format.precision) // math.ceil(abs(y))
    return is_outside(x, 2.0**-reach, 2.0**reach)


def _with_limits(x: Value, y: float, power: Value) -> Value:
    """Puts in the power of a zero, an infinity or NaN. It has x's sign only for an odd y."""
    fmt = x.format
    limit = x if y > 0 else where(x != x, x, (x.bits ^ fmt.overflow_bits).bitcast(fmt))  # 0 and infinity swap
    return where(is_outside(abs(x), fmt.smallest, fmt.largest), limit if y % 2 == 1 else abs(limit), power)


def _in_double_words(x: Value, n: int) -> Value:
    """For an extreme x, the chain runs on the mantissa alone."""

    def power(base: Value) -> Value:
        return _rounded_chain(base if n > 0 else divide_double(base.const(1), base), n)

    def scaled() -> Value:
        mantissa, exponent = unpack(x)
        return _with_limits(x, n, scale_by(power(mantissa), exponent * n))

    return rare(_is_extreme(abs(x), n), power(x), scaled)


def _half_power(x: Value, y: float, library: Callable[[str, Value], Value]) -> Value:
    """One of Newton's steps gives rsqrt its low word."""

    def power(base: Value) -> Value:
        r = library("rsqrt", base)
        square = two_product(r, r)
        inverse = Double(r, r * 0.5 * mul_add(-base, square.lo, remainder(1, square.hi, base)))
        return _rounded_chain(multiply(inverse, (base,)) if y > 0 else inverse, int(2 * y))

    def scaled() -> Value:
        mantissa, exponent = unpack(abs(x))
        even = where((exponent & 1) != 0, mantissa * 2, mantissa)
        return _with_limits(x, y, where(x < 0, math.nan, scale_by(power(even), (exponent >> 1) * int(2 * y))))

    return rare(_is_extreme(x, y), power(x), scaled)


FIXED = {"pow": _pow}
