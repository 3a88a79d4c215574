"""The rows of digamma and trigamma, the factors of their poles, and what digamma needs beside its negative zeros."""

import gmpy2
from flint import arb

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._math.constants import Entries
from nolibm._math.functions.polygamma.kernels import GRID, WINDOW, ZEROS, Fits
from nolibm._math.functions.polygamma.truth import trigamma_ball
from nolibm._math.functions.region_fits import Span, curve, fit_rows, near_infinity, near_zero, spans, zero_between

_REACH = 0.28  # of r, within the window of a zero beyond the rows


def constants() -> Entries:
    cotangent = near_zero(lambda z: arb.pi() * z.sqrt() * z.sqrt().cot_pi())
    psi = [*spans(gmpy2.digamma, GRID), Span(near_infinity(lambda t: t.digamma() - t.log()), 0, 1 / GRID.last, 1)]
    slope = [*spans(curve(trigamma_ball), GRID), Span(near_infinity(lambda t: t * trigamma_ball(t)), 0, 1 / GRID.last)]
    cosecant = Span(curve(lambda z: z.sqrt().sinc_pi() ** -2), 0, 1 / 4)
    series = Span(near_infinity(lambda t: t * t * (t.digamma() - t.log() + 1 / (2 * t)), 2), 0, ZEROS**-2)
    for fmt, log_reach in ((FLOAT32, 2.0**-5), (FLOAT64, 2.0**-6)):
        yield Fits.rows.entry(fmt, fit_rows(fmt, psi, 9), "digamma")
        yield Fits.poles.entry(fmt, fit_rows(fmt, [Span(cotangent, 0, 1 / 4, 1)], 10), "digamma")
        yield Fits.rows.entry(fmt, fit_rows(fmt, slope, 5), "trigamma")
        yield Fits.poles.entry(fmt, fit_rows(fmt, [cosecant], 5), "trigamma")
        yield Fits.zeros.entry(fmt, fit_rows(fmt, map(_around_zero, range(ZEROS))))
        yield Fits.long_pole.entry(fmt, fit_rows(fmt, [Span(cotangent, 0, _REACH**2)], fmt.precision + 12))
        yield Fits.long_series.entry(fmt, fit_rows(fmt, [series], fmt.precision))
        logarithm = Span(lambda r: gmpy2.log1p(r) / r if r else gmpy2.mpfr(1), -log_reach, log_reach)
        yield Fits.long_log.entry(fmt, fit_rows(fmt, [logarithm], fmt.precision + 6))


def _around_zero(n: int) -> Span:
    """The slope of digamma at a negative zero is at least 8.9, so the window lies within this span."""

    def function(t: gmpy2.mpfr) -> gmpy2.mpfr:
        return gmpy2.digamma(-t)

    zero = zero_between(function, n + 0.55, n + 0.7)
    return Span(function, zero - WINDOW / 8, zero + WINDOW / 8)
