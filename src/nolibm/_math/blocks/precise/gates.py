"""Gates rise from 0 to 1, as the logistic function does.

Far out on either side, and beside 0, a gate lies closer to a float than any slow path can see. There only the side
counts, so a slow path holds the distance at a size that it can see, and that is still far below half an ulp.
"""

from typing import NamedTuple

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, maximum, where
from nolibm._math.blocks.bits import copy_sign
from nolibm._math.blocks.precise.number import Precise, select
from nolibm._math.blocks.precise.powers import Scaled, decay, exp

_LEAST_ARGUMENT = 2.0**-60
_LEAST_FIELD = -200 << FLOAT64.mantissa_bits
_SERIES = 2.0**-40  # below it, the fifth power counts for under 2**-200


class Gate(NamedTuple):
    """This holds value * 2**n, as `Scaled` does. A fast path leaves no power aside."""

    value: Precise
    field: Value | None = None


def away_from_zero(x: Precise) -> Precise:
    """Holds a slow path's tiny argument, unless it is 0."""
    if x.is_fast:
        return x
    return select((abs(x.hi) < _LEAST_ARGUMENT) & (x.hi != 0), x.of(copy_sign(x.hi.const(_LEAST_ARGUMENT), x.hi)), x)


def tail(v: Precise) -> Gate:
    """Computes e**-|v|, for |v| under 1400, or under 600 in a fast path.

    A slow path holds the value at about 2**-200. For v < 0 the field has the rest, and for v > 0 that is dropped.
    """
    if v.is_fast:
        return Gate(decay(v))
    value, field = exp(-abs(v))
    kept = maximum(field.signed_bits, _LEAST_FIELD).bitcast(field.type)
    return Gate(value.tidy().scaled(Scaled(value, kept).power()), where(v.hi < 0, field - kept, 0))


def logistic(v: Precise) -> Gate:
    """Computes 1 / (1 + e**-v).

    Its series 1/2 + v/4 - v**3/48 can land on a midpoint, so a slow path keeps those terms in words of their own.
    """
    v = away_from_zero(v)
    small, field = tail(v)
    quotient = select(v.hi < 0, small, 1) / v.of(1).plus(small, ordered=True)
    if v.is_fast:
        return Gate(quotient)
    cubic = v.hi * v.hi * v.hi * (-1 / 48)
    series = Precise([v.hi.const(0.5), v.hi * 0.25, sum(v.scaled(0.25).words[1:], cubic)], v.depth)
    return Gate(select(abs(v.hi) < _SERIES, series, quotient), field)
