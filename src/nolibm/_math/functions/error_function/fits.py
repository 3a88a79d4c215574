"""erf in rows, one around each multiple of a step.

Each step is short, so that its multiples are exact, and just long enough that erf rounds to 1 in the last row.
"""

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.constants import Entries
from nolibm._math.constants.interpolation import through
from nolibm._math.constants.ladders import saturating_ladder
from nolibm._math.constants.least_squares import as_lines, fewest_terms
from nolibm._math.constants.minimax import Curve, Real, absorb_roundings, fit_polynomial, sample
from nolibm._math.constants.pieces import expansion
from nolibm._math.functions.error_function import first_stages
from nolibm._math.functions.error_function.first_stages import LongPolynomials, LongSlopes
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
    for rows, step, terms, careful in ((8, 17 / 32, 9, 4), (16, 33 / 128, 8, 3)):
        long = _long_polynomials(FLOAT32, rows, step, terms, careful)
        yield first_stages.Fits.long_polynomials.entry(FLOAT32, long, str(rows))
    yield first_stages.Fits.long_slopes.entry(FLOAT64, _long_slopes(FLOAT64, 512, 3 / 256, 7, 2.0**-10))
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


def _slope(a: float) -> Real:
    return 2 / gmpy2.sqrt(gmpy2.const_pi()) * gmpy2.exp(-(a**2))


def _series(fmt: Format, rows: range, step: float, terms: int, budget: float) -> tuple[tuple[float, ...], ...]:
    """erf(n step + d) = erf(n step) + slope d (1 + g), with g a sum of (n d)**i (d**2)**j for 0 < i + 2 j < terms.

    One g serves all rows. It is fitted to these by least squares, and then loses terms while the budget allows.
    """
    heights, slopes = ({n: f(n * step) for n in rows} for f in (gmpy2.erf, _slope))
    powers = [(i, j) for j in range((terms + 1) // 2) for i in range(terms - 2 * j) if i + j]
    offsets = [step / 2 * gmpy2.cos(gmpy2.const_pi() * k / (_POINTS_PER_ROW - 1)) for k in range(_POINTS_PER_ROW)]
    points = [(n, d, gmpy2.erf(n * step + d)) for n in rows for d in offsets]
    basis = {(i, j): [slopes[n] * d * (n * d) ** i * d ** (2 * j) / erf for n, d, erf in points] for i, j in powers}
    target = [(erf - heights[n] - slopes[n] * d) / erf for n, d, erf in points]
    return as_lines(fewest_terms(basis, target, budget * 2.0**-fmt.precision), fmt)


def _slopes(fmt: Format, rows: int, step: float, terms: int, budget: float = 0, *, based: bool = True) -> Slopes:
    limit, rising = _grid(rows, step)
    rising = rising if based else 0
    above_base = tuple(fmt.round(gmpy2.erf(n * step) - min(n, rising) * step) for n in range(rows))
    slopes = tuple(fmt.round(_slope(n * step) - based) for n in range(rows))
    return Slopes(step, limit, rising, above_base, slopes, _series(fmt, range(rows), step, terms, budget))


def _long_slopes(fmt: Format, rows: int, step: float, terms: int, budget: float) -> LongSlopes:
    """The series' term is at most (step / 2)**2 of the result. Its errors come to about nine roundings."""
    heights, slopes = ([expansion(f(n * step), fmt, 2) for n in range(rows)] for f in (gmpy2.erf, _slope))
    columns = tuple(tuple(words[k] for words in column) for k in (0, 1) for column in (heights, slopes))
    series = _series(fmt, range(0, rows, 7), step, terms, budget)  # some rows are enough
    return LongSlopes(step, _grid(rows, step)[0], columns, series, 2.25 * step**2 * 2.0**-fmt.precision)


def _long_polynomials(fmt: Format, rows: int, step: float, terms: int, careful: int) -> LongPolynomials:
    """Each row interpolates erf. Its first two coefficients have two words, and absorb the roundings of the others."""
    reach = step * (0.5 + 2.0**-16)

    def through_points(f: Curve, weight: Curve, low: float, count: int, first: int) -> list[Real]:
        points = sample(f, weight, (low, reach), count)
        return absorb_roundings(through([at.x for at in points], [at.target for at in points]), points, fmt, first)

    def row(n: int) -> list[Real]:
        if n:
            return through_points(lambda d: gmpy2.erf(n * step + d), lambda d: 1, -reach, terms, 2)
        cubic = through_points(lambda d: (gmpy2.erf(d) - _slope(0) * d) / d**3, lambda d: d * d, 0, terms - 3, 0)
        return [gmpy2.mpfr(0), _slope(0), 0, *cubic]  # with exact zeros, so that the error is relative

    def half_ulp(value: Real) -> Real:
        return gmpy2.exp2(gmpy2.get_exp(value) - 1 - fmt.precision)

    def error(polynomial: list[Real], d: Real, true: Real) -> Real:
        """A careful step is exact unless it moves its coefficient by more than a factor of two."""
        total, lost = gmpy2.mpfr(polynomial[-1]), 0
        for k, term in reversed(list(enumerate(polynomial[:-1]))):
            product, lost = total * d, lost * abs(d)
            total = product + term
            if k >= careful or (term and not 0.5 <= total / term <= 2):
                lost += half_ulp(total if k >= careful else product)
        return (abs(total - true) + lost) / half_ulp(true)

    polynomials = [row(n) for n in range(rows)]
    worst = max(
        error(polynomial, x - n * step, true)
        for n, polynomial in enumerate(polynomials)
        for x, true, _ in sample(gmpy2.erf, lambda x: 1, (max(n * step - reach, 0), n * step + reach), 4 * terms)
    )
    columns = tuple(tuple(map(fmt.round, column)) for column in zip(*polynomials, strict=True))
    lows = tuple(tuple(expansion(polynomial[k], fmt, 2)[1] for polynomial in polynomials) for k in (0, 1))
    return LongPolynomials(step, _grid(rows, step)[0], columns, lows, careful, 1.05 * float(worst))
