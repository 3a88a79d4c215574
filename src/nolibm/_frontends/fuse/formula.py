"""A formula: a graph in which each step that a function took is a call, with every constant in place.

It is all that is kept of a trace. The kernel for each op set, the gradient, a pickle and an exported PyTorch program
are made from it, so none of them can see a value that has changed since.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple, TypeAlias

from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT64, Format, Type
from nolibm._core.ir import Accuracy, Graph, Node, OpSet, Value, call, rare, trace, where
from nolibm._core.ir.opset import NUMERIC_FEATURES
from nolibm._core.ir.schedule import without_repairs
from nolibm._core.legalize import missing_features
from nolibm._frontends.fuse.parts import called, graph_of_call, in_parts
from nolibm._frontends.fuse.steps import convert, exact_power, perform
from nolibm._math.catalog import build_for
from nolibm._math.emulation import legalize
from nolibm._math.functions import parse_function

Formula: TypeAlias = Graph  # whose callees are steps

_MAX_OPERATIONS = 20_000


class Applied(NamedTuple):
    """One result of a library function, given by name, or of a graph."""

    function: str | Graph
    accuracy: Accuracy | None
    ops: OpSet
    result: int = 0

    def graph(self, types: Sequence[Type]) -> Graph:
        """A fit that the op set cannot express is made anew. Any other graph keeps its bits."""
        if isinstance(self.function, str):
            if called(self.function):
                return graph_of_call(self.function, types[0], self.accuracy or Accuracy.parse(), self.ops)
            fmt = types[0] if isinstance(types[0], Format) else FLOAT64
            return build_for(parse_function(self.function), fmt, types, self.accuracy or Accuracy.parse(), self.ops)
        if missing_features(self.function, self.ops):
            from nolibm._analysis.fit import refit

            return refit(self.function, self.ops) or legalize(self.function, self.ops)
        return self.function


class Step(NamedTuple):
    """What a call in a formula applies. The steps named "call" and "slope" say which function they concern."""

    name: str
    input_types: tuple[Type, ...]
    output_types: tuple[Type]
    applied: Applied | None = None

    def expand(self, *args: Value) -> Sequence[Value]:
        match self.name:
            case "call" if self.applied:
                return [self.applied.graph(self.input_types).expand(*args)[self.applied.result]]
            case "astype":
                return [convert(args[0], self.output_types[0])]
            case "view":
                return [args[0].bitcast(self.output_types[0])]
            case "where":
                return [where(args[0], args[1], args[2])]
            case "exact_power":
                return [exact_power(*args)]
            case "slope" | "held" | "like":  # the last operand, but for its derivative or its shape
                return args[-1:]
        return [perform(self.name, args)]


def step_of(node: Node) -> Step | None:
    """An input or a constant has none."""
    return node.callee if isinstance(node.callee, Step) else None


def restrict(ops: OpSet, outer: OpSet) -> OpSet:
    """An op set less what an enclosing one lacks and cannot spell."""
    return ops.without(*(feature for feature in NUMERIC_FEATURES if feature not in outer))


def within(formula: Formula, ops: OpSet) -> Formula:
    """The formula with every function held to this op set too."""

    def held(node: Node) -> Node:
        if not ((step := step_of(node)) and (applied := step.applied)):
            return node
        return node._replace(callee=step._replace(applied=applied._replace(ops=restrict(applied.ops, ops))))

    return replace(formula, nodes=tuple(map(held, formula.nodes)))


def check_size(name: str, operations: int) -> None:
    if operations > _MAX_OPERATIONS:
        raise RequestError(f"{name} has over {_MAX_OPERATIONS:,} operations, which is the limit; split it")


@lru_cache(maxsize=16)  # a function whose constants vary gives the same formula again and again
def lower(formula: Formula, ops: OpSet) -> Graph:
    """The graph of primitive operations. If that would be too large, the functions' rare paths stay calls.

    So do those of several complex functions, which are long.
    """
    formula = within(in_parts(formula), ops)
    steps = (step for step in map(step_of, formula.nodes) if step and step.name == "call")
    graphs = [
        step.applied.graph(step.input_types) for step in steps if step.applied and not called(step.applied.function)
    ]
    is_large = sum(map(len, graphs)) + len(formula) > _MAX_OPERATIONS // 2
    applied = ((step.applied, node.args) for node in formula.nodes if (step := step_of(node)) and step.applied)
    is_complex = len({(each.function, args) for each, args in applied if called(each.function)}) > 1

    def expand(node: Node, args: list[Value]) -> Value | None:
        if not (step := step_of(node)):
            return None
        check_size(formula.function, len(args[0].tracer.nodes))
        if step.name == "call" and step.applied and (is_large or (is_complex and called(step.applied.function))):
            return _calling_when_rare(step.applied.graph(step.input_types))(*args)[step.applied.result]
        return step.expand(*args)[0]

    flat = trace(formula.function, lambda *x: x[0].tracer.inline(formula, x, expand), formula.input_types, ops)
    check_size(formula.function, len(flat))
    return legalize(replace(flat, pairs=formula.pairs), ops)


@lru_cache(maxsize=64)
def _calling_when_rare(graph: Graph) -> Callable[..., Sequence[Value]]:
    """What records the graph's usual path, with a call of the whole graph for the inputs that leave it."""
    usual, count = without_repairs(graph), len(graph.outputs)
    if len(usual.outputs) == count:
        return graph.expand

    def body(*x: Value) -> Sequence[Value]:
        found = usual.expand(*x)
        return rare(reduce(or_, found[count:]), found[:count], lambda: call(graph, *x))

    return trace(graph.function, body, graph.input_types).expand
