"""A formula: the typed steps that a function took, with every constant in place.

It is all that is kept of a trace. The kernel for each op set, the gradient, a pickle and an exported PyTorch program
are made from it, so none of them can see a value that has changed since.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache
from typing import Any, NamedTuple

from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT64, TYPES, Format, Type
from nolibm._core.ir import Accuracy, Graph, Node, OpSet, Tracer, Value, parse_ops, where
from nolibm._core.ir.opset import NUMERIC_FEATURES
from nolibm._core.ir.serialize import from_json, to_json
from nolibm._core.legalize import missing_features
from nolibm._frontends.fuse.steps import convert, exact_power, perform
from nolibm._math.catalog import build_for
from nolibm._math.emulation import legalize
from nolibm._math.functions import parse_function

_MAX_OPERATIONS = 20_000
_VERSION = 1  # of the text form


class Callee(NamedTuple):
    """One result of a library function, given by name, or of a graph."""

    function: str | Graph
    accuracy: Accuracy | None
    ops: OpSet
    result: int = 0

    def within(self, ops: OpSet) -> Callee:
        return self._replace(ops=restrict(self.ops, ops))

    def graph(self, types: Sequence[Type]) -> Graph:
        """A fit that the op set cannot express is made anew. Any other graph keeps its bits."""
        if isinstance(self.function, str):
            fmt = types[0] if isinstance(types[0], Format) else FLOAT64
            return build_for(parse_function(self.function), fmt, types, self.accuracy or Accuracy.parse(), self.ops)
        if missing_features(self.function, self.ops):
            from nolibm._analysis.fit import refit

            return refit(self.function, self.ops) or legalize(self.function, self.ops)
        return self.function


def restrict(ops: OpSet, outer: OpSet) -> OpSet:
    """An op set less what an enclosing one lacks and cannot spell."""
    return ops.without(*(feature for feature in NUMERIC_FEATURES if feature not in outer))


class Step(NamedTuple):
    """`args` index earlier steps. `detail` is an input's position, a constant's bits, or a callee."""

    op: str
    type: Type
    args: tuple[int, ...] = ()
    detail: Any = None


class Formula(NamedTuple):
    name: str
    steps: tuple[Step, ...]
    outputs: tuple[int, ...]

    @staticmethod
    def of(name: str, steps: Sequence[Step], outputs: Sequence[int], *, every_input: bool = True) -> Formula:
        """Without the steps that the outputs do not need. Inputs keep their positions."""
        live = {*outputs, *(i for i, step in enumerate(steps) if step.op == "input" and every_input)}
        for i in reversed(range(len(steps))):
            if i in live:
                live.update(steps[i].args)
        renamed = {old: new for new, old in enumerate(sorted(live))}
        kept = tuple(steps[i]._replace(args=tuple(renamed[arg] for arg in steps[i].args)) for i in renamed)
        return Formula(name, kept, tuple(renamed[i] for i in outputs))

    @property
    def input_types(self) -> list[Type]:
        return [step.type for step in sorted((s for s in self.steps if s.op == "input"), key=lambda s: s.detail)]

    @property
    def output_types(self) -> list[Type]:
        return [self.steps[i].type for i in self.outputs]

    def renumbered(self) -> tuple[Formula, list[int]]:
        """With its inputs numbered from 0, and the positions that they had."""
        positions = [step.detail for step in self.steps if step.op == "input"]
        steps = (s._replace(detail=positions.index(s.detail)) if s.op == "input" else s for s in self.steps)
        return self._replace(steps=tuple(steps)), positions

    def within(self, ops: OpSet) -> Formula:
        """With every call held to this op set too."""
        steps = (s._replace(detail=s.detail.within(ops)) if isinstance(s.detail, Callee) else s for s in self.steps)
        return self._replace(steps=tuple(steps))

    def graph(self, ops: OpSet) -> Graph:
        return _graph(self, ops)

    def to_text(self) -> str:
        """One line of JSON."""
        steps = [[step.op, step.type.name, step.args, _write_detail(step.detail)] for step in self.steps]
        return json.dumps([_VERSION, self.name, steps, self.outputs], separators=(",", ":"))

    @staticmethod
    def from_text(text: str) -> Formula:
        try:
            version, name, entries, outputs = json.loads(text)
            steps = tuple(
                Step(op, TYPES[type], tuple(args), _read_detail(detail)) for op, type, args, detail in entries
            )
        except (ValueError, TypeError, KeyError):
            version = None
        if version != _VERSION:
            raise RequestError(f"this nolibm cannot read the formula {text[:40]!r}; export the program again")
        return Formula(name, steps, tuple(outputs))


@lru_cache(maxsize=16)  # a function whose constants vary gives the same formula again and again
def _graph(formula: Formula, ops: OpSet) -> Graph:
    tracer = Tracer(ops)
    values: list[Value] = []
    for step in formula.within(ops).steps:
        values.append(_lower(tracer, step, [values[arg] for arg in step.args]))
        check_size(formula.name, len(tracer.nodes))
    return legalize(tracer.finish(formula.name, [values[i] for i in formula.outputs]), ops)


def check_size(name: str, operations: int) -> None:
    if operations > _MAX_OPERATIONS:
        raise RequestError(f"{name} has over {_MAX_OPERATIONS:,} operations, which is the limit; split it")


def _lower(tracer: Tracer, step: Step, args: list[Value]) -> Value:
    match step.op:
        case "input":
            return tracer.input(step.type, step.detail)
        case "const":
            return tracer.add(Node("const", step.type, bits=step.detail))
        case "call":
            results: tuple[Value, ...] = tracer.inline(step.detail.graph([x.type for x in args]), args)
            return results[int(step.detail.result)]
        case "astype":
            return convert(args[0], step.type)
        case "view":
            return args[0].bitcast(step.type)
        case "where":
            return where(args[0], args[1], args[2])
        case "exact_power":
            return exact_power(*args)
        case "slope" | "held" | "like":  # the last operand, but for its derivative or its shape
            return args[-1]
    return perform(step.op, args)


def _write_detail(detail: Any) -> Any:
    if not isinstance(detail, Callee):
        return detail
    function = detail.function if isinstance(detail.function, str) else json.loads(to_json(detail.function))
    return [function, detail.accuracy and asdict(detail.accuracy), str(detail.ops), detail.result]


def _read_detail(entry: Any) -> Any:
    if not isinstance(entry, list):
        return entry
    function, accuracy, ops, result = entry
    function = function if isinstance(function, str) else from_json(json.dumps(function))
    return Callee(function, accuracy and Accuracy.parse(**accuracy), parse_ops(ops), result)
