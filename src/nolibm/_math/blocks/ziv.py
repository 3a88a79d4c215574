"""The rounding tests of Ziv's strategy say whether an approximation is too near a midpoint to be rounded.

Each approximation may leave an exact last step, such as a sign or a power of two, for after the rounding.
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeAlias

from nolibm._core.formats import FLOAT32, FLOAT64, UINT32
from nolibm._core.ir import Value, fma, maximum, rare, where
from nolibm._core.ir.claims import Brackets, state
from nolibm._math.blocks.bits import copy_sign, scale_by, two_to
from nolibm._math.blocks.multiword import Words, round_sum
from nolibm._math.blocks.polynomial import mul_add
from nolibm._math.constants import read

MARGINS = Path(__file__).with_name("margins.json")  # written by `tools/refresh/margins.py`

Finish: TypeAlias = Callable[[Value], Value]
Doubt: TypeAlias = Callable[[Value, Value], Value]


class ShortSeries(NamedTuple):
    polynomial: tuple[float, ...]
    window: int


class Short(NamedTuple):
    """The true value lies within `window` ulps, a power of two, of a float64."""

    value: Value
    window: int
    finish: Finish = lambda y: y

    def rounded(self) -> tuple[Value, Value]:
        """Returns the float32, and whether the value is near a midpoint of normal numbers: the dropped bits then read
        1000... or 0111...
        """
        dropped = 1 << (FLOAT64.precision - FLOAT32.precision)
        near = (self.value.bits.cast(UINT32) + (dropped // 2 + self.window)) & (dropped - 2 * self.window) == 0
        return self.value.cast(FLOAT32), near


class Rough(NamedTuple):
    """The true value lies within 3.5 ulps of a float64, which may be of any size, or NaN."""

    value: Value
    finish: Finish = lambda y: y

    def rounded(self) -> tuple[Value, Value]:
        inner, outer = ((self.value * (1 + side * 2.0**-49)).cast(FLOAT32) for side in (-1, 1))
        return inner, inner.bits != outer.bits


class Fast(NamedTuple):
    """By estimate, the true value lies within `error * scale` of hi + lo, with room for the test's rounding of lo."""

    hi: Value
    lo: Value
    error: float
    scale: Value | None = None  # None stands for 1
    finish: Finish = lambda y: y


def proved_error(a: Fast, doubt: Doubt) -> tuple[float, str]:
    """The estimate of the error says how the margin varies, and a proof how wide it is. This also returns its key.

    Proofs are found by the digest of the test with the estimate in it, so a changed fast path has only its estimate.
    """
    estimated = _test(a, doubt)
    key = a.hi.tracer.finish("", [estimated.result, estimated.doubt]).digest
    return a.error * read(MARGINS).get(key, {"factor": 1})["factor"], key


def with_proved_margin(a: Fast, doubt: Doubt) -> Brackets:
    error, key = proved_error(a, doubt)
    return _test(a._replace(error=error), doubt)._replace(key=key)


def _test(a: Fast, doubt: Doubt) -> Brackets:
    low, high, unsure = round_both_ends(a)
    doubtful = doubt(unsure, low)
    return Brackets(low, high, a.finish(low), unsure, doubtful)


def or_else(condition: Value, other: Value | None) -> Value:
    return condition if other is None else condition | other


def tried_first(first: Fast | Short | Rough, doubt: Value | None, otherwise: Callable[[], Value]) -> Value:
    """Runs a first stage, and `otherwise` where it fails its test or does not hold."""

    def doubtful(unsure: Value, rounded: Value) -> Value:
        return or_else(unsure, doubt)

    if not isinstance(first, Fast):
        rounded, unsure = first.rounded()
    elif first.hi.type is FLOAT32:
        rounded, _, unsure = round_both_ends(first)
    else:
        state(test := with_proved_margin(first, doubtful))
        return rare(test.doubt, test.result, otherwise)
    return rare(doubtful(unsure, rounded), first.finish(rounded), otherwise)


def scale_normal(y: Value, field: Value) -> Value:
    """Computes y * 2**n, from n placed as in an exponent field. The result must be normal."""
    return (y.bits + field).bitcast(y.type)


def round_scaled(words: Words, field: Value) -> Value:
    """A subnormal result is first added to the smallest normal number, which makes it round at the right place."""
    n = field.signed_bits >> FLOAT64.mantissa_bits
    least = two_to(maximum(FLOAT64.emin, FLOAT64.emin - n), FLOAT64)
    anchor = where(abs(words[0]) < least, copy_sign(least, words[0]), 0.0)
    return copy_sign(scale_by(abs(round_sum([anchor, *words]) - anchor), n), words[0])


def round_both_ends(a: Fast) -> tuple[Value, Value, Value]:
    """Returns the ends of the interval, rounded, and whether they differ (or either is NaN)."""
    error = a.hi.format.round(a.error)
    if a.scale is a.lo:  # a margin in proportion to the low word takes one FMA for each end
        unit = 2.0**-a.hi.format.mantissa_bits
        low, high = (fma(a.lo, 1 + side * math.ceil(a.error / unit) * unit, a.hi) for side in (-1, 1))
    elif a.scale is None or error == 1:
        margin = error if a.scale is None else a.scale
        low, high = a.hi + (a.lo - margin), a.hi + (a.lo + margin)
    else:  # subtracting keeps a -0.0
        low, high = a.hi - mul_add(a.scale, error, -a.lo), a.hi + mul_add(a.scale, error, a.lo)
    return low, high, low != high
