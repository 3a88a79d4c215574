"""The parts of Stirling's formula, from which powers and gamma functions are put together without cancelling.

Gamma(c) = sqrt(2 pi / c) c**c exp(S(c) - c),    for c >= 1
"""

from collections.abc import Sequence
from typing import NamedTuple

from nolibm._core.ir import Value
from nolibm._math.blocks.division import divide, reciprocal
from nolibm._math.blocks.doubleword import horner_double
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.blocks.precise.logarithms import log1p
from nolibm._math.blocks.precise.number import FAST, Precise
from nolibm._math.constants import Stored

NEAR = 0.18  # the greatest |s| for `near_deviance`


class Stirling(NamedTuple):
    numerator: tuple[float, ...]  # c S(c), as a quotient of polynomials in 1 / c**2
    denominator: tuple[float, ...]
    arctanh: tuple[tuple[float, ...], ...]  # 2 (atanh s - s) / s**3, in s**2
    inverse_root: tuple[float, ...]  # 1 / sqrt(2 pi)


class Fits:
    stirling = Stored(Stirling)


def double(*words: Value) -> Precise:
    return Precise(words, FAST)


def correction(c: Value) -> Value:
    """Computes S(c), which is under 1/12."""
    fit, w = Fits.stirling(c), reciprocal(c)
    return divide(w * horner(w * w, fit.numerator), horner(w * w, fit.denominator))


def _with_slope(p: Sequence[float], u: Value, v: Value) -> tuple[Value, Value]:
    """Returns p(u), and (p(u) - p(v)) / (u - v)."""
    value, slope = mul_add(u, p[-1], p[-2]), u.const(p[-1])
    for coefficient in reversed(p[:-2]):
        value, slope = mul_add(value, u, coefficient), mul_add(slope, v, value)
    return value, slope


def correction_slope(c: Value, d: Value) -> Value:
    """Computes (S(c) - S(d)) / (c - d) by divided differences, so that c and d may be close or equal."""
    fit, u, v = Fits.stirling(c), reciprocal(c), reciprocal(d)
    (p, p_slope), (q, q_slope) = (_with_slope(each, u * u, v * v) for each in (fit.numerator, fit.denominator))
    quotient = divide(p, q)
    slope = divide(mul_add(-quotient, q_slope, p_slope), horner(v * v, fit.denominator))
    return -(u * v) * mul_add(v * (u + v), slope, quotient)


def growth(c: Precise, a: Value) -> Precise:
    """Computes log(Gamma(c + a) / Gamma(c)) - a log(c + a), with an error that is small beside a."""
    t = c.of(a) / c
    log = log1p(t).tidy()
    return c * (log - t) - log.scaled(0.5) + a * correction_slope(c.hi + a, c.hi)


def near_deviance(a: Value, shift: int, d: Precise) -> Precise:
    """Computes d - a log(1 + d / c) for c = a + shift, from s = d / (2 c + d), since that logarithm is 2 atanh s."""
    c = d.of(a) + shift if shift else d.of(a)
    s = d / c.scaled(2).plus(d, ordered=True)
    square = s * s
    bend = double(*horner_double(square.double, Fits.stirling(a).arctanh)) * square * a
    return s * ((d + 2 * shift if shift else d) - bend)
