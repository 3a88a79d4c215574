"""Double-word arithmetic: a number as the unevaluated sum of two floats. Nothing here guards against overflow."""

from collections.abc import Sequence
from typing import NamedTuple

from nolibm._core.ir import Operand, Value, fma
from nolibm._math.blocks.polynomial import horner, mul_add


class Double(NamedTuple):
    hi: Value
    lo: Value


def fast_two_sum(a: Value, b: Value) -> Double:
    """Computes a + b exactly, if a is a multiple of b's ulp, as it is when |a| >= |b| (Dekker)."""
    total = a + b
    return Double(total, b - (total - a))


def two_sum(a: Value, b: Value) -> Double:
    """Computes a + b exactly (Knuth)."""
    total = a + b
    b_part = total - a
    return Double(total, (a - (total - b_part)) + (b - b_part))


def split(x: Value) -> Double:
    """Returns halves of at most precision / 2 bits each, by rounding the bit pattern, so that their products are
    exact.
    """
    fmt = x.format
    dropped = 1 << (fmt.precision + 1) // 2
    if x.node.op == "const":
        high = fmt.decode((x.node.bits + dropped // 2) & -dropped)
        return Double(x.const(high), x.const(fmt.decode(x.node.bits) - high))
    hi = ((x.bits + dropped // 2) & -dropped).bitcast(fmt)
    return Double(hi, x - hi)


def two_product(a: Value, b: Operand) -> Double:
    """Computes a * b exactly, unless the low word underflows or, without FMA, a factor is subnormal."""
    product = a * b
    if a.can("fma"):
        return Double(product, fma(a, b, -product))
    (ah, al), (bh, bl) = split(a), split(b if isinstance(b, Value) else a.const(b))
    return Double(product, (ah * bh - product) + ah * bl + al * bh + al * bl)


def add_product(c: Value, a: Value, b: Operand) -> Double:
    """Computes c + a * b, to a unit of the low word. c must be 0, or within a factor of two of the result."""
    if a.can("fma"):
        hi = fma(a, b, c)
        return Double(hi, fma(a, b, c - hi))
    product = two_product(a, b)
    hi, lo = fast_two_sum(c, product.hi)
    return Double(hi, lo + product.lo)


def multiply(a: Double, b: tuple[Operand, ...]) -> Double:
    """Multiplies a double-word by one or two words, to a few units of the low word. The result is not normalised."""
    hi, lo = two_product(a.hi, b[0])
    return Double(hi, mul_add(a.lo, b[0], mul_add(a.hi, b[1], lo) if len(b) > 1 else lo))


def horner_double(x: Double, coefficients: Sequence[tuple[float, ...]]) -> Double:
    """Evaluates a polynomial whose terms fall in size.

    Coefficients have two words, or one where the term is below an ulp.
    """
    top = horner(x.hi, [words[0] for words in coefficients if len(words) == 1])
    total = Double(top, top.const(0))
    for high, low in reversed([words for words in coefficients if len(words) == 2]):
        product = multiply(total, x)
        head = fast_two_sum(top.const(high), product.hi)
        total = fast_two_sum(head.hi, head.lo + (product.lo + low))
    return total


def product_plus(a: Value, b: Operand, small: Value) -> Value:
    """Computes a * b + small, with the product exact even where there is no FMA."""
    if a.can("fma"):
        return fma(a, b, small)
    hi, lo = two_product(a, b)
    return hi + (lo + small)
