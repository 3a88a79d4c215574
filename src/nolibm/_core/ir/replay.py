"""Rebuilding a graph in someone else's IR. The builder's protocol is public; docs/compilers.md states it."""

from __future__ import annotations

import inspect
import keyword
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from nolibm._core.errors import OperandError
from nolibm._core.formats import BOOL
from nolibm._core.ir.nodes import Node
from nolibm._core.ir.opset import OpSet
from nolibm._core.ir.schedule import Branch, schedule
from nolibm._core.ir.structure import flatten

if TYPE_CHECKING:
    from nolibm._core.ir.graph import Graph


def replay(graph: Graph, builder: Any, inputs: Sequence[Any]) -> Any:
    if len(inputs) != len(graph.input_types):
        raise OperandError(f"{graph.function} takes {len(graph.input_types)} input(s), but replay got {len(inputs)}")
    graph = flatten(graph)
    _require_methods(graph, builder)

    def build(steps: Iterable[int | Branch], values: dict[int, Any]) -> dict[int, Any]:
        for step in steps:
            if isinstance(step, Branch):
                values.update(branch(step, values))
            elif (node := graph.nodes[step]).op == "input":
                values[step] = inputs[node.position]
            else:
                method = getattr(builder, method_name(node.op))
                values[step] = method(*(values[arg] for arg in node.args), *_attributes(node))
        return values

    def branch(step: Branch, values: dict[int, Any]) -> Iterable[tuple[int, Any]]:
        def repair() -> tuple[Any, ...]:
            inner = build(step.steps, dict(values))  # a copy, since these values exist only inside the branch
            return tuple(inner[graph.nodes[merge].args[1]] for merge in step.merges)

        usual = tuple(values[graph.nodes[merge].args[2]] for merge in step.merges)
        merged = builder.rare(values[step.condition], usual, repair)
        if not isinstance(merged, tuple | list) or len(merged) != len(usual):
            raise OperandError(f"the builder's rare must return a tuple as long as `usual`, here {len(usual)}")
        return zip(step.merges, merged, strict=True)

    # A static look-up, so that a builder whose __getattr__ answers every name is not taken to branch.
    branches = inspect.getattr_static(builder, "rare", None) is not None
    values = build(schedule(graph) if branches else range(len(graph)), {})
    results = tuple(values[output] for output in graph.outputs)
    return results[0] if len(results) == 1 else results


def method_name(op: str) -> str:
    return op + "_" if keyword.iskeyword(op) else op


def _require_methods(graph: Graph, builder: Any) -> None:
    """Refuse before the first call, so that the host is not left with half an expansion."""
    used = sorted({node.op for node in graph.nodes} - {"input"})
    missing = [op for op in used if not callable(getattr(builder, method_name(op), None))]
    if missing:
        optional = ", ".join(repr(op) for op in missing if op not in OpSet.MINIMAL)
        smaller = f"{graph.ops or OpSet.STANDARD!r}.without({optional})"
        advice = f"; or ask for the graph with ops={smaller}" if optional else ""
        needed = ", ".join(map(method_name, missing))
        raise OperandError(f"to replay {graph.function}, give the builder these methods: {needed}{advice}")


def _attributes(node: Node) -> tuple[Any, ...]:
    match node.op:
        case "const":
            return bool(node.bits) if node.type is BOOL else node.type.decode(node.bits), node.type.name
        case "lookup":
            return tuple(map(node.type.decode, node.table)), node.type.name
        case "cast" | "bitcast":
            return (node.type.name,)
    return ()
