"""Fitting the tables of `_math/blocks/long_rows.py`, by interpolation at Chebyshev's points."""

from collections.abc import Callable, Iterable
from itertools import accumulate, count, pairwise, zip_longest
from typing import Any, NamedTuple

import gmpy2

from nolibm._core.formats import Format
from nolibm._math.blocks.long_rows import Grid, LongRows
from nolibm._math.constants.interpolation import through
from nolibm._math.constants.minimax import Curve, Real, evaluate
from nolibm._math.constants.pieces import expansion
from nolibm._math.constants.piecewise import row_ends
from nolibm._math.oracle import by_arb

_NEARLY_ZERO = 2.0**-200  # a limit at 0 is taken here
_CHECKS = 8  # points in each row, with both ends, at which the error and the size of each term are measured


class Span(NamedTuple):
    """One row is to hold a function from `low` to `high`."""

    function: Curve
    low: Real
    high: Real
    floor: float = 0.0  # the error is relative to the function's size, or to this if it is larger


def curve(formula: Callable[[Any], Any]) -> Curve:
    """Turns a formula of Arb's balls into a function of MPFR's numbers."""
    return lambda t: by_arb(formula, t)


def near_zero(formula: Callable[[Any], Any]) -> Curve:
    """Does what `curve` does, for a formula that has only a limit at 0."""
    return lambda t: by_arb(formula, max(t, _NEARLY_ZERO))


def near_infinity(formula: Callable[[Any], Any], power: int = 1) -> Curve:
    """Returns a formula in t as a function of 1 / t**power."""
    return lambda w: by_arb(formula, 1 / gmpy2.root(max(w, gmpy2.mpfr(_NEARLY_ZERO)), power))


def spans(function: Curve, grid: Grid) -> list[Span]:
    """Returns the rows of a grid from its `first` to its `last`."""
    number = int(gmpy2.log2(grid.last / grid.first)) << grid.split_bits
    return [Span(function, *ends) for ends in pairwise(row_ends(grid.first, grid.split_bits, number))]


def zero_between(function: Curve, low: Real, high: Real) -> Real:
    """Finds a simple zero by the secant method."""
    a, b = gmpy2.mpfr(low), gmpy2.mpfr(high)
    at_a, at_b = function(a), function(b)
    while abs(a - b) > abs(b) * 2.0**-80 and at_b:
        a, b, at_a = b, b - at_b * (b - a) / (at_b - at_a), at_b
        at_b = function(b)
    return b


def fit_rows(fmt: Format, rows: Iterable[Span], spare_bits: int = 4) -> LongRows:
    """Fits each row to `spare_bits` beyond the format's precision.

    A coefficient has as many words as it needs for its own rounding to stay within that error too.
    """
    bits = fmt.precision + spare_bits
    centres, polynomials, sizes, terms = [], [], [], 2
    for span in rows:
        centres.append(fmt.round(_centre(span)))
        polynomial, its_sizes = _fit(span, centres[-1], terms, gmpy2.exp2(-bits))
        terms = len(polynomial) - 1
        polynomials.append([c * (size > 2.0 ** -(bits + 8)) + 0 for c, size in zip(polynomial, its_sizes, strict=True)])
        sizes.append(its_sizes)
    largest = [min(max(column), 1) for column in zip_longest(*sizes, fillvalue=0)]
    falling = list(accumulate(reversed(largest), max))[::-1]
    lengths = [max(int(gmpy2.ceil((bits + gmpy2.log2(size)) / fmt.precision)), 1) for size in falling]
    columns = zip(zip_longest(*polynomials, fillvalue=gmpy2.mpfr(0)), lengths, strict=True)
    words = (zip(*(expansion(c, fmt, length) for c in column), strict=True) for column, length in columns)
    return LongRows(tuple(centres), tuple(map(tuple, words)))


def _centre(span: Span) -> Real:
    """A row that holds 0 is centred there. Another is centred on a zero in it or close by, or on its middle."""
    function, low, high, _ = span
    if low <= 0:
        return 0
    before, after = low - (high - low) / 4, high + (high - low) / 4
    return zero_between(function, low, high) if function(before) * function(after) < 0 else (low + high) / 2


def _fit(span: Span, centre: float, fewest: int, aim: Real) -> tuple[list[Real], list[Real]]:
    """Returns the shortest polynomial that meets the aim and is exact at the centre, and each term's relative size."""
    function, low, high, floor = span

    def offsets(angles: Iterable[float]) -> list[Real]:
        shares = ((1 - gmpy2.cos(gmpy2.const_pi() * angle)) / 2 for angle in angles)
        return [low - gmpy2.mpfr(centre) + (gmpy2.mpfr(high) - low) * share for share in shares]

    head = function(gmpy2.mpfr(centre))
    checks = [(d, function(centre + d)) for d in offsets((k + 0.001) / (_CHECKS - 0.998) for k in range(_CHECKS))]
    for terms in count(fewest):
        nodes = offsets((k + 0.499) / terms for k in range(terms))  # off the middle, where the quotient has no value
        polynomial = [head, *through(nodes, [(function(centre + d) - head) / d for d in nodes])]
        if all(abs(evaluate(polynomial, d) - value) < aim * max(abs(value), floor) for d, value in checks):
            break
    sizes = [max(abs(c * d**k) / max(abs(value), floor) for d, value in checks) for k, c in enumerate(polynomial)]
    return polynomial, sizes
