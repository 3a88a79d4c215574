"""ldexp, remainder and fma, rounded in a direction. The other exact functions never round."""

import math

from nolibm._core.ir import Value, fma, maximum, minimum, rare, where
from nolibm._math.blocks.bits import copy_sign, is_outside, is_tiny, scale_by
from nolibm._math.blocks.directed import Sided, Toward, in_direction, scaled
from nolibm._math.blocks.directed_casts import through_float32
from nolibm._math.blocks.division import divide
from nolibm._math.blocks.doubleword import fast_two_sum, two_sum
from nolibm._math.functions.exact import fused, kernels, remainders


@through_float32
def ldexp(toward: Toward, x: Value, n: Value) -> Value:
    """Only an underflow or an overflow rounds, and scaling back then shows how."""
    fmt, y = x.format, kernels.ldexp(x, n)

    def rounded() -> Value:
        back = -maximum(-3 * fmt.bias, minimum(3 * fmt.bias, n)).cast(fmt.signed)
        return Sided(y, x - scale_by(y, back)).rounded(toward)

    return rare(is_outside(abs(y), 2 * fmt.smallest_normal, fmt.largest), y, rounded)


@through_float32
def remainder(toward: Toward, x: Value, y: Value) -> Value:
    rest = remainders.modulo(abs(x), abs(y), divide)
    opposed = ((x.signed_bits ^ y.signed_bits) < 0) & (rest > 0)
    signed = copy_sign(abs(rest), y)
    left, lost = fast_two_sum(y, -signed)
    return where(opposed, Sided(left, lost).rounded(toward), signed)


@through_float32
def multiply_add(toward: Toward, a: Value, b: Value, c: Value) -> Value:
    """With y the nearest result and c - y = d + e, the error is a b + d + e.

    Rounding a b + d cannot carry it past -e, so the computed error has the right sign, unless it is 0. It is then
    truly 0 if e is, and the product is too large to underflow.
    """

    def carefully() -> Value:
        y, side = scaled(*fused.sum_of_parts(a, b, c))
        regular = (a != 0) & (b != 0) & (abs(a) < math.inf) & (abs(b) < math.inf)
        inexact = regular & (abs(c) < math.inf) & ((y != 0) | (side != 0))
        # IEEE 754 makes an exact sum of opposites -0 when it rounds down.
        exact = in_direction(toward, lambda direction: -(-(a * b) - c) if direction == "down" else a * b + c)
        return where(inexact, Sided(y, side).rounded(toward), where(regular & (abs(c) == math.inf), c, exact))

    if not a.can("fma"):
        return carefully()
    y = fma(a, b, c)
    d, e = two_sum(c, -y)
    side = fma(a, b, d) + e
    unsure = ~(abs(side) > 0)

    def unless_exact() -> Value:
        is_exact = (side == 0) & (e == 0) & ~is_tiny(d) & (y != 0)
        return rare(unsure & ~is_exact, y, carefully)

    return rare(unsure, Sided(y, side).rounded(toward), unless_exact)
