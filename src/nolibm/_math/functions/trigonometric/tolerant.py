"""sin and cos, from x = n pi + r with |r| <= pi/2. No result lies outside [-1, 1].

A loose tolerance takes fewer pieces of pi, and a far shorter reduction of huge arguments.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple, TypeAlias

from nolibm._core.formats import FLOAT32, INT32
from nolibm._core.ir import Value, lookup, rare
from nolibm._math.blocks import circle
from nolibm._math.blocks.bits import negate_if_odd
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.constants import Rungs, Stored
from nolibm._math.functions.ladders import Rung, rungs
from nolibm._math.functions.recipe import Ladders, Recipe, Setting, Tolerance

Reduce: TypeAlias = Callable[[Value, int], tuple[Value, Value]]

_LEAST_LIMIT_BITS = 12  # a reduction that gave up sooner would send ordinary arguments down the rare path
_FULL_ROUNDINGS = 4  # the relative error of `_in_full`


class HalfTurn(NamedTuple):
    limit_bits: int
    inverse: float
    pieces: tuple[tuple[float, ...], ...]  # pi in one piece, in two, ...
    drifts: tuple[float, ...]  # for each, the error of r over |n pi|


class Turns(NamedTuple):
    whole: tuple[int, ...]
    rest: tuple[float, ...]


class Cancellation(NamedTuple):
    by_phase: tuple[tuple[float, ...], ...]  # entry e bounds |n pi / r| for |x| < 2**(e + 1)


class TolerantFits:
    half_turn = Stored(HalfTurn)
    turns = Stored(Turns)
    cancellation = Stored(Cancellation)
    sine_relative = Stored(Rungs)
    sine_absolute = Stored(Rungs)
    cosine_absolute = Stored(Rungs)


class AngleReduction(NamedTuple):
    """The error of r is at most `absolute + rounding * |r|`, and at most `(relative + rounding) * |r|`."""

    reduce: Reduce
    absolute: float
    relative: float
    rounding: float


def _cody_waite(x: Value, phase: int, inverse: float, pieces: tuple[float, ...]) -> tuple[Value, Value]:
    n, count = circle.nearest_zero(x, inverse, 1.0, phase)
    return circle.subtract_multiple(x, n, pieces), count


def _up_to(limit: float, usual: Reduce, huge: Reduce) -> Reduce:
    return lambda x, phase: rare(abs(x) > limit, usual(x, phase), lambda: huge(x, phase))


def _in_fixed_point(x: Value, phase: int) -> tuple[Value, Value]:
    """Reduces a float32 with |x| >= 2, to within 12 * 2**-24. Eight exponents share a row, in which x is an integer y.

    y times the row's fixed-point half turns wraps around at each whole turn, and y times the rest is at most 1/2.
    """
    c, shift = TolerantFits.turns(x), FLOAT32.mantissa_bits + 3
    row = x.bits >> shift
    y = ((x.bits & (FLOAT32.sign_bit + (1 << shift) - 1)) + FLOAT32.encode(2.0**23)).bitcast(FLOAT32)
    wrapped = (y.cast(INT32) * lookup(c.whole, row, INT32)).cast(FLOAT32)
    half_turns = mul_add(wrapped, 2.0**-31, mul_add(y, lookup(c.rest, row, FLOAT32), x * 0))  # NaN for an infinity
    n, count = circle.nearest_zero(half_turns, None, 1.0, phase)
    return (half_turns - n) * FLOAT32.round(math.pi), count


def _reductions(s: Setting, phase: int) -> Iterator[list[AngleReduction]]:
    """Each list holds reductions of one cost, the one that reaches furthest first."""
    c = TolerantFits.half_turn(s)
    cancellation = TolerantFits.cancellation(s).by_phase[phase]
    reach = max(-s.low, s.high, 1.0)
    limits = [2.0**bits for bits in range(c.limit_bits, _LEAST_LIMIT_BITS - 1, -2) if 2.0**bits < reach]

    def within(largest: float, pieces: tuple[float, ...], drift: float) -> AngleReduction:
        reduce = partial(_cody_waite, inverse=c.inverse, pieces=pieces)
        relative = drift * cancellation[math.frexp(largest)[1] - 1]
        return AngleReduction(reduce, drift * (largest + 2), relative, len(pieces) * s.u)

    for choice in zip(c.pieces, c.drifts, strict=True):
        if reach <= 2.0**c.limit_bits:
            yield [within(reach, *choice)]
        usual = {limit: within(limit, *choice) for limit in limits}
        if s.format is FLOAT32:
            yield [
                AngleReduction(_up_to(limit, reduce, _in_fixed_point), max(absolute, 12 * s.u), math.inf, rounding)
                for limit, (reduce, absolute, _, rounding) in usual.items()
            ]
        yield [
            r._replace(reduce=_up_to(limit, r.reduce, _in_full), rounding=_FULL_ROUNDINGS * s.u)
            for limit, r in usual.items()
        ]
    yield [AngleReduction(_in_full, 0.0, 0.0, _FULL_ROUNDINGS * s.u)]


def _in_full(x: Value, phase: int) -> tuple[Value, Value]:
    return circle.reduce_plainly(x, circle.Fits.half(x), 0.5, phase)


def by_sine(x: Value, rung: Rung, reduce: Reduce, phase: int) -> Value:
    r, count = reduce(x, phase)
    return negate_if_odd(r, count) * horner(r * r, rung.numerator)


def by_cosine(x: Value, rung: Rung, reduce: Reduce) -> Value:
    """This form saves the phase and a product, but cannot be relatively accurate at the zeros."""
    r, count = reduce(x, 0)
    return negate_if_odd(horner(r * r, rung.numerator), count)


def ladders(s: Setting, phase: int) -> Ladders:
    """|r cos r| <= |sin r|, so a relative error in r is at most as large in its sine."""

    def relatively(rung: Rung, r: AngleReduction) -> Recipe:
        rest = rung.error + r.rounding + s.u
        bounds = Tolerance(r.absolute, rest), Tolerance(0.0, rest + 1.01 * r.relative)
        return Recipe(bounds if r.relative < 0.01 else bounds[:1], partial(by_sine, reduce=r.reduce, phase=phase), rung)

    def absolutely(rung: Rung, r: AngleReduction) -> Recipe:
        bound = Tolerance(rung.error + r.absolute, r.rounding + s.u)
        return Recipe((bound,), partial(by_sine, reduce=r.reduce, phase=phase), rung)

    def as_cosine(rung: Rung, r: AngleReduction) -> Recipe:
        bound = Tolerance(absolute=rung.error + r.absolute + 1.6 * r.rounding)
        return Recipe((bound,), partial(by_cosine, reduce=r.reduce), rung)

    relative, absolute = rungs(TolerantFits.sine_relative, s), rungs(TolerantFits.sine_absolute, s)
    for reductions in _reductions(s, phase):
        yield [relatively(*pair) for pair in product(relative, reductions)]
        yield [absolutely(*pair) for pair in product(absolute, reductions)]
    for reductions in _reductions(s, 0) if phase else ():
        yield [as_cosine(*pair) for pair in product(rungs(TolerantFits.cosine_absolute, s), reductions)]


LADDERS = {"sin": partial(ladders, phase=0), "cos": partial(ladders, phase=1)}
