"""The exponentials with FMA, where the ports that multiply are the limit, and others stand idle.

So integers do the scaling, and in float64 a table of eight powers takes four terms off the polynomial.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from nolibm._core.ir import Value, fma, lookup, maximum, rare, where
from nolibm._core.ir.claims import exact, within
from nolibm._math.blocks import exponential as block
from nolibm._math.blocks import table_exp
from nolibm._math.blocks.bits import round_to_step, sign_of
from nolibm._math.blocks.doubleword import add_product, two_sum
from nolibm._math.blocks.exponential import BaseName
from nolibm._math.blocks.polynomial import Polynomial, horner


class Eighths(NamedTuple):
    """2**(j / 8) b**r = T (1 + p(r)). T is c 2**(j / 8), for a c near 1 that makes all eight nearly floats."""

    patterns: tuple[int, ...]  # of each T, less 1's and its index's share of the count
    polynomial: tuple[float, ...]


def in_float32(x: Value, series: tuple[float, ...], base: BaseName) -> Value:
    """b**x = 2**n p(r), where p is the series of 2**r or e**r."""
    b = block.Fits.base(x, base)
    n, count = round_to_step(x, times=None if base == "2" else b.inverse)
    if base == "10":
        hi = exact(fma(n, -b.step[0], x))
        r = fma(hi, b.log[0], fma(hi, b.log[1], n * -x.format.round(b.step[1] * b.log[0])))
    else:
        r = _rest(x, n, base)
    bits = horner(r, series).bits + (count << x.format.mantissa_bits)
    return _mend_extremes(x, base, bits, lambda power: power)


def by_eighths(x: Value, c: Eighths, base: BaseName, low: Value | None = None) -> Value:
    """b**(x + low), for a `low` of up to 2**11 u. Past the far limit that is ignored, so it may be NaN."""
    n, _, lead = _find_eighth(x, c.patterns, base)
    excess = horner(_rest(x, n, base) if low is None else _rest(x, n, base) + low, c.polynomial)
    return _mend_extremes(x, base, lead, lambda power: fma(power, excess, power))


def _find_eighth(x: Value, patterns: tuple[int, ...], base: BaseName) -> tuple[Value, Value, Value]:
    """x log2(b) to the nearest eighth, its count, and the bits of the power that the table gives for it."""
    fmt, inverse = x.format, None if base == "2" else block.Fits.base(x, base).inverse
    n, count = round_to_step(x, 1 / 8, times=inverse, offset=8 * fmt.bias)
    return n, count, (count << (fmt.mantissa_bits - 3)) + lookup(patterns, count, fmt.unsigned)


def _rest(x: Value, n: Value, base: BaseName) -> Value:
    step = block.Fits.base(x, base).step
    return within(exact(x - n), -0.5, 0.5) if base == "2" else fma(n, -step[1], fma(n, -step[0], x))


def _mend_extremes(x: Value, base: BaseName, bits: Value, finish: Callable[[Value], Value]) -> Value:
    """`finish` of the float with these bits. Where their exponent has left the range, it is scaled in two steps."""
    b, fmt, size = block.Fits.base(x, base), x.format, abs(x)

    def repair() -> Value:
        down, step = x < 0, (fmt.bias + 1) // 2
        within = bits + where(down, step << fmt.mantissa_bits, -step << fmt.mantissa_bits, bits.type)
        scaled = finish(within.bitcast(fmt)) * where(down, 2.0**-step, 2.0**step, fmt)
        return where(size <= b.far_limit, scaled, where(down, 0.0, x * math.inf))

    return rare(~(size <= b.normal_limit), finish(bits.bitcast(fmt)), repair)


def less_one_in_float32(x: Value, c: Polynomial) -> Value:
    """e**x - 1 = (2**n - 1) + 2**n (r + r**2 p(r))."""
    fmt, held = x.format, _above_minus_one(x)
    n, count = round_to_step(held, times=block.Fits.base(x, "e").inverse, offset=fmt.bias)
    r, lead = _rest(held, n, "e"), count << fmt.mantissa_bits
    excess, power = fma(r * r, horner(r, (0.5, *c.polynomial)), r), lead.bitcast(fmt)
    return _finish_less_one(x, fma(power, excess, power - 1), lead, excess)


def less_one_plainly(x: Value, c: Polynomial) -> Value:
    """e**x - 1 = (T - 1) + T (r + r**2 p(r)). For a small x, T is 1."""
    lead, hi, lo = _reduce_by_eighths(x)
    r, power = hi + lo, lead.bitcast(x.type)
    excess = fma(r * r, horner(r, c.polynomial), r)
    return _finish_less_one(x, fma(power, excess, power - 1), lead, excess)


def less_one_carefully(x: Value, c: Polynomial) -> Value:
    """T - 1 and T hi can cancel by half, so their sum is a double-word."""
    lead, hi, lo = _reduce_by_eighths(x)
    r, power = hi + lo, lead.bitcast(x.type)
    small, start = fma(r * r, horner(r, c.polynomial), lo), two_sum(power, power.const(-1))
    head = add_product(start.hi, power, hi)
    return _finish_less_one(x, head.hi + fma(power, small, head.lo + start.lo), lead, hi + small)


def _reduce_by_eighths(x: Value) -> tuple[Value, Value, Value]:
    """The bits of a float T, and r as hi + lo, with e**x = T e**r."""
    held, table, step = _above_minus_one(x), table_exp.Fits.eighths(x), block.Fits.base(x, "e").step
    n, count, lead = _find_eighth(held, table.patterns, "e")
    return lead, fma(n, -step[0], held), fma(n, -step[1], lookup(table.offsets, count, x.type))


def _above_minus_one(x: Value) -> Value:
    """From there down, the result rounds to -1."""
    return maximum(-0.75 * (x.format.precision + 2), x)


def _finish_less_one(x: Value, usual: Value, lead: Value, excess: Value) -> Value:
    fmt, limit = x.format, block.Fits.base(x, "e").normal_limit

    def beside_overflow() -> Value:
        quarter = (lead - (2 << fmt.mantissa_bits)).bitcast(fmt)
        return where(x > limit + 2, math.inf, fma(quarter, excess, quarter) * 4)

    return (rare(x > limit, usual, beside_overflow).bits | sign_of(x)).bitcast(fmt)  # only -0.0 lacks its sign
