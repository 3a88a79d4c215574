"""Parts of a fused function that run before the rest: reductions, and scalars that Python's `math` is to see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from nolibm._core.formats import FLOAT64, OPERAND_TYPES
from nolibm._core.ir import OpSet
from nolibm._frontends.fuse.formula import Formula, lower
from nolibm._frontends.fuse.numbers import Feed, Stage
from nolibm._frontends.fuse.parts import converting
from nolibm._runtime.call import Call
from nolibm._runtime.elementwise import Elementwise, Program
from nolibm._runtime.operands import (
    Kind,
    as_mask,
    as_operand,
    as_outputs,
    check_shapes,
    convert_number,
    holds,
    overlap,
    warn_if_rounded,
)
from nolibm._runtime.plan import Plan
from nolibm._runtime.reduction import Reducer, reduce


class FormulaFunction(Elementwise):
    """A formula. Operands of other types than its inputs are converted, as `dtype=` converts arrays."""

    def __init__(self, formula: Formula, scalars: tuple[int, ...] = (), widened: bool = False) -> None:
        self.name, self.arity, self.formula = formula.function, len(formula.input_types), formula
        self.scalars, self.widened, self.result_count = scalars, widened, len(formula.outputs)

    def specialise(self, kinds: tuple[Kind, ...], ops: OpSet) -> Program:
        """The results are widened here, since the op set need not have float64. A complex one becomes two."""
        self.check_count(kinds)
        graph = lower(self.formula, ops)
        if self.widened:
            graph = replace(graph, pairs=graph.pairs._replace(outputs=()))
            graph = converting(graph, graph.operand_types, [FLOAT64] * len(graph.outputs))
        return Program(graph, scalars=self.scalars)

    def run(self, values: Sequence[Any], ops: OpSet, threads: int | None, out: Any = None, where: Any = True) -> Any:
        """Compute it on arrays and numbers of any kind."""
        return self.find_call(ops, threads, None).run([as_operand(self.name, x) for x in values], out, where)


@dataclass(frozen=True)
class Evaluation(Stage):
    """A scalar, as a Python number."""

    function: FormulaFunction

    def __call__(self, values: Sequence[Any], ops: OpSet, threads: int | None) -> Any:
        return self.function.run(values, ops, None).item()


@dataclass(frozen=True)
class Reduction(Stage):
    """Its values are the function's operands, a mean's `ddof`, and then the axes unless it reduces them all."""

    function: FormulaFunction
    how: Reducer
    over_all: bool
    keepdims: bool

    def __call__(self, values: Sequence[Any], ops: OpSet, threads: int | None) -> Any:
        formula = self.function.formula
        types = formula.input_types
        values, (ddof, *axes) = values[: len(types)], values[len(types) :]
        values = [x if isinstance(x, np.ndarray) else convert_number(x, t) for x, t in zip(values, types, strict=True)]
        plan = self.function.find_call(ops, threads, None).plan(values)
        assert isinstance(plan, Plan)
        axis = None if self.over_all else axes[0] if len(axes) == 1 else tuple(axes)
        copies = formula.nodes[formula.outputs[0]].op == "input"
        return reduce(plan, values, self.how, axis, self.keepdims, ddof, copies)


class LastStage(NamedTuple):
    """The results that depend on the same values of the feed, and so have one shape."""

    function: FormulaFunction
    values: list[int]
    results: list[int]


class StagedPlan:
    """Runs a function that reduces. Every check of `out` comes before anything is written."""

    converts = True

    def __init__(self, name: str, call: Call, feed: Feed, stages: Sequence[LastStage], ops: OpSet) -> None:
        self.name, self.call, self.feed, self.stages, self.ops = name, call, feed, stages, ops
        types = {k: t for s in stages for k, t in zip(s.results, s.function.formula.output_types, strict=True)}
        self.outputs = [types[k] for k in sorted(types)]

    def run(self, operands: Sequence[Any], out: Any, where: Any) -> Any:
        outs, fmt = as_outputs(self.name, out, self.outputs), self.call.format
        masks = [] if where is True else [as_mask(where)]
        for x in operands:
            if fmt and isinstance(x, np.ndarray) and not holds(fmt, OPERAND_TYPES[x.dtype.name]):
                warn_if_rounded(self.name, x, fmt)
        values, written = self.feed.values(operands, self.ops, self.call.threads), list[Any]()
        for stage in self.stages:
            arrays = {k: values[k] for k in stage.values if isinstance(values[k], np.ndarray)}
            check_shapes(self.name, [*arrays.values(), *masks], [outs[k] for k in stage.results])
            for k, x in arrays.items():
                values[k] = x.copy() if any(overlap(x, y) for y in written) else x
            written += [outs[k] for k in stage.results if outs[k] is not None]
        results: dict[int, Any] = {}
        for function, inputs, places in self.stages:
            targets = tuple(outs[k] for k in places)
            found = function.run([values[k] for k in inputs], self.ops, self.call.threads, targets, where)
            results.update(zip(places, found if len(places) > 1 else [found], strict=True))
        return tuple(results[k] for k in sorted(results)) if len(results) > 1 else results[0]
