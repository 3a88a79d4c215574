"""exp, exp2 and exp10, and each less one. README.md adds up their errors."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from nolibm._core.formats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64
from nolibm._core.ir import Value, maximum, minimum, rare, where
from nolibm._core.ir.claims import exact, within
from nolibm._math.blocks import exponential as block
from nolibm._math.blocks.bits import is_outside, is_tiny, round_to_step, sign_of, tiny_product
from nolibm._math.blocks.doubleword import fast_two_sum
from nolibm._math.blocks.exponential import (
    BaseName,
    Reduced,
    natural_power,
    power_of_two,
    reduce_exponent,
    scale_power,
    series,
)
from nolibm._math.blocks.polynomial import Polynomial, mul_add
from nolibm._math.constants import Stored
from nolibm._math.functions.exponential import fused
from nolibm._math.functions.recipe import LOOSE, STRICT, TUNED, Ladder, Ladders, Recipe, Setting, two_tiers

# From x: b**x / 2**n, and a count that holds n + bias.
Split: TypeAlias = Callable[[Value, Polynomial], tuple[Value, Value]]


class Fits:
    binary = Stored(Polynomial)  # 2**r = 1 + r p(r)
    binary_loose = Stored(Polynomial)
    binary_past_half = Stored(Polynomial)  # 2**r = 1 + r / 2 + r p(r)
    natural_loose = Stored(Polynomial)  # e**r = 1 + r p(r)
    less_one = Stored(Polynomial)  # e**r - 1 = r + r**2 / 2 + r**3 p(r)
    less_one_loose = Stored(Polynomial)
    less_one_eighths = Stored(Polynomial)  # e**r - 1 = r + r**2 p(r), on an eighth of that interval
    eighths = Stored(fused.Eighths)  # for each base


def exponential(x: Value, c: Polynomial, split: Split, base: BaseName) -> Value:
    return scale_power(*split(x, c), x, base)


def exponential_in_float16(x: Value, c: Polynomial, split: Split, base: BaseName) -> Value:
    """float32 holds every power that float16 tells from 0 and infinity, so a clamp replaces the rare path."""
    limit = block.Fits.base(x, base).normal_limit / 4
    power, count = split(maximum(-limit, minimum(limit, x)), c)
    return power * power_of_two(count, x)


def split_natural(x: Value, c: Polynomial, base: BaseName) -> tuple[Value, Value]:
    reduced = reduce_exponent(x, base)
    return natural_power(reduced, c), reduced.biased


def split_binary(x: Value, c: Polynomial) -> tuple[Value, Value]:
    """x - n is exact as it stands, so the factor ln(2) goes into the polynomial."""
    n, count = round_to_step(x, offset=x.format.bias)
    return mul_add(x - n, series(x - n, c.polynomial, 3), 1), count


def split_binary_unfused(x: Value, c: Polynomial) -> tuple[Value, Value]:
    """r / 2 is exact, and leaves a product small enough to round."""
    n, count = round_to_step(x, offset=x.format.bias)
    r = within(exact(x - n), -0.5, 0.5)
    p = series(r, c.polynomial, 3)
    return 1 + (r * 0.5 + r * p), count


def expm1(x: Value, c: Polynomial, add_up: Callable[[Reduced, Value, Value, Value], Value]) -> Value:
    """e**x - 1 = 2**n ((1 - 2**-n) + r + r**2 / 2 + r**3 p(r))."""
    fmt = x.format
    # Below the clamp the result rounds to -1, and above it overflows; n then stays within bias + 1.
    lowest, highest = -0.75 * (fmt.precision + 2), fmt.round((fmt.bias + 1.25) * block.Fits.base(x, "e").step[0])
    r = reduce_exponent(maximum(lowest, minimum(highest, x)))
    square, p = r.rounded * r.rounded, series(r.rounded, c.polynomial, 1)
    total = add_up(r, square, p, power_of_two(r.biased, x, times=-1, plus=2))  # 4 * 2**-n is normal for every such n
    result = (total + total) * power_of_two(r.biased, x, plus=-1)
    return (result.bits | sign_of(x)).bitcast(fmt)  # only -0.0 lacks its sign


def power_less_one(
    x: Value, c: Polynomial, add_up: Callable[[Reduced, Value, Value, Value], Value], base: BaseName
) -> Value:
    """The same for 2 and 10. A tiny x ln(b) needs a rare path, which then takes the clamps and the two steps too."""
    fmt, b = x.format, block.Fits.base(x, base)
    lowest, highest = (fmt.round(steps * b.step[0]) for steps in (-fmt.precision - 3, fmt.bias + 1.25))
    extreme = is_outside(abs(x), fmt.smallest_normal * 4.0**fmt.precision, b.normal_limit - 3)
    r = reduce_exponent(rare(extreme, x, lambda: maximum(lowest, minimum(highest, x))), base)
    square, p = r.rounded * r.rounded, series(r.rounded, c.polynomial, 1)
    total = add_up(r, square, p, power_of_two(r.biased, x, times=-1, plus=2))

    def at_extremes() -> Value:
        return where(is_tiny(x), tiny_product(x, b.log), (total + total) * power_of_two(r.biased, x, plus=-1))

    return rare(extreme, total * power_of_two(r.biased, x), at_extremes)


def _add_plainly(r: Reduced, square: Value, p: Value, inverse: Value) -> Value:
    return mul_add(inverse, -0.25, 1) + mul_add(square, mul_add(r.rounded, p, 0.5), r.rounded)


def _add_carefully(r: Reduced, square: Value, p: Value, inverse: Value) -> Value:
    """1 - 2**-n and r can cancel, so they are added exactly, and r**2 / 2 is kept clear of other roundings."""
    start = mul_add(inverse, -0.25, 1)
    head = fast_two_sum(start, r.hi)
    lost = head.lo + mul_add(inverse, -0.25, 1 - start)
    small = mul_add(square * r.rounded, p, mul_add(r.lo, r.hi, r.lo) + lost)
    return head.hi + mul_add(r.hi, r.hi * 0.5, small)


def recipes(s: Setting, base: BaseName) -> Ladders:
    """For e and 10. Only e has a looser tier, since a term less would spoil the exact powers of 10."""
    split, c = partial(split_natural, base=base), block.Fits.natural(s)
    if s.stored is FLOAT16:
        yield [Recipe(TUNED, partial(exponential_in_float16, split=split, base=base), c)]
    elif s.stored is BFLOAT16 or not (s.stored.is_narrow or s.can("fma")):
        yield [Recipe(TUNED if s.stored.is_narrow else STRICT, partial(exponential, split=split, base=base), c)]
    elif not s.stored.is_narrow:
        loose = Fits.natural_loose(FLOAT32).polynomial if base == "e" else None
        yield _fused_ladder(s, base, loose, (1.0, *c.polynomial))


def _fused_ladder(s: Setting, base: BaseName, loose: tuple[float, ...] | None, strict: tuple[float, ...]) -> Ladder:
    """float32's series are given from their linear terms up."""
    if s.format is FLOAT64:
        return [Recipe(STRICT, partial(fused.by_eighths, base=base), Fits.eighths(s, base))]
    tiers = {LOOSE: loose, STRICT: strict}.items()
    return [Recipe(bound, partial(fused.in_float32, base=base), (1.0, *terms)) for bound, terms in tiers if terms]


