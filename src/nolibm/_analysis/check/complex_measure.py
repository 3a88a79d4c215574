"""The error of a complex function, against MPC.

Each part's error counts in its own last place. For a function of two arguments it counts in that of the result's
magnitude, and only finite operands other than 0 are judged, since no standard fixes the rest.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import gmpy2
import numpy as np

from nolibm._analysis.check.measure import Interrupted
from nolibm._analysis.check.reference import PRECISION
from nolibm._analysis.check.report import Example, Fault, Report
from nolibm._analysis.check.samples import Batch
from nolibm._analysis.check.subjects import Subject
from nolibm._core.formats import Array, Complex, Format
from nolibm._math.functions import ComplexFunction
from nolibm._math.functions.complex.truth import GROWTH, TRUTH


class Truth(NamedTuple):
    """Each array has a row for each input and a column for each part. A true part is (units + rest) * 2**place."""

    right: Array  # correctly rounded
    units: Array
    rest: Array
    place: Array
    growth: Array  # of the bound


def true_values(function: ComplexFunction, fmt: Format, batch: Batch) -> Truth:
    """Asks MPC for every value, which takes some tens of microseconds for each."""
    rows = []
    exact, growth = TRUTH[function.name], GROWTH.get(function.name)
    least = fmt.emin - fmt.mantissa_bits
    with gmpy2.context(precision=PRECISION):
        for case in zip(*(x.tolist() for x in batch), strict=True):
            arguments = [gmpy2.mpc(complex(z)) for z in case]
            value = exact(*arguments)
            factor = float(growth(*arguments)) if growth else 1.0
            for part in (value,) if function.real == "result" else (value.real, value.imag):
                size = abs(value) if function.bound else part
                place = max(gmpy2.get_exp(size) - fmt.precision, least) if gmpy2.is_regular(size) else least
                units = part * gmpy2.exp2(-place)
                rows.append((_rounded(part, fmt), float(units), float(units - float(units)), place, factor))
    columns = np.array(rows).reshape(len(batch[0]), 1 if function.real == "result" else 2, 5)
    right, units, rest, place, factors = np.moveaxis(columns, -1, 0)
    return Truth(right, units, rest, place.astype(np.int32), factors)


def _rounded(part: Any, fmt: Format) -> float:
    if not gmpy2.is_regular(part):
        return float(part)
    if not fmt.emin - 2 * fmt.precision < gmpy2.get_exp(part) <= fmt.emax + 1:
        return math.copysign(math.inf if abs(part) > 1 else 0.0, gmpy2.sign(part))
    return fmt.round(part)


def _parts(values: Array) -> Array:
    columns = [values.real, values.imag] if values.dtype.kind == "c" else [values]
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return np.stack(columns, axis=1).astype(np.float64)


def errors_of(results: Array, truth: Truth, fmt: Format) -> Array:
    """Returns each part's error in ULP. An infinite result stands for every number that would overflow."""
    with np.errstate(all="ignore"):
        scaled = np.ldexp(np.clip(results, -fmt.largest, fmt.largest), -truth.place)
        excess = (scaled - truth.units) - truth.rest
        errors = np.where(np.isinf(results), np.maximum(excess * np.sign(results), 0), abs(excess))
        is_special = np.isnan(results) | ~np.isfinite(truth.units)
        return np.where(is_special | (results == truth.right) & np.isinf(results), 0.0, errors)


