"""Polynomials in two variables, for which Remez's exchange does not work."""

from typing import TypeAlias

import gmpy2

from nolibm._core.formats import Format
from nolibm._math.constants.minimax import Real, solve

Powers: TypeAlias = tuple[int, int]  # of the inner variable, and of the outer


def fewest_terms(basis: dict[Powers, list[Real]], target: list[Real], budget: float) -> dict[Powers, Real]:
    """Fits the target by least squares, from each term's values at the same points.

    Of the terms that end a Horner's chain, the one that is least missed then goes, while the error is within budget.
    """
    products = {(a, b): _dot(basis[a], basis[b]) for a in basis for b in basis}
    moments = {a: _dot(basis[a], target) for a in basis}

    def fit(kept: list[Powers]) -> tuple[Real, dict[Powers, Real]]:
        found = solve([[products[a, b] for b in kept] for a in kept], [moments[a] for a in kept])
        rows = zip(target, *(basis[a] for a in kept), strict=True)
        return max(abs(_dot(row, found) - right) for right, *row in rows), dict(zip(kept, found, strict=True))

    _, best = fit(list(basis))
    while budget:
        ends = [(i, j) for i, j in best if (i + 1, j) not in best and (i or (0, j + 1) not in best)]
        error, shorter = min((fit([a for a in best if a != end]) for end in ends), key=lambda pair: pair[0])
        if error > budget:
            break
        best = shorter
    return best


def as_lines(fitted: dict[Powers, Real], fmt: Format) -> tuple[tuple[float, ...], ...]:
    """Returns a polynomial in the inner variable for each power of the outer."""
    powers = sorted({j for _, j in fitted})
    return tuple(tuple(fmt.round(c) for (_, j), c in fitted.items() if j == power) for power in powers)


def _dot(a: list[Real], b: list[Real]) -> Real:
    return gmpy2.fsum(p * q for p, q in zip(a, b, strict=True))