def exp2_recipes(s: Setting) -> Ladders:
    plain, unfused = (partial(exponential, split=split, base="2") for split in (split_binary, split_binary_unfused))
    if s.stored is FLOAT16:
        yield [Recipe(TUNED, partial(exponential_in_float16, split=split_binary, base="2"), Fits.binary_loose(s))]
    elif s.stored is BFLOAT16:
        yield [Recipe(TUNED, plain, Fits.binary_loose(BFLOAT16))]
    elif not s.stored.is_narrow and s.can("fma"):
        yield _fused_ladder(s, "2", Fits.binary_loose(s).polynomial, Fits.binary(FLOAT32).polynomial)
    elif not s.stored.is_narrow:
        yield [Recipe(LOOSE, plain, Fits.binary_loose(s)), Recipe(STRICT, unfused, Fits.binary_past_half(s))]


def less_one_recipes(s: Setting, base: BaseName) -> Ladders:
    body = expm1 if base == "e" else partial(power_less_one, base=base)
    plain, careful = (partial(body, add_up=add_up) for add_up in (_add_plainly, _add_carefully))
    short = Fits.less_one_loose(s)
    if base != "e" or s.stored.is_narrow or not s.can("fma"):
        yield two_tiers(s, Recipe(LOOSE, plain, short), Recipe(STRICT, careful, Fits.less_one(s)))
    elif s.format is FLOAT32:
        yield [Recipe(LOOSE, fused.less_one_in_float32, short), Recipe(STRICT, careful, short)]
    else:
        yield [
            Recipe(LOOSE, fused.less_one_plainly, Fits.less_one_eighths(s, "loose")),
            Recipe(STRICT, fused.less_one_carefully, Fits.less_one_eighths(s, "strict")),
        ]
