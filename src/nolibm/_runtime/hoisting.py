"""Taking the work that depends only on scalar inputs out of a kernel's loop. No bit changes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from nolibm._core.formats import parts_of
from nolibm._core.ir import Graph, Tracer
from nolibm._core.ir.graph import Pairs
from nolibm._core.ir.nodes import LEAVES
from nolibm._core.ir.schedule import ancestors

_WORTHWHILE = 8  # operations; fewer cost the loop less than a further input and a second kernel do


@lru_cache(maxsize=16)
def hoist(graph: Graph, scalars: tuple[int, ...], room: int) -> tuple[Graph, Graph] | None:
    """A graph of those scalars, and the rest, which takes its results after its own inputs; at most `room` of them."""
    operands = [k for k, type in enumerate(graph.operand_types) for _ in parts_of(type)]  # of each input
    positions = [position for k in scalars for position, operand in enumerate(operands) if operand == k]
    varying, fixed = set[int](), set[int]()  # a node in neither depends on constants alone
    for i, node in enumerate(graph.nodes):
        if node.op == "input":
            (fixed if node.position in positions else varying).add(i)
        elif not varying.isdisjoint(node.args):
            varying.add(i)
        elif not fixed.isdisjoint(node.args):
            fixed.add(i)
    work = {i for i in fixed if graph.nodes[i].op not in LEAVES}
    used = sorted(work & {*graph.outputs, *(arg for i in varying for arg in graph.nodes[i].args)})
    cost = sum(_WORTHWHILE if graph.nodes[i].op in ("div", "sqrt") else 1 for i in work)
    if not varying or cost < _WORTHWHILE or len(used) > room:
        return None
    inputs = sorted(
        (i for i, node in enumerate(graph.nodes) if node.op == "input"), key=lambda i: graph.nodes[i].position
    )
    prologue = part(graph, [inputs[k] for k in positions], used)
    pairs = Pairs.of([graph.operand_types[k] for k in scalars], ())
    return replace(prologue, pairs=pairs), part(graph, [*inputs, *used], graph.outputs)


def part(graph: Graph, inputs: Sequence[int], outputs: Sequence[int]) -> Graph:
    """The part of a graph that leads from these nodes, which become its inputs, to those."""
    tracer = Tracer()
    values = {i: tracer.input(graph.nodes[i].type, k) for k, i in enumerate(inputs)}
    for i in sorted(ancestors(graph, outputs, frozenset(inputs), repairs=True)):
        values[i] = tracer.copy(graph.nodes[i], [values[arg] for arg in graph.nodes[i].args])
    return graph.with_nodes_of(tracer.finish(graph.function, [values[i] for i in outputs]))
