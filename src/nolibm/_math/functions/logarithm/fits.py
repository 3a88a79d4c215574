"""log(1 + f) in bases 2, e and 10, for 1 + f in [lowest, 2 * lowest)."""

from functools import partial
from typing import NamedTuple

import gmpy2

from nolibm._core.formats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, Format
from nolibm._math.constants import Entries, Search
from nolibm._math.constants.ladders import in_square, ladder, relative
from nolibm._math.constants.minimax import Fit, Real, fit_polynomial
from nolibm._math.constants.pieces import cut_at, expansion
from nolibm._math.constants.series import window
from nolibm._math.functions.logarithm import cell_fits
from nolibm._math.functions.logarithm.kernels import Fits, LogConstants, Slope
from nolibm._math.functions.logarithm.rounded import RoundedFits, Window
from nolibm._math.functions.logarithm.tolerant import LogScale, TolerantFits

_PROVABLE = 0.86  # ULP on a sample; the proof adds up every rounding at its worst


class _Logarithm(NamedTuple):
    unit: Real  # the natural logarithm of the base
    lowest: Real
    fused_lead: float  # near the mean slope, which keeps the rest of the function small
    exact_lead: float  # its product with any f is exact
    bend: tuple[float, float]  # a + b f, which is exact too
    extra_terms: int = 0


def constants() -> Entries:
    centred, one = gmpy2.sqrt(0.5), gmpy2.mpfr(1)
    logarithms = {
        "2": _Logarithm(gmpy2.log(2), centred, 86 / 64, 3 / 2, (0.0, -1 / 2)),
        "e": _Logarithm(one, centred, 1.0, 1.0, (0.0, -1 / 2)),
        "10": _Logarithm(gmpy2.log(10), centred, 55 / 128, 3 / 8, (1 / 16, -1 / 4)),
        "1+": _Logarithm(one, 0.75, 1.0, 1.0, (0.0, -1 / 2), extra_terms=1),  # from 3/4 on, f is exact
    }
    errors = []
    for name, log in logarithms.items():
        more = log.extra_terms
        if name != "e":
            yield Fits.fused.entry(FLOAT32, _direct(log, FLOAT32, 10, log.fused_lead), name)
        if name in ("2", "10"):
            yield Fits.quotient.entry(FLOAT64, _quotient(log, 8, FLOAT64.round(2 / log.unit)), name)
        for fmt, terms in ((FLOAT32, 10 + more), (FLOAT64, 22 + 2 * more)):
            yield Fits.bent.entry(fmt, _direct(log, fmt, terms, log.exact_lead, log.bend), name)
            yield TolerantFits.scale.entry(fmt, LogScale(fmt.round(centred), fmt.round(gmpy2.log(2) / log.unit)), name)
        yield Fits.loose.entry(FLOAT32, _direct(log, FLOAT32, 9 + more), name)
        yield Fits.loose.entry(FLOAT64, _direct(log, FLOAT64, 20 + 3 * more), name)
        yield Fits.loose_quotient.entry(FLOAT64, _quotient(log, 8), name)
        if name in ("2", "e"):
            for stored, medium in ((Fits.medium, _direct(log, FLOAT64, 16)), (Fits.medium_quotient, _quotient(log, 6))):
                errors.append(medium.error)
                yield stored.entry(FLOAT64, medium, name)
    for name in ("2", "10"):
        yield from _of_one_plus(logarithms[name], name)
    for name, function in (("e", "log"), ("1+", "log1p")):
        axes = {"apart": (1, 0), "split_from": (0, 1), "terms": range(6, 10)}
        search = Search(partial(_natural_quotient, logarithms[name]), axes, [(function, FLOAT64, 1.0)], _PROVABLE)
        yield Fits.natural_quotient.entry(FLOAT64, search, name)
    yield from cell_fits.constants()
    log2 = logarithms["2"]
    yield Fits.loose.entry(FLOAT16, _direct(log2, FLOAT32, 8), "2")
    yield Fits.loose.entry(BFLOAT16, _direct(log2, FLOAT32, 7), "2")
    yield Fits.short.entry(FLOAT64, _direct(log2, FLOAT64, 13), "2")
    yield Fits.short_quotient.entry(FLOAT64, _quotient(log2, 5), "2")
    yield RoundedFits.window.entry(FLOAT64, Window(window(max(errors))))
    yield from _ladders()


