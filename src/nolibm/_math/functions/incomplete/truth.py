"""True values from Arb, SciPy's values at the edges, and the arguments at which a check tries these functions."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import gmpy2
import numpy as np
from gmpy2 import mpfr

from nolibm._core.formats import Array, Format
from nolibm._math.oracle import Oracle, by_arb, erfc, inexact

_EXACT_BITS = 2400  # a value that is a float to this many bits is taken to be one


def _arb(formula: Callable[..., Any], *arguments: Any) -> Any:
    """This is `by_arb` for a formula that also takes the module `balls` and the bits to aim at."""

    def with_spare_bits(*values: Any) -> Any:
        from flint import ctx

        from nolibm._math.functions.incomplete import balls

        bits = ctx.prec - 24
        with ctx.workprec(bits + 24 + 2 * balls.spare_bits(*values[:-1])):
            return formula(balls, bits, *values)

    return by_arb(with_spare_bits, *arguments)


def _or_exact(value_of: Callable[[], Any], *shapes: Any) -> Any:
    """Returns a value, marked as exact if it is a float. Only moderate shapes give such values."""
    value, context = value_of(), gmpy2.get_context()
    with gmpy2.context(precision=53):
        nearest = +value
    if 0 < value < 1 - 2.0**-53 and all(2.0**-10 <= shape <= 1100 for shape in shapes):
        with gmpy2.context(precision=_EXACT_BITS):
            is_near = abs(value / nearest - 1) < 2.0**-100
            is_exact = is_near and abs(value_of() / nearest - 1) < gmpy2.exp2(8 - _EXACT_BITS)
        if is_exact:
            context.inexact = False
            return nearest
    return inexact(value)


def _gammainc(upper: bool, a: Any, x: Any) -> Any:
    if not (a >= 0 and x >= 0) or (a == x and not gmpy2.is_regular(a)):
        return gmpy2.nan()
    if not (gmpy2.is_regular(a) and gmpy2.is_regular(x)):
        return mpfr((x > a) != upper)
    return inexact(_arb(lambda m, bits, a, x: m.tail(m.Place(a, None, x, m.arb(1)), upper, bits), a, x))


def _betainc(upper: bool, a: Any, b: Any, x: Any) -> Any:
    if not (a >= 0 and b >= 0 and 0 <= x <= 1) or (a == b and not gmpy2.is_regular(a)):
        return gmpy2.nan()
    if not (gmpy2.is_regular(a) and gmpy2.is_regular(b) and 0 < x < 1):
        return mpfr((x == 1 or (x > 0 and a < b)) != upper)
    if a == b and x == 0.5:
        return x
    return _or_exact(
        partial(_arb, lambda m, bits, a, b, x: m.tail(m.Place(a, b, x, 1 - x), upper, bits), a, b, x), a, b
    )


def _stdtr(df: Any, t: Any) -> Any:
    def formula(m: Any, bits: int, df: Any, t: Any) -> Any:
        outside = m.tail(m.Place(df / 2, m.arb(0.5), df / (df + t * t), t * t / (df + t * t)), False, bits) / 2
        return outside if t < 0 else 1 - outside

    if not df > 0 or gmpy2.is_nan(t):
        return gmpy2.nan()
    if not gmpy2.is_regular(t):
        return mpfr(0.5 if t == 0 else t > 0)
    if gmpy2.is_infinite(df):
        with gmpy2.context(precision=2 * gmpy2.get_context().precision):
            scaled = max(-100, min(100, -t)) / gmpy2.sqrt(2)
        return inexact(erfc(scaled) / 2)
    return _or_exact(partial(_arb, formula, df, t), df)


def _at_ends(upper: bool, p: Any, top: float) -> Any:
    return mpfr(0 if p == upper else top if p == (not upper) else math.nan)


def _inverse(forward: Callable[..., Any], formula: Callable[..., Any], *arguments: Any) -> Any:
    """Returns a root, marked as exact if it is a float at which the forward function is exactly p."""
    value, context = _arb(formula, *arguments), gmpy2.get_context()
    with gmpy2.context(precision=53):
        nearest = +value
    with gmpy2.context(precision=context.precision):
        is_near = 2.0**-1074 <= abs(value) < math.inf and abs(value / nearest - 1) < 2.0**-100
        gmpy2.get_context().inexact = False
        is_exact = is_near and forward(*arguments[:-1], nearest) == arguments[-1] and not gmpy2.get_context().inexact
    context.inexact = not is_exact
    return nearest if is_exact else value


def _gammaincinv(upper: bool, a: Any, p: Any) -> Any:
    if not (0 < a < math.inf and 0 < p < 1):
        return _at_ends(upper, p, math.inf) if a >= 0 else gmpy2.nan()
    return inexact(_arb(lambda m, bits, a, p: m.root(a, None, p, upper, bits).exp(), a, p))


def _betaincinv(upper: bool, a: Any, b: Any, p: Any) -> Any:
    if not (0 < a < math.inf and 0 < b < math.inf and 0 < p < 1):
        return _at_ends(upper, p, 1) if a > 0 and b > 0 else gmpy2.nan()
    if a == b and p == 0.5:
        return p
    forward = partial(_betainc, upper)
    return _inverse(forward, lambda m, bits, a, b, p: m.at(a, b, m.root(a, b, p, upper, bits)).x, a, b, p)


def _stdtrit(df: Any, p: Any) -> Any:
    def formula(m: Any, bits: int, df: Any, p: Any) -> Any:
        size = df.sqrt() * (-m.root(df / 2, m.arb(0.5), 2 * p.min(1 - p), False, bits) / 2).exp()
        return -size if p < 0.5 else size

    if not (df > 0 and 0 <= p <= 1):
        return gmpy2.nan()
    if p in (0, 0.5, 1):
        return mpfr(0 if p == 0.5 else math.copysign(math.inf, p - 0.5))
    return _inverse(_stdtr, formula, min(df, mpfr(2.0**200)), p)  # which moves t by a share of about t**2 / df


def _betaln(a: Any, b: Any) -> Any:
    """At a pole of Gamma(a), the value is the limit for that b. It is finite where Gamma(a + b) has a pole too."""

    def is_pole(x: Any) -> bool:
        return bool(x <= 0 and (gmpy2.is_integer(x) or gmpy2.is_infinite(x)))

    if gmpy2.is_nan(a) or gmpy2.is_nan(b):
        return gmpy2.nan()
    a, b = sorted((a, b))
    with gmpy2.context(precision=2200 + gmpy2.get_context().precision):  # every sum of two floats is exact
        total = a + b
        if is_pole(a) and a > -math.inf and b > 0 and gmpy2.is_integer(b) and total <= 0:
            a, total = 1 - total, 1 - a
    if is_pole(a) or is_pole(b):
        return gmpy2.inf()
    if b == math.inf:
        return mpfr(math.nan if a == b else -b if a > 0 else b)
    if is_pole(total) or (a == b == 1):
        return mpfr(0 if a == 1 else -math.inf)

    def formula(a: Any, b: Any) -> Any:
        def log_gamma(x: Any) -> Any:
            return x.lgamma() if x > 0 else (x.pi() / abs(x.sin_pi())).log() - (1 - x).lgamma()

        return log_gamma(a) + log_gamma(b) - log_gamma(a + b)

    if 1 in (a, b):  # B(a, 1) is 1 / a, and Arb could not tell its logarithm at -1 from 0
        return 0 - gmpy2.log(abs(b if a == 1 else a))
    return by_arb(formula, a, b)


def _shapes(fmt: Format, count: int, rng: np.random.Generator) -> Array:
    """Draws shapes, mostly from 10**-3 to 10**6; and halves, the regimes' borders and any positive number."""
    kinds = [
        10 ** rng.uniform(-3, 6, count),
        10 ** rng.uniform(-1, 2, count),
        rng.integers(1, 60, count) / 2,
        rng.choice([1, 1.5, 24], count) * (1 + _offsets(count, rng)),
        2 ** rng.uniform(-60, 130, count),
        2 ** rng.uniform(fmt.emin - fmt.mantissa_bits, fmt.emax + 0.999, count),
    ]
    return _rounded(fmt, np.choose(rng.choice(len(kinds), count, p=(0.4, 0.3, 0.14, 0.1, 0.04, 0.02)), kinds))


