"""The inverses. One root finder solves log T(w) = log p for the smaller tail T, where w is logit x or log x.

In w the density is log-concave, and so is T. Its logarithm is nearly straight in one tail, and at worst exponential in
the other. w has two words, so that x is good to its last digit however large |w| is.
"""

import math
from collections.abc import Sequence

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, loop, maximum, minimum, rare, rint, where
from nolibm._math.blocks.division import divide
from nolibm._math.blocks.doubleword import fast_two_sum
from nolibm._math.blocks.polynomial import mul_add
from nolibm._math.blocks.precise.logarithms import log, log1p
from nolibm._math.blocks.precise.number import Precise, select
from nolibm._math.blocks.precise.powers import exp
from nolibm._math.blocks.precise.tables import numbers
from nolibm._math.functions.incomplete.guesses import REACH, first_guess
from nolibm._math.functions.incomplete.regimes import Point
from nolibm._math.functions.incomplete.stirling import double
from nolibm._math.functions.incomplete.tails import (
    LIFT,
    beta_tail,
    degrees_of_freedom,
    is_not_inside,
    is_not_positive,
    lifted,
    raised,
    tail,
)

_PASSES = 7  # after the first; README.md gives the most that a search has found
_CONVERGED = 2.0**-14  # a step of this size leaves an error of its fourth power
_SETTLED = 2.0**96  # from shapes of this size, the first guess is the result


def _exp(w: Precise) -> Point:
    shift = where(w.hi < 0, LIFT, -LIFT, FLOAT64)
    doublings = where(abs(w.hi) > 2 * LIFT, rint(w.hi * numbers().inverse_ln2[0]) + shift, 0.0)
    power = exp(w - w.of(numbers().ln2) * doublings)
    return Point(*power.value.tidy().scaled(power.power()).double, doublings)


def _nearer_end(w: Precise) -> Point:
    """Returns the smaller of x and 1 - x, for w = logit x."""
    odds = _exp(-abs(w))
    return Point(*fast_two_sum(*(odds.lifted / w.of(1).plus(odds.times(), ordered=True)).words), odds.doublings)


def _improve(
    hi: Value, lo: Value, low: Value, high: Value, p: Value, sign: Value, a: Value, b: Value | None = None
) -> Sequence[Value]:
    """Takes one step from w = hi + lo, and narrows the bracket. `sign` is 1 for the lower tail, and -1 for the upper.

    The step is exact if F = log(T / p) is a constant plus an exponential. Close to the root it has order four.
    """
    w = double(hi, lo)
    if b is None:
        x = _exp(w)
        found, variance = tail(a, None, x), x.times().hi
    else:
        x = _nearer_end(w)
        found, variance = beta_tail(a, b, x, hi > 0), (x.times(a).hi + x.times(b).hi) * (1 - x.times().hi)
    is_wanted, other = found.is_upper == (sign < 0), lifted(found).scaled(2.0**-LIFT)
    value = select(is_wanted, double(found.hi, found.lo), w.of(1).plus(-other, ordered=True))
    hazard = maximum(2.0**-1000, where(is_wanted, found.hazard, divide(found.hazard * other.hi, value.hi)))

    is_tiny = p < 2.0**-800
    ratio = select(value.hi > 2.0**-900, value, 2.0**-900) / (p * where(is_tiny, 2.0**LIFT, 1.0, FLOAT64))
    logarithm = Point(*ratio.double, where(is_tiny, LIFT, 0.0, FLOAT64)).log(ratio)
    miss = (logarithm + select(is_wanted, double(found.exponent, found.exponent_lo), 0.0)).tidy().hi

    slope = hazard * sign
    newton = maximum(-(2.0**500), minimum(2.0**500, divide(-miss, slope)))
    bend = -found.excess - slope  # F'' / F'
    y = minimum(2.0**500, maximum(-0.9, bend * newton))
    step = newton * where(abs(y) > 2.0**-60, divide(log1p(double(y)).tidy().hi, y), 1.0)
    size = abs(newton) * (1 + abs(bend))
    step = where(size < 0.5, mul_add(mul_add(bend, slope, variance) * newton * (newton * (1 / 6)), newton, step), step)

    is_short = where(miss > 0, sign < 0, sign > 0)  # a NaN comes from far out in the tail
    low, high = where(is_short, hi, low), where(is_short, high, hi)
    moved = (w + step).tidy()
    is_inside = (moved.hi >= low) & (moved.hi <= high)
    end = where(is_short, high, low)
    fallback = where(abs(end) == REACH, maximum(-REACH, minimum(REACH, moved.hi)), (low + high) * 0.5)
    is_settled = (a if b is None else minimum(a, b)) > _SETTLED
    following = select(is_settled, w, select(is_inside | (size < _CONVERGED), moved, fallback))
    is_done = is_settled | (size < _CONVERGED) | ((abs(hi) == REACH) & (hi == end))
    return is_done, *following.words, low, high


