"""The exponentials with FMA, where the ports that multiply are the limit, and others stand idle.

So integers do the scaling, and a table of eight powers takes three or four terms off the polynomial.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from nolibm._core.ir import Value, fma, maximum, rare, where
from nolibm._core.ir.claims import exact, within
from nolibm._math.blocks import exponential as block
from nolibm._math.blocks import table_exp
from nolibm._math.blocks.bits import copy_sign, is_tiny, tiny_product
from nolibm._math.blocks.doubleword import add_product, two_product, two_sum
from nolibm._math.blocks.exponential import BaseName, Reduction
from nolibm._math.blocks.polynomial import Polynomial, horner


class Eighths(NamedTuple):
    """2**(j / 8) b**r = T (1 + p(r)). T is c 2**(j / 8), for a c near 1 that makes all eight nearly floats."""

    patterns: tuple[int, ...]  # of each T, less 1's and its index's share of the count
    polynomial: tuple[float, ...]


def exp2_in_float32(x: Value, c: Polynomial) -> Value:
    """2**x = 2**n (1 + r p(r)). Its reduction takes no multiplication, so a table would gain little."""
    steps = Reduction(x)
    bits = horner(steps.rest(), (1.0, *c.polynomial)).bits + steps.field()
    return _scale_at_extremes(x, "2", bits, lambda power: power)


def by_eighths(x: Value, c: Eighths, base: BaseName, low: Value | None = None) -> Value:
    """Computes b**(x + low), for a `low` of up to 2**11 u. Past the far limit that is ignored, so it may be NaN."""
    steps, lead = _find_eighth(x, c.patterns, base)
    excess = horner(_rest(steps) if low is None else _rest(steps) + low, c.polynomial)
    return _scale_at_extremes(x, base, lead, lambda power: fma(power, excess, power))


def _find_eighth(x: Value, patterns: tuple[int, ...], base: BaseName) -> tuple[Reduction, Value]:
    """Rounds x log2(b) to an eighth, and gives the bits of the power that the table has for it."""
    steps = Reduction.in_base(x, base, table_bits=3, bias=x.format.bias)
    return steps, steps.field() + steps.entry(patterns, x.type.unsigned)


def _rest(steps: Reduction) -> Value:
    """In base 2, the prover is told that r is exact."""
    return steps.rest() if steps.pieces else within(exact(steps.rest()), -0.5, 0.5)


def _scale_at_extremes(x: Value, base: BaseName, bits: Value, finish: Callable[[Value], Value]) -> Value:
    """Applies `finish` to the float with these bits.

    Where their exponent has left the range, it is scaled in two steps.
    """
    b, fmt, size = block.Fits.base(x, base), x.format, abs(x)

    def repair() -> Value:
        down, step = x < 0, (fmt.bias + 1) // 2
        within = bits + where(down, step << fmt.mantissa_bits, -step << fmt.mantissa_bits, bits.type)
        scaled = finish(within.bitcast(fmt)) * where(down, 2.0**-step, 2.0**step, fmt)
        return where(size <= b.far_limit, scaled, where(down, 0.0, x * math.inf))

    return rare(~(size <= b.normal_limit), finish(bits.bitcast(fmt)), repair)


def less_one_in_float32(x: Value, c: Polynomial) -> Value:
    """e**x - 1 = (2**n - 1) + 2**n (r + r**2 p(r))."""
    steps = Reduction.in_base(_above_minus_one(x), "e", bias=x.format.bias)
    r, lead = steps.rest(), steps.field()
    excess, power = fma(r * r, horner(r, (0.5, *c.polynomial)), r), lead.bitcast(x.type)
    return _finish_less_one(x, fma(power, excess, power - 1), lead, excess)


def less_one_plainly(x: Value, c: Polynomial) -> Value:
    """e**x - 1 = (T - 1) + T (r + r**2 p(r)). For a small x, T is 1."""
    lead, hi, lo = _reduce_by_eighths(x)
    r, power = hi + lo, lead.bitcast(x.type)
    excess = fma(r * r, horner(r, c.polynomial), r)
    return _finish_less_one(x, fma(power, excess, power - 1), lead, excess)


def less_one_carefully(x: Value, c: Polynomial, base: BaseName = "e") -> Value:
    """T - 1 and T hi can cancel by half, so their sum is a double-word."""
    lead, hi, lo = _reduce_by_eighths(x, base)
    r, power = hi + lo, lead.bitcast(x.type)
    small, start = fma(r * r, horner(r, c.polynomial), lo), two_sum(power, power.const(-1))
    head = add_product(start.hi, power, hi)
    return _finish_less_one(x, head.hi + fma(power, small, head.lo + start.lo), lead, hi + small, base)


def binary_less_one(x: Value, c: Polynomial) -> Value:
    """Computes 2**x - 1. For a tiny x, the low word of x ln(2) would underflow."""
    return rare(is_tiny(x), less_one_carefully(x, c, "2"), lambda: tiny_product(x, block.Fits.base(x, "2").log))


def _reduce_by_eighths(x: Value, base: BaseName = "e") -> tuple[Value, Value, Value]:
    """Returns the bits of a float T, and r as hi + lo, with b**x = T e**r. The base is e or 2."""
    table = table_exp.Fits.eighths(x)
    steps, lead = _find_eighth(_above_minus_one(x, base), table.patterns, base)
    if base == "e":
        return lead, steps.rest(1), steps.subtract(1, steps.entry(table.offsets))
    log = block.Fits.base(x, base).log
    hi, lo = two_product(steps.rest(), log[0])
    return lead, hi, lo + fma(steps.rest(), log[1], steps.entry(table.offsets))


def _above_minus_one(x: Value, base: BaseName = "e") -> Value:
    """Clamps x where the result rounds to -1."""
    return maximum(-(0.75 if base == "e" else 1) * (x.format.precision + 2), x)


def _finish_less_one(x: Value, usual: Value, lead: Value, excess: Value, base: BaseName = "e") -> Value:
    fmt, limit = x.format, block.Fits.base(x, base).normal_limit

    def beside_overflow() -> Value:
        quarter = (lead - (2 << fmt.mantissa_bits)).bitcast(fmt)
        return where(x > limit + 2, math.inf, fma(quarter, excess, quarter) * 4)

    y = rare(x > limit, usual, beside_overflow)
    return copy_sign(y, x) if base == "e" else y  # only -0.0 lacks its sign, and in base 2 is tiny