def _rounded(fmt: Format, x: Array) -> Array:
    return np.clip(x, fmt.smallest, fmt.largest).astype(fmt.dtype).astype(np.float64)


def _offsets(count: int, rng: np.random.Generator) -> Array:
    return np.asarray(rng.uniform(-1, 1, count) * 2.0 ** -rng.integers(1, 54, count))


def _fractions(fmt: Format, count: int, rng: np.random.Generator) -> Array:
    """Draws numbers from 0 to 1: evenly, short ones, near 0, near 1/2 and near 1."""
    kinds = [
        rng.random(count),
        rng.integers(1, 16, count) / 16,
        2 ** rng.uniform(-30, 0, count),
        2 ** rng.uniform(fmt.emin - fmt.mantissa_bits, 0, count),
        0.5 + _offsets(count, rng),
        1 - 2 ** rng.uniform(-fmt.precision, 0, count),
    ]
    return np.asarray(np.choose(rng.choice(len(kinds), count, p=(0.4, 0.05, 0.2, 0.15, 0.05, 0.15)), kinds))


def _deviations(count: int, rng: np.random.Generator) -> Array:
    """Draws distances from the mean in standard deviations, out to where the tails underflow."""
    return np.asarray(rng.normal(size=count) * rng.choice([0.3, 1, 1, 4, 20], count))


