"""Stirling's correction, the coefficients of Temme's expansion, the normal tail and a rough normal quantile."""

from itertools import zip_longest

import gmpy2
from gmpy2 import mpfr, mpq

from nolibm._core.formats import FLOAT64
from nolibm._math.blocks.rows import FIRST_ROW, Rows
from nolibm._math.constants import Entries
from nolibm._math.constants.minimax import Curve, Real, Sample, errors, rational_remez, remez, sample
from nolibm._math.constants.pieces import expansion, leading_double_words
from nolibm._math.constants.piecewise import as_columns, fit_piece, row_spans
from nolibm._math.functions.incomplete import guesses, regimes, stirling

_TEMME_TERMS = 22  # at the least shape, the next adds under 2**-57
Polynomial = list[mpq]


def constants() -> Entries:
    numerator, denominator = _quotient(sample(_scaled_correction, lambda z: 1, (0, 1), 900), 10, 10, 2.0**-58)
    arctanh = _polynomial(_arctanh, stirling.NEAR**2, 10, 2, 2.0**-66)
    inverse_root = expansion(gmpy2.rec_sqrt(2 * gmpy2.const_pi()), FLOAT64, 2)
    yield stirling.Fits.stirling.entry(FLOAT64, stirling.Stirling(numerator, denominator, arctanh, inverse_root))

    inverse_gamma = _polynomial(lambda a: (1 / gmpy2.gamma(1 + a) - 1) / a, regimes.SMALL, 19, 6, 2.0**-60)
    temme = [term[k % 2 :: 2] for k, term in enumerate(_temme_terms(), 1)]
    rounded = tuple(tuple(map(float, term)) for term in temme)
    expansions = regimes.Expansions(inverse_gamma, rounded, tuple(float(sum(term)) for term in temme))
    yield regimes.Fits.expansions.entry(FLOAT64, expansions)
    yield regimes.Fits.mills.entry(FLOAT64, _mills_rows())
    yield guesses.Fits.quantile.entry(FLOAT64, guesses.Quantile(*_quotient(_quantile_samples(), 3, 3, 2.0**-10)))


def _scaled_correction(z: Real) -> Real:
    c = gmpy2.rec_sqrt(z)
    return c * (gmpy2.lgamma(c)[0] - (c - 0.5) * gmpy2.log(c) + c - gmpy2.log(2 * gmpy2.const_pi()) / 2)


def _arctanh(square: Real) -> Real:
    s = gmpy2.sqrt(square)
    return 2 * (gmpy2.atanh(s) - s) / s**3


def _require(found: list[Real], tolerance: float) -> None:
    if (error := max(map(abs, found))) > tolerance:
        raise ArithmeticError(f"the fit leaves an error of 2**{float(gmpy2.log2(error)):.1f}")


def _quotient(samples: list[Sample], above: int, below: int, tolerance: float) -> list[tuple[float, ...]]:
    p, q = rational_remez(samples, above, below)
    _require(errors(p, samples, q), tolerance)
    return [tuple(map(FLOAT64.round, each)) for each in (p, q)]


def _polynomial(f: Curve, end: float, terms: int, doubled: int, tolerance: float) -> tuple[tuple[float, ...], ...]:
    """Fits f from 0 to the end, and gives the first `doubled` terms two words."""
    samples = sample(f, lambda x: 1, (0, end), 12 * terms)
    _require(errors(p := remez(samples, terms), samples), tolerance)
    return leading_double_words(p, FLOAT64, doubled)


def _sum_of_products(pairs: list[tuple[Polynomial, Polynomial]]) -> Polynomial:
    shifted = [[*[0] * i, *(x * y for y in q)] for p, q in pairs for i, x in enumerate(p) if x]
    return [sum(column) for column in zip_longest(*shifted, fillvalue=0)]


def _temme_terms() -> list[Polynomial]:
    """Returns F_1, F_2, ..., the Taylor coefficients of z / u, as exact polynomials in the skew g.

    u(z) solves u u' = z (1 + g u - (1 - g**2) u**2 / 4), and starts as z.
    """
    u: list[Polynomial] = [[], [mpq(1)]]
    for k in range(2, _TEMME_TERMS + 2):  # the terms in z**k give u_k
        square = _sum_of_products([(u[i], u[k - 1 - i]) for i in range(k)])
        known = _sum_of_products([(u[i], u[k + 1 - i]) for i in range(2, k)])
        share = mpq(1, k + 1)
        u.append(
            _sum_of_products([([0, share], u[k - 1]), ([-share / 4, 0, share / 4], square), ([mpq(-1, 2)], known)])
        )
    f: list[Polynomial] = [[mpq(1)]]
    for k in range(1, _TEMME_TERMS + 1):
        f.append([-x for x in _sum_of_products([(u[i + 1], f[k - i]) for i in range(1, k + 1)])])
    return f[1:]


def _normal_tail(z: Real) -> Real:
    return gmpy2.erfc(z / gmpy2.sqrt(2)) / 2


def _mills_rows() -> Rows:
    """The rows reach z = 40, where the tail is far below the subnormals."""

    def mills(z: Real) -> Real:
        return _normal_tail(z) * gmpy2.exp(z * z / 2)

    slope, split_bits = 0.74, 2
    first, *others = row_spans(FLOAT64, FIRST_ROW, slope, split_bits, 16)
    pieces = [fit_piece(FLOAT64, mills, first, 15, 0.2, centre=0.0, head=0.5)]
    pieces += [fit_piece(FLOAT64, mills, span, 15, 0.2) for span in others]
    return Rows(slope, split_bits, 40.0, *as_columns(pieces))


def _quantile_samples() -> list[Sample]:
    quantiles = [mpfr(k) ** 3 / 200_000 for k in range(200)]
    roots = [gmpy2.sqrt(-2 * gmpy2.log(_normal_tail(z))) for z in quantiles]
    return [Sample(t, t - z, 1) for t, z in zip(roots, quantiles, strict=True)]
