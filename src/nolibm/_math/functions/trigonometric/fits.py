"""Polynomials for sin, cos and cot of a reduced argument, and ladders for a tolerance."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate

import gmpy2
from gmpy2 import mpfr

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.blocks.polynomial import Polynomial
from nolibm._math.blocks.ziv import ShortSeries
from nolibm._math.constants import Entries
from nolibm._math.constants.ladders import free_terms, from_one, horner_roundings, in_square, ladder, relative, stated
from nolibm._math.constants.minimax import Curve, Real, Sample, errors, evaluate, rational_remez, sample
from nolibm._math.constants.pieces import closest_approach, cut_at, expansion, on_unit_circle, scaled
from nolibm._math.constants.series import U, short_series, window
from nolibm._math.constants.symmetric import fit_cubic_term, fit_in_square, fit_odd
from nolibm._math.functions.trigonometric.first_stage import Angles, ShortFormula, StageFits
from nolibm._math.functions.trigonometric.kernels import Fits, QuarterPolynomials
from nolibm._math.functions.trigonometric.rounded import RoundedFits
from nolibm._math.functions.trigonometric.tangent import TangentFits
from nolibm._math.functions.trigonometric.tolerant import Cancellation, HalfTurn, TolerantFits, Turns

_MARGIN = 1.002  # the reductions pick n from a rounded quotient, so r may lie a little past half a step
_FAR_MARGIN, _FAR_HALF_MARGIN = 1.055, 1.045  # at 2**20, from the roundings of 2 / pi and 1 / pi, and of cos's phase


def constants() -> Entries:
    for fmt, quarter, half, cotangent in ((FLOAT32, 3, 4, 4), (FLOAT64, 6, 8, 9)):
        yield Fits.quarter.entry(fmt, _quarter(fmt, quarter))
        yield Fits.half.entry(fmt, Polynomial(_sine_deficit(fmt, half, gmpy2.const_pi() / 2)))
        yield TangentFits.cotangent.entry(fmt, _cotangent(fmt, cotangent))
        yield from _tolerant(fmt)
    yield Fits.far_quarter.entry(FLOAT32, _quarter(FLOAT32, 3, _FAR_MARGIN))
    yield Fits.far_half.entry(FLOAT32, Polynomial(_sine_deficit(FLOAT32, 4, gmpy2.const_pi() / 2, _FAR_HALF_MARGIN)))
    yield TangentFits.far_cotangent.entry(FLOAT32, _cotangent(FLOAT32, 4, _FAR_MARGIN))
    for stored, terms in ((Fits.in_turns, 5), (Fits.finer_in_turns, 6)):
        in_turns = fit_in_square(*relative(_slope_in_turns), 0.25 * _MARGIN, terms, FLOAT64)
        yield stored.entry(FLOAT64, Polynomial(in_turns))
    yield RoundedFits.short.entry(FLOAT64, ShortSeries(*short_series(in_square(_slope_in_turns), (0, 0.2501**2), 7)))
    yield TolerantFits.turns.entry(FLOAT32, _turns())
    yield StageFits.short_sine.entry(FLOAT32, _short_formula(gmpy2.sin, gmpy2.const_pi(), 6, 0))
    yield StageFits.short_tangent.entry(FLOAT32, _short_formula(gmpy2.tan, gmpy2.const_pi() / 2, 3, 3))
    yield StageFits.sines.entry(FLOAT64, _sines(16, 4, 4), "avx512")
    yield StageFits.sines.entry(FLOAT64, _sines(8, 5, 5))
    yield StageFits.tangents.entry(FLOAT64, _tangents(16, 6), "avx512")
    yield StageFits.tangents.entry(FLOAT64, _tangents(64, 4))


def _short_formula(function: Curve, step: Real, above: int, below: int) -> ShortFormula:
    """The float32 count of steps may be off by 2**-11 of one."""
    samples = sample(*relative(in_square(lambda r: function(r) / r)), (0, (step * (0.5 + 2.0**-11)) ** 2), 400)
    p, q = (tuple(map(FLOAT64.round, terms)) for terms in rational_remez(samples, above, below))
    ulps = window(float(max(map(abs, errors(p, samples, q)))))
    return ShortFormula(FLOAT32.round(1 / step), _two_pieces(step), p, q, ulps)


def _two_pieces(step: Real) -> tuple[float, ...]:
    return cut_at(step, FLOAT64, [gmpy2.get_exp(step) - FLOAT64.precision])


def _angles(
    points: Sequence[tuple[Real, ...]], polynomials: tuple[tuple[float, ...], ...], floor: float, error: float
) -> Angles:
    """Each point is a row's true angle and its entries."""
    step = gmpy2.const_pi() / len(points)
    angles, values, *slopes = zip(*points, strict=True)
    columns = (-0.0, *values[1:]), *slopes  # so that an argument of -0.0 keeps its sign
    shifts = tuple(FLOAT64.round(angle - k * step) for k, angle in enumerate(angles))
    return Angles(FLOAT64.round(1 / step), _two_pieces(step), shifts, columns, polynomials, floor, error)


def _sines(length: int, sine_terms: int, cosine_terms: int) -> Angles:
    step = gmpy2.const_pi() / length
    points = (on_unit_circle(FLOAT64, k * step, 67) for k in range(length))
    rows = [(gmpy2.atan2(sine, cosine), sine / 2, cosine) for cosine, sine in points]
    p = fit_cubic_term(gmpy2.sin, step / 2, sine_terms, FLOAT64)
    q = fit_in_square(lambda r: (2 - 2 * gmpy2.cos(r) - r**2) / r**4, lambda r: r, step * 0.501, cosine_terms, FLOAT64)
    return _angles(rows, (p, q), 2.0**-14, 1.4 * U)


