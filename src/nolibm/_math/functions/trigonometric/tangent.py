"""tan.

With x = n pi/2 + r and D = r cot r, tan x is r / D for even n and -D / r for odd n. D's nearest pole is at pi, twice
as far as tan's, so its series is a third shorter, and the one division serves both cases.
"""

from collections.abc import Callable

from nolibm._core.ir import Value, fma, where
from nolibm._math.blocks.bits import flip_sign, negate_if_odd, sign_of
from nolibm._math.blocks.circle import quarter_for, reduce_plainly, reduce_to_quarter
from nolibm._math.blocks.division import divide, divide_double
from nolibm._math.blocks.doubleword import Double, add_product, fast_two_sum, two_product
from nolibm._math.blocks.polynomial import Polynomial, horner, horner_by_length, mul_add
from nolibm._math.constants import Stored

_SLOPE = -11 / 32  # of D against r**2, which runs from -0.333 to -0.364; it multiplies only rounding errors


class TangentFits:
    cotangent = Stored(Polynomial)
    far_cotangent = Stored(Polynomial)


def tan_plainly(x: Value, c: Polynomial) -> Value:
    pair, count = reduce_to_quarter(x)
    return _quotient(pair.hi + pair.lo, count, c)


def tan_in_one_word(x: Value, c: Polynomial) -> Value:
    """With FMA, the reduction needs no low word."""
    return _quotient(*reduce_plainly(x, quarter_for(x)(x), 0.25), c)


def _quotient(r: Value, count: Value, c: Polynomial) -> Value:
    odd = (count & 1) != 0
    z = r * r
    d = mul_add(z, horner_by_length(z, c.polynomial, 1), 1)
    return divide(where(odd, -d, r), where(odd, r, d))


def tan_carefully(x: Value, c: Polynomial) -> Value:
    top, bottom, count = _double_words(abs(x), lambda z: horner_by_length(z, c.polynomial, 1))
    quotient = divide_double(top, bottom)
    return flip_sign(quotient.hi + quotient.lo, sign_of(x) + (count << (count.type.bits - 1)))


def tan_fused(x: Value, c: Polynomial) -> Value:
    """One FMA corrects and rounds the quotient. It subtracts, so -0.0 survives and x can keep its sign throughout."""
    top, bottom, count = _double_words(x, lambda z: horner(z, c.polynomial))
    inverse = 1 / bottom.hi
    quotient = top.hi * inverse
    excess = fma(quotient, bottom.lo, fma(quotient, bottom.hi, -top.hi) - top.lo)
    return negate_if_odd(fma(-excess, inverse, quotient), count)


def _double_words(x: Value, p: Callable[[Value], Value]) -> tuple[Double, Double, Value]:
    """Returns the dividend, the divisor and n. Of all the roundings in them, only those of p count."""
    pair, count = reduce_to_quarter(x, table=quarter_for(x))
    r, odd = fast_two_sum(*pair), (count & 1) != 0  # next to a pole, the low word was no smaller than the high one
    z, z_error = two_product(r.hi, r.hi)
    d, d_error = add_product(z.const(1), z, p(z))
    cotangent = Double(d, mul_add(mul_add(r.hi + r.hi, r.lo, z_error), _SLOPE, d_error))
    top = Double(*(where(odd, a, b) for a, b in zip(cotangent, r, strict=True)))
    bottom = Double(*(where(odd, b, a) for a, b in zip(cotangent, r, strict=True)))
    return top, bottom, count
