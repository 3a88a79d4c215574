"""Correct rounding. exp and exp2 have first stages of their own, for speed."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import Value, maximum, rare, where
from nolibm._math.blocks import exponential as block
from nolibm._math.blocks.bits import is_whole, round_to_step, two_to
from nolibm._math.blocks.directed import Flat, beyond, is_small
from nolibm._math.blocks.doubleword import Double, two_product
from nolibm._math.blocks.exponential import BaseName, Reduction
from nolibm._math.blocks.formula import Result, Rounding, Stages
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.blocks.precise import powers, tables
from nolibm._math.blocks.precise.number import FAST, Precise
from nolibm._math.blocks.ziv import Short, ShortSeries, scale_normal, tried_first
from nolibm._math.constants import Stored
from nolibm._math.functions.exponential import first_stages
from nolibm._math.functions.recipe import F32, F64, ROUNDED, WIDE, row

_FLAT = 2.0**-56  # below it, each power is within half an ulp of 1


class RoundedFits:
    short = Stored(ShortSeries)  # 2**r


def _exponent(x: Precise, base: BaseName) -> Precise:
    return x if base == "e" else x * (tables.numbers().ln2 if base == "2" else tables.numbers().ln10)


def _short(x: Value, base: BaseName) -> Short:
    c, log2_e = RoundedFits.short(FLOAT64), block.Fits.log_two(FLOAT64).inverse[:1]
    steps = Reduction(x.cast(FLOAT64), log2_e[0]) if base == "e" else Reduction(x)
    r = steps.rest_in_doublings(log2_e) if base == "e" else steps.rest().cast(FLOAT64)
    return Short(horner(r, c.polynomial), c.window, lambda y: scale_normal(y, steps.field(FLOAT32)))


def _exp(x: Precise) -> Result:
    value, field = powers.exp(x)
    return Result(value, field, estimate=(value.error, None))


def _exp2(x: Precise) -> Result:
    """x - n is exact, and only an exact reduction finds that 2**-1075 is a midpoint."""
    if not x.is_fast:
        steps = Reduction(x.hi)
        value, field = powers.exp(_exponent(x.of(steps.rest()), "2"))
        return Result(value, field + steps.field())
    c, log_two = tables.Fits.fast_exp(x.hi), x.of(tables.numbers().ln2).words
    steps = Reduction.in_base(x.hi, "2", table_bits=c.table_bits)
    power, offset = map(steps.entry, c.columns)
    hi, error = two_product(steps.rest(), log_two[0])
    y = powers.times_exp(power, Double(hi, error + mul_add(steps.rest(), log_two[1], offset)), c)
    return Result(Precise(y, FAST), powers.field_of(steps), estimate=(c.error, None))


def _guarded(stages: Stages, x: Value, base: BaseName) -> Value:
    """The first stage cannot scale to the ends of the range, and the second need not go beyond them."""
    limits = block.Fits.base(x, base)
    far = ~(abs(x) < math.floor(limits.normal_limit) - 1)

    def guard(retry: Callable[[], Value]) -> Value:
        return rare(abs(x) < limits.far_limit, where(x < 0, 0.0, x + math.inf), retry)

    in_float64 = partial(stages.run, [x], lambda unsure, rounded: unsure | far, guard)
    return tried_first(stages.fast(x), far, in_float64) if x.type is FLOAT32 and x.can("fma") else in_float64()


def _exp10(x: Precise) -> Result:
    return Result(*powers.exp(_exponent(x, "10")))


def _less_one(x: Precise, base: BaseName, lowest: float) -> Result:
    """Below `lowest` the result is -1."""
    return Result(*powers.expm1(_exponent(x.of(maximum(lowest, x.hi)), base)))


def _power_flats(x: Value, y: Value, low: float, high: float) -> list[Flat]:
    return [Flat(abs(x) < _FLAT, 1, x), beyond(x, low, 0, 1), beyond(x, high, math.inf, -1)]


def _less_one_flats(x: Value, y: Value, low: float, high: float) -> list[Flat]:
    return [beyond(x, low, -1, 1), beyond(x, high, math.inf, -1)]


def _expm1_flats(x: Value, y: Value) -> list[Flat]:
    return [Flat(abs(x) < _FLAT, x, abs(x)), *_less_one_flats(x, y, -38, 710)]


def _exp2m1_flats(x: Value, y: Value) -> list[Flat]:
    """For a whole x above 53, the result is just under the float 2**x. At 1024 that is infinity."""
    power = two_to(round_to_step(x).counter.signed_bits, FLOAT64)
    return [*_less_one_flats(x, y, -54, 1024), Flat(is_whole(x) & (x > 53) & (x <= 1024), power, -1)]


def _own_stages(evaluate: Callable[[Precise], Result], base: BaseName, **limits: Any) -> Rounding:
    return Rounding(
        evaluate, short=partial(_short, base=base), guarded=partial(_guarded, base=base), distils=False, **limits
    )


# Only a whole x has a rational power, and 10**23, 2**54 - 1 and 10**16 - 1 are midpoints.
_RATIONAL = partial(Rounding, midpoints=is_whole, exact=lambda x, y: is_whole(x))
_LESS_ONE = partial(_RATIONAL, near_zero="linear")
ROUNDINGS = {
    "exp": _own_stages(_exp, "e", fast_limit=700, float32_limit=85, flats=partial(_power_flats, low=-746, high=710)),
    "exp2": _own_stages(
        _exp2, "2", fast_limit=1010, float32_limit=123, flats=partial(_power_flats, low=-1076, high=1024)
    ),
    "exp10": _RATIONAL(
        _exp10, -330, 310, fast_limit=300, float32_limit=37, flats=partial(_power_flats, low=-324, high=309)
    ),
    "expm1": Rounding(
        partial(_less_one, base="e", lowest=-45),
        high=712,
        fast_limit=700,
        near_zero="x",
        float32_limit=86,
        flats=_expm1_flats,
        nearest_only=is_small,
    ),
    "exp2m1": _LESS_ONE(partial(_less_one, base="2", lowest=-64), high=1025, fast_limit=1000, flats=_exp2m1_flats),
    "exp10m1": _LESS_ONE(
        partial(_less_one, base="10", lowest=-20),
        high=310,
        fast_limit=300,
        flats=partial(_less_one_flats, low=-17, high=309),
    ),
}

_POWERS, _LESS_ONE_POWERS = first_stages.StageFits.powers, first_stages.StageFits.less_one
FIRST_STAGES = {  # on AVX2, eight rows gain nothing for exp and exp2 in float64
    "exp": [
        row(ROUNDED, WIDE, "avx512", first_stages.exp, _POWERS.pick("e 16")),
        row(ROUNDED, F32, "avx2", first_stages.exp, _POWERS.pick("e 8")),
    ],
    "exp2": [
        row(ROUNDED, WIDE, "avx512", first_stages.exp2, _POWERS.pick("2 16")),
        row(ROUNDED, F32, "avx2", first_stages.exp2, _POWERS.pick("2 8")),
    ],
    "expm1": [
        row(ROUNDED, F64, "avx512", first_stages.expm1, _LESS_ONE_POWERS.pick("16")),
        row(ROUNDED, WIDE, "avx2", first_stages.expm1, _LESS_ONE_POWERS.pick("8")),
    ],
}
