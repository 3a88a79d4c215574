"""betaln. Stirling's formula serves positive arguments, and a rare path in three words the rest and the zeros."""

import math
from collections.abc import Sequence

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, maximum, minimum, rare, where
from nolibm._math.blocks.bits import is_outside, is_whole
from nolibm._math.blocks.doubleword import two_sum
from nolibm._math.blocks.precise.logarithms import log, log1p
from nolibm._math.blocks.precise.number import Precise, select
from nolibm._math.blocks.precise.tables import numbers
from nolibm._math.functions.gamma.rounded import RoundedFits, log_gamma
from nolibm._math.functions.incomplete.iterations import subroutine
from nolibm._math.functions.incomplete.stirling import correction, double

_CANCELLED = 1 / 8  # the usual path errs by up to about 2**-53.5, which is 3 ULP of this
_LIFT = 200  # doublings that bring an extreme argument within the logarithm's range


def betaln(first: Value, second: Value) -> Value:
    """With a <= b, log B is Stirling's formula for Gamma(1 + a) Gamma(1 + b) / Gamma(1 + a + b), times (a + b) / ab."""
    a, b = minimum(first, second), maximum(second, first)
    c, d, n = double(a) + 1, double(b) + 1, double(a) + b
    whole, ratio = n + 1, n / b / a
    powers = log(c / whole) * a - log1p(double(a) / d) * (d - 0.5) + log(ratio * ratio * c).scaled(0.5)
    constant = c.of(RoundedFits.stirling(a).constant) - 1
    usual = (powers + constant + (correction(d.hi) - correction(whole.hi) + correction(c.hi))).tidy().hi
    is_rare = is_outside(a, 2.0**-400, 2.0**400) | is_outside(b, 2.0**-400, 2.0**400) | (abs(usual) < _CANCELLED)
    return rare(is_rare, usual, lambda: _in_three_words(a, b)[0])


def _is_pole(x: Value) -> Value:
    return (x <= 0) & is_whole(x)


@subroutine
def _log_gamma(hi: Value, lo: Value) -> Sequence[Value]:
    is_tiny = abs(hi) < 2.0**-800  # where Gamma(x) is 1 / x
    x = Precise((hi, lo), 3).scaled(where(is_tiny, 2.0**_LIFT, 1.0, FLOAT64))
    return (log_gamma(x).value + x.of(numbers().ln2) * where(is_tiny, _LIFT, 0.0, FLOAT64)).tidy().words


def _stirling_rest(t: Precise) -> Precise:
    inverse = t.of(1) / select(t.hi < 2.0**200, t, 2.0**200)
    return inverse * (inverse * inverse).series(RoundedFits.stirling(t.hi).terms)


@subroutine
def _in_three_words(first: Value, b: Value) -> Sequence[Value]:
    """Computes log |B(a, b)| for any a <= b. For whole numbers with a + b <= 0 < b, |B(a, b)| is B(1 - a - b, b)."""
    is_limit = _is_pole(first) & (first > -math.inf) & (b > 0) & is_whole(b) & (first + b <= 0)
    moved = (double(-first) - b + 1).tidy().hi
    a, b = where(is_limit, minimum(moved, b), first), where(is_limit, maximum(moved, b), b)
    n = two_sum(a, b)
    is_defined = (a == a) & (b == b) & ((a < math.inf) | (b < math.inf))
    is_infinite = _is_pole(a) | _is_pole(b) | ((b == math.inf) & (a < 0))
    vanishes = (b == math.inf) | (_is_pole(n.hi) & is_whole(n.lo))
    edge = where(is_defined, where(is_infinite, math.inf, -math.inf, FLOAT64), math.nan)

    # log B is homogeneous if both arguments are huge. If only b is, it is log Gamma(a) - a log b.
    scale = where(a > 2.0**400, 2.0**-_LIFT, 1.0, FLOAT64)
    is_lowered = (b > 2.0**900) & ~(a > 2.0**400)
    x, y = Precise([a * scale], 3), Precise([b * where(is_lowered, 2.0**-_LIFT, scale)], 3)
    total = Precise(two_sum(x.hi, y.hi), 3)
    own, other, of_sum = (
        Precise(_log_gamma(*words), 3) for words in ((x.hi, a.const(0)), (y.hi, a.const(0)), total.words)
    )
    t = x / y
    logarithm = log1p(t)
    by_stirling = (
        y * (t - logarithm) + logarithm.scaled(0.5) - log(total) * x + _stirling_rest(y) - _stirling_rest(total)
    )
    by_stirling = by_stirling - x * x.of(numbers().ln2) * where(is_lowered, _LIFT, 0.0, FLOAT64)
    value = (own + select((b > 1024) & (a > b * -0.5), by_stirling, other - of_sum)).tidy().hi
    value = value * where(a > 2.0**400, 2.0**_LIFT, 1.0, FLOAT64)

    # Floats beside (1, 1) come nearer to a zero than three words reach, so Taylor's series serves there.
    u, v = a - 1, b - 1
    near_one = ((u + v) * (u + v) * 0.5 - u * v * FLOAT64.round(math.pi**2 / 6)) - (u + v)
    value = where((abs(u) < 2.0**-30) & (abs(v) < 2.0**-30), near_one, value)
    return (where(is_infinite | vanishes | ~is_defined, edge, value),)
