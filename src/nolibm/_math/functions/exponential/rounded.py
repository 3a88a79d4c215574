"""Correct rounding. exp and exp2 have first stages of their own, for speed."""

import math
from functools import partial

from nolibm._core.formats import FLOAT32, FLOAT64, UINT32
from nolibm._core.ir import Value, lookup, maximum, rare, rint, where
from nolibm._math.blocks import exponential as block
from nolibm._math.blocks.bits import round_to_step
from nolibm._math.blocks.doubleword import Double, two_product
from nolibm._math.blocks.exponential import BaseName
from nolibm._math.blocks.formula import Result, Rounding
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.blocks.precise import powers, tables
from nolibm._math.blocks.precise.number import FAST, Precise
from nolibm._math.blocks.ziv import Accurate, Fast, Short, ShortSeries, correctly_rounded, scale_normal, tried_first
from nolibm._math.constants import Stored
from nolibm._math.functions.recipe import Ladders, Setting, by_ziv


class RoundedFits:
    short = Stored(ShortSeries)  # 2**r


def _exponent(x: Precise, base: BaseName) -> Precise:
    return x if base == "e" else x * (tables.numbers().ln2 if base == "2" else tables.numbers().ln10)


def short(x: Value, base: BaseName) -> Short:
    c, log2_e = RoundedFits.short(FLOAT64), block.Fits.log_two(FLOAT64).inverse[0]
    n, count = round_to_step(x.cast(FLOAT64), times=log2_e) if base == "e" else round_to_step(x)
    r = mul_add(x.cast(FLOAT64), log2_e, -n) if base == "e" else (x - n).cast(FLOAT64)
    power = horner(r, c.polynomial)
    return Short(power, c.window, lambda y: scale_normal(y, count.cast(UINT32) << FLOAT32.mantissa_bits))


def fast(x: Value, base: BaseName) -> Fast:
    c, log_two = tables.Fits.fast_exp(x), Precise([x], FAST).of(tables.numbers().ln2).words
    if base == "e":
        value, field = powers.exp(Precise([x], FAST))
        y = value.double
    else:
        steps, count = round_to_step(x, 1 / len(c.columns[0]))
        power, offset = (lookup(column, count, x.type) for column in c.columns)
        hi, error = two_product(x - steps, log_two[0])
        y = powers.times_exp(power, Double(hi, error + mul_add(x - steps, log_two[1], offset)), c)
        field = powers.field_of(count, c)
    return Fast(*y, c.error, finish=lambda rounded: scale_normal(rounded, field))


def accurate(x: Value, base: BaseName) -> Accurate:
    """2**-1075 is a midpoint, which only an exact reduction finds."""
    if base == "e":
        value, field = powers.exp(Precise([x], 3))
    else:
        n, count = round_to_step(x)
        value, field = powers.exp(_exponent(Precise([x - n], 3), base))
        field = field + (count << FLOAT64.mantissa_bits)
    return Accurate(value.words, field=field)


def exponential(x: Value, _: None, base: BaseName) -> Value:
    """The first stage cannot scale to the ends of the range, and the second need not go beyond them."""
    limits = block.Fits.base(x, base)
    far = ~(abs(x) < math.floor(limits.normal_limit) - 1)
    in_float64 = partial(
        correctly_rounded,
        [x],
        partial(short, base=base),
        partial(fast, base=base),
        partial(accurate, base=base),
        doubt=lambda unsure, rounded: unsure | far,
        guard=lambda retry: rare(abs(x) < limits.far_limit, where(x < 0, 0.0, x + math.inf), retry),
    )
    return tried_first(fast(x, base), far, in_float64) if x.type is FLOAT32 and x.can("fma") else in_float64()


def recipes(s: Setting, base: BaseName) -> Ladders:
    yield by_ziv(s, partial(exponential, base=base))


def _exp10(x: Precise) -> Result:
    return Result(*powers.exp(_exponent(x, "10")))


def _less_one(x: Precise, base: BaseName, lowest: float) -> Result:
    """Below `lowest` the result is -1."""
    return Result(*powers.expm1(_exponent(x.of(maximum(lowest, x.hi)), base)))


def _is_whole(x: Value) -> Value:
    """Only then is the power rational. 10**23, 2**54 - 1 and 10**16 - 1 are midpoints."""
    return rint(x) == x


exp10 = Rounding(_exp10, -330, 310, quick=300, midpoints=_is_whole, single=37)
expm1 = Rounding(partial(_less_one, base="e", lowest=-45), high=712, quick=700, near_zero="x", single=86)
exp2m1 = Rounding(
    partial(_less_one, base="2", lowest=-64), high=1025, quick=1000, near_zero="linear", midpoints=_is_whole
)
exp10m1 = Rounding(
    partial(_less_one, base="10", lowest=-20), high=310, quick=300, near_zero="linear", midpoints=_is_whole
)
