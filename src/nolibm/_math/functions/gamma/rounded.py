"""The formulas for correct rounding. Both rest on log |Gamma| with an absolute margin, since its terms cancel."""

import math
from typing import NamedTuple

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, minimum, rare, where
from nolibm._core.ir.claims import Allowance, Computes, state
from nolibm._math.blocks.bits import copy_sign, is_whole, scale_by, sign_of, unpack
from nolibm._math.blocks.directed import Flat, beyond, out_of_range
from nolibm._math.blocks.division import reciprocal
from nolibm._math.blocks.formula import Result, Rounding, of_integers
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.blocks.precise.logarithms import absolute_error, log
from nolibm._math.blocks.precise.number import Precise, select
from nolibm._math.blocks.precise.pieces import Pieces, by_pieces
from nolibm._math.blocks.precise.powers import exp
from nolibm._math.blocks.precise.sines import of_half_turns
from nolibm._math.blocks.precise.tables import Columns, numbers
from nolibm._math.constants import Stored

STIRLING_FROM = 29.0
_NEGLIGIBLE = 2.0**-200  # beside 1
_HUGE, _ROOM = 2.0**900, 64  # above that, the slow path halves its terms so many times


class Stirling(NamedTuple):
    """lgamma(t) = (t - 1/2) log t - t + constant + p(1 / t**2) / t."""

    constant: tuple[float, ...]
    polynomial: tuple[float, ...]
    error: float  # absolute, of the last term as a plain float
    terms: Columns  # p in words


class RoundedFits:
    ratio = Stored(Pieces)  # lgamma(1 + t) / (t (t - 1))
    stirling = Stored(Stirling)


def _of_positive(t: Precise, scale: Value | None) -> tuple[Precise, Value]:
    """Computes lgamma(t) times the scale, as weight * log t + rest, and its margin."""
    c, large, logarithm = RoundedFits.stirling(t.hi), t.hi >= STIRLING_FROM, log(t)
    shifted = t * (t - 1) * by_pieces(t, RoundedFits.ratio)
    clamped = t.of(minimum(1 / _NEGLIGIBLE, t.hi))
    if t.is_fast:
        w = reciprocal(clamped.hi)
        series = t.of(w * horner(w * w, c.polynomial))
    else:
        inverse = t.of(1) / (clamped if len(t.words) == 1 else select(t.hi < 1 / _NEGLIGIBLE, t, clamped))
        series = inverse * (inverse * inverse).series(c.terms)
    weight = select(large, t.plus(-0.5, ordered=True), -1)
    rest = select(large, (-t).plus(t.of(c.constant).plus(series, ordered=True), ordered=True), shifted)
    if scale is not None:
        weight, rest = weight.scaled(scale), rest.scaled(scale)
    own = where(large, c.error, abs(shifted.hi) * shifted.error)
    margin = mul_add(abs(weight.hi), mul_add(abs(logarithm.hi), 2.0**-90, absolute_error(logarithm)), own)
    return (weight * logarithm + rest).tidy(), margin


def log_gamma(x: Precise, scale: Value | None = None) -> Result:
    """Gamma(-t) = -pi / (t sin(pi t) Gamma(t)). For a negligible t that is -Gamma(t)."""
    t = abs(x)
    y, margin = _of_positive(t, scale)

    def reflected() -> tuple[Value, ...]:
        angle = of_half_turns(x)
        if x.words[1:]:  # the reduction takes only the first word
            angle = angle._replace(r=(angle.r + Precise(x.words[1:], x.depth).scaled(0.5)).tidy())
        sine = angle.value()
        divisor = log(abs(sine) * t * numbers().inverse_pi)
        pole = (angle.r.hi == 0) & ((angle.counter & 1) != 0)
        drift = margin + (absolute_error(divisor) + 1.02 * sine.error)
        sign = angle.sign() ^ sign_of(sine.hi)
        domain, allowance = (-(2.0**53), -_NEGLIGIBLE), Allowance(sine.error if x.is_fast else 2.0**-143)
        state(Computes(abs(sine).words, "sinpi", x.words, domain, allowance, sign=sign, pole=pole))
        return sign, pole, drift, *(-(y + divisor)).tidy().words

    usual = sign_of(x.hi), x.hi == 0, margin, *y.words
    sign, pole, margin, *words = rare(x.hi < -_NEGLIGIBLE, usual, reflected)
    return Result(Precise(words, x.depth), None, sign, margin, pole, pole)


def _lgamma(x: Precise) -> Result:
    if x.is_fast:
        y = log_gamma(x)
        assert y.settled is not None
        return y._replace(sign=None, settled=(x.hi == 1) | (x.hi == 2) | y.settled)
    scale = where(x.hi > _HUGE, 2.0**-_ROOM, 1.0, FLOAT64)
    return Result(log_gamma(x, scale).value, FLOAT64.encode(1.0) - scale.bits)


def _tgamma(x: Precise) -> Result:
    v, _, sign, drift, pole, *_ = log_gamma(x)
    assert drift is not None and pole is not None
    power = exp(v)
    return Result(*power, sign, power.margin(drift), pole | ~(abs(v.hi) < 700), pole)


def _tgamma_flats(x: Value, y: Value) -> list[Flat]:
    """Near 0 the function is 1 / x - 0.577, which hugs a float if x is a power of two."""
    mantissa, exponent = unpack(x)
    inverse = scale_by(copy_sign(x.const(1), x), 1 - exponent)
    regular = (x != 0) & (abs(x) < math.inf)
    return [*out_of_range(y, regular), Flat(regular & (abs(x) < 2.0**-54) & (abs(mantissa) == 0.5), inverse, -1)]


ROUNDINGS = {
    "lgamma": Rounding(
        _lgamma, -(2.0**52), 2.0**1016, fast_limit=_HUGE, flats=lambda x, y: [beyond(x, 2.0**1015, math.inf, -1)]
    ),
    "tgamma": Rounding(_tgamma, -190, 172, flats=_tgamma_flats, exact=lambda x, y: is_whole(x)),
}
LARGE_INTEGERS = {"lgamma": of_integers(lambda x: Result(_of_positive(x, None)[0]))}
