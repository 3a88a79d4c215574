"""Correctly rounded exp and exp2."""

import math
from functools import partial
from typing import NamedTuple

from nolibm._blocks import exponential as block
from nolibm._blocks.bits import round_to_step
from nolibm._blocks.doubleword import add_product, two_product
from nolibm._blocks.exponential import BaseName, scale_power
from nolibm._blocks.multiword import constant_terms, distil, horner_words, multiply_add
from nolibm._blocks.polynomial import horner, mul_add
from nolibm._blocks.ziv import Accurate, Fast, Short, ShortSeries, correctly_rounded
from nolibm._constants import Stored
from nolibm._formats import FLOAT32, FLOAT64, UINT32
from nolibm._functions.recipe import ROUNDED, Ladders, Recipe, Setting
from nolibm._ir import Value, lookup, rare, where


class FastExp(NamedTuple):
    columns: tuple[tuple[float, ...], ...]
    inverse: float
    step: tuple[float, ...]
    log_two: tuple[float, ...]
    polynomial: tuple[float, ...]
    error: float


class SlowExp(NamedTuple):
    terms: tuple[tuple[float, ...], ...]  # of (b**r - 1) / r
    least_normal: float  # the least x whose b**x is normal


class RoundedFits:
    short = Stored(ShortSeries)  # 2**r
    fast = Stored(FastExp)
    slow = Stored(SlowExp)  # for each base


def short(x: Value, base: BaseName) -> Short:
    c, log2_e = RoundedFits.short(FLOAT64), block.Fits.log_two(FLOAT64).inverse[0]
    n, count = round_to_step(x.cast(FLOAT64), times=log2_e) if base == "e" else round_to_step(x)
    r = mul_add(x.cast(FLOAT64), log2_e, -n) if base == "e" else (x - n).cast(FLOAT64)
    return Short(horner(r, c.polynomial), c.window, lambda y: _scaled(y, count.cast(UINT32) << FLOAT32.mantissa_bits))


def fast(x: Value, base: BaseName) -> Fast:
    """b**x / 2**n = T (1 + r + r**2 p(r)), with T from a table."""
    c = RoundedFits.fast(x)
    size = len(c.columns[0])
    steps, count = round_to_step(x, times=c.inverse) if base == "e" else round_to_step(x, 1 / size)
    power, offset = (lookup(column, count, FLOAT64) for column in c.columns)
    if base == "e":
        hi, lo = mul_add(steps, -c.step[0], x), mul_add(steps, -c.step[1], offset)
    else:
        hi, error = two_product(x - steps, c.log_two[0])
        lo = error + mul_add(x - steps, c.log_two[1], offset)
    r = hi + lo
    head = add_product(power, power, hi)
    tail = mul_add(power, mul_add(r * r, horner(r, c.polynomial), lo), head.lo)
    field = (count & -size) << (FLOAT64.precision - size.bit_length())
    return Fast(head.hi, tail, c.error, finish=lambda y: _scaled(y, field))


def _scaled(y: Value, field: Value) -> Value:
    """y * 2**n, from n placed as in an exponent field. The result must be normal."""
    return (y.bits + field).bitcast(y.type)


def accurate(x: Value, base: BaseName) -> Accurate:
    """1 and the words of b**x / 2**n - 1, which are good to 2**-145 of themselves where n is 0.

    A subnormal result is first added to the smallest normal number, which makes it round at the right place.
    """
    c, (log_two, log2_e) = RoundedFits.slow(x, base), block.Fits.log_two(x)
    n, count = round_to_step(x, times=log2_e[0] if base == "e" else None, offset=FLOAT64.bias)
    r = distil([x - n * log_two[0], *(n * -piece for piece in log_two[1:])]) if base == "e" else [x - n]
    excess = multiply_add(r, horner_words(r, constant_terms(x, c.terms)), [])
    smallest_normal = ((FLOAT64.bias + 1 - count) << FLOAT64.mantissa_bits).bitcast(FLOAT64)  # over 2**n
    anchor = where(x < c.least_normal, smallest_normal, 0.0)
    return Accurate([anchor, x.const(1), *excess], lambda y: scale_power(y - anchor, count, x, base))


def exponential(x: Value, _: None, base: BaseName) -> Value:
    """The first stage cannot scale to the ends of the range, and the second need not go beyond them."""
    limits = block.Fits.base(x, base)
    return correctly_rounded(
        x,
        partial(short, base=base),
        partial(fast, base=base),
        partial(accurate, base=base),
        doubt=lambda unsure, rounded: unsure | ~(abs(x) < math.floor(limits.normal_limit) - 1),
        guard=lambda retry: rare(abs(x) < limits.far_limit, where(x < 0, 0.0, x + math.inf), retry),
    )


def recipes(s: Setting, base: BaseName) -> Ladders:
    yield [] if s.stored.is_narrow else [Recipe(ROUNDED, partial(exponential, base=base))]