def _of_one_plus(log: _Logarithm, name: str) -> Entries:
    interval = log.lowest - 1, 2 * log.lowest - 1
    for fmt, terms in ((FLOAT32, 8), (FLOAT64, 20)):
        fit = fit_polynomial(lambda f: (gmpy2.log1p(f) - f + f**2 / 2) / f**3, lambda f: f**2, interval, terms, fmt)
        yield Fits.converted.entry(fmt, _record(log, fmt, fit, 1.0), name)
        yield Fits.slope.entry(fmt, Slope(expansion(1 / log.unit, fmt, 2)), name)


def _record(log: _Logarithm, fmt: Format, fit: Fit, lead: float, bend: tuple[float, ...] = ()) -> LogConstants:
    """Under 1 ULP, and for the sake of powers of ten, log(2) is two pieces. Any exponent times the first is exact."""
    log_two = gmpy2.log(2) / log.unit
    exponent_bits = fmt.bits - fmt.precision
    place = gmpy2.get_exp(log_two) + exponent_bits - fmt.precision
    pieces = cut_at(log_two, fmt, [place] if (lead or log.unit > 1) and log_two != 1 else [])
    return LogConstants(fmt.round(log.lowest), pieces, fit.coefficients, fit.error, lead, bend)


def _direct(log: _Logarithm, fmt: Format, terms: int, lead: float = 0.0, bend: tuple[float, ...] = ()) -> LogConstants:
    """log(1 + f) = lead * f + f * bend(f) + f * p(f)."""

    def slope(f: Real) -> Real:
        return gmpy2.log1p(f) / f / log.unit

    a, b = bend or (0, 0)
    interval = log.lowest - 1, 2 * log.lowest - 1
    # At the top of the interval, the roundings of float64's bent log2 may add up to 0.999 ULP. There the fit must be
    # all but exact, or the sum cannot be proved to stay under 1.
    stress = 40 if fmt is FLOAT64 and bend and log.unit < 1 else 0

    def weight(f: Real) -> Real:
        return (1 + stress * gmpy2.exp(150 * (f - interval[1]))) / slope(f)

    fit = fit_polynomial(lambda f: slope(f) - lead - a - b * f, weight, interval, terms, fmt)
    return _record(log, fmt, fit, lead, bend)


def _quotient(log: _Logarithm, terms: int, lead: float = 0.0) -> LogConstants:
    """log(1 + f) = lead * s + s * p(s**2), with s = f / (2 + f)."""

    def slope(z: Real) -> Real:
        return 2 * gmpy2.atanh(gmpy2.sqrt(z)) / gmpy2.sqrt(z) / log.unit

    largest = (2 * log.lowest - 1) / (2 * log.lowest + 1)
    fit = fit_polynomial(lambda z: slope(z) - lead, lambda z: 1 / slope(z), (0, largest**2), terms, FLOAT64)
    return _record(log, FLOAT64, fit, lead)


def _natural_quotient(log: _Logarithm, apart: int, split_from: int, terms: int) -> LogConstants:
    """ln(1 + f) = 2 s + s**3 p(s**2)."""

    def excess(z: Real) -> Real:
        return 2 * (gmpy2.atanh(gmpy2.sqrt(z)) / gmpy2.sqrt(z) - 1) / z

    largest = (2 * log.lowest - 1) / (2 * log.lowest + 1)
    fit = fit_polynomial(excess, lambda z: z / 2, (0, largest**2), terms, FLOAT64)
    return _record(log, FLOAT64, fit, 1.0)._replace(split_from=split_from, apart=apart)


def _ladders() -> Entries:
    def slope(f: Real) -> Real:
        return gmpy2.log2(1 + f) / f

    def quotient_slope(s: Real) -> Real:
        return 2 * gmpy2.atanh(s / 2) / s / gmpy2.log(2)

    for fmt in (FLOAT32, FLOAT64):
        lowest = fmt.round(gmpy2.sqrt(0.5))
        interval, largest = (lowest - 1, 2 * lowest - 1), 1.002 * (2 * lowest - 1) / (lowest + 0.5)  # s is rounded
        yield TolerantFits.relative.entry(fmt, ladder(fmt, *relative(slope), interval))
        yield TolerantFits.absolute.entry(fmt, ladder(fmt, slope, abs, interval))
        by_quotient = ladder(fmt, *relative(in_square(quotient_slope)), (0, largest * largest), squared=True)
        yield TolerantFits.quotient.entry(fmt, by_quotient)
    # What the bit pattern of m in [1, 2), read as a fixed-point number, lacks of log2 m.
    lacking = ladder(FLOAT32, lambda m: gmpy2.log2(m) - (m - 1) - FLOAT32.bias, lambda m: 1, (1, 2), first=3)
    yield TolerantFits.mantissa.entry(FLOAT32, lacking)
