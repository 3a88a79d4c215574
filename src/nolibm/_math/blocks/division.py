"""Division, also where the op set has none. Divisors must lie two binades inside the normal range."""

from nolibm._core.ir import Operand, Value, fma
from nolibm._math.blocks.doubleword import Double, two_product
from nolibm._math.blocks.estimates import inverse_root_estimate
from nolibm._math.blocks.polynomial import mul_add


def reciprocal(x: Value) -> Value:
    """Computes 1 / x: to 0.5 ULP with div, about 0.52 with FMA, and 1.5 with neither."""
    if x.can("div"):
        return 1 / x
    y = inverse_root_estimate(x, 1)
    for _ in range(x.type.bits // 32):  # each of Newton's steps doubles the estimate's 20 bits
        y = mul_add(y, mul_add(y, -x, 1), y)
    return y


def divide(a: Value, b: Value) -> Value:
    """Computes a / b: to 0.5 ULP with div, and to 3 without."""
    return a / b if a.can("div") else a * reciprocal(b)


def remainder(a: Operand, q: Value, b: Value) -> Value:
    """Computes a - q * b, for a q near a / b, rounded only once it has cancelled."""
    if q.can("fma"):
        return fma(-q, b, a)
    product = two_product(q, b)
    return (a - product.hi) - product.lo


def divide_double(a: Value | Double, b: Value | Double) -> Double:
    """Computes a / b as a double-word, from one reciprocal. The low word may reach a few ulps of the high one."""
    top, bottom = (x.hi if isinstance(x, Double) else x for x in (a, b))
    inverse = reciprocal(bottom)
    q = top * inverse
    rest = remainder(top, q, bottom)
    if isinstance(a, Double):
        rest = rest + a.lo
    if isinstance(b, Double):
        rest = mul_add(-q, b.lo, rest)
    return Double(q, rest * inverse)
