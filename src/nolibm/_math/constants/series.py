"""Series for the stages of correct rounding."""

import math
from collections.abc import Callable, Sequence
from itertools import count, takewhile

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.constants.minimax import Curve, Real, fit_polynomial
from nolibm._math.constants.pieces import expansion, scaled

U = 2.0**-FLOAT64.precision  # the relative error of one rounding
_BITS_A_WORD = 50  # where the series stop


def taylor_words(
    coefficient: Callable[[int], Real],
    reach: Real,
    depth: int = 3,
    share: Real = 1,
    *,
    fmt: Format = FLOAT64,
    bits: int | None = None,
    spare: float = 29.5,
) -> tuple[tuple[float, ...], ...]:
    """Returns each coefficient in as many words as its term needs, with `spare` bits more for the arithmetic.

    `share` bounds the series' part of the result. `bits` is where the series stops, by default 50 for each word.
    """

    def needed(n: int) -> Real:
        size = abs(coefficient(n) / coefficient(0)) * gmpy2.mpfr(reach) ** n * share
        return (bits or _BITS_A_WORD * depth) + gmpy2.log2(size)

    terms = takewhile(lambda n: needed(n) > 0, count())
    lengths = ((n, min(math.floor((needed(n) + spare) / fmt.precision) + 1, depth)) for n in terms)
    return tuple(expansion(coefficient(n), fmt, length) for n, length in lengths)


def short_series(function: Curve, interval: tuple[float, float], terms: int) -> tuple[tuple[float, ...], int]:
    """Returns a float64 polynomial for a float32 result, and its window."""
    fit = fit_polynomial(function, lambda x: 1 / function(x), interval, terms, FLOAT64)
    return fit.coefficients, window(fit.error)


def window(error: float) -> int:
    """Returns a power of two of float64 ulps that holds this relative error, and 2**-44 more for reduction and
    roundings.
    """
    ulps = 1 << int(gmpy2.ceil(gmpy2.log2((error + 2.0**-44) / U)))
    if ulps >> (FLOAT64.precision - FLOAT32.precision - 9):
        raise ArithmeticError("the rounding test would fail too often")
    return ulps


def biased_words(fmt: Format, angle: Real, cubic: Real) -> tuple[float, float]:
    """Splits a table's angle for a margin in proportion to the low word.

    The high word is a multiple of the ulp of any sum that is under 2, and under 2.5 times the angle.

    A proof needs the true value inside the margin everywhere, so in float64 the low word takes twice the largest
    cubic term that will join it, and their sum never nears 0. An angle of 0 has no other error, and needs no bias.
    """
    bias = 2 * cubic if angle and fmt is FLOAT64 else 0
    place = min(gmpy2.get_exp(gmpy2.mpfr(2.5 * angle)), 1) - fmt.precision
    high = float(scaled(gmpy2.rint(scaled(angle - bias, -place)), place))
    return high, fmt.round(angle - high)


def arc_error(fmt: Format) -> float:
    """Returns the margin for those words, as a share of the low one. A sweep checks it, or a proof scales it."""
    return (8 if fmt is FLOAT32 else 16) * 2.0**-fmt.precision


def by_low_bits(rows: Sequence[Sequence[float]], first: int) -> tuple[tuple[float, ...], ...]:
    """Returns the columns of a table whose rows have the indices from `first` up, modulo its length."""
    return tuple(zip(*(rows[(k - first) % len(rows)] for k in range(len(rows))), strict=True))
