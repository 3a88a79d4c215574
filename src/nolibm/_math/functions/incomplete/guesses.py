"""The root finder's first guess. It affects only the number of steps, so its arithmetic is rough."""

from typing import NamedTuple

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, maximum, minimum, rare, where
from nolibm._math.blocks.bits import frexp_normal
from nolibm._math.blocks.division import divide, reciprocal
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.blocks.precise.logarithms import log
from nolibm._math.blocks.precise.number import Precise
from nolibm._math.blocks.precise.tables import numbers
from nolibm._math.blocks.roots import square_root
from nolibm._math.constants import Stored
from nolibm._math.functions.incomplete.stirling import double
from nolibm._math.functions.incomplete.tails import TINY

REACH = 2400.0  # beyond this |w|, every result is 0, 1 or infinite
_NORMAL = 2.0**24  # from shapes of this size, w is as good as normally distributed
_HUGE = 2.0**900
_ENDLESS = 200  # a gamma distribution is a beta distribution whose b is 2**this


class Quantile(NamedTuple):
    """t - |ndtri(p)| is this quotient of polynomials in t = sqrt(-2 log p), for p up to 1/2."""

    numerator: tuple[float, ...]
    denominator: tuple[float, ...]


class Fits:
    quantile = Stored(Quantile)


def _log(x: Value, less_one: Value | None = None) -> Value:
    """Computes log x to seven digits, near 1 too if x - 1 is given. A subnormal x counts as about 2**-1023."""
    m, k = frexp_normal(x, 0.703125)
    s = divide(m - 1 if less_one is None else where(k == 0, less_one, m - 1), m + 1)
    return mul_add(k, numbers().ln2[0], s * horner(s * s, [2 / n for n in (1, 3, 5, 7)]))


def _log1p(x: Value) -> Value:
    return _log(1 + x, x)


def _lower_guess(a: Value, b: Value, log_p: Value, log_q: Value, z: Value) -> Value:
    """Guesses the logit at which the lower tail is p = 1 - q, and z is |ndtri(p)|."""
    least, most = minimum(a, b), maximum(a, b)
    whole, log_least, log_odds = a + (b + 1), _log1p(least), _log(a) - _log(b)
    log_whole, ratio = _log(whole), divide(least, most + 1)
    # This is log(Gamma(1 + a + b) / (Gamma(1 + a) Gamma(1 + b))), by Stirling's formula.
    binomial = mul_add(least, log_whole, (most + 0.5) * _log1p(ratio)) - (least + 0.5) * log_least
    binomial = mul_add(divide(least, least + 1) - divide(ratio, whole), 1 / 12, binomial)

    # The tails are at most exp(a w) / (a B) and exp(-b w) / (b B), so the root lies between these two.
    shared = _log1p(divide(least, most)) - binomial
    left = divide(log_p + (shared + maximum(0, log_odds)), a)
    right = -divide(log_q + (shared + maximum(0, -log_odds)), b)

    # The cube root of a gamma variable is nearly normal (Wilson and Hilferty), and exp(w) is a ratio of two (Paulson).
    u, v = reciprocal(9 * maximum(2.0**-100, a)), reciprocal(9 * maximum(2.0**-100, b))
    above = mul_add(1 - u, 1 - u, -(z * z) * u)
    below = mul_add(z, square_root(maximum(0, mul_add(above, v, (1 - v) * (1 - v) * u))), (1 - u) * (1 - v))
    middle = where(below > 0, mul_add(_log(divide(above, below)), 3, log_odds), right)
    middle = where((above > 0) & (u < 1), middle, left)

    is_left = left + log_whole - _log(a + 1) < -2  # the next term of either bound's series is then small
    is_right = right - log_whole + _log(b + 1) > 1
    return where(is_left, left, where(is_right, right, maximum(left, minimum(right, middle))))


def first_guess(p: Value, sign: Value, a: Value, b: Value | None = None) -> Precise:
    """Guesses the w at which the lower tail is p <= 1/2, or the upper tail where `sign` is -1."""
    c, ln2, other = Fits.quantile(p), numbers().ln2[0], a.const(2.0**_ENDLESS) if b is None else b
    least = minimum(a, other)
    p = minimum(0.5, p * where(least < TINY, 2.0**180, 1.0, FLOAT64))
    # A huge shape only shifts w, and a tiny one only scales the tail, so both are brought into range.
    first, second = (x * where(x < TINY, 2.0**180, where(x > _HUGE, 2.0**-100, 1.0, FLOAT64)) for x in (a, other))
    first_shift, second_shift = (where(x > _HUGE, 100 * ln2, 0.0, FLOAT64) for x in (a, other))
    log_p = _log(p * 2.0**64) - 64 * ln2
    t = square_root(-2 * log_p)
    z = t - divide(horner(t, c.numerator), horner(t, c.denominator))
    w = sign * _lower_guess(where(sign > 0, first, second), where(sign > 0, second, first), log_p, _log1p(-p), z)
    w = w + _ENDLESS * ln2 if b is None else w + (first_shift - second_shift)

    def near_mean() -> tuple[Value, ...]:
        centre = log(double(a)) if b is None else log(double(a)) - log(double(b))
        spread = reciprocal(first) if b is None else reciprocal(first) + reciprocal(second)
        return tuple((centre - sign * z * square_root(spread)).tidy().words)

    return double(*rare(least > _NORMAL, (minimum(REACH, where(w > -REACH, w, -REACH)), w.const(0)), near_mean))
