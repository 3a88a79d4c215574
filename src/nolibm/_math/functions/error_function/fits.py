"""erf in rows, one around each multiple of a step.

Each step is short, so that its multiples are exact, and just long enough that erf rounds to 1 in the last row.
"""

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.constants import Entries
from nolibm._math.constants.ladders import saturating_ladder
from nolibm._math.constants.least_squares import as_lines, fewest_terms
from nolibm._math.constants.minimax import Real, fit_polynomial
from nolibm._math.functions.error_function.kernels import Fits, Polynomials, Slopes

_PLATEAU = 0.89  # erf x stays within about 1/8 of min(x, this)
_POINTS_PER_ROW = 10


def constants() -> Entries:
    yield Fits.polynomials.entry(FLOAT32, _polynomials(FLOAT32, rows=8, step=17 / 32, terms=7))
    yield Fits.polynomials.entry(FLOAT32, _polynomials(FLOAT32, rows=8, step=17 / 32, terms=8), fused=False)
    yield Fits.slopes.entry(FLOAT64, _slopes(FLOAT64, rows=256, step=3 / 128, terms=7))
    yield Fits.slopes_loose.entry(FLOAT64, _slopes(FLOAT64, rows=256, step=3 / 128, terms=7, budget=1.7, based=False))
    # An op set without FMA mostly lacks lookup too, and then every entry of a table is an operation.
    yield Fits.slopes.entry(FLOAT64, _slopes(FLOAT64, rows=128, step=3 / 64, terms=8), fused=False)
    for fmt in (FLOAT32, FLOAT64):
        for stored, sizes, below in (
            (Fits.polynomial_rungs, range(2, 19), lambda terms: 0),
            (Fits.rational_rungs, range(3, 16), lambda terms: max(terms // 2, 2)),
        ):
            yield stored.entry(fmt, saturating_ladder(gmpy2.erf, fmt, sizes, below, lambda terms: 2.0 * terms))


def _grid(rows: int, step: float) -> tuple[float, int]:
    """Returns the limit, and the number of rising rows."""
    return (rows - 0.5 - 2.0**-6) * step, round(_PLATEAU / step)


def _polynomials(fmt: Format, rows: int, step: float, terms: int) -> Polynomials:
    """erf(n step + d) = base + p_n(d), where the base is x in the rising rows and a plateau in the others."""
    (limit, rising), plateau = _grid(rows, step), 0.875
    reach = step * (0.5 + 2.0**-16)  # the slack covers the roundings that pick the row

    def row(n: int) -> tuple[float, ...]:
        if n == 0:  # no constant term, so that the error is relative
            fit = fit_polynomial(lambda d: gmpy2.erf(d) / d - 1, lambda d: gmpy2.mpfr(1), (0, reach), terms - 1, fmt)
            return (0.0, *fit.coefficients)

        def target(d: Real) -> Real:
            return gmpy2.erf(n * step + d) - (n * step + d if n < rising else plateau)

        return fit_polynomial(target, lambda d: 1 / gmpy2.erf(n * step + d), (-reach, reach), terms, fmt).coefficients

    return Polynomials(step, limit, rising, plateau, tuple(zip(*map(row, range(rows)), strict=True)))


def _slopes(fmt: Format, rows: int, step: float, terms: int, budget: float = 0, *, based: bool = True) -> Slopes:
    """erf(n step + d) = erf(n step) + slope d (1 + g), with g a sum of (n d)**i (d**2)**j for 0 < i + 2 j < terms.

    One g serves all rows. It is fitted by least squares, to 0.04 ULP, and then loses terms while the budget allows.
    """
    limit, rising = _grid(rows, step)
    rising = rising if based else 0
    heights = [gmpy2.erf(n * step) for n in range(rows)]
    slopes = [2 / gmpy2.sqrt(gmpy2.const_pi()) * gmpy2.exp(-((n * step) ** 2)) for n in range(rows)]
    powers = [(i, j) for j in range((terms + 1) // 2) for i in range(terms - 2 * j) if i + j]
    offsets = [step / 2 * gmpy2.cos(gmpy2.const_pi() * k / (_POINTS_PER_ROW - 1)) for k in range(_POINTS_PER_ROW)]
    points = [(n, d, gmpy2.erf(n * step + d)) for n in range(rows) for d in offsets]
    basis = {(i, j): [slopes[n] * d * (n * d) ** i * d ** (2 * j) / erf for n, d, erf in points] for i, j in powers}
    target = [(erf - heights[n] - slopes[n] * d) / erf for n, d, erf in points]
    fitted = fewest_terms(basis, target, budget * 2.0**-fmt.precision)
    above_base = tuple(fmt.round(height - min(n, rising) * step) for n, height in enumerate(heights))
    return Slopes(step, limit, rising, above_base, tuple(fmt.round(s - based) for s in slopes), as_lines(fitted, fmt))
