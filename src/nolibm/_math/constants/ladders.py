"""Ladders: approximations of rising degree, each with a bound on its error as evaluated, roundings and all."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import gmpy2

from nolibm._core.formats import FLOAT32, Format
from nolibm._math.constants import Rungs
from nolibm._math.constants.minimax import (
    Curve,
    Real,
    Sample,
    evaluate,
    rational_remez,
    remez,
    round_coefficients,
    sample,
)

# Covers the peaks that the grid misses, and the products of two errors.
SAFETY = 1.01
_LEAST_GAIN = 0.7  # a term that gains less than this is not worth its operation
_GRID = 512  # Chebyshev points, 20 or more for each peak of an error
_POINTS_PER_TERM = 16


class Measured(NamedTuple):
    """This holds numerator / denominator, and its largest weighted error with FMA and without."""

    numerator: Sequence[float]
    denominator: Sequence[float]
    errors: tuple[float, float]
    reach: float = 0.0  # the largest argument, where it differs from step to step


def horner_roundings(coefficients: Sequence[float], x: float, *, fused: bool, rounded_argument: bool) -> float:
    """Returns a bound on the rounding error of Horner's rule, in units of 2**-precision (Higham's running error bound).

    `rounded_argument` adds the effect of an x that has itself been rounded once.
    """
    *lower, value = coefficients
    bound = slope = 0.0
    for coefficient in reversed(lower):
        product, slope = value * x, slope * x + value
        value = product + coefficient
        bound = bound * abs(x) + abs(value) + (0 if fused else abs(product))
    return bound + abs(slope * x) if rounded_argument else bound


def measure(p: Sequence[float], q: Sequence[float], grid: Sequence[Sample], fmt: Format, *, squared: bool) -> Measured:
    """Bounds the error of p / q, or of p where q is empty. `squared` says that the argument is a rounded square."""
    worst = [0.0, 0.0]
    for at in grid:
        x, below = float(at.x), evaluate(q, at.x) if q else 1
        value = evaluate(p, at.x) / below
        error, size = float(abs(value - at.target)), abs(float(value))
        for k, fused in enumerate((True, False)):
            roundings = horner_roundings(p, x, fused=fused, rounded_argument=squared)
            if q:
                roundings += size * horner_roundings(q, x, fused=fused, rounded_argument=squared)
                roundings = roundings / abs(float(below)) + size
            worst[k] = max(worst[k], float(at.weight) * (error + roundings * 2.0**-fmt.precision))
    return Measured(p, q, (stated(worst[0]), stated(worst[1])))


def stated(error: Real) -> float:
    """Returns a measured error as a bound, in few digits."""
    return FLOAT32.round(error * SAFETY)


def climb(step: Callable[[int], Measured], sizes: Iterable[int], patience: int = 0) -> Rungs:
    """Keeps each step that clearly beats the one before, until more than `patience` have failed to."""
    steps: list[Measured] = []
    for size in sizes:
        following = step(size)
        if not steps or following.errors[0] < _LEAST_GAIN * steps[-1].errors[0]:
            steps.append(following)
        elif (patience := patience - 1) < 0:
            break
    return Rungs(tuple(steps))


def free_terms(samples: list[Sample], terms: int, fmt: Format) -> tuple[float, ...]:
    return round_coefficients(remez(samples, terms), samples, fmt)


def from_one(samples: list[Sample], terms: int, fmt: Format) -> tuple[float, ...]:
    """Fits a polynomial whose constant term is exactly 1."""
    return 1.0, *free_terms(
        [Sample(at.x, (at.target - 1) / at.x, abs(at.weight * at.x)) for at in samples], terms - 1, fmt
    )


def ladder(
    fmt: Format,
    target: Curve,
    weight: Curve,
    interval: tuple[Real, Real],
    *,
    first: int = 1,
    squared: bool = False,
    fit: Callable[[list[Sample], int, Format], tuple[float, ...]] = free_terms,
) -> Rungs:
    """Fits polynomials of `first` terms and up. `squared` says that their argument is a rounded square."""
    grid = sample(target, weight, interval, _GRID)

    def step(terms: int) -> Measured:
        samples = sample(target, weight, interval, _POINTS_PER_TERM * (terms + 1))
        return measure(fit(samples, terms, fmt), (), grid, fmt, squared=squared)

    return climb(step, range(first, 24))


def relative(target: Curve) -> tuple[Curve, Curve]:
    return target, lambda x: 1 / target(x)


def in_square(curve: Curve) -> Curve:
    return lambda z: curve(gmpy2.sqrt(z))


def saturating_ladder(
    function: Curve, fmt: Format, sizes: range, below: Callable[[int], int], widest: Callable[[int], float]
) -> Rungs:
    """Fits a ladder for an odd function that tends to 1. Of each size's terms, `below` are in the denominator."""
    return climb(lambda terms: _saturating_step(function, fmt, terms, below(terms), widest(terms)), sizes, patience=1)


def _saturating_step(function: Curve, fmt: Format, terms: int, below: int, widest: float) -> Measured:
    """function(x) = x p(x**2) / q(x**2) up to a reach, beyond which 1 is as good. The reach balances the two errors."""
    curves = relative(in_square(lambda x: function(x) / x))

    def fitted(reach: float, points: int) -> Measured:
        samples = sample(*curves, (0, reach), _POINTS_PER_TERM * terms)
        if below:
            p, q = ([fmt.round(term) for term in part] for part in rational_remez(samples, terms - below, below))
        else:
            p, q = list(free_terms(samples, terms, fmt)), []
        return measure(p, q, sample(*curves, (0, reach), points), fmt, squared=True)

    def tail(reach: float) -> float:
        return stated(1 / function(gmpy2.sqrt(reach)) - 1)

    low, high = terms / 2, widest
    for _ in range(6):
        middle = FLOAT32.round(math.sqrt(low * high))
        low, high = (middle, high) if fitted(middle, 4 * terms).errors[0] < tail(middle) else (low, middle)
    p, q, (fused, unfused), _ = fitted(high, _GRID)
    return Measured(p, q, (max(fused, tail(high)), max(unfused, tail(high))), high)
