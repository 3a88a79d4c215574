"""Finding the cheapest test for a narrow format's first stage in a direction. See `catalog/narrow_directed.py`."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from nolibm._analysis.bench.arguments import draw
from nolibm._analysis.check.samples import to_format
from nolibm._analysis.check.tally import differ
from nolibm._analysis.check.wide import REFERENCES
from nolibm._core.formats import NARROW_FORMATS, Array, Format
from nolibm._core.ir import Accuracy, OpSet, Tracer, Value
from nolibm._core.ir.accuracy import DIRECTIONS, Direction
from nolibm._core.ir.interpreter import interpret
from nolibm._core.ir.opset import PROCESSORS
from nolibm._math.catalog import suited
from nolibm._math.catalog.narrow import tuning_file
from nolibm._math.catalog.narrow_directed import Tuning, key_of, unrounded
from nolibm._math.constants import read
from nolibm._math.functions import Function
from nolibm._math.functions.recipe import Setting

_PULLS, _WINDOWS, _MOST_LISTED = (0, -1, 1), (0, *(1 << k for k in range(8))), 6
_REPAIR = 1000  # operations that take about as long as mending one input
_ANY_PATTERN = 0.02  # the share of the inputs that are taken to be any bit pattern, and not typical


class _Stage(NamedTuple):
    x: Value
    value: Value
    direction: Direction

    def run(self, tuning: Tuning) -> tuple[Array, ...]:
        """Returns the result and the doubt for every input."""
        x, doubt = self.x, tuning.doubt(self.x, self.value)
        outputs = [tuning.rounded(self.value, x.format, self.direction), x.bits != x.bits if doubt is None else doubt]
        return interpret(x.tracer.finish("", outputs), _every_input(x.format))


def tunings(function: Function, *, afresh: bool = False) -> dict[str, dict[str, Any]]:
    """Returns the fields of each stage's tuning that are not the defaults. A stage that has a tuning keeps it."""
    known, found = {} if afresh else read(tuning_file(function)), {}
    for fmt in NARROW_FORMATS if function.arity == 1 and function.formula else ():
        right = cache(partial(_right_results, function, fmt))
        own = (suited(function, fmt, Accuracy(0.5), OpSet.STANDARD, processor) for processor in PROCESSORS)
        for ops in dict.fromkeys((OpSet.STANDARD, *own)):
            x = Tracer(ops).input(fmt, 0)
            for (k, value), direction in product(enumerate(unrounded(function, Setting.of(fmt, ops), x)), DIRECTIONS):
                if (key := key_of(value, fmt, direction)) in known:
                    found[key] = Tuning.decoded(known[key])
                elif key not in found:
                    found[key] = _tune(_Stage(x, value, direction), right(k)[direction], _shares(function, fmt))
    defaults = Tuning._field_defaults
    return {key: {n: v for n, v in tuning._asdict().items() if v != defaults[n]} for key, tuning in found.items()}


def _every_input(fmt: Format) -> Array:
    return np.arange(1 << fmt.bits, dtype=fmt.unsigned.dtype).view(fmt.dtype)


def _right_results(function: Function, fmt: Format, output: int) -> dict[Direction, Array]:
    reference, x = replace(REFERENCES[function.name][output], sided=True), [_every_input(fmt)]
    truth = reference.truth(fmt, x)
    return {direction: to_format(fmt, reference.toward(direction, fmt, x, truth).right) for direction in DIRECTIONS}


def _shares(function: Function, fmt: Format) -> Array:
    """Returns how often each input is expected."""
    (typical,) = draw(function.name, fmt, "ordinary", 1 << 20)
    counts = np.bincount(typical.view(fmt.unsigned.dtype), minlength=1 << fmt.bits)
    return counts * ((1 - _ANY_PATTERN) / len(typical)) + _ANY_PATTERN / len(counts)


def _tune(stage: _Stage, right: Array, shares: Array) -> Tuning:
    _, best = min(_candidates(stage, right, shares))
    result, doubt = stage.run(best)
    assert not (differ(result, right) & ~doubt).any()
    return best


def _candidates(stage: _Stage, right: Array, shares: Array) -> Iterator[tuple[float, Tuning]]:
    """Yields tunings with their costs. Of the wrong inputs that a window leaves, a few in a row are listed.

    The smaller ones then lie under `least`, and the larger ones over `most`.
    """
    fmt = stage.x.format
    sizes = [*map(fmt.decode, range(fmt.sign_bit))]
    for pull, window in product(_PULLS, _WINDOWS):
        result, doubt = stage.run(Tuning(pull, window))
        wrong = np.flatnonzero((differ(result, right) & ~doubt).reshape(2, -1).any(axis=0))
        if any(math.isnan(sizes[i]) for i in wrong[-1:]):
            continue
        below = np.r_[0, np.where(doubt, 0, shares).reshape(2, -1).sum(axis=0).cumsum()]  # the share under each size
        starts, ends = np.r_[0, wrong + 1], np.r_[wrong, len(sizes)]
        for count in range(min(_MOST_LISTED, len(wrong)) + 1):
            start, end = starts[: len(starts) - count], ends[count:]
            listed = np.r_[0, np.diff(below)[wrong].cumsum()]
            kept = below[end] - below[start] - (listed[count:] - listed[: len(listed) - count])
            tests = count + (start > 0).astype(int) + (end < len(sizes))
            costs = abs(pull) + 4 * bool(window) + 2 * tests + (tests > 0) + _REPAIR * (1 - kept)
            i = int(np.argmin(np.where(start < end, costs.round(6), math.inf)))
            most = sizes[end[i] - 1] if end[i] < len(sizes) else math.inf
            yield (
                round(costs[i], 6),
                Tuning(pull, window, sizes[start[i]], most, tuple(sizes[j] for j in wrong[i : i + count])),
            )
