"""b**x = 2**t = 2**n * 2**r, with t = x log2(b), n = round(t) and |r| <= 1/2."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from nolibm._core.ir import Value, fma, maximum, minimum, rare, where
from nolibm._math.blocks.bits import round_to_step
from nolibm._math.blocks.exponential import BaseName
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.constants import Stored
from nolibm._math.functions.ladders import Rung, Rungs, in_each_format, rungs
from nolibm._math.functions.recipe import Ladders, Recipe, Setting, Tolerance

_LOG_2 = 0.7  # rounded up: the relative error in 2**t for each unit of error in t
_ROUNDS_DOWN = 0.49  # n + this rounds to n, even with the error of t


class Doublings(NamedTuple):
    doublings: float  # log2(b)
    drift: float  # its relative error
    pieces: tuple[float, ...]  # log2(b) as a double-word
    step: tuple[float, ...]  # 1 / log2(b), with a first piece whose multiples are exact


class Overflow(NamedTuple):
    last_finite: float  # the greatest argument whose correctly rounded result is finite


class TolerantFits:
    doublings = Stored(Doublings)  # for each base
    overflow = Stored(Overflow)  # for each base, by the format stored
    overflow_less_one = Stored(Overflow)
    power = Stored(Rungs)  # 2**r
    less_one = Stored(Rungs)  # (2**r - 1) / r


class ExponentReduction(NamedTuple):
    """`split` gives r, and the bits of 2**n. The error of r is at most `drift * |t| + rounding * |r|`."""

    split: Callable[[Value], tuple[Value, Value]]
    doublings: float
    drift: float
    rounding: float


def _split(x: Value, times: float | None, remainder: Callable[[Value, Value], Value]) -> tuple[Value, Value]:
    n, biased = round_to_step(x, times=times, offset=x.format.bias)
    return remainder(x, n), biased << x.format.mantissa_bits


def _reductions(base: BaseName, s: Setting) -> list[ExponentReduction]:
    """The cheaper first."""
    c = TolerantFits.doublings(s, base)

    def reduction(remainder: Callable[[Value, Value], Value], drift: float, roundings: int) -> ExponentReduction:
        split = partial(_split, times=None if base == "2" else c.doublings, remainder=remainder)
        return ExponentReduction(split, c.doublings, drift, roundings * s.u)

    if base == "2":
        return [reduction(lambda x, n: x - n, 0, 0)]
    single = reduction(lambda x, n: mul_add(x, c.doublings, -n), c.drift + s.unfused_u, 1)
    if s.can("fma"):
        return [single, reduction(lambda x, n: fma(x, c.pieces[1], fma(x, c.pieces[0], -n)), 8 * s.u * s.u, 2)]
    # |n| <= 2 |t|, and n times the second piece has two roundings.
    drift = 4 * s.u * c.step[1] * c.doublings
    return [single, reduction(lambda x, n: ((x - n * c.step[0]) - n * c.step[1]) * c.doublings, drift, 3)]


def _argument(t: float, reduction: ExponentReduction, s: Setting) -> float:
    return s.format.round(t / reduction.doublings)


def _largest_t(reduction: ExponentReduction, s: Setting) -> float:
    """Of the inputs whose result is neither 0 nor infinite."""
    below = min(-s.low * reduction.doublings, s.stored.bias + s.stored.precision)
    return max(below, min(s.high * reduction.doublings, s.stored.emax + 1))


def _mend_ends(
    usual: Value,
    x: Value,
    p: Value,
    field: Value,
    overflow: Overflow,
    reduction: ExponentReduction,
    s: Setting,
    *,
    below: bool,
) -> Value:
    """Replace `usual` where 2**n is not normal or the result may overflow, by p * 2**n in two steps.

    The inputs that overflow are known by the argument, since p's error could carry a result across the threshold.
    """
    fmt = x.format
    top = _argument(s.stored.emax + _ROUNDS_DOWN, reduction, s)
    bottom = _argument(fmt.emin - _ROUNDS_DOWN, reduction, s)
    step = (fmt.bias + 1) // 2

    def scaled(exponent: int) -> Value:
        return p * (field - (exponent << fmt.mantissa_bits)).bitcast(fmt) * 2.0**exponent

    def large() -> Value:
        return where(x > overflow.last_finite, math.inf, minimum(s.stored.largest, scaled(step)))

    def small() -> Value:
        return where(x < _argument(-fmt.bias - fmt.precision, reduction, s), 0.0, scaled(-step))

    below = below and s.low < bottom
    if below and s.high > top:
        return rare(abs(x) > min(top, -bottom), usual, lambda: where(x < 0, small(), large()))
    if below:
        return rare(x < bottom, usual, small)
    return rare(x > top, usual, large) if s.high > top else usual


def power(x: Value, rung: Rung, base: BaseName, reduction: ExponentReduction, s: Setting, *, flush: bool) -> Value:
    """With `flush`, x is held where n's exponent field is 0, so results below the normal range become 0."""
    if flush:
        x = maximum(_argument(-x.format.bias, reduction, s), x)
    r, field = reduction.split(x)
    p = horner(r, rung.numerator)
    overflow = TolerantFits.overflow(s.stored, base)
    return _mend_ends(p * field.bitcast(x.type), x, p, field, overflow, reduction, s, below=not flush)


def power_ladders(s: Setting, base: BaseName) -> Ladders:
    for flush in (True, False):
        for reduction in _reductions(base, s):
            reduced = _LOG_2 * (reduction.drift * _largest_t(reduction, s) + reduction.rounding / 2)
            body, flushed = (
                partial(power, base=base, reduction=reduction, s=s, flush=flush),
                flush * s.format.smallest_normal,
            )
            yield [
                Recipe((Tolerance(flushed, rung.error + reduced),), body, rung) for rung in rungs(TolerantFits.power, s)
            ]


def power_less_one(x: Value, rung: Rung, reduction: ExponentReduction, s: Setting) -> Value:
    """e**x - 1 = 2**n q - (1 - 2**n), with q = 2**r - 1. Written so, it keeps the sign of a zero."""
    x = maximum(_argument(-x.format.precision - 2, reduction, s), x)  # from there down, the result rounds to -1
    r, field = reduction.split(x)
    q, scale = r * horner(r, rung.numerator), field.bitcast(x.type)
    overflow = TolerantFits.overflow_less_one(s.stored)
    return _mend_ends(mul_add(scale, q, -(1 - scale)), x, 1 + q, field, overflow, reduction, s, below=False)


def less_one_ladders(s: Setting) -> Ladders:
    """2**n |q| is at most sqrt(2) times the result, and so is |1 - 2**n| where it rounds.

    An error in t counts x e**x / (e**x - 1) times: at most 1 + x, and 1.2 for |x| <= log(2) / 2.
    """
    for reduction in _reductions("e", s):
        growth = 1 + _LOG_2 * _largest_t(reduction, s._replace(low=0.0))
        rest = reduction.drift * growth + 1.2 * reduction.rounding + 2.5 * s.u
        body, ladder = partial(power_less_one, reduction=reduction, s=s), rungs(TolerantFits.less_one, s)
        yield [Recipe((Tolerance(relative=1.42 * (rung.error + s.u) + rest),), body, rung) for rung in ladder]


recipes, expm1_recipes = in_each_format(power_ladders), in_each_format(less_one_ladders)