class _Findings:
    """What has been found of one subject so far."""

    def __init__(self, function: ComplexFunction, subject: Subject, fmt: Format) -> None:
        self.function, self.subject, self.fmt, self.bound = function, subject, fmt, subject.bound.ulp or 1.0
        self.inputs = self.parts = self.rounded = 0
        self.total = self.max_ulp = self.max_abs = self.max_rel = 0.0
        self.worst: Example | None = None
        self.faults: dict[str, Fault] = {}

    def add(self, batch: Batch, truth: Truth) -> None:
        (values,) = self.subject(batch)
        results, right = _parts(values), truth.right
        errors = errors_of(results, truth, self.fmt) / truth.growth

        def example(k: Any) -> Example:
            number: Callable[..., Any] = complex if results.shape[1] == 2 else float
            return Example(tuple(x[k].item() for x in batch), number(*results[k]), number(*right[k]))

        for name, wrong in self._faults(batch, results, truth, errors).items():
            if count := int(wrong.any(axis=1).sum()):
                before = self.faults.get(name) or Fault(0, example(wrong.any(axis=1).argmax()))
                self.faults[name] = Fault(before.count + count, before.example)
        finite = np.isfinite(results) & np.isfinite(right)
        measured = np.where(finite, errors, 0.0)
        if measured.max() > self.max_ulp or self.worst is None:
            self.max_ulp, self.worst = float(measured.max()), example(measured.max(axis=1).argmax())
        with np.errstate(all="ignore"):
            absolute = np.minimum(np.ldexp(measured, truth.place), np.finfo(float).max)
            sizes = np.hypot.reduce(right, axis=1, keepdims=True) if self.function.bound else abs(right)
            relative = np.where(sizes >= self.fmt.smallest_normal, absolute / sizes, 0.0)
        self.max_abs, self.max_rel = max(self.max_abs, absolute.max()), max(self.max_rel, np.nanmax(relative))
        self.inputs, self.parts, self.total = (
            self.inputs + len(right),
            self.parts + right.size,
            self.total + measured.sum(),
        )
        self.rounded += int(((results == right) | np.isnan(results) & np.isnan(right)).sum())

    def _faults(self, batch: Batch, results: Array, truth: Truth, errors: Array) -> dict[str, Array]:
        """Annex G leaves a sign open beside a NaN, and for a zero that two infinite parts give."""
        right, given = truth.right, _parts(batch[0])
        is_open = np.isnan(given).any(axis=1, keepdims=True) | np.isnan(right).any(axis=1, keepdims=True)
        is_open = is_open | np.isinf(given).all(axis=1, keepdims=True) & (right == 0)
        differs = np.where(is_open, abs(results) != abs(right), results != right)
        is_over = errors > self.bound if self.bound == 0.5 else errors >= self.bound
        has_wrong_sign = (right == 0) & (results == 0) & (np.signbit(results) != np.signbit(right))
        return {
            "over_bound": is_over & ~(is_open & ~differs),
            "wrong_nan": np.isnan(results) != np.isnan(right),
            "wrong_infinity": np.isinf(truth.units) & differs & ~np.isnan(results),
            "wrong_zero_sign": has_wrong_sign & ~is_open & (self.function.bound is None),
        }

    def report(self, type: Complex, interrupted: bool) -> Report:
        parts = max(self.parts, 1)
        return Report(
            function=self.function.name,
            format=type.name,
            implementation=self.subject.name,
            bound=self.subject.bound,
            inputs=self.inputs,
            exhaustive=False,
            interrupted=interrupted,
            max_ulp=self.max_ulp,
            mean_ulp=float(self.total / parts),
            max_abs=float(self.max_abs),
            max_rel=float(self.max_rel),
            bound_used=self.max_ulp / self.bound,
            worst=self.worst,
            correctly_rounded=self.rounded / parts,
            faults=self.faults,
            unsettled=0,
        )


def measure_complex(
    function: ComplexFunction, type: Complex, subjects: Sequence[Subject], batches: Iterable[Batch]
) -> list[Report]:
    """Checks several implementations on the same inputs."""
    findings = [_Findings(function, subject, type.part) for subject in subjects]
    try:
        for batch in batches:
            if function.bound:
                judged = np.logical_and.reduce([np.isfinite(x) & (x != 0) for x in batch])
                batch = tuple(x[judged] for x in batch)
            if len(batch[0]):
                truth = true_values(function, type.part, batch)
                for each in findings:
                    each.add(batch, truth)
    except KeyboardInterrupt:
        raise Interrupted([each.report(type, interrupted=True) for each in findings]) from None
    return [each.report(type, interrupted=False) for each in findings]