def find_root(a: Value, b: Value | None, p: Value, upper: bool) -> Precise:
    """Returns the w at which a tail is p, for positive finite shapes and 0 < p < 1."""
    sign = where(p > 0.5, 1.0 if upper else -1.0, -1.0 if upper else 1.0, FLOAT64)
    p = minimum(p, 1 - p)
    given = [p, sign, a] if b is None else [p, sign, *raised(a, b)]
    # The first step lies outside the loop, where a back end can see which regime each lane needs.
    _, *state = _improve(*first_guess(*given).double, a.const(-REACH), a.const(REACH), *given)
    return double(*loop(_PASSES, _improve, state, given)[:2])


def _rounded(x: Point) -> Value:
    return (x.hi + x.lo) * x.power


def _at_ends(p: Value, upper: bool, top: float) -> Value:
    return where(p == float(upper), 0.0, where(p == float(not upper), top, math.nan, FLOAT64))


def gammaincinv(a: Value, p: Value, upper: bool) -> Value:
    is_edge = is_not_positive(a) | is_not_inside(p)
    w = find_root(where(is_edge, 1.0, a), None, where(is_edge, 0.25, p), upper)
    return rare(is_edge, _rounded(_exp(w)), lambda: where(a >= 0, _at_ends(p, upper, math.inf), math.nan))


def betaincinv(a: Value, b: Value, p: Value, upper: bool) -> Value:
    is_edge = is_not_positive(a) | is_not_positive(b) | is_not_inside(p)
    w = find_root(where(is_edge, 1.0, a), where(is_edge, 1.0, b), where(is_edge, 0.25, p), upper)
    x = _nearer_end(w)
    usual = where(w.hi > 0, (w.of(1) - x.times()).tidy().hi, _rounded(x))
    usual = where((a == b) & (p == 0.5), 0.5, usual)
    return rare(is_edge, usual, lambda: where((a > 0) & (b > 0), _at_ends(p, upper, 1.0), math.nan))


def stdtrit(df: Value, p: Value) -> Value:
    """With w the logit of df / (df + t**2), |t| is sqrt(df) exp(-w / 2)."""
    is_edge = ~(df > 0) | is_not_inside(p) | (p == 0.5)
    df_held, both_tails = degrees_of_freedom(df), where(is_edge, 0.25, minimum(p, 1 - p) * 2)
    w = find_root(df_held * 0.5, df.const(0.5), both_tails, upper=False)
    size = _rounded(_exp((log(double(df_held)) - w).tidy().scaled(0.5)))

    def on_edge() -> Value:
        end = where(p == 0, -math.inf, where(p == 1, math.inf, math.nan, FLOAT64))
        return where(df > 0, where(p == 0.5, 0.0, end), math.nan)

    return rare(is_edge, where(p < 0.5, -size, size), on_edge)
