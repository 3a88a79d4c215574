"""Finding the cheapest test for a narrow format's first stage in a direction. See `catalog/narrow_directed.py`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from nolibm._analysis.bench.arguments import draw
from nolibm._analysis.check.samples import to_format
from nolibm._analysis.check.tally import differ
from nolibm._analysis.check.wide import REFERENCES
from nolibm._core.formats import FLOAT32, NARROW_FORMATS, Array, Format
from nolibm._core.ir import Accuracy, Graph, OpSet, Value, trace
from nolibm._core.ir.accuracy import DIRECTIONS, Direction
from nolibm._core.ir.interpreter import interpret
from nolibm._core.ir.nodes import LEAVES
from nolibm._core.ir.opset import PROCESSORS
from nolibm._core.ir.schedule import usual_nodes
from nolibm._math.catalog import suited
from nolibm._math.catalog.narrow import tuning_file
from nolibm._math.catalog.narrow_directed import Tuning, approximations, key_of
from nolibm._math.constants import read
from nolibm._math.functions import Function
from nolibm._math.functions.recipe import Setting

_PULLS, _WINDOWS, _MOST_LISTED = (0, -1, 1), (0, *(1 << k for k in range(8))), 6
_REPAIR = 1000  # operations that take about as long as mending one input
_ANY_PATTERN = 0.02  # the share of the inputs that are taken to be any bit pattern, and not typical


class _Stage(NamedTuple):
    graph: Graph
    fmt: Format
    direction: Direction

    @property
    def operations(self) -> int:
        nodes = (self.graph.nodes[i] for i in usual_nodes(self.graph, self.graph.outputs))
        return sum(node.op not in (*LEAVES, "bitcast") for node in nodes)

    def run(self, tuning: Tuning, values: Array) -> tuple[Array, ...]:
        """Returns the result and the doubt for every input, from the graph's values."""

        def body(x: Value, value: Value) -> tuple[Value, Value]:
            doubt = tuning.doubt(x, value)
            return tuning.rounded(value, self.fmt, self.direction), x.bits != x.bits if doubt is None else doubt

        return interpret(trace("", body, [self.fmt, FLOAT32]), _every_input(self.fmt), values)


def tunings(function: Function, *, afresh: bool = False) -> dict[str, dict[str, Any]]:
    """Returns the fields of each tuning that are not the defaults. A stage keeps its tuning, since MPFR is slow."""
    known = {} if afresh else {key: Tuning.decoded(fields) for key, fields in read(tuning_file(function)).items()}
    found: dict[str, Tuning] = {}
    for fmt in NARROW_FORMATS if function.arity == 1 and function.formula else ():
        right = cache(partial(_right_results, function, fmt))
        for output, stages in _rivals(function, fmt):
            first, second = (key_of(*stage) for stage in stages)
            entries = found | known
            if first not in entries or (entries[first].dearer and second not in entries):
                entries = _tune(stages, right(output)[stages[0].direction], _shares(function, fmt))
            found[first] = entries[first]
            if entries[first].dearer:
                found[second] = entries[second]
    defaults = Tuning._field_defaults
    return {key: {n: v for n, v in tuning._asdict().items() if v != defaults[n]} for key, tuning in found.items()}


def _rivals(function: Function, fmt: Format) -> Iterator[tuple[int, list[_Stage]]]:
    """Yields the two stages that may serve, for each kind of processor, output and direction."""
    own = (suited(function, fmt, Accuracy(0.5), OpSet.STANDARD, processor) for processor in PROCESSORS)
    for ops, output in product(dict.fromkeys((OpSet.STANDARD, *own)), range(len(function.outputs))):
        graphs = approximations(function, Setting.of(fmt, ops), output)
        for direction in DIRECTIONS:
            yield output, [_Stage(graph, fmt, direction) for graph in graphs]


def _every_input(fmt: Format) -> Array:
    return np.arange(1 << fmt.bits, dtype=fmt.unsigned.dtype).view(fmt.dtype)


def _right_results(function: Function, fmt: Format, output: int) -> dict[Direction, Array]:
    reference, x = replace(REFERENCES[function.name][output], sided=True), [_every_input(fmt)]
    truth = reference.truth(fmt, x)
    return {direction: to_format(fmt, reference.toward(direction, fmt, x, truth).right) for direction in DIRECTIONS}


@cache
def _shares(function: Function, fmt: Format) -> Array:
    """Returns how often each input is expected."""
    (typical,) = draw(function.name, fmt, "ordinary", 1 << 20)
    counts = np.bincount(typical.view(fmt.unsigned.dtype), minlength=1 << fmt.bits)
    return counts * ((1 - _ANY_PATTERN) / len(typical)) + _ANY_PATTERN / len(counts)


def _tune(stages: Sequence[_Stage], right: Array, shares: Array) -> dict[str, Tuning]:
    """Returns the cheaper stage's tuning. If that is the second, the first is marked."""
    found = []
    for stage in stages:
        (values,) = interpret(stage.graph, _every_input(stage.fmt))
        cost, tuning = min(_candidates(stage, values, right, shares))
        result, doubt = stage.run(tuning, values)
        assert not (differ(result, right) & ~doubt).any()
        found.append((cost + stage.operations, key_of(*stage), tuning))
    _, key, tuning = min(found, key=lambda each: each[0])
    return {key_of(*stages[0]): Tuning(dearer=1)} | {key: tuning}


def _candidates(stage: _Stage, values: Array, right: Array, shares: Array) -> Iterator[tuple[float, Tuning]]:
    """Yields tunings with their costs. Of the wrong inputs that a window leaves, a few in a row are listed.

    The smaller ones then lie under `least`, and the larger ones over `most`.
    """
    fmt = stage.fmt
    sizes = [*map(fmt.decode, range(fmt.sign_bit))]
    for pull, window in product(_PULLS, _WINDOWS):
        result, doubt = stage.run(Tuning(pull, window), values)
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
