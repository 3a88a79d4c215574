"""The series of cosh, sinh and tanh past their leading terms, as polynomials in z = r**2."""

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.blocks.exponential.fits import half_step
from nolibm._math.blocks.polynomial import Polynomial
from nolibm._math.blocks.rows import FIRST_ROW
from nolibm._math.constants import Entries
from nolibm._math.constants.ladders import from_one, ladder, relative, saturating_ladder
from nolibm._math.constants.minimax import Curve, Real, fit_polynomial
from nolibm._math.constants.piecewise import FittedPiece, accurate_point, as_columns, row_spans
from nolibm._math.constants.symmetric import fit_in_square
from nolibm._math.functions.hyperbolic.fused import RISING, STRETCH, Halves, TanhRows
from nolibm._math.functions.hyperbolic.kernels import Fits
from nolibm._math.functions.hyperbolic.tolerant import TolerantFits


def constants() -> Entries:
    yield Fits.rows.entry(FLOAT32, _tanh_rows(FLOAT32, 7))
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


def _halves(fmt: Format, even: int, odd: int) -> Halves:
    cosh = fit_in_square(lambda r: (gmpy2.cosh(r) - 1 - r**2 / 2) / r**4, lambda r: r**4, half_step(), even, fmt)
    return Halves(cosh, _odd(gmpy2.sinh, half_step(), fmt, odd))


def _odd(function: Curve, reach: Real, fmt: Format, terms: int) -> tuple[float, ...]:
    """function(r) = r + r**3 p(r**2), with the least error relative to r."""
    return fit_in_square(lambda r: (function(r) - r) / r**3, lambda r: r**2, reach, terms, fmt)
