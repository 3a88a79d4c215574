"""Series for the stages of correct rounding."""

import math
from collections.abc import Callable
from itertools import count, takewhile

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.constants.minimax import Curve, Real, fit_polynomial
from nolibm._math.constants.pieces import expansion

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
    if ulps >> (FLOAT64.precision - FLOAT32.precision - 12):
        raise ArithmeticError("the rounding test would fail too often")
    return ulps
