"""The logarithms: with x = 2**k (1 + f) and 1 + f near 1, log x = k log 2 + L, where L = log(1 + f).

The last addition keeps an L that is under 1 ULP under 1 ULP: either it is exact, or its ulp is at least twice L's.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import Value, fma, rare
from nolibm._core.ir.claims import exact, within
from nolibm._math.blocks.bits import copy_sign, frexp, is_outside, is_tiny, tiny_product
from nolibm._math.blocks.doubleword import add_product, fast_two_sum, two_product
from nolibm._math.blocks.polynomial import by_scheme, horner, horner_by_length, mul_add
from nolibm._math.constants import Context, Stored

LogName: TypeAlias = Literal["2", "e", "10", "1+"]  # the base, or log1p
_ONE = (1.0,)  # the pieces of log 2 in base 2
_WHERE_F_ROUNDS = 0.73  # about 1 + f there


class LogConstants(NamedTuple):
    lowest: float  # of 1 + f
    log_two: tuple[float, ...]
    polynomial: tuple[float, ...]
    error: float  # of the fit, relative
    lead: float = 0.0
    bend: tuple[float, ...] = ()
    split_from: int = 0
    apart: int = 0  # whether `natural_quotient` keeps s f apart from the polynomial


class Slope(NamedTuple):
    words: tuple[float, ...]  # 1 / ln(b)


class Fits:
    """Each is for the series of its name, and for each LogName. `medium` has 42 bits and `short` 34."""

    fused = Stored(LogConstants)
    bent = Stored(LogConstants)
    quotient = Stored(LogConstants)
    natural_quotient = Stored(LogConstants)
    loose = Stored(LogConstants)  # by the format stored
    loose_quotient = Stored(LogConstants)
    medium = Stored(LogConstants)
    medium_quotient = Stored(LogConstants)
    short = Stored(LogConstants)
    short_quotient = Stored(LogConstants)
    converted = Stored(LogConstants)
    slope = Stored(Slope)


Series: TypeAlias = Callable[..., Value]
"""A series takes f, k, its constants and perhaps a small correction, and returns k log 2 + L in the constants' base."""


def logarithm(x: Value, c: LogConstants, series: Series) -> Value:
    m, k = frexp(x, c.lowest)
    return series(exact(within(m, c.lowest, 2 * c.lowest) - 1), k, c)


def log1p(x: Value, c: LogConstants, series: Series) -> Value:
    """The rounded 1 + x only picks k. Then f = x / 2**k - (1 - 1 / 2**k) is exact, unless the 1 no longer counts."""
    m, k, scale, no_scale = _split_one_plus(x, c)
    f = rare(no_scale, mul_add(x, scale, scale - 1), lambda: m - 1)
    return copy_sign(series(f, k, c), x)  # for -0.0


def log1p_in_base(x: Value, c: LogConstants, series: Series, name: LogName) -> Value:
    """Here 1 + f starts at sqrt(1/2), to keep L small. So f rounds for x from 0.41 to 1/2, which is made good."""
    (m, k, scale, no_scale), slope = _split_one_plus(x, c), Fits.slope(x, name).words
    f = mul_add(x, scale, scale - 1)
    f, error = rare(no_scale, (f, mul_add(x, scale, (scale - 1) - f)), lambda: (m - 1, 0.0))
    usual = series(f, k, c, error * x.format.round(slope[0] / _WHERE_F_ROUNDS))
    return rare(is_tiny(x), usual, lambda: tiny_product(x, slope))


def _split_one_plus(x: Value, c: LogConstants) -> tuple[Value, Value, Value, Value]:
    """Returns 1 + x as m and k; 1 / 2**k; and whether there is no such float."""
    fmt, total = x.format, 1 + x
    m, k = frexp(total, c.lowest)
    scale = (m.signed_bits - total.signed_bits + fmt.encode(1.0)).bitcast(fmt)
    return m, k, scale, is_outside(total, fmt.smallest_normal, 2.0 ** (fmt.emax - 2))


def _polynomial(f: Value, c: LogConstants) -> Value:
    return horner_by_length(f, c.polynomial, 4, longest=12)


def _plus_low(a: Value, b: Value, k: Value, c: LogConstants, small: Value | None) -> Value:
    """Returns a b, plus k times the low piece of log 2 and any small correction. In base 2 there is no such piece."""
    if c.log_two != _ONE:
        small = k * c.log_two[1] if small is None else mul_add(k, c.log_two[1], small)
    return a * b if small is None else mul_add(a, b, small)


