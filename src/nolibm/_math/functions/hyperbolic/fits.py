"""The series of cosh, sinh and tanh past their leading terms, as polynomials in z = r**2."""

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.blocks.exponential.fits import half_step
from nolibm._math.blocks.polynomial import Polynomial
from nolibm._math.blocks.rows import FIRST_ROW
from nolibm._math.constants import Entries
from nolibm._math.constants.ladders import from_one, in_square, ladder, relative, saturating_ladder
from nolibm._math.constants.minimax import Curve, Real, fit_polynomial
from nolibm._math.constants.piecewise import FittedPiece, accurate_point, as_columns, row_spans
from nolibm._math.constants.symmetric import fit_in_square
from nolibm._math.functions.exponential.fits import nearly_exact_eighths, scaled_power
from nolibm._math.functions.exponential.fused import Eighths
from nolibm._math.functions.hyperbolic import first_stages
from nolibm._math.functions.hyperbolic.first_stages import PowerPairs, StageFits, Tangents
from nolibm._math.functions.hyperbolic.fused import RISING, STRETCH, Halves, TanhRows
from nolibm._math.functions.hyperbolic.kernels import Fits
from nolibm._math.functions.hyperbolic.tolerant import TolerantFits


def constants() -> Entries:
    yield Fits.rows.entry(FLOAT32, _tanh_rows(FLOAT32, 7))
    yield StageFits.tangents.entry(FLOAT32, _tangents(FLOAT32, 5))
    for fmt, length, even, odd in ((FLOAT32, 32, 2, 1), (FLOAT32, 8, 2, 2), (FLOAT64, 16, 3, 3), (FLOAT64, 8, 4, 3)):
        yield StageFits.pairs.entry(fmt, _power_pairs(fmt, length, even, odd), str(length))
    for fmt, terms in ((FLOAT32, 5), (FLOAT64, 8)):
        scale, patterns = nearly_exact_eighths(fmt)
        yield Fits.eighths.entry(fmt, Eighths(patterns, scaled_power(fmt, 1, scale, terms)))
    yield Fits.tangent_loose.entry(FLOAT32, Polynomial(_odd(gmpy2.tanh, half_step() / 2, FLOAT32, 2)))
    for fmt, halves, loose, tangent in ((FLOAT32, (2, 3), (2, 2), 3), (FLOAT64, (5, 5), (4, 5), 6)):
        yield Fits.halves.entry(fmt, _halves(fmt, *halves))
        yield Fits.halves_loose.entry(fmt, _halves(fmt, *loose))
        yield Fits.tangent.entry(fmt, Polynomial(_odd(gmpy2.tanh, half_step() / 2, fmt, tangent)))
        for stored, sizes, below in (
            (TolerantFits.polynomial, range(2, 8), lambda terms: 0),  # its poles make further terms gain little
            (TolerantFits.rational, range(3, 16), lambda terms: (terms + 1) // 2),
        ):
            yield stored.entry(fmt, saturating_ladder(gmpy2.tanh, fmt, sizes, below, lambda terms: terms * terms))
        # With room past 1 for the error of the crudest exponential.
        inverse = ladder(fmt, *relative(lambda x: 1 / (1 + x)), (0, 1.04), first=2, fit=from_one)
        yield TolerantFits.over_one_plus.entry(fmt, inverse)


def _tanh_rows(fmt: Format, terms: int) -> TanhRows:
    def row(k: int, low: float, high: float) -> FittedPiece:
        middle = gmpy2.mpfr(low + high) / 2
        centre, head = (0.0, 0.0) if k < RISING else accurate_point(fmt, gmpy2.tanh, gmpy2.atanh, middle)

        def slope(d: Real) -> Real:
            return (gmpy2.tanh(centre + d) - gmpy2.tanh(centre)) / d - (k < RISING)

        fit = fit_polynomial(slope, lambda d: d / gmpy2.tanh(centre + d), (low - centre, high - centre), terms, fmt)
        return FittedPiece(centre, head, fit.coefficients)

    spans = row_spans(fmt, FIRST_ROW, STRETCH, 1, 8)
    return TanhRows(*as_columns([row(k, *span) for k, span in enumerate(spans)]))


def _power_pairs(fmt: Format, length: int, even: int, odd: int) -> PowerPairs:
    def row(j: int) -> tuple[float, ...]:
        angle = gmpy2.const_log2() * j / length
        rising = gmpy2.mpfr(fmt.round(gmpy2.exp(angle) / 2))
        falling = fmt.round(0.25 / rising)
        return float(rising), falling, fmt.round(angle - gmpy2.log(2 * rising)), fmt.round(0.25 / rising / falling - 1)

    rising, falling, offsets, tails = zip(*map(row, range(length)), strict=True)
    span = 0, (half_step() / length + 2.0**-16) ** 2
    cosh = fit_polynomial(in_square(lambda r: (gmpy2.cosh(r) - 1) / r**2), lambda z: z, span, even, fmt)
    sinh = fit_polynomial(in_square(lambda r: (gmpy2.sinh(r) - r) / r**3), lambda z: z, span, odd, fmt)
    error = cosh.error + sinh.error + 2 * 2.0**-fmt.precision * span[1]  # four roundings of the quadratic term
    return PowerPairs(rising, falling, offsets, tails, cosh.coefficients, sinh.coefficients, float(error))


def _tangents(fmt: Format, terms: int) -> Tangents:
    """The margin is four roundings of the low word, which the sweep shows to be enough.

    Each head is raised, and its low word with it, until the margin also holds the absolute errors of the row's fit.
    """
    u = 2.0**-fmt.precision

    def slope(x: float) -> Real:
        return gmpy2.sech(x) ** 2

    def slope_error(x: float) -> Real:
        return abs(slope(x) - fmt.round(slope(x)))

    def row(low: float, high: float) -> tuple[float, ...]:
        if low == 0:
            cubic = fit_polynomial(lambda d: (gmpy2.tanh(d) - d) / d**3, lambda d: 1, (0, high), terms - 1, fmt)
            return 0.0, 0.0, 1.0, 0.0, 0.0, *cubic.coefficients
        middle = fmt.encode(fmt.round((low + high) / 2))
        centre = min(map(fmt.decode, range(middle - 512, middle + 512)), key=slope_error)
        value, span = gmpy2.tanh(centre), (low - centre, high - centre)

        def bend(d: Real) -> Real:
            return (gmpy2.tanh(centre + d) - value - slope(centre) * d) / d**2

        fit = fit_polynomial(bend, lambda d: d**2, span, terms, fmt)
        head = fmt.round(value * (1 + u) + (fit.error + slope_error(centre) * (high - low) / 2) / (3 * u))
        return centre, head, fmt.round(slope(centre)), fmt.round(value - head), *fit.coefficients

    spans = row_spans(fmt, FIRST_ROW, first_stages.STRETCH, first_stages.SPLIT_BITS, 32)
    centres, heads, slopes, lows, *columns = zip(*(row(*span) for span in spans), strict=True)
    return Tangents(centres, heads, slopes, lows, tuple(columns), 4 * u)


def _halves(fmt: Format, even: int, odd: int) -> Halves:
    cosh = fit_in_square(lambda r: (gmpy2.cosh(r) - 1 - r**2 / 2) / r**4, lambda r: r**4, half_step(), even, fmt)
    return Halves(cosh, _odd(gmpy2.sinh, half_step(), fmt, odd))


def _odd(function: Curve, reach: Real, fmt: Format, terms: int) -> tuple[float, ...]:
    """function(r) = r + r**3 p(r**2), with the least error relative to r."""
    return fit_in_square(lambda r: (function(r) - r) / r**3, lambda r: r**2, reach, terms, fmt)
