"""Taking the work that depends only on scalar inputs out of a kernel's loop. No bit changes."""

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache

from nolibm._core.ir import Graph, Node, Tracer, Value
from nolibm._core.ir.nodes import LEAVES

_WORTHWHILE = 8  # operations; fewer cost the loop less than a further input and a second kernel do


@lru_cache(maxsize=16)
def hoist(graph: Graph, scalars: tuple[int, ...], room: int) -> tuple[Graph, Graph] | None:
    """A graph of those scalars, and the rest, which takes its results after its own inputs; at most `room` of them."""
    varying, fixed = set[int](), set[int]()  # a node in neither depends on constants alone
    for i, node in enumerate(graph.nodes):
        if node.op == "input":
            (fixed if node.position in scalars else varying).add(i)
        elif not varying.isdisjoint(node.args):
            varying.add(i)
        elif not fixed.isdisjoint(node.args):
            fixed.add(i)
    work = {i for i in fixed if graph.nodes[i].op not in LEAVES}
    used = sorted(work & {*graph.outputs, *(arg for i in varying for arg in graph.nodes[i].args)})
    cost = sum(_WORTHWHILE if graph.nodes[i].op in ("div", "sqrt") else 1 for i in work)
    if not varying or cost < _WORTHWHILE or len(used) > room:
        return None
    count, order = len(graph.input_types), sorted(scalars)
    before = {i: order.index(n.position) for i, n in enumerate(graph.nodes) if n.op == "input" and i in fixed}
    after = {i: n.position for i, n in enumerate(graph.nodes) if n.op == "input"}
    after |= {i: count + k for k, i in enumerate(used)}
    return _part(graph, before, used, skipped=varying), _part(graph, after, graph.outputs, skipped=())


def _part(graph: Graph, inputs: dict[int, int], outputs: Collection[int], skipped: Collection[int]) -> Graph:
    """With these nodes as its inputs, at these positions."""
    tracer, values = Tracer(), dict[int, Value]()
    for i, node in enumerate(graph.nodes):
        if i in inputs:
            values[i] = tracer.add(Node("input", node.type, position=inputs[i]))
        elif i not in skipped:
            values[i] = tracer.copy(node, [values[arg] for arg in node.args])
    part = tracer.finish(graph.function, [values[i] for i in outputs])
    return replace(graph, nodes=part.nodes, outputs=part.outputs)