def _tangents(length: int, terms: int) -> Angles:
    """The pole has a huge entry, beside which the rest's tangent vanishes."""
    step = gmpy2.const_pi() / length
    entries = (2.0**110 if 2 * k == length else FLOAT64.round(gmpy2.tan(k * step)) for k in range(length))
    rows = [(gmpy2.atan(entry) + (entry < 0) * gmpy2.const_pi(), entry) for entry in entries]
    return _angles(rows, (fit_cubic_term(gmpy2.tan, step / 2, terms, FLOAT64),), 2.0**-22, 4 * U)


def _sine_deficit(fmt: Format, terms: int, reach: Real, margin: float = _MARGIN) -> tuple[float, ...]:
    """sin r = r - r**3 p(r**2)."""
    return tuple(-term for term in fit_odd(gmpy2.sin, reach * margin, terms, fmt))


def _quarter(fmt: Format, terms: int, margin: float = _MARGIN) -> QuarterPolynomials:
    """And cos r = 1 - r**2 / 2 + r**4 q(r**2)."""
    reach = gmpy2.const_pi() / 4
    cosine = fit_in_square(lambda r: (gmpy2.cos(r) - 1 + r**2 / 2) / r**4, lambda r: r**4, reach * margin, terms, fmt)
    return QuarterPolynomials(_sine_deficit(fmt, terms, reach, margin), cosine)


def _slope_in_turns(t: Real) -> Real:
    """sin(2 pi t) = t p(t**2) for |t| <= 1/4, where p approximates this."""
    return gmpy2.sin(2 * gmpy2.const_pi() * t) / t


def _cotangent(fmt: Format, terms: int, margin: float = _MARGIN) -> Polynomial:
    """r cot r = 1 + r**2 p(r**2) for |r| <= pi/4."""

    def ratio(r: Real) -> Real:
        return r / gmpy2.tan(r)

    reach = gmpy2.const_pi() / 4 * margin
    return Polynomial(fit_in_square(lambda r: (ratio(r) - 1) / r**2, lambda r: r**2 / ratio(r), reach, terms, fmt))


def _tolerant(fmt: Format) -> Entries:
    pi = gmpy2.const_pi()
    slope, interval = in_square(lambda r: gmpy2.sin(r) / r), (0, (_MARGIN * pi / 2) ** 2)
    even = partial(ladder, fmt, interval=interval, first=2, squared=True)
    yield TolerantFits.sine_absolute.entry(fmt, even(slope, gmpy2.sqrt, fit=_below_one))
    yield TolerantFits.sine_relative.entry(fmt, even(*relative(slope), fit=_below_one))
    yield TolerantFits.cosine_absolute.entry(fmt, even(in_square(gmpy2.cos), lambda z: mpfr(1), fit=from_one))
    fused_bits, width = (14, 12) if fmt is FLOAT32 else (40, 26)  # n stays within the margin; n times a piece is exact
    for fused, bits, cuts in (
        (True, fused_bits, [[2 - fmt.precision]]),
        (False, width, [[2 - width], [2 - width, 2 - 2 * width]]),
    ):
        choices = expansion(pi, fmt, 1), *(cut_at(pi, fmt, places) for places in cuts)
        last_rounding = 0 if fused else 2.0**-fmt.precision
        drifts = tuple(stated((abs(pi - gmpy2.fsum(cut)) + last_rounding * cut[-1]) / pi) for cut in choices)
        yield TolerantFits.half_turn.entry(fmt, HalfTurn(bits, fmt.round(1 / pi), choices, drifts), fused=fused)
    by_phase = tuple(_cancellations(step, fmt, fused_bits) for step in (pi, pi / 2))
    yield TolerantFits.cancellation.entry(fmt, Cancellation(by_phase))


def _below_one(samples: list[Sample], terms: int, fmt: Format) -> tuple[float, ...]:
    """p for sin r = r p(r**2), such that no rounding takes it past 1. A heavy point pins it at pi/2."""
    top = gmpy2.const_pi() / 2
    constant, *rest = free_terms(sorted([*samples, Sample(top**2, 1 / top, mpfr(1000))]), terms, fmt)

    def over(r: Real) -> Real:
        return evaluate([constant, *rest], r * r) - 1 / r

    low, high = mpfr(1.25), top * _MARGIN
    for _ in range(80):
        third = (high - low) / 3
        low, high = (low + third, high) if over(low + third) < over(high - third) else (low, high - third)
    roundings = horner_roundings([constant, *rest], float(low * low), fused=False, rounded_argument=True)
    excess = over(low) + (roundings + 1) * 2.0**-fmt.precision  # the 1 is for the rounding below
    return fmt.round(constant - max(excess, 0)), *rest


def _cancellations(step: Real, fmt: Format, bits: int) -> tuple[float, ...]:
    bounds = (stated((2 ** (e + 1) + 2) / closest_approach(step, fmt, e)) for e in range(bits + 1))
    return tuple(accumulate(bounds, max))


def _turns() -> Turns:
    """A row serves each 8 exponents from 1 up, and holds the half turns in an ulp of the first, modulo 2, as whole
    2**-31 and a rest.
    """
    with gmpy2.context(precision=400):
        exact = [scaled(1 / gmpy2.const_pi(), e - FLOAT32.mantissa_bits + 31) for e in range(1, FLOAT32.emax, 8)]
        whole = tuple(int(gmpy2.rint(units)) % 2**32 for units in exact)
        return Turns(whole, tuple(FLOAT32.round(scaled(units - gmpy2.rint(units), -31)) for units in exact))
