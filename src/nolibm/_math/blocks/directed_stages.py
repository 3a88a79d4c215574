"""A processor's first stage of correct rounding, turned to round in a direction."""

from collections.abc import Callable

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import Value, fma, rare
from nolibm._core.ir.accuracy import Direction
from nolibm._core.ir.claims import Brackets, state
from nolibm._math.blocks.directed import either
from nolibm._math.blocks.directed_casts import is_near_float, truncated
from nolibm._math.blocks.ziv import Fast, Short, or_else, proved_error, round_both_ends

# The shift rounds the low word again, so float64's margin is this many times nearest's. Each stage's proof checks it.
_WIDER = 1.3


def from_two_words(
    first: Fast,
    doubt: Value | None,
    nearest_only: Value | None,
    direction: Direction,
    otherwise: Callable[[], Value],
    *,
    positive: bool,
) -> Value:
    """Shifting the value outward by half an ulp takes each float to a midpoint.

    The test of rounding to nearest then serves as it is, and gives the next float away from 0. An exact result is a tie
    and fails the test, unless it is 0. Where the rounded sum and the true value lie in different binades, the result is
    the power of two between them, or the test fails.
    """
    fmt = first.hi.format
    error = first.error
    if fmt is FLOAT64:
        error = _WIDER * proved_error(first, lambda unsure, rounded: or_else(unsure, doubt))[0]
    binade = ((first.hi + first.lo).bits & (fmt.sign_bit | fmt.overflow_bits)).bitcast(fmt)
    lo = fma(binade, 2.0**-fmt.precision, first.lo)
    low, high, unsure = round_both_ends(Fast(first.hi, lo, error, lo if first.scale is first.lo else first.scale))
    outer, doubtful = first.finish(low), or_else(or_else(unsure, doubt), nearest_only)
    usual = either(outer.signed_bits - 1, outer.signed_bits, outer, direction, positive=positive)
    state(Brackets(low, high, outer, unsure, doubtful, binade=binade, stepped=usual))
    return rare(doubtful, usual, otherwise)


def from_float64(
    first: Short, doubt: Value | None, direction: Direction, otherwise: Callable[[], Value], *, positive: bool
) -> Value:
    """Rounds to float32. Any subnormal result must hug a float, and so fail the test."""
    inner = first.finish(truncated(first.value, FLOAT32))
    usual = either(inner.signed_bits, inner.signed_bits + 1, inner, direction, positive=positive)
    return rare(or_else(is_near_float(first.value, FLOAT32, first.window), doubt), usual, otherwise)
