"""Compare results with true values, and keep count. This module defines every figure and fault of a report."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from nolibm._analysis.check.reference import Truth, widen
from nolibm._analysis.check.report import Example, Fault, Report
from nolibm._analysis.check.wide import Reference
from nolibm._core.formats import Array, Format
from nolibm._core.ir.accuracy import Accuracy

WORST_CASES = 8
"""This many of the worst inputs are kept for the local search."""
MAXIMA = ("max_ulp", "max_abs", "max_rel")
_SETTLED_PER_BATCH = 2048
_PROFILE_POINTS = 1 << 21
_HUGE = sys.float_info.max


def differ(result: Array, right: Array) -> Array:
    """Returns where two arrays differ. Zeros differ by their signs, and NaNs are all alike."""
    unsigned = f"u{result.itemsize}"
    with np.errstate(invalid="ignore"):
        return np.asarray((result.view(unsigned) != right.view(unsigned)) & ~(np.isnan(result) & np.isnan(right)))


def _thin(profile: list[Array], by: int = 16) -> Array:
    """Keep the worst of every few neighbouring points, which is all that a plot shows."""
    x, share = points = np.hstack(profile)
    order = np.argsort(x)
    groups = np.pad(order, (0, -len(order) % by), mode="edge").reshape(-1, by)
    worst = groups[np.arange(len(groups)), np.nan_to_num(share[groups], nan=-1).argmax(axis=1)]
    return points[:, worst]


@dataclass
class Tally:
    """The findings so far for one implementation."""

    fmt: Format
    bound: Accuracy
    settle_all: bool = False
    """If set, MPFR settles every doubtful result, however long that takes."""
    inputs: int = 0
    results: int = 0
    misrounded: int = 0
    finite: int = 0
    sum_ulp: float = 0.0
    max_ulp: float = 0.0
    max_abs: float = 0.0
    max_rel: float = 0.0
    unsettled: int = 0
    worst_cases: list[tuple[float, Example]] = field(default_factory=list)
    """These cases use most of the bound. Each comes with its share, and the worst is first."""
    faults: dict[str, Fault] = field(default_factory=dict)
    profile: list[Array] | None = None
    """These are the parts of a report's profile."""

    def empty_copy(self) -> Tally:
        """Returns an empty tally that knows the maxima so far, and so can pass over what does not reach them."""
        maxima = {name: getattr(self, name) for name in MAXIMA}
        empty = Tally(self.fmt, self.bound, self.settle_all, worst_cases=list(self.worst_cases), **maxima)
        empty.profile = None if self.profile is None else []
        return empty

    def merge(self, other: Tally) -> None:
        for name in ("inputs", "results", "misrounded", "finite", "sum_ulp", "unsettled"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for name in MAXIMA:
            setattr(self, name, max(getattr(self, name), getattr(other, name)))
        self._keep_worst(other.worst_cases)
        for name, fault in other.faults.items():
            self.count(name, fault.count, fault.example)
        if self.profile is not None and other.profile:
            self.profile += other.profile
            if sum(len(x) for x, _ in self.profile) > _PROFILE_POINTS:
                self.profile = [_thin(self.profile)]

    def report(self, function: str, implementation: str, *, exhaustive: bool, interrupted: bool) -> Report:
        used, worst = self.worst_cases[0] if self.worst_cases else (0.0, None)
        faults = dict(self.faults)
        if "over_bound" in faults and used >= 1:
            faults["over_bound"] = Fault(faults["over_bound"].count, worst)
        return Report(
            function=function,
            format=self.fmt.name,
            implementation=implementation,
            exhaustive=exhaustive,
            interrupted=interrupted,
            mean_ulp=min(self.sum_ulp / max(self.finite, 1), self.max_ulp),
            bound_used=used,
            worst=worst,
            correctly_rounded=1 - self.misrounded / max(self.results, 1),
            faults=faults,
            profile=np.hstack(self.profile) if self.profile else None,
            **{name: getattr(self, name) for name in ("bound", "inputs", "unsettled", *MAXIMA)},
        )

    def count(self, fault: str, times: int, example: Example | None = None) -> None:
        if times:
            known = self.faults.get(fault, Fault(0))
            self.faults[fault] = Fault(known.count + times, known.example or example)

    def _keep_worst(self, cases: list[tuple[float, Example]]) -> None:
        distinct = {repr(case): (share, case) for share, case in self.worst_cases + cases}
        self.worst_cases = sorted(distinct.values(), key=lambda entry: -entry[0])[:WORST_CASES]

    def add(self, reference: Reference, arguments: Sequence[Array], result: Array, truth: Truth) -> None:
        """Judge one result for each input. Where a verdict hangs on it, `truth` is sharpened in place."""

        def case(index: int) -> Example:
            return Example(tuple(float(x[index]) for x in arguments), float(result[index]), float(truth.right[index]))

        if self.bound.rounding:
            truth = reference.toward(self.bound.rounding, self.fmt, arguments, truth)
        with np.errstate(all="ignore"):
            result = widen(result)
            finite = np.isfinite(result) & np.isfinite(truth.right)
            error, allowed = self._errors(result, truth, finite)
            doubtful = self._doubtful(differ(result, truth.right), error, allowed, truth, finite)
            if doubtful.size:
                truth[doubtful] = reference.settle(self.fmt, arguments, doubtful)
                finite = np.isfinite(result) & np.isfinite(truth.right)
                error[doubtful], allowed[doubtful] = self._errors(result[doubtful], truth[doubtful], finite[doubtful])
            share = np.minimum(error / allowed, _HUGE)
            self._measure(error, truth, finite)
            self._keep_worst([(float(share[i]), case(i)) for i in self._perhaps_worst(share, finite)])

            wrong = np.flatnonzero(differ(result, truth.right))
            self.misrounded += len(wrong)
            faults = self._faults(reference, [x[wrong] for x in arguments], result[wrong], truth[wrong], share[wrong])
        for name, found in faults.items():
            if found.any():
                self.count(name, int(found.sum()), case(wrong[found.argmax()]))
        if self.profile is not None:
            share[~finite] = np.nan
            share[wrong[faults["wrong_nan"] | faults["wrong_infinity"] | faults["wrong_zero_sign"]]] = np.inf
            self.profile.append(np.stack([widen(arguments[0]), share]))

    def _errors(self, result: Array, truth: Truth, finite: Array) -> tuple[Array, Array]:
        """Returns the error and the error allowed, in ULP."""
        steps = (result - truth.right) / truth.ulp
        error = np.where(finite, np.minimum(abs(steps - truth.offset), _HUGE), 0.0)
        # A true value can be far closer to a float than 2**-53 ULP. Rounding must not lift 1 - tiny to 1.
        rounded_up = np.flatnonzero((error == abs(steps)) & (steps * truth.offset > 0))
        error[rounded_up] = np.nextafter(error[rounded_up], 0)
        if self.bound.ulp is not None:
            return error, np.full(len(error), 1.0 if self.bound.rounding else self.bound.ulp)
        # No relative tolerance can hold where the subnormals thin out, so their spacing is always granted.
        relative = (self.bound.rtol or 0) * abs(truth.right / truth.ulp + truth.offset)
        return error, np.where(finite, ((self.bound.atol or 0) + self.fmt.smallest) / truth.ulp + relative, 1.0)

    def _doubtful(self, differs: Array, error: Array, allowed: Array, truth: Truth, finite: Array) -> Array:
        """Returns the cases that need MPFR: near the bound, special, perhaps exact, or perhaps the worst."""
        close = (abs(error - allowed) <= truth.doubt) | ~finite
        if self.bound.ulp is not None:
            close |= abs(truth.offset) <= truth.doubt
        index = np.flatnonzero(close & differs & (truth.doubt > 0))
        if len(index) > _SETTLED_PER_BATCH and not self.settle_all:
            self.unsettled += len(index) - _SETTLED_PER_BATCH
            index = index[np.linspace(0, len(index) - 1, _SETTLED_PER_BATCH).astype(int)]
        return np.union1d(index, self._perhaps_worst((error + truth.doubt) / allowed, finite & (truth.doubt > 0)))

    def _perhaps_worst(self, share: Array, finite: Array) -> Array:
        to_beat = self.worst_cases[-1][0] if len(self.worst_cases) == WORST_CASES else -1.0
        index = np.flatnonzero((share > to_beat) & finite)
        return index[np.argpartition(share[index], -WORST_CASES)[-WORST_CASES:]] if len(index) > WORST_CASES else index

    def _measure(self, error: Array, truth: Truth, finite: Array) -> None:
        self.results += len(error)
        self.finite += int(np.count_nonzero(finite))
        self.sum_ulp += float(error.sum())
        self.max_ulp = float(error.max(initial=self.max_ulp))
        self.max_abs = min(float((error * truth.ulp).max(initial=self.max_abs, where=finite)), _HUGE)
        normal = finite & (abs(truth.right) >= self.fmt.smallest_normal)
        relative = error / abs(truth.right / truth.ulp + truth.offset)
        self.max_rel = float(relative.max(initial=self.max_rel, where=normal))

    def _faults(
        self, reference: Reference, arguments: Sequence[Array], result: Array, truth: Truth, share: Array
    ) -> dict[str, Array]:
        """Classifies the results that are not correctly rounded, with a mask for each kind of fault."""
        right = truth.right
        finite = np.isfinite(result) & np.isfinite(right)
        wrong_nan = np.isnan(result) | np.isnan(right)
        exact = finite & (result != right) & (truth.offset == 0) & (truth.doubt == 0)
        tiny = abs(right) < self.fmt.smallest_normal
        zero_sign = tiny & (result == 0) & (np.signbit(result) != np.signbit(right))
        if self.bound.ulp is None:
            over = finite & (share > 1)
            # Only special values are promised: a zero that comes from a zero, and a limit at infinity.
            wide = [widen(x) for x in arguments]
            from_infinity = np.any([np.isinf(x) for x in wide], axis=0)
            special = from_infinity | (np.any([x == 0 for x in wide], axis=0) & (right == 0))
            special &= reference.special_values
            exact = finite & special & (result != right) & (truth.offset == 0)
            zero_sign &= special
        else:
            over = finite & (result != right) & ((share >= 1) | (self.bound.ulp == 0.5))
        low, high = self.range(reference)
        return {
            "over_bound": over,
            "wrong_nan": wrong_nan,
            "wrong_infinity": ~finite & ~wrong_nan,
            "wrong_zero_sign": zero_sign,
            "flushed_subnormals": over & (result == 0) & (right != 0) & tiny,
            "inexact": exact,
            "out_of_range": (result < low) | (result > high),
        }

    def range(self, reference: Reference) -> tuple[float, float]:
        """Returns the function's range, with each end rounded as a result would be."""
        low, high = (end if np.isinf(end) else self.fmt.round(end) for end in reference.range)
        return low, high

    def add_breaks(self, arguments: Sequence[Array], result: Array, truth: Truth) -> None:
        """Count the neighbouring floats, next to each other in the batch, whose results are in the wrong order."""
        *others, last = (x.view(f"i{x.itemsize}") for x in arguments)
        neighbours = abs(np.diff(last).astype(np.float64)) == 1
        for other in others:
            neighbours &= np.diff(other) == 0
        first = np.flatnonzero(neighbours)
        before, after = truth[first], truth[first + 1]
        with np.errstate(all="ignore"):
            rise = (after.right - before.right) / before.ulp + after.offset * (after.ulp / before.ulp) - before.offset
            backward = np.sign(widen(result[first + 1]) - widen(result[first])) * rise < -(before.doubt + after.doubt)
        if backward.any():
            at = first[backward.argmax()] + 1
            example = Example(tuple(float(x[at]) for x in arguments), float(result[at]), float(truth.right[at]))
            self.count("monotonicity_breaks", int(backward.sum()), example)
