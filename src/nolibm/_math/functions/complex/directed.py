"""The functions of this family on real arguments, rounded in a direction."""

import math
from collections.abc import Callable

from nolibm._core.ir import Value, fma, rare, where
from nolibm._math.blocks.bits import is_outside, is_tiny, unpack
from nolibm._math.blocks.directed import Sided, Toward, flipped_by, scaled
from nolibm._math.blocks.division import remainder
from nolibm._math.blocks.doubleword import Double, two_product
from nolibm._math.functions.complex import COMPLEX


def _multiply(toward: Toward, a: Value, b: Value) -> Value:
    y = a * b

    def from_parts() -> Sided:
        (ma, ea), (mb, eb) = unpack(a), unpack(b)
        return _if_regular(a, b, scaled(two_product(ma, mb), ea + eb), y)

    return _unless_tiny(y, Sided(y, fma(a, b, -y)), from_parts).rounded(toward)


def _divide(toward: Toward, a: Value, b: Value) -> Value:
    y = a / b

    def from_parts() -> Sided:
        (ma, ea), (mb, eb) = unpack(a), unpack(b)
        quotient = ma / mb
        return _if_regular(a, b, scaled(Double(quotient, flipped_by(remainder(ma, quotient, mb), mb)), ea - eb), y)

    return _unless_tiny(a, Sided(y, flipped_by(fma(-y, b, a), b)), from_parts).rounded(toward)


def _unless_tiny(product: Value, fused: Sided, from_parts: Callable[[], Sided]) -> Sided:
    """One FMA gives the side, even of an overflow, unless the error of the product that it forms may underflow."""
    return rare(is_tiny(product), fused, from_parts) if product.can("fma") else from_parts()


def _if_regular(a: Value, b: Value, result: Sided, exact: Value) -> Sided:
    special_a, special_b = (is_outside(abs(x), x.format.smallest, x.format.largest) for x in (a, b))
    special = special_a | special_b
    return Sided(where(special, exact, result.value), where(special, 0.0, result.side))


def _angle(toward: Toward, x: Value) -> Value:
    """The float32 nearest to pi lies above it, and the float64 below."""
    nearest = COMPLEX["angle"].on_reals
    assert nearest is not None
    y = nearest(x)
    return Sided(y, y if x.format.round(math.pi) == math.pi else -y).rounded(toward)


DIRECTED: dict[str, Callable[..., Value]] = {
    "absolute": lambda toward, x: abs(x),
    "angle": _angle,
    "multiply": _multiply,
    "divide": _divide,
}
