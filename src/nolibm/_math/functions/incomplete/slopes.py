"""The first derivatives of the distribution functions, and those of their inverses.

The density comes from the tail's hazard. The slope in a shape is a central difference of the smaller tail's logarithm,
which is smooth, and has a small absolute error even where the tail underflows.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, lookup, loop, maximum, minimum, where
from nolibm._math.blocks.bits import round_to_step
from nolibm._math.blocks.division import divide, reciprocal
from nolibm._math.blocks.polynomial import mul_add
from nolibm._math.blocks.precise.logarithms import log, log1p
from nolibm._math.blocks.precise.number import Precise, select
from nolibm._math.blocks.roots import square_root
from nolibm._math.blocks.widening import in_float64
from nolibm._math.functions.incomplete import tails
from nolibm._math.functions.incomplete.regimes import Tail
from nolibm._math.functions.incomplete.stirling import correction_slope, double

# A central difference of order 8 takes these steps, with these weights.
_STEPS = [side * k for k in range(1, 5) for side in (1, -1)]
_WEIGHTS = [(-1) ** (abs(k) + 1) * math.comb(8, 4 + k) / (k * math.comb(8, 4)) for k in _STEPS]
_STEP = 2.0**-6  # of the distance over which a shape changes the tail; this balances truncation and rounding
_NORMAL = 2.0**60  # from this variance on, a shape only moves the mean


def _gamma(a: Value, x: Value) -> Tail:
    _, a, point = tails.gamma_arguments(a, x)
    return tails.tail(a, None, point)


def _beta(a: Value, b: Value, x: Value) -> Tail:
    return tails.beta_tail(*tails.beta_arguments(a, b, x)[1:])


def _student(df: Value, t: Value) -> Tail:
    df, x, is_mirrored = tails.student_arguments(df, t)
    return tails.beta_tail(df * 0.5, df.const(0.5), x, is_mirrored)


def _times_tail(found: Tail, factor: Value, divisor: Value) -> Value:
    """Computes tail * factor / divisor in the exponent, since the tail alone may underflow. The divisor is positive."""
    size = log(double(found.hi)) + log(double(abs(factor))) - log(double(divisor))
    exponent = (size + double(found.exponent, found.exponent_lo)).tidy()
    half = found._replace(hi=factor.const(1), lo=factor.const(0))
    half = half._replace(exponent=minimum(400, exponent.hi * 0.5), exponent_lo=exponent.words[1] * 0.5)
    root = tails.offset(factor.const(0), factor.const(1), half)
    return where(abs(factor) > 0, where(factor < 0, -root, root) * root, 0.0)


def _shape_slope(tail_of: Callable[..., Tail], k: int, variance: Value, arguments: Sequence[Value]) -> Value:
    """Differentiates the lower tail by the argument at position k. `variance` is ab / (a + b), or else a."""

    def logarithm(found: Tail, is_upper: Value) -> Precise:
        own = log(double(found.hi, found.lo)) + double(found.exponent, found.exponent_lo)
        return select(found.is_upper == is_upper, own, log1p(-tails.lifted(found).scaled(2.0**-tails.LIFT)))

    def add_term(n: Value, total: Value, h: Value, hi: Value, lo: Value, side: Value, *at: Value) -> Sequence[Value]:
        index = round_to_step(n).counter
        moved = [mul_add(lookup(_STEPS, index, FLOAT64), h, x) if j == k else x for j, x in enumerate(at)]
        rise = (logarithm(tail_of(*moved), side > 0) - double(hi, lo)).tidy().hi
        return n < 0, n + 1, mul_add(lookup(_WEIGHTS, index, FLOAT64), rise, total)

    centre, shape, zero = tail_of(*arguments), arguments[k], variance.const(0)
    h = divide(shape * _STEP, square_root(1 + minimum(_NORMAL, variance)))
    h = where(h < FLOAT64.smallest_normal, h, (h.bits & FLOAT64.overflow_bits).bitcast(FLOAT64))
    given = [
        h,
        *logarithm(centre, centre.is_upper).tidy().words,
        where(centre.is_upper, 1.0, -1.0, FLOAT64),
        *arguments,
    ]
    _, total = loop(len(_STEPS), add_term, [zero, zero], given)
    is_normal = variance > _NORMAL
    factor = where(is_normal, centre.hazard if k else -centre.hazard, where(centre.is_upper, -total, total))
    return _times_tail(centre, factor, where(is_normal, shape, h))


def _at_end(shape: Value, at_one: Value) -> Value:
    """Returns the density at an end of the range, where it goes as x**(shape - 1)."""
    return where(shape < 1, math.inf, where(shape == 1, at_one, 0.0))


def _gamma_slope(k: int, a: Value, x: Value) -> Value:
    is_edge, found = tails.gamma_arguments(a, x)[0], _gamma(a, x)
    usual = _times_tail(found, found.hazard, x) if k else _shape_slope(_gamma, 0, a, (a, x))
    edge = where((x == 0) & (a > 0), _at_end(a, a), 0.0) if k else 0.0
    return where(is_edge, where((a >= 0) & (x >= 0), edge, math.nan, FLOAT64), usual)


def _beta_slope(k: int, a: Value, b: Value, x: Value) -> Value:
    (is_edge, raised, *_), found, least = tails.beta_arguments(a, b, x), _beta(a, b, x), minimum(a, b)
    if k == 2:
        usual = _times_tail(found, found.hazard * where(raised == a, 1.0, 1 / tails.RAISE, FLOAT64), x * (1 - x))
        edge = where(least > 0, where(x == 0, _at_end(a, b), where(x == 1, _at_end(b, a), 0.0)), 0.0)
    else:
        variance = least * reciprocal(1 + divide(least, maximum(a, b)))
        usual, edge = _shape_slope(_beta, k, variance, (a, b, x)), a.const(0)
    return where(is_edge, where((a >= 0) & (b >= 0) & (x >= 0) & (x <= 1), edge, math.nan), usual)


def _student_slope(k: int, df: Value, t: Value) -> Value:
    """The outer tail I is twice the distribution function at -|t|, and its w is log df - 2 log |t|."""
    if k:
        found = _student(df, t)
        usual = _times_tail(found, found.hazard, maximum(2.0**-200, abs(t)))
    else:
        usual = _shape_slope(_student, 0, df.const(0.5), (tails.degrees_of_freedom(df), t))
        usual = where(t == 0, 0.0, usual * where(t < 0, 0.5, -0.5, FLOAT64))
    return where((df > 0) & (t == t), where(abs(t) < math.inf, usual, 0.0), math.nan)


def _gamma_log_density(m: Any, a: Any, x: Any) -> Any:
    return m.xlogy(a - 1, x) - x - m.lgamma(a)


def _beta_log_density(m: Any, a: Any, b: Any, x: Any) -> Any:
    return m.xlogy(a - 1, x) + m.xlog1py(b - 1, -x) - m.betaln(a, b)


def _student_log_density(m: Any, df: Any, t: Any) -> Any:
    return -m.xlog1py((df + 1) / 2, t * t / df) - m.log(df) / 2 - m.betaln(df / 2, 0.5)


_DISTRIBUTIONS: dict[str, tuple[Callable[..., Value], Callable[..., Any]]] = {
    "gamma": (_gamma_slope, _gamma_log_density),
    "beta": (_beta_slope, _beta_log_density),
    "student": (_student_slope, _student_log_density),
}


@cache
def _kernel(distribution: str, k: int) -> Callable[..., Value]:
    return partial(in_float64, body=partial(_DISTRIBUTIONS[distribution][0], k))


def slopes(m: Any, distribution: str, *arguments: Any) -> tuple[Any, ...]:
    """Returns the distribution function's slope in each shape, and then its density.

    The density is multiplied by exp(L - L), where L is a formula for its logarithm and the second L is held. That is
    exactly 1, and lets the density be differentiated again.
    """
    *by_shapes, density = (m.kernel(_kernel(distribution, k), *arguments) for k in range(len(arguments)))
    formula = _DISTRIBUTIONS[distribution][1](m, *arguments)
    return *by_shapes, m.held(density) * m.exp(m.where(abs(formula) < math.inf, formula - m.held(formula), 0))


def _digamma_rise(a: Value, b: Value) -> Value:
    """Computes digamma(a + b) - digamma(a) for positive a and b, by Stirling's formula at 1 + a, without cancelling."""
    c, d = a + 1, a + b + 1
    rest = divide(divide(b, d), c * 2) + (correction_slope(d, d) - correction_slope(c, c))
    return divide(divide(b, a + b), a) + (log1p(double(divide(b, c))).tidy().hi + rest)


_DIGAMMA_RISE = partial(in_float64, body=_digamma_rise)


def betaln_slope(m: Any, a: Any, b: Any) -> Any:
    """Returns betaln's slope in a. The plain formula gives its own derivatives, and serves where it does not cancel."""
    formula = m.digamma(a) - m.digamma(a + b)
    sharpened = (formula - m.held(formula)) - m.held(m.kernel(_DIGAMMA_RISE, a, b))
    return m.where((b > 0) & (b < a) & (abs(formula) < math.inf), sharpened, formula)