def _plus_high(k: Value, c: LogConstants, total: Value) -> Value:
    """Adds k times the first piece of log 2, a product that is exact."""
    return k + total if c.log_two == _ONE else mul_add(k, c.log_two[0], total)


def _plus_all(a: Value, b: Value, k: Value, c: LogConstants) -> Value:
    """Returns a b + k log 2, where log 2 may have only one piece."""
    if len(c.log_two) > 1:
        return _plus_high(k, c, _plus_low(a, b, k, c, None))
    return mul_add(a, b, k if c.log_two == _ONE else k * c.log_two[0])


def loose(f: Value, k: Value, c: LogConstants) -> Value:
    """L = f p(f), with all of p's roundings."""
    return _plus_all(f, _polynomial(f, c), k, c)


def fused(f: Value, k: Value, c: LogConstants, small: Value | None = None) -> Value:
    """L = lead f + f p(f). The lead takes the bulk, so p's roundings count little, and is exact inside the FMA."""
    return _plus_high(k, c, fma(f, c.lead, _plus_low(f, _polynomial(f, c), k, c, small)))


def bent(f: Value, k: Value, c: LogConstants) -> Value:
    """L = lead f + f bend(f) + f p(f), without FMA. lead f, the line bend(f) and their sum are exact by choice."""
    rest = _plus_low(f, _polynomial(f, c), k, c, None)
    bend = horner(f, c.bend) if c.bend[0] else f * c.bend[1]  # adding 0 would cost an operation
    if c.log_two == _ONE:  # base 2 stays in bounds without the exact sum, and its graph is smaller
        return _plus_high(k, c, mul_add(f, c.lead, mul_add(f, bend, rest)))
    head = fast_two_sum(f * c.lead, f * bend)
    return _plus_high(k, c, head.hi + (head.lo + rest))


def converted(f: Value, k: Value, c: LogConstants, small: Value, name: LogName) -> Value:
    """L = slope (f - f**2 / 2 + f**3 p(f)), in double-words. It serves an f so long that no lead's product is exact."""
    head, slope = add_product(f, f, f * -0.5), Fits.slope(f, name).words
    low, product = mul_add(f * (f * f), _polynomial(f, c), head.lo), two_product(head.hi, slope[0])
    rest = _plus_low(low, f.const(slope[0]), k, c, small) + mul_add(head.hi + low, slope[1], product.lo)
    return _plus_high(k, c, product.hi + rest)


def loose_quotient(f: Value, k: Value, c: LogConstants) -> Value:
    """L = s p(s**2) with s = f / (2 + f). L is odd in s, so this needs a third of the terms."""
    s = f / (f + 2)
    return _plus_all(s, horner(s * s, c.polynomial), k, c)


def quotient(f: Value, k: Value, c: LogConstants, small: Value | None = None) -> Value:
    """L = lead s + s p(s**2). Half the division's remainder restores all but a fifth of s's error."""
    s = f / (f + 2)
    p, remainder = horner(s * s, c.polynomial), fma(-s, f, fma(s, -2, f))
    return _plus_high(k, c, fma(s, c.lead, fma(remainder, c.lead / 2, _plus_low(s, p, k, c, small))))


def natural_quotient(f: Value, k: Value, c: LogConstants) -> Value:
    """L = f - s f + s**3 p(s**2), since 2 s = f - s f. As f is exact, only a fifth of s's error counts."""
    s = f / (f + 2)
    square, low = s * s, k * c.log_two[1]
    p = by_scheme(square, c.polynomial, c.split_from)
    rest = fma(-s, f, fma(s * square, p, low)) if c.apart else fma(s, fma(square, p, -f), low)
    return _plus_high(k, c, f + rest)


def in_float64(
    where: Context, name: LogName, direct: Stored[LogConstants], by_quotient: Stored[LogConstants]
) -> tuple[Series, LogConstants]:
    """Returns a loose float64 series, for a function that needs a logarithm with bits to spare."""
    return (loose_quotient, by_quotient(FLOAT64, name)) if where.can("div") else (loose, direct(FLOAT64, name))


def strict_series(where: Context, name: LogName) -> tuple[Series, LogConstants]:
    """Returns the quickest series under 1 ULP that the op set has, for a function that is built on a logarithm."""
    if where.can("fma") and where.format is FLOAT32:
        return fused, Fits.fused(where, name)
    if where.can("fma") and where.can("div"):
        return quotient, Fits.quotient(where, name)
    return bent, Fits.bent(where, name)
