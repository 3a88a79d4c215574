"""Minimax polynomials and quotients, with float coefficients. All arithmetic is MPFR's, so every machine agrees."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

import gmpy2
from gmpy2 import mpfr

from nolibm._core.formats import Format

Real: TypeAlias = Any  # gmpy2.mpfr
Curve: TypeAlias = Callable[[Real], Real]

PRECISION = 256
_POINTS_PER_TERM = 48  # the grid then misses each peak of the error by about 0.05%
_MAX_EXCHANGES = 30
_LEVELLINGS = 2  # of a quotient, in each exchange


class Fit(NamedTuple):
    """This holds coefficients from the constant term up, and their largest weighted error."""

    coefficients: tuple[float, ...]
    error: float


class Sample(NamedTuple):
    x: Real
    target: Real
    weight: Real


def fit_polynomial(target: Curve, weight: Curve, interval: tuple[Real, Real], terms: int, fmt: Format) -> Fit:
    """Returns the polynomial p that nearly minimises the largest `|weight * (p - target)|` on the interval.

    Neither end nor the middle is sampled, so a removable singularity there does no harm.
    """
    with gmpy2.context(precision=PRECISION):
        samples = sample(target, weight, interval, _POINTS_PER_TERM * (terms + 1))
        coefficients = round_coefficients(remez(samples, terms), samples, fmt)
        return Fit(coefficients, float(max(map(abs, errors(coefficients, samples)))))


def sample(target: Curve, weight: Curve, interval: tuple[Real, Real], count: int) -> list[Sample]:
    """Returns values at Chebyshev points, which crowd towards the ends as the error's peaks do."""
    low, high = map(mpfr, interval)
    xs = ((low + high) / 2 - (high - low) / 2 * gmpy2.cos(gmpy2.const_pi() * (k + 0.5) / count) for k in range(count))
    return [Sample(x, target(x), abs(weight(x))) for x in xs]


def evaluate(coefficients: Sequence[Real], x: Real) -> Real:
    value = mpfr(0)
    for coefficient in reversed(coefficients):
        value = value * x + coefficient
    return value


def errors(p: Sequence[Real], samples: Sequence[Sample], q: Sequence[Real] = ()) -> list[Real]:
    """Returns the weighted errors of p / q, or of p where q is empty."""
    values = (evaluate(p, at.x) / evaluate(q, at.x) if q else evaluate(p, at.x) for at in samples)
    return [at.weight * (value - at.target) for at, value in zip(samples, values, strict=True)]


def remez(samples: Sequence[Sample], terms: int) -> list[Real]:
    """Returns the polynomial of this many terms whose largest weighted error is least."""
    return rational_remez(samples, terms, 0)[0]


def rational_remez(samples: Sequence[Sample], above: int, below: int) -> tuple[list[Real], list[Real]]:
    """Returns the p / q, with these many terms and q(0) = 1, whose largest weighted error is least. q may be empty.

    Remez's exchange levels the error on some points, moves them to the error's peaks, and repeats.
    """
    count = above + max(below, 1)
    reference = [len(samples) * (2 * k + 1) // (2 * count) for k in range(count)]
    q = [mpfr(0 if k else 1) for k in range(below)]
    for _ in range(_MAX_EXCHANGES):
        for _ in range(_LEVELLINGS if q else 1):
            p, q = _level([samples[i] for i in reference], above, q)
        peaks = _alternating_peaks(errors(p, samples, q), count)
        if peaks == reference or len(peaks) < count:
            break
        reference = peaks
    return p, q


def _level(points: Sequence[Sample], above: int, q: list[Real]) -> tuple[list[Real], list[Real]]:
    """Solves p - target * q = +-level * q / weight. It is linear once the q on the right is the previous one."""
    rows = []
    for k, at in enumerate(points):
        level = (-1) ** k * (evaluate(q, at.x) if q else 1) / at.weight
        rows.append([*(at.x**j for j in range(above)), *(-at.target * at.x**j for j in range(1, len(q))), level])
    *coefficients, _ = solve(rows, [at.target for at in points])
    return coefficients[:above], [*q[:1], *coefficients[above:]]


def _alternating_peaks(error: list[Real], count: int) -> list[int]:
    def size(i: int) -> Real:
        return abs(error[i])

    peaks = [max(run, key=size) for _, run in groupby(range(len(error)), key=lambda i: error[i] > 0)]
    while len(peaks) > count:
        k = peaks.index(min(peaks, key=size))
        if k in (0, len(peaks) - 1) or len(peaks) == count + 1:
            del peaks[0 if size(peaks[0]) < size(peaks[-1]) else -1]
        else:  # its neighbours have one sign, so only the larger stays
            peaks[k - 1 : k + 2] = [max(peaks[k - 1], peaks[k + 1], key=size)]
    return peaks


def round_coefficients(ideal: Sequence[Real], samples: Sequence[Sample], fmt: Format) -> tuple[float, ...]:
    return tuple(map(float, absorb_roundings(ideal, samples, fmt)))


def absorb_roundings(ideal: Sequence[Real], samples: Sequence[Sample], fmt: Format, first: int = 0) -> list[Real]:
    """Rounds the coefficients from the term of degree `first` up.

    The terms still free absorb each rounding, by least squares.
    """
    terms = len(ideal)
    moments = [gmpy2.fsum(at.weight**2 * at.x**power for at in samples) for power in range(2 * terms - 1)]
    wanted = list(ideal)
    for k in range(first, terms):
        free, rounded = [*range(first), *range(k + 1, terms)], fmt.round(wanted[k])
        wanted[k], lost = rounded, wanted[k] - rounded
        shifts = solve([[moments[i + j] for j in free] for i in free], [moments[i + k] * lost for i in free])
        for i, shift in zip(free, shifts, strict=True):
            wanted[i] += shift
    return wanted


def solve(matrix: Sequence[Sequence[Real]], right: Sequence[Real]) -> list[Real]:
    """Solves a linear system by Gauss-Jordan elimination with partial pivoting."""
    rows = [[*row, value] for row, value in zip(matrix, right, strict=True)]
    for k in range(len(rows)):
        _, best = max((abs(rows[i][k]), i) for i in range(k, len(rows)))
        rows[k], rows[best] = rows[best], rows[k]
        pivot = [entry / rows[k][k] for entry in rows[k]]
        rows = [[a - row[k] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[k] = pivot
    return [row[-1] for row in rows]
