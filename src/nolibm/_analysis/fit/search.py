"""The cheapest form and degree whose error, with a bound on every rounding, stays within the tolerance."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import gmpy2
from gmpy2 import mpfr

from nolibm._analysis.check.expression import Expression
from nolibm._analysis.fit.forms import FitForm, Partition
from nolibm._analysis.fit.survey import require_finite
from nolibm._core.formats import Format
from nolibm._core.ir import OpSet
from nolibm._math.constants.ladders import SAFETY, horner_roundings
from nolibm._math.constants.lattice import closest_coefficients
from nolibm._math.constants.minimax import Real, Sample, errors, remez, round_coefficients

MAX_DEGREE = 32
MAX_PIECE_DEGREE = 12

_POINTS_PER_TERM = 16  # the grid then misses a peak of the error by half of what `SAFETY` allows for
_CLUSTERS = 4  # landmarks in a piece that get points at every distance
_MAX_WORK = 6_000_000  # in steps of Horner's rule at one point; a count, so that every machine stops at the same place
_SURPRISE = 3  # an error of this many tolerances, where the quick test allowed one
_NEGLIGIBLE = 0.05  # if a fit still fails when its ideal error is this share of the tolerance, more terms cannot help


class TooMuchWork(Exception):
    pass


@dataclass
class Problem:
    f: Expression
    stored: Format
    working: Format
    ops: OpSet
    atol: float
    rtol: float
    landmarks: list[Real]
    work: int = 0

    def allowed(self, value: Real) -> Real:
        """Returns the error that the working format may make, once the rounding to the stored one is set aside."""
        allowed = self.atol + self.rtol * abs(value) + self.stored.smallest
        if self.stored is self.working:
            return allowed
        return max(allowed - rounding_error(abs(value) + allowed, self.stored), allowed * 2.0**-10)

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > _MAX_WORK:
            raise TooMuchWork


def rounding_error(size: Real, fmt: Format) -> Real:
    """Returns half an ulp of a number of this size."""
    return gmpy2.exp2(max(gmpy2.get_exp(size) - 1 if size else fmt.emin, fmt.emin) - fmt.precision)


class Approximant(NamedTuple):
    """An approximant has coefficients, and their error as a share of the tolerance."""

    coefficients: tuple[float, ...]
    share: float  # a bound for the rounded code
    exact_share: float  # in exact arithmetic


class Solution(NamedTuple):
    form: FitForm
    working: Format
    polynomials: list[Approximant]


@dataclass
class Piece:
    """One piece of a form, and how far the search has got with it."""

    problem: Problem
    form: FitForm
    low: Real
    high: Real
    centre: float
    least_terms: int = 1  # fewer are known to fail
    surprises: int = 0
    hopeless: bool = False
    found: Approximant | None = None
    _lower_bounds: dict[int, Real] = field(default_factory=dict)

    @property
    def landmarks(self) -> list[Real]:
        return [a for a in map(self.form.to_argument, self.problem.landmarks) if self.low <= a <= self.high]

    @property
    def most_terms(self) -> int:
        return self.form.terms(MAX_DEGREE if len(self.form.partition.pieces) == 1 else MAX_PIECE_DEGREE)

    def may_fit(self, terms: int) -> bool:
        """Tests quickly whether this many terms could fit, which rules out most degrees."""
        while self.least_terms <= terms and self.lower_bound(self.least_terms) > 1:
            self.least_terms += 1
        return self.least_terms <= terms

    def fits(self, terms: int) -> bool:
        while not (self.found or self.hopeless) and self.may_fit(terms):
            samples, ideal, level = self._ideal(self.least_terms)
            if level <= 1 and (polynomial := self._rounded(samples, ideal, level, finest=False)).share <= 1:
                self.found = polynomial
                break
            self.hopeless = not level > _NEGLIGIBLE
            if level > _SURPRISE:  # the quick test is blind to a kink; the second time, see whether any degree will do
                self.surprises += 1
                self.hopeless = self.surprises == 2 and self._ideal(self.most_terms)[2] > 1
            self.least_terms += 1
        return self.found is not None

    def finest(self, terms: int) -> Approximant:
        """Returns the best polynomial of at most this many terms.

        None is added once the ideal error is far below one rounding.
        """
        size = max((at.weight * abs(at.target) for at in self._samples(self._chebyshev(terms + 1))), default=0)
        enough = size * 2.0 ** -(self.problem.working.precision + 8)
        terms = next((k for k in range(1, terms) if max(self.lower_bound(k), self.lower_bound(k + 1)) < enough), terms)
        return self._rounded(*self._ideal(terms), finest=True)

    def _ideal(self, terms: int) -> tuple[list[Sample], list[Real], Real]:
        """Returns the samples, the minimax coefficients, and their error."""
        samples = self._samples(self._points(terms))
        if len(samples) <= 2 * terms:  # the piece is a single point
            return samples, [samples[0].target if samples else mpfr(0)], mpfr(0)
        self.problem.spend(len(samples) * terms * 6)
        ideal = remez(samples, terms)
        return samples, ideal, max(map(abs, errors(ideal, samples)))

    def _rounded(self, samples: list[Sample], ideal: list[Real], level: Real, *, finest: bool) -> Approximant:
        """Rounds the coefficients.

        The lattice is tried where it could decide the matter, or else if the `finest` coefficients are wanted.
        """
        working, terms = self.problem.working, len(ideal)
        self.problem.spend(len(samples) * terms * 2 + terms**4 // 8)
        best = self._bounded(round_coefficients(ideal, samples, working), samples)
        if level and math.isfinite(best.share) and (finest or best.share > 1):
            lost = best.exact_share - level
            if lost > level / 200 and (finest or best.share - lost * SAFETY <= 1):
                self.problem.spend(len(samples) * terms * terms)
                other = self._bounded(closest_coefficients(ideal, samples, working), samples)
                return min(best, other, key=lambda polynomial: polynomial.share)
        return best

    def _bounded(self, coefficients: tuple[float, ...], samples: Sequence[Sample]) -> Approximant:
        rounded = self.form.argument == "x**2" or self.centre != 0
        fused, u, worst = "fma" in self.problem.ops, 2.0**-self.problem.working.precision, 0.0
        exact = errors(coefficients, samples)
        for at, error in zip(samples, exact, strict=True):
            roundings = horner_roundings(coefficients, float(at.x), fused=fused, rounded_argument=rounded)
            share = abs(error) + at.weight * u * (roundings + self.form.factor_operations * abs(at.target))
            worst = max(worst, float(share) if gmpy2.is_finite(share) else math.inf)
        return Approximant(coefficients, worst * SAFETY, float(max(map(abs, exact), default=0)))

    def lower_bound(self, terms: int) -> Real:
        """Returns the levelled error on terms + 1 points. No polynomial does better there (de la Vallée Poussin)."""
        if terms not in self._lower_bounds:
            points = self._samples(self._chebyshev(terms + 1))
            self.problem.spend(terms * terms)
            if len(points) <= terms:
                return mpfr(0)
            factors = [1 / math.prod(at.x - other.x for other in points if other is not at) for at in points]
            difference = gmpy2.fsum(factor * at.target for factor, at in zip(factors, points, strict=True))
            spread = gmpy2.fsum(abs(factor) / at.weight for factor, at in zip(factors, points, strict=True))
            self._lower_bounds[terms] = abs(difference) / spread
        return self._lower_bounds[terms]

    def _chebyshev(self, count: int) -> set[Real]:
        return {self.low, self.high, *(self.low + (self.high - self.low) * share for share in _inner_extrema(count))}

    def _points(self, terms: int) -> set[Real]:
        landmarks, width = self.landmarks, self.high - self.low
        distances = [width * 2.0**-k for k in (*range(5, 12), *range(12, 64, 3))] if len(landmarks) <= _CLUSTERS else []
        near = {a + side * distance for a in landmarks for distance in (0, *distances) for side in (1, -1)}
        return self._chebyshev(_POINTS_PER_TERM * (terms + 1)) | {a for a in near if self.low <= a <= self.high}

    def _samples(self, points: set[Real]) -> list[Sample]:
        """Returns what p should be at each point, weighted so that the tolerance is 1.

        At a factor's zero, any p will do.
        """
        problem, samples = self.problem, []
        problem.spend(len(points) * (8 + 2 * problem.f.size))
        for a in sorted(points):
            x = self.form.to_x(a)
            if factor := math.prod(x - zero for zero in self.form.zeros):
                value = require_finite(problem.f, problem.stored, x)
                samples.append(Sample(a - self.centre, value / factor, abs(factor) / problem.allowed(value)))
        return samples


@cache
def _inner_extrema(count: int) -> list[Real]:
    """Returns the inner extrema of the Chebyshev polynomial that has `count` extrema on [0, 1]."""
    return [mpfr((1 - gmpy2.cos(gmpy2.const_pi() * k / (count - 1))) / 2, 32) for k in range(1, count - 1)]


def cheapest(problem: Problem, forms: Sequence[FitForm]) -> Solution | None:
    """Try forms and degrees in order of cost, so that the first success is the answer."""
    pieces = [[Piece(problem, form, *piece) for piece in form.partition.pieces] for form in forms]
    # A form mostly fails at a landmark, or where it failed before, so those pieces go first.
    queues = [sorted(own, key=lambda piece: not piece.landmarks) for own in pieces]
    waiting = [(form.cost(1, problem.working, problem.ops), k, 1) for k, form in enumerate(forms)]
    heapq.heapify(waiting)
    while waiting:
        _, k, terms = heapq.heappop(waiting)
        form, queue = forms[k], queues[k]
        failed = next((piece for piece in queue if not piece.may_fit(terms)), None)
        if failed is None:
            queue.sort(key=lambda piece: (not piece.landmarks, -piece.lower_bound(terms)))
            failed = next((piece for piece in queue if not piece.fits(terms)), None)
        if failed is None:
            return Solution(form, problem.working, [piece.found for piece in pieces[k] if piece.found])
        queue.sort(key=lambda piece: piece is not failed)
        if not failed.hopeless and terms < failed.most_terms:
            heapq.heappush(waiting, (form.cost(terms + 1, problem.working, problem.ops), k, terms + 1))
    return None


def of_degree(problem: Problem, forms: Sequence[FitForm], degree: int) -> Solution | None:
    """Returns the most accurate single polynomial of at most this degree, or a cheaper one that is as good."""

    def solved(form: FitForm) -> Solution:
        problem.work = 0
        polynomial = Piece(problem, form, *form.partition.pieces[0]).finest(form.terms(degree))
        return Solution(form, problem.working, [polynomial])

    def likely_error(solution: Solution) -> float:
        """Scores a solution. Roundings seldom reach more than half their bound. Each operation must gain 1%."""
        ((_, share, exact),), cost = solution.polynomials, solution.form.cost
        return (share + exact) * 1.01 ** cost(solution.form.terms(degree), problem.working, problem.ops)

    singles = [
        form for form in forms if not form.partition.locate and form.argument != "|x|" and form.terms(degree) > 0
    ]
    best = min(map(solved, singles), key=likely_error, default=None)
    if best and best.polynomials[0].share > 1.1 * best.polynomials[0].exact_share:
        return min([best, *map(solved, _recentred(best.form, problem.working))], key=likely_error)
    return best


def _recentred(form: FitForm, working: Format) -> list[FitForm]:
    """Returns the form with other centres.

    About some nearby centre, the constant term, whose rounding counts most, will fall close to a float (Gal).
    """
    ((low, high, centre),) = form.partition.pieces
    centres = [working.round(centre + k * (high - low) / 64) for k in (1, -1, 2, -2) if centre]
    return [form._replace(partition=Partition([(low, high, near)])) for near in centres]
