"""The logarithms: with x = 2**k (1 + f) and 1 + f near 1, log x = k log 2 + L, where L = log(1 + f).

The last addition keeps an L that is under 1 ULP under 1 ULP: either it is exact, or its ulp is at least twice L's.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import Value, fma, rare
from nolibm._core.ir.claims import exact, within
from nolibm._math.blocks.bits import frexp, is_outside, is_tiny, sign_of, tiny_product
from nolibm._math.blocks.doubleword import add_product, fast_two_sum, two_product
from nolibm._math.blocks.polynomial import horner, mul_add, split_horner
from nolibm._math.constants import Context, Stored
from nolibm._math.functions.recipe import LOOSE, STRICT, Ladder, Ladders, Recipe, Setting, two_tiers

LogName: TypeAlias = Literal["2", "e", "10", "1+"]  # the base, or log1p
_WHERE_F_ROUNDS = 0.73  # about 1 + f there

_LONG = 12  # terms; beyond this, Horner's latency costs more than a second chain does


class LogConstants(NamedTuple):
    lowest: float  # of 1 + f
    log_two: tuple[float, ...]
    polynomial: tuple[float, ...]
    error: float  # of the fit, relative
    lead: float = 0.0
    bend: tuple[float, ...] = ()


class Slope(NamedTuple):
    words: tuple[float, ...]  # 1 / ln(b)


class Fits:
    """Each for the series of its name, and for each LogName. `medium` has 42 bits and `short` 34."""

    fused = Stored(LogConstants)
    bent = Stored(LogConstants)
    quotient = Stored(LogConstants)
    loose = Stored(LogConstants)  # by the format stored
    loose_quotient = Stored(LogConstants)
    medium = Stored(LogConstants)
    medium_quotient = Stored(LogConstants)
    short = Stored(LogConstants)
    short_quotient = Stored(LogConstants)
    converted = Stored(LogConstants)
    slope = Stored(Slope)


class Octaves:
    """k log 2, and any small correction. k times the first piece of log 2 is exact, unless it is the only one."""

    def __init__(self, k: Value, log_two: tuple[float, ...], small: Value | None) -> None:
        self.k, self.log_two, self.small = k, log_two, small

    def plus_product(self, a: Value, b: Value) -> Value:
        if len(self.log_two) > 1:
            return self.high_plus(self.low_plus_product(a, b))
        return mul_add(a, b, self.k * self.log_two[0])

    def low_plus_product(self, a: Value, b: Value) -> Value:
        low = self.k * self.log_two[1] if self.small is None else mul_add(self.k, self.log_two[1], self.small)
        return mul_add(a, b, low)

    def high_plus(self, total: Value) -> Value:
        return mul_add(self.k, self.log_two[0], total)


class BinaryOctaves(Octaves):
    """In base 2 it is k itself."""

    def plus_product(self, a: Value, b: Value) -> Value:
        return mul_add(a, b, self.k)

    def low_plus_product(self, a: Value, b: Value) -> Value:
        return a * b if self.small is None else mul_add(a, b, self.small)

    def high_plus(self, total: Value) -> Value:
        return self.k + total


class Series(NamedTuple):
    """k log 2 + L in one base, by one of the functions below."""

    add_up: Callable[[Value, Octaves, LogConstants], Value]
    name: LogName

    def __call__(self, f: Value, k: Value, c: LogConstants, small: Value | None = None) -> Value:
        return self.add_up(f, (BinaryOctaves if self.name == "2" else Octaves)(k, c.log_two, small), c)


def logarithm(x: Value, c: LogConstants, series: Series) -> Value:
    m, k = frexp(x, c.lowest)
    return series(exact(within(m, c.lowest, 2 * c.lowest) - 1), k, c)


def log1p(x: Value, c: LogConstants, series: Series) -> Value:
    """The rounded 1 + x only picks k. Then f = x / 2**k - (1 - 1 / 2**k) is exact, unless the 1 no longer counts."""
    m, k, scale, no_scale = _split_one_plus(x, c)
    f = rare(no_scale, mul_add(x, scale, scale - 1), lambda: m - 1)
    return (series(f, k, c).bits | sign_of(x)).bitcast(x.type)  # for -0.0


def log1p_in_base(x: Value, c: LogConstants, series: Series) -> Value:
    """Here 1 + f starts at sqrt(1/2), to keep L small. So f rounds for x from 0.41 to 1/2, which is made good."""
    (m, k, scale, no_scale), slope = _split_one_plus(x, c), Fits.slope(x, series.name).words
    f = mul_add(x, scale, scale - 1)
    f, error = rare(no_scale, (f, mul_add(x, scale, (scale - 1) - f)), lambda: (m - 1, 0.0))
    usual = series(f, k, c, error * x.format.round(slope[0] / _WHERE_F_ROUNDS))
    return rare(is_tiny(x), usual, lambda: tiny_product(x, slope))


def _split_one_plus(x: Value, c: LogConstants) -> tuple[Value, Value, Value, Value]:
    """1 + x as m and k; 1 / 2**k; and whether there is no such float."""
    fmt, total = x.format, 1 + x
    m, k = frexp(total, c.lowest)
    scale = (m.signed_bits - total.signed_bits + fmt.encode(1.0)).bitcast(fmt)
    return m, k, scale, is_outside(total, fmt.smallest_normal, 2.0 ** (fmt.emax - 2))


def _polynomial(f: Value, c: LogConstants) -> Value:
    return split_horner(f, c.polynomial, 4) if len(c.polynomial) > _LONG else horner(f, c.polynomial)


def loose(f: Value, k: Octaves, c: LogConstants) -> Value:
    """L = f p(f), with all of p's roundings."""
    return k.plus_product(f, _polynomial(f, c))


