"""Rows of polynomials with coefficients in several words, by interpolation at Chebyshev's points."""

from itertools import accumulate, count, pairwise, zip_longest
from typing import Any

import gmpy2

from nolibm._core.formats import FLOAT64
from nolibm._math.constants.minimax import Curve, Real, evaluate
from nolibm._math.constants.pieces import expansion, scaled
from nolibm._math.constants.series import U

_SPARE = 3  # bits by which a row's own error stays under the aim


def in_pieces(f: Curve, binades: int, split_bits: int, bits: int) -> tuple[Any, ...]:
    """Returns the fields of `Pieces` for f on [0, 2**(binades + 1) - 2), aiming at a relative error of about
    2**-bits.
    """
    steps = 1 << split_bits
    edges = [scaled(steps + j % steps, 1 + j // steps - split_bits) - 2 for j in range(binades * steps + 1)]
    centres: list[float] = []
    rows, sizes, worst = [[0, 0]], [], 0
    for low, high in pairwise(edges):
        centre = (low + high) / 2 if low else low
        row, error = _row(f, centre, low, high, len(rows[-1]) - 1, scaled(1, -bits - _SPARE))
        least = min(abs(evaluate(row, end - centre)) or abs(f(high)) for end in (low, high))  # f may be odd
        sizes.append([abs(term) * (high - centre) ** k / least for k, term in enumerate(row)])
        centres, rows, worst = [*centres, float(centre)], [*rows, row], max(worst, error)
    largest = [max(column) for column in zip_longest(*sizes, fillvalue=0)]
    falling = list(accumulate(reversed(largest), max))[::-1]
    lengths = [max(int(gmpy2.ceil((bits + gmpy2.log2(min(size, 1))) / FLOAT64.precision)), 1) for size in falling]
    columns = [
        tuple(zip(*(expansion(term, FLOAT64, length) for term in column), strict=True))
        for column, length in zip(zip_longest(*rows[1:], fillvalue=gmpy2.mpfr(0)), lengths, strict=True)
    ]
    long = sum(length > 1 for length in lengths)
    # A plain term rounds as a coefficient, twice at most in each of Horner's steps, and by the argument's low word.
    error = 1.05 * (worst + U * sum((3 * k + 3) * size for k, size in enumerate(largest[long:])))
    return split_bits, tuple(centres), tuple(columns[:long]), tuple(words[0] for words in columns[long:]), float(error)


def _row(f: Curve, centre: Real, low: Real, high: Real, fewest: int, aim: Real) -> tuple[list[Real], Real]:
    """The shortest polynomial in d = t - centre that is within the aim, and its error. It is exact at d = 0."""
    middle, radius, head = (low + high) / 2 - centre, (high - low) / 2 * 1.001, f(centre)

    def points(number: int, shift: float) -> list[Real]:
        return [middle + radius * gmpy2.cos(gmpy2.const_pi() * (k + shift) / number) for k in range(number)]

    for terms in count(fewest):
        nodes = points(terms, 0.499)  # off the middle, where the quotient has no value
        row = [head, *through(nodes, [(f(centre + d) - head) / d for d in nodes])]
        error = max(abs(evaluate(row, d) / f(centre + d) - 1) for d in [*points(terms, 0.001), middle - radius])
        if error < aim:
            break
    return row, error


def through(nodes: list[Real], values: list[Real]) -> list[Real]:
    """Returns the polynomial through these points, by Newton's divided differences."""
    for order in range(1, len(nodes)):
        values[order:] = [(values[k] - values[k - 1]) / (nodes[k] - nodes[k - order]) for k in range(order, len(nodes))]
    polynomial: list[Real] = []
    for node, difference in zip(reversed(nodes), reversed(values), strict=True):
        polynomial = [a - node * b for a, b in zip([difference, *polynomial], [*polynomial, 0], strict=True)]
    return polynomial
