"""The formulas for correct rounding. The README derives them."""

import math
from collections.abc import Callable
from functools import partial

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, maximum, minimum, where
from nolibm._core.ir.claims import Allowance, Computes, state
from nolibm._math.blocks import gauss, table_log
from nolibm._math.blocks.bits import two_to
from nolibm._math.blocks.directed import Flat, beyond
from nolibm._math.blocks.doubleword import two_sum
from nolibm._math.blocks.formula import Result, Rounding
from nolibm._math.blocks.long_exp import Power, long_exp
from nolibm._math.blocks.multiword import Words, add_words, distil
from nolibm._math.blocks.precise import tables
from nolibm._math.blocks.precise.gates import Gate, logistic, tail
from nolibm._math.blocks.precise.logarithms import log, log1p
from nolibm._math.blocks.precise.number import Precise
from nolibm._math.blocks.precise.powers import exp
from nolibm._math.functions.tails.logistic import Fits

_QUICK = 600  # the fast exponential's words are normal up to here
_LARGE = 2.0**32  # under it, the rounding of a sum's low word is far below the tail's error
_VANISHED = 900  # e**-this is under 2**-200 of the smallest float
_TINY, _LIFT = -520, 300  # exponents; a lifted number is still so small that log1p and expm1 leave it as it is
_LEAST = -1000  # the exponent at which a tail is held, far below whatever is not lifted


def _gated(x: Precise, gate: Gate) -> Result:
    return Result(x * gate.value, gate.field)


def _softplus(x: Precise) -> Result:
    small, field = tail(x)
    return Result(log1p(small).plus(maximum(0, x.hi)), field)


def _gelu_tanh(x: Precise) -> Result:
    if x.is_fast:
        c = Fits.logistic(x.hi)
        linear, cubic = x.of(c.linear[0]).plus(c.linear[1], ordered=True), c.cubic
    else:
        linear, cubic = x.of(Fits.slopes(x.hi).linear), Fits.slopes(x.hi).cubic
    return _gated(x, logistic(x * (x * x * cubic).plus(linear)))


def _logaddexp(a: Precise, b: Precise) -> Result:
    """The fast path is a + log(1 + e**(b - a)). Its margin is absolute, so results near 0 take the slow path."""
    if not a.is_fast:
        return _from_anchor(maximum(a.hi, b.hi), minimum(a.hi, b.hi), a.depth)
    gap = Precise(two_sum(b.hi, -a.hi), a.depth, loose=True)  # tidying it shows the prover that its low word is small
    ratio, (near, growth) = exp(gap), table_log.Fits.table(a.hi).far_errors
    y = log(ratio.value.tidy().scaled(ratio.power()).plus(1)).plus(a)
    doubt = ~((abs(gap.hi) < _QUICK) & (abs(a.hi) < _LARGE))
    settled = ~_are_finite(a.hi, b.hi) | _is_absorbed(a.hi, b.hi)
    return Result(y, doubt=doubt, settled=settled, estimate=(ratio.value.error + near + growth * _QUICK, None))


def _from_anchor(greater: Value, lesser: Value, depth: int) -> Result:
    """Computes c + log1p(expm1(greater - c) + e**(lesser - c)).

    The anchor c is the greater argument, or 0 where the tail could cancel it. The sum of the exponentials then cancels
    in its place, so it has a word more. Tiny results are computed 2**300 times too large.
    """
    gap = two_sum(lesser, -greater)
    far = ~(gap.hi > -_VANISHED)
    gap_exponent = where(far, -_VANISHED, gap.hi) * tables.numbers().inverse_ln2[0]
    exponent = ((abs(greater).signed_bits >> FLOAT64.mantissa_bits) - FLOAT64.bias).cast(FLOAT64)
    cancels = (greater < 0) & (greater > -2) & (exponent < gap_exponent + 2)
    lift = where(maximum(exponent, gap_exponent) < _TINY, _LIFT, 0, FLOAT64.signed)
    lifted = greater * two_to(lift, FLOAT64)
    first = _long_exp([where(cancels, lifted, 0.0)], depth + 1, least=-3)
    high = where(cancels, lesser, where(far, -_VANISHED, gap.hi))
    second = _long_exp([high, where(cancels | far, 0.0, gap.lo)], depth + 1, least=-1000)
    share, size = two_to(first.n, FLOAT64), two_to(maximum(second.n + lift, _LEAST), FLOAT64)
    parts = [word * share for word in first.excess], [word * size for word in second.excess]
    surplus = Precise(distil(add_words(depth + 2, [share - 1], [size], *parts), depth), depth)
    y = add_words(depth + 1, [where(cancels, 0.0, lifted)], log1p(surplus).words)
    return Result(Precise(y, depth), (-lift << FLOAT64.mantissa_bits).bitcast(FLOAT64.unsigned))


def _long_exp(x: Words, depth: int, least: float) -> Power:
    power = long_exp(x, depth)
    state(Computes(power.excess, "exp", x, (least, 1), Allowance(absolute=2.0**-184), power.n, is_long=True))
    return power


def _is_absorbed(a: Value, b: Value) -> Value:
    """Says that two finite arguments lie so far apart that the tail is under 2**-8 of the greater's ulp."""
    gap = abs(a - b)
    return _are_finite(a, b) & (((gap > 64) & (abs(maximum(a, b)) > 2.0**-30)) | (gap > _VANISHED))


def _are_finite(a: Value, b: Value) -> Value:
    return (abs(a) < math.inf) & (abs(b) < math.inf)


def _erfc_flats(x: Value, y: Value) -> list[Flat]:
    return [Flat(abs(x) < 2.0**-55, 1, -x), beyond(x, -6, 2, -1), beyond(x, 27.5, 0, 1)]


def _ndtr_flats(x: Value, y: Value) -> list[Flat]:
    return [Flat(abs(x) < 2.0**-54, 0.5, x), beyond(x, 8.5, 1, -1), beyond(x, -38.6, 0, 1)]


def _ramp(closed: float, opened: float, side: float) -> Callable[[Value, Value], list[Flat]]:
    """Says that a function hugs 0 below one argument and x above another, from this side."""
    return lambda x, y: [beyond(x, closed, math.copysign(0, side), side), beyond(x, opened, x, side)]


_EXPONENTIAL = partial(Rounding, low=-760, high=760, fast_limit=_QUICK)
_NORMAL = partial(Rounding, low=-39, high=36, fast_limit=30)
ROUNDINGS = {
    "erfc": Rounding(lambda x: Result(*gauss.erfc(x)), -26, 28, fast_limit=26, flats=_erfc_flats),
    "ndtr": _NORMAL(lambda x: Result(*gauss.ndtr(x)), flats=_ndtr_flats),
    "logaddexp": Rounding(_logaddexp, flats=lambda a, b, y: [Flat(_is_absorbed(a, b), y, 1)]),
    "softplus": _EXPONENTIAL(_softplus, flats=_ramp(-746, 34, 1)),
    "silu": _EXPONENTIAL(lambda x: _gated(x, logistic(x)), near_zero="linear", flats=_ramp(-753, 38, -1)),
    "gelu": _NORMAL(lambda x: _gated(x, gauss.ndtr(x)), near_zero="linear", flats=_ramp(-38.8, 8.5, -1)),
    "gelu_tanh": Rounding(_gelu_tanh, -22, 22, fast_limit=19, near_zero="linear", flats=_ramp(-21.7, 7.5, -1)),
}