def _draw_gamma(fmt: Format, count: int, rng: np.random.Generator) -> tuple[Array, ...]:
    a = _shapes(fmt, count, rng)
    around_mean = a * np.exp(_deviations(count, rng) / np.sqrt(a + 1))
    border = np.where(a <= 1.5, 1.5, a * rng.choice([0.7, 1, 1.3], count)) * (1 + _offsets(count, rng))
    kinds = [around_mean, border, _fractions(fmt, count, rng), 10 ** rng.uniform(0, 3, count)]
    return a, np.choose(rng.choice(4, count, p=(0.55, 0.15, 0.15, 0.15)), kinds)


def _draw_beta(fmt: Format, count: int, rng: np.random.Generator) -> tuple[Array, ...]:
    (a, scaled), b = _draw_gamma(fmt, count, rng), _shapes(fmt, count, rng)
    odds = a / b * np.exp(_deviations(count, rng) * np.sqrt(1 / (a + 1) + 1 / (b + 1)))
    kinds = [odds / (1 + odds), np.minimum(scaled / b, rng.uniform(0.4, 0.6, count)), _fractions(fmt, count, rng)]
    x, is_mirrored = np.choose(rng.choice(3, count, p=(0.4, 0.35, 0.25)), kinds), rng.random(count) < 0.25
    return np.where(is_mirrored, b, a), np.where(is_mirrored, a, b), np.where(is_mirrored, 1 - x, x)


def _draw_student(fmt: Format, count: int, rng: np.random.Generator) -> tuple[Array, ...]:
    far = rng.choice([-1, 1], count) * _shapes(fmt, count, rng) ** rng.choice([1, 20], count)
    return _shapes(fmt, count, rng), np.where(rng.random(count) < 0.75, _deviations(count, rng), far)


def _draw_inverse(shapes: int, fmt: Format, count: int, rng: np.random.Generator) -> tuple[Array, ...]:
    """At a small shape a, most roots underflow. Those that do not have a tail of about a."""
    drawn, p = [_shapes(fmt, count, rng) for _ in range(shapes)], _fractions(fmt, count, rng)
    small = np.min(drawn, axis=0) * 10 ** rng.uniform(-2, 3, count)
    small = np.where(rng.random(count) < 0.5, small, 1 - small)
    return *drawn, np.where((small > 0) & (small < 1) & (rng.random(count) < 0.5), small, p)


def _draw_betaln(fmt: Format, count: int, rng: np.random.Generator) -> tuple[Array, ...]:
    """A quarter of the pairs lie near the curve on which B is 1, which bisection finds. Some others are negative."""
    a, b = _shapes(fmt, count, rng), _shapes(fmt, count, rng)
    lgamma, part = np.vectorize(math.lgamma, [float]), count // 4
    low, high, larger = np.zeros(part), np.ones(part), _rounded(fmt, 1 + np.minimum(a[:part], 1e4) ** 2)
    for _ in range(fmt.precision + 4):
        middle = (low + high) / 2
        is_above = lgamma(larger) + lgamma(middle) > lgamma(larger + middle)
        low, high = np.where(is_above, middle, low), np.where(is_above, high, middle)
    a[:part], b[:part] = larger, high * (1 + _offsets(part, rng))
    first, second = rng.choice([1, -1], (2, count), p=(0.88, 0.12))
    return a * first, b * second


def _oracles(exact: Callable[..., Any], draw: Callable[..., Any]) -> list[Oracle]:
    return [Oracle(partial(exact, upper), None, draw=draw) for upper in (False, True)]


gammainc, gammaincc = _oracles(_gammainc, _draw_gamma)
betainc, betaincc = _oracles(_betainc, _draw_beta)
gammaincinv, gammainccinv = _oracles(_gammaincinv, partial(_draw_inverse, 1))
betaincinv, betainccinv = _oracles(_betaincinv, partial(_draw_inverse, 2))
stdtr = Oracle(_stdtr, None, draw=_draw_student)
stdtrit = Oracle(_stdtrit, None, draw=partial(_draw_inverse, 1))
betaln = Oracle(_betaln, None, draw=_draw_betaln)
