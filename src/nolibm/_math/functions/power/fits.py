"""The series that pow does not share with other functions."""

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._math.blocks.polynomial import Polynomial
from nolibm._math.constants import Entries
from nolibm._math.constants.minimax import Real, fit_polynomial
from nolibm._math.constants.pieces import leading_double_words
from nolibm._math.constants.symmetric import fit_in_square
from nolibm._math.functions.power.kernels import DoubleWordConstants, Fits


def constants() -> Entries:
    yield Fits.short_exp2.entry(FLOAT64, Polynomial(_exp2(6)))
    yield Fits.long_exp2.entry(FLOAT64, Polynomial(_exp2(11)))
    yield Fits.double_words.entry(FLOAT32, _double_word())


def _exp2(terms: int) -> tuple[float, ...]:
    """Fits 2**r for |r| <= 1/2, exactly 1 at 0."""
    fit = fit_polynomial(lambda r: (gmpy2.exp2(r) - 1) / r, lambda r: r / gmpy2.exp2(r), (-0.5, 0.5), terms, FLOAT64)
    return 1.0, *fit.coefficients


def _double_word() -> DoubleWordConstants:
    """log2(m) = s p(s**2) with s = (m - 1) / (m + 1), and 2**r, in pairs of float32."""

    def slope(s: Real) -> Real:
        return 2 * gmpy2.atanh(s) / s / gmpy2.log(2)

    log2 = fit_in_square(slope, lambda s: 1 / slope(s), 3 - 2 * gmpy2.sqrt(2), 7, FLOAT64)
    series = leading_double_words(log2, FLOAT32, 5), leading_double_words(_exp2(10), FLOAT32, 8)
    return DoubleWordConstants(FLOAT32.round(gmpy2.sqrt(0.5)), *series)
