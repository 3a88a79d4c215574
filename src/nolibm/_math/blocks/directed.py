"""The last step of rounding up, down or toward zero, in arithmetic that itself rounds to nearest.

A result is first found as a float next to the true value, together with the side on which the true value lies. The
float then stays, or moves one place.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from nolibm._core.ir import Operand, Value, where
from nolibm._core.ir.accuracy import DIRECTIONS, Direction
from nolibm._math.blocks.bits import copy_sign, scale_by
from nolibm._math.blocks.doubleword import Double

Toward: TypeAlias = Direction | Value
"""This is a direction, or an integer input that holds its position in `DIRECTIONS`."""
SMALL = 2.0**-27


class Sided(NamedTuple):
    """No float lies strictly between `value` and the true value. A zero or an infinity has the true value's sign."""

    value: Value
    side: Value  # it has the sign of the true value less `value`, and is 0 or NaN where they are equal

    def rounded(self, toward: Toward, *, positive: bool = False) -> Value:
        y, side = self
        return step(y, side > 0, side < 0, flipped_by(side, y) < 0, toward, positive=positive)


class Flat(NamedTuple):
    """Where `holds` does, the true value is `value` or hugs it, too closely for a formula to be of use.

    The last two fields are those of `Sided`. An overflow hugs infinity, and an underflow hugs 0.
    """

    holds: Value
    value: Operand
    side: Operand


def is_small(x: Value) -> Value:
    """Says where x + c x**3 + ..., with |c| <= 1/3, is x to a quarter of an ulp."""
    return abs(x) < SMALL


def beyond(x: Value, threshold: float, limit: Operand, side: float) -> Flat:
    """Says that the function hugs its limit where a finite x is further from 0 than the threshold, on its side."""
    further = x > threshold if threshold > 0 else x < threshold
    return Flat(further & (abs(x) < math.inf), limit, side)


def levels_off(x: Value, threshold: float, limit: float) -> Flat:
    """Says that an odd function rises to a limit, which it hugs where a finite |x| is above the threshold."""
    return Flat((abs(x) > threshold) & (abs(x) < math.inf), copy_sign(x.const(limit), x), -x)


def like_x(x: Value, side: Value) -> Flat:
    """Says that the function is x + c x**3 + ..., where |c| <= 1/3."""
    return Flat(is_small(x), x, side)


def out_of_range(y: Value, regular: Value) -> list[Flat]:
    """Says that an infinity or a zero from the ordinary kernel is not exact, where the arguments are regular."""
    return [Flat(regular & (abs(y) == math.inf), y, -y), Flat(regular & (y == 0), y, copy_sign(y.const(1), y))]


def flipped_by(x: Value, sign: Value) -> Value:
    """Returns x, negated where the sign bit of `sign` is set."""
    return (x.bits ^ (sign.bits & x.type.sign_bit)).bitcast(x.type)


def in_direction(toward: Toward, result: Callable[[Direction], Value]) -> Value:
    """Returns the result for a direction, which may be known only at run time."""
    if isinstance(toward, str):
        return result(toward)
    first, second, last = map(result, DIRECTIONS)
    return where(toward == 0, first, where(toward == 1, second, last))


def scaled(words: Double, n: Value) -> Sided:
    """Multiplies a normalised double-word by 2**n. Scaling back shows what an underflow or an overflow has changed."""
    y = scale_by(words.hi, n)
    return Sided(y, (words.hi - scale_by(y, -n)) + words.lo)


def inexactly(y: Value, words: Double, toward: Toward, *, positive: bool) -> Value:
    """Rounds a true value that is no float, and lies beside the normal y as the normalised words do beside theirs."""
    inward = words.lo.signed_bits if positive else words.lo.signed_bits ^ words.hi.signed_bits  # in its sign bit
    inner = y.signed_bits + (inward >> (y.type.bits - 1))
    return either(inner, inner + 1, y, toward, positive=positive)


def either(inner: Value, outer: Value, y: Value, toward: Toward, *, positive: bool) -> Value:
    """Chooses between the patterns on the two sides of a true value, which has the type and the sign of y.

    Here and elsewhere, `positive` says that the function is never negative, which spares the work on signs.
    """
    negative = y.signed_bits < 0
    up, down = (outer, inner) if positive else (where(negative, inner, outer), where(negative, outer, inner))
    return in_direction(toward, {"up": up, "down": down, "zero": inner}.__getitem__).bitcast(y.type)


def step(y: Value, above: Value, below: Value, inward: Value, toward: Toward, *, positive: bool = False) -> Value:
    """Moves y one place if the true value lies in the direction of the rounding."""
    bits = y.signed_bits
    upward, inward = (1, below) if positive else ((bits >> (y.type.bits - 1)) | 1, inward)
    moves = {"up": (above, bits + upward), "down": (below, bits - upward), "zero": (inward, bits - 1)}
    return in_direction(toward, lambda direction: where(*moves[direction], bits)).bitcast(y.type)
