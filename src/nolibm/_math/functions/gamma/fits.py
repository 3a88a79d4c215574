"""The rows of the three R, a series at each negative zero of lgamma, and the series of sinc."""

from functools import partial
from itertools import pairwise

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.blocks.precise.fits import piece_entries
from nolibm._math.blocks.rows import Rows
from nolibm._math.constants import Entries
from nolibm._math.constants.minimax import Real
from nolibm._math.constants.pieces import expansion
from nolibm._math.constants.piecewise import FittedPiece, as_columns, fit_piece, row_ends
from nolibm._math.constants.series import U, taylor_words
from nolibm._math.functions.gamma.kernels import FIRST, LAST, PRODUCT, SHIFT, STIRLING, WINDOW, Fits, Sinc, Zeros
from nolibm._math.functions.gamma.rounded import STIRLING_FROM, RoundedFits, Stirling

_SPLIT_BITS = 2


def constants() -> Entries:
    """From the last zero listed on, no float comes near one. The limit is a y at which Gamma(-y) must vanish."""
    for fmt, terms, limit, zeros, zero_terms in ((FLOAT32, 8, 64.0, 16, 6), (FLOAT64, 15, 256.0, 32, 12)):
        yield Fits.rows.entry(fmt, Rows(1.0, _SPLIT_BITS, limit, *as_columns(_pieces(fmt, terms))))
        yield Fits.zeros.entry(fmt, _zeros(fmt, zeros, zero_terms))
        yield Fits.sinc.entry(fmt, _sinc(fmt))
    yield from piece_entries(RoundedFits.ratio, _ratio, binades=4)
    yield RoundedFits.stirling.entry(FLOAT64, _stirling_series())


def _lgamma(x: Real) -> Real:
    return gmpy2.lgamma(x)[0]


def _ratio(t: Real) -> Real:
    if not t:
        return gmpy2.const_euler()
    return _lgamma(1 + t) / (t * (t - 1))


def _stirling_series(plain: int = 6) -> Stirling:
    def coefficient(n: int) -> Real:
        return -gmpy2.zeta(-2 * n - 1) / (2 * n + 1)

    w = 1 / gmpy2.mpfr(STIRLING_FROM)
    terms = taylor_words(coefficient, w**2, share=w / 12)
    error = 5 * U * w / 12 + abs(coefficient(plain)) * w ** (2 * plain + 1)  # the series alternates
    constant = expansion(gmpy2.log(2 * gmpy2.const_pi()) / 2, FLOAT64, 3)
    return Stirling(constant, tuple(words[0] for words in terms[:plain]), float(error), terms)


def _stirling(y: Real) -> Real:
    return _lgamma(y) - (y - 0.5) * (gmpy2.log(y) - 1)


def _pieces(fmt: Format, terms: int) -> list[FittedPiece]:
    """Returns the rows in the order of their indices.

    The rows that reflection reads beside a zero are held to a tighter error.
    """
    ends, slack = [end for end in row_ends(0.25, _SPLIT_BITS, 24) if FIRST <= end <= LAST], 2.0 ** (4 - fmt.precision)
    fit = partial(fit_piece, fmt, terms=terms)
    pieces = []
    for low, high in pairwise(ends):
        span = 0 if low == FIRST else low - SHIFT - slack, high - SHIFT + slack
        if low < PRODUCT:
            pieces.append(fit(lambda y: _lgamma(1 + y), span, tolerance=0.05, head_of=fmt.round))
        elif low < STIRLING:
            pieces.append(fit(lambda y: _lgamma(y) / ((y - 1) * (y - 2)), span, tolerance=0.05))
        else:
            pieces.append(fit(_stirling, span, tolerance=0.005, head_of=fmt.round))
    pieces.append(fit(lambda u: _stirling(1 / u), (0, 1 / (LAST - SHIFT) + slack), tolerance=0.005, head_of=fmt.round))
    first = (fmt.encode(FIRST) >> (fmt.mantissa_bits - _SPLIT_BITS)) % len(pieces)
    return pieces[-first:] + pieces[:-first]


def _zeros(fmt: Format, count: int, terms: int) -> Zeros:
    words, pieces = [], []
    for k in range(count):
        pole, side = -(2 + (k + 1) // 2), 1 if k % 2 else -1
        zero, *window = (_where_lgamma_is(level, pole, side) for level in (0, -1.01 * WINDOW, 1.01 * WINDOW))
        words.append(expansion(zero, fmt, 3))
        slope = fmt.round(gmpy2.digamma(zero))
        low, high = ((end - zero) * slope for end in window)
        piece = fit_piece(fmt, partial(_chord, zero, slope), (low, high), terms, 0.05, centre=0.0, head=slope)
        pieces.append(piece)
    _, slopes, columns = as_columns(pieces)
    return Zeros(tuple(zip(*words, strict=True)), slopes, columns)


def _chord(zero: Real, slope: float, v: Real) -> Real:
    return _lgamma(zero + v / slope) / (v / slope)


def _where_lgamma_is(level: float, pole: int, side: int) -> Real:
    """Solves by Newton's method on the logarithm of the distance from the pole. There Gamma is 1 / (n! distance)."""
    distance = min(1 / gmpy2.factorial(-pole), gmpy2.mpfr(0.4))
    for _ in range(12):
        x = pole + side * distance
        distance *= gmpy2.exp((level - _lgamma(x)) / (side * distance * gmpy2.digamma(x)))
    return pole + side * distance


def _sinc(fmt: Format) -> Sinc:
    """Cuts Taylor's series at 2**-10 u, for |r| <= 1/2. A term above 2**-10 has two words."""
    terms = [(-(gmpy2.const_pi() ** 2)) ** k / gmpy2.factorial(2 * k + 1) for k in range(20)]
    sized = [(term, abs(term) / 4**k * 2**10) for k, term in enumerate(terms)]
    return Sinc(tuple(expansion(term, fmt, 1 + (size > 1)) for term, size in sized if size > 2.0**-fmt.precision))
