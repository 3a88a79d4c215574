"""b**x = 2**t = 2**n * 2**r, with t = x log2(b), n = round(t) and |r| <= 1/2."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from nolibm._core.ir import Value, maximum, minimum, rare, where
from nolibm._math.blocks.exponential import BaseName, Reduction
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.constants import Rungs, Stored
from nolibm._math.functions.ladders import Rung, rungs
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
    """`remainder` gives r in doublings, with an error of at most `drift * |t| + rounding * |r|`."""

    remainder: Callable[[Reduction], Value]
    c: Doublings
    s: Setting
    drift: float
    rounding: float

    def split(self, x: Value) -> tuple[Value, Value]:
        """Returns r, and the bits of 2**n."""
        steps = Reduction(x, None if self.c.doublings == 1 else self.c.doublings, bias=x.format.bias)
        return self.remainder(steps), steps.field()

    def argument(self, t: float) -> float:
        """Returns the x that gives this t."""
        return self.s.format.round(t / self.c.doublings)

    def largest_t(self, low: float, high: float) -> float:
        """Returns the largest |t| of the inputs in this range whose result is neither 0 nor infinite."""
        below = min(-low * self.c.doublings, self.s.stored.bias + self.s.stored.precision)
        return max(below, min(high * self.c.doublings, self.s.stored.emax + 1))

    def scale_at_ends(self, usual: Value, x: Value, p: Value, field: Value, overflow: Overflow, below: bool) -> Value:
        """Replaces `usual` where 2**n is not normal or the result may overflow, by p * 2**n in two steps.

        The inputs that overflow are known by the argument, since p's error could carry a result across the threshold.
        """
        fmt, s = x.format, self.s
        top = self.argument(s.stored.emax + _ROUNDS_DOWN)
        bottom = self.argument(fmt.emin - _ROUNDS_DOWN)
        step = (fmt.bias + 1) // 2

        def scaled(exponent: int) -> Value:
            return p * (field - (exponent << fmt.mantissa_bits)).bitcast(fmt) * 2.0**exponent

        def large() -> Value:
            return where(x > overflow.last_finite, math.inf, minimum(s.stored.largest, scaled(step)))

        def small() -> Value:
            return where(x < self.argument(-fmt.bias - fmt.precision), 0.0, scaled(-step))

        below = below and s.low < bottom
        if below and s.high > top:
            return rare(abs(x) > min(top, -bottom), usual, lambda: where(x < 0, small(), large()))
        if below:
            return rare(x < bottom, usual, small)
        return rare(x > top, usual, large) if s.high > top else usual


def _reductions(base: BaseName, s: Setting) -> list[ExponentReduction]:
    """Lists the ways to reduce, the cheaper first."""
    c = TolerantFits.doublings(s, base)
    if base == "2":
        return [ExponentReduction(Reduction.rest, c, s, 0, 0)]
    single = ExponentReduction(lambda steps: steps.rest_in_doublings([c.doublings]), c, s, c.drift + s.unfused_u, s.u)
    if s.can("fma"):
        return [single, ExponentReduction(lambda steps: steps.rest_in_doublings(c.pieces), c, s, 8 * s.u**2, 2 * s.u)]

    def in_two_pieces(steps: Reduction) -> Value:
        return ((steps.x - steps.n * c.step[0]) - steps.n * c.step[1]) * c.doublings

    # |n| <= 2 |t|, and n times the second piece has two roundings.
    return [single, ExponentReduction(in_two_pieces, c, s, 4 * s.u * c.step[1] * c.doublings, 3 * s.u)]


def power(x: Value, rung: Rung, base: BaseName, reduction: ExponentReduction, *, flush: bool) -> Value:
    """With `flush`, x is clamped where n's exponent field is 0, so results below the normal range become 0."""
    if flush:
        x = maximum(reduction.argument(-x.format.bias), x)
    r, field = reduction.split(x)
    p = horner(r, rung.numerator)
    overflow = TolerantFits.overflow(reduction.s.stored, base)
    return reduction.scale_at_ends(p * field.bitcast(x.type), x, p, field, overflow, below=not flush)


def power_ladders(s: Setting, base: BaseName) -> Ladders:
    for flush in (True, False):
        for reduction in _reductions(base, s):
            reduced = _LOG_2 * (reduction.drift * reduction.largest_t(s.low, s.high) + reduction.rounding / 2)
            body = partial(power, base=base, reduction=reduction, flush=flush)
            flushed = s.format.smallest_normal if flush else 0.0
            yield [Recipe((Tolerance(flushed, r.error + reduced),), body, r) for r in rungs(TolerantFits.power, s)]


def power_less_one(x: Value, rung: Rung, reduction: ExponentReduction) -> Value:
    """e**x - 1 = 2**n q - (1 - 2**n), with q = 2**r - 1. Written so, it keeps the sign of a zero."""
    x = maximum(reduction.argument(-x.format.precision - 2), x)  # from there down, the result rounds to -1
    r, field = reduction.split(x)
    q, scale = r * horner(r, rung.numerator), field.bitcast(x.type)
    overflow = TolerantFits.overflow_less_one(reduction.s.stored)
    return reduction.scale_at_ends(mul_add(scale, q, -(1 - scale)), x, 1 + q, field, overflow, below=False)


def less_one_ladders(s: Setting) -> Ladders:
    """2**n |q| is at most sqrt(2) times the result, and so is |1 - 2**n| where it rounds.

    An error in t counts x e**x / (e**x - 1) times: at most 1 + x, and 1.2 for |x| <= log(2) / 2.
    """
    for reduction in _reductions("e", s):
        growth = 1 + _LOG_2 * reduction.largest_t(0.0, s.high)
        rest = reduction.drift * growth + 1.2 * reduction.rounding + 2.5 * s.u
        body, ladder = partial(power_less_one, reduction=reduction), rungs(TolerantFits.less_one, s)
        yield [Recipe((Tolerance(relative=1.42 * (rung.error + s.u) + rest),), body, rung) for rung in ladder]


LADDERS = {
    "exp": partial(power_ladders, base="e"),
    "exp2": partial(power_ladders, base="2"),
    "exp10": partial(power_ladders, base="10"),
    "expm1": less_one_ladders,
}