def fused(f: Value, k: Octaves, c: LogConstants) -> Value:
    """L = lead f + f p(f). The lead takes the bulk, so p's roundings count little, and is exact inside the FMA."""
    return k.high_plus(fma(f, c.lead, k.low_plus_product(f, _polynomial(f, c))))


def bent(f: Value, k: Octaves, c: LogConstants) -> Value:
    """L = lead f + f bend(f) + f p(f), without FMA. lead f, the line bend(f) and their sum are exact by choice."""
    rest, bend = k.low_plus_product(f, _polynomial(f, c)), _bend(f, c)
    head = fast_two_sum(f * c.lead, f * bend)
    return k.high_plus(head.hi + (head.lo + rest))


def bent_binary(f: Value, k: Octaves, c: LogConstants) -> Value:
    """Base 2 stays in bounds without the exact sum, and its graph is smaller."""
    rest, bend = k.low_plus_product(f, _polynomial(f, c)), _bend(f, c)
    return k.high_plus(mul_add(f, c.lead, mul_add(f, bend, rest)))


def _bend(f: Value, c: LogConstants) -> Value:
    return horner(f, c.bend) if c.bend[0] else f * c.bend[1]  # adding 0 would cost an operation


def converted(f: Value, k: Octaves, c: LogConstants, slope: tuple[float, ...]) -> Value:
    """L = slope (f - f**2 / 2 + f**3 p(f)), in double-words. It serves an f so long that no lead's product is exact."""
    head = add_product(f, f, f * -0.5)
    low, product = mul_add(f * (f * f), _polynomial(f, c), head.lo), two_product(head.hi, slope[0])
    return k.high_plus(
        product.hi + (k.low_plus_product(low, f.const(slope[0])) + mul_add(head.hi + low, slope[1], product.lo))
    )


def loose_quotient(f: Value, k: Octaves, c: LogConstants) -> Value:
    """L = s p(s**2) with s = f / (2 + f). L is odd in s, so this needs a third of the terms."""
    s = f / (f + 2)
    return k.plus_product(s, horner(s * s, c.polynomial))


def quotient(f: Value, k: Octaves, c: LogConstants) -> Value:
    """L = lead s + s p(s**2). Half the division's remainder restores all but a fifth of s's error."""
    s = f / (f + 2)
    p, remainder = horner(s * s, c.polynomial), fma(-s, f, fma(s, -2, f))
    return k.high_plus(fma(s, c.lead, fma(remainder, c.lead / 2, k.low_plus_product(s, p))))


def in_float64(
    where: Context, name: LogName, direct: Stored[LogConstants], by_quotient: Stored[LogConstants]
) -> tuple[Series, LogConstants]:
    """A loose float64 series, for a function that needs a logarithm with bits to spare."""
    add_up, fit = (loose_quotient, by_quotient) if where.can("div") else (loose, direct)
    return Series(add_up, name), fit(FLOAT64, name)


def strict_series(where: Context, name: LogName) -> tuple[Series, LogConstants]:
    """The quickest under 1 ULP that the op set has."""
    if where.can("fma") and (where.format is FLOAT32 or where.can("div")):
        add_up, fit = (fused, Fits.fused) if where.format is FLOAT32 else (quotient, Fits.quotient)
        return Series(add_up, name), fit(where.format, name)
    return Series(bent_binary if name == "2" else bent, name), Fits.bent(where.format, name)


def _loose_ladder(s: Setting, name: LogName, body: Callable[..., Value]) -> Ladder:
    ways = [(loose_quotient, Fits.loose_quotient)] * (s.format is FLOAT64) + [(loose, Fits.loose)]
    return [Recipe(LOOSE, partial(body, series=Series(add_up, name)), fit(s.stored, name)) for add_up, fit in ways]


def recipes(s: Setting, name: LogName) -> Ladders:
    body = log1p if name == "1+" else logarithm
    if s.stored.is_narrow:
        yield two_tiers(s, *_loose_ladder(s, name, body)) if name == "2" and s.stored.bits == 16 else []
        return
    series, c = strict_series(s, name)
    has_loose = name in ("2", "e") or s.can("fma")
    yield [*(_loose_ladder(s, name, body) if has_loose else ()), Recipe(STRICT, partial(body, series=series), c)]


def one_plus_recipes(s: Setting, name: LogName) -> Ladders:
    if s.stored.is_narrow:
        return
    series, c = strict_series(s, name)
    if series.add_up not in (fused, quotient):
        series, c = Series(partial(converted, slope=Fits.slope(s, name).words), name), Fits.converted(s, name)
    strict = Recipe(STRICT, partial(log1p_in_base, series=series), c)
    yield [*(_loose_ladder(s, name, log1p) if s.can("fma") else ()), strict]
