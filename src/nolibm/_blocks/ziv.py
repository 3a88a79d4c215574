"""Correct rounding by Ziv's strategy: an approximation, a test, and a better one for the few inputs that fail it.

An approximation rounds correctly unless a midpoint lies within its error. float32 tries a short float64 polynomial,
and falls back on float64's fast path. float64 tries that, a double-word, and falls back on three words. Each stage may
leave an exact last step, such as a sign or a power of two, for after the rounding. docs/correct-rounding.md has the
bounds.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from nolibm._blocks.doubleword import fast_two_sum
from nolibm._blocks.multiword import Words, round_sum
from nolibm._blocks.narrowing import round_to_odd
from nolibm._blocks.polynomial import mul_add
from nolibm._formats import FLOAT32, FLOAT64, UINT32
from nolibm._ir import Value, rare

Finish: TypeAlias = Callable[[Value], Value]


class ShortSeries(NamedTuple):
    polynomial: tuple[float, ...]
    window: int


class Taylor(NamedTuple):
    terms: tuple[tuple[float, ...], ...]  # each coefficient as words


class Short(NamedTuple):
    """The true value lies within `window` ulps, a power of two, of a float64."""

    value: Value
    window: int
    finish: Finish = lambda y: y


class Fast(NamedTuple):
    """The true value lies within `error * scale` of hi + lo, with room left for the test's own rounding of lo."""

    hi: Value
    lo: Value
    error: float
    scale: Value | None = None  # None stands for 1
    finish: Finish = lambda y: y


class Accurate(NamedTuple):
    """The words' sum is closer to the true value than any midpoint is."""

    words: Words
    finish: Finish = lambda y: y


def correctly_rounded(
    x: Value,
    short: Callable[[Value], Short],
    fast: Callable[[Value], Fast],
    accurate: Callable[[Value], Accurate],
    doubt: Callable[[Value, Value], Value] = lambda unsure, rounded: unsure,
    guard: Callable[[Callable[[], Value]], Value] = lambda retry: retry(),
) -> Value:
    """`short` takes a float32, and the other two a float64.

    From the test's verdict and the first rounded value, `doubt` says which inputs take the rare path. There, `guard`
    may answer for those that the second stage cannot take.
    """
    first: Short | Fast
    if x.type is FLOAT64:
        first = fast(x)
        rounded, unsure = round_both_ends(first)
    else:
        first = short(x)
        unsure, rounded = _is_near_float32_midpoint(first), first.value.cast(FLOAT32)

    def retry() -> Value:
        if x.type is FLOAT64:
            words, finish = accurate(x)
            return finish(round_sum(words))
        hi, lo, _, _, finish = fast(x.cast(FLOAT64))
        return finish(round_to_odd(fast_two_sum(hi, lo), FLOAT32)).cast(FLOAT32)  # so the cast is the one rounding

    return rare(doubt(unsure, rounded), first.finish(rounded), lambda: guard(retry))


def round_both_ends(a: Fast) -> tuple[Value, Value]:
    """One end of the interval, rounded, and whether the other rounds differently (or either is NaN)."""
    if a.scale is None:
        low, high = a.hi + (a.lo - a.error), a.hi + (a.lo + a.error)
    else:  # subtracting keeps a -0.0
        low, high = a.hi - mul_add(a.scale, a.error, -a.lo), a.hi + mul_add(a.scale, a.error, a.lo)
    return low, low != high


def _is_near_float32_midpoint(a: Short) -> Value:
    """Of those between normal numbers. The bits that float32 drops then read 1000... or 0111..."""
    dropped = 1 << (FLOAT64.precision - FLOAT32.precision)
    return (a.value.bits.cast(UINT32) + (dropped // 2 + a.window)) & (dropped - 2 * a.window) == 0
