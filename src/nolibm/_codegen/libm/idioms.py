"""Most of a slow path is the rounding errors of sums and products. As calls, they compile in a third of the time."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Graph, Node, OpSet, trace
from nolibm._math.blocks.doubleword import two_product, two_sum


@cache
def _idioms() -> list[Graph]:
    unfused = OpSet.STANDARD.without("fma")
    return [
        trace("sum_error", lambda a, b: two_sum(a, b).lo, [FLOAT64] * 2),
        trace("product_error", lambda a, b: two_product(a, b).lo, [FLOAT64] * 2, unfused),
    ]


def outline(graph: Graph, kept: Collection[int]) -> Graph:
    """Replace each occurrence of an idiom by a call, except at the `kept` nodes and in the graph's callees."""

    def called(node: Node) -> Node:
        for idiom in _idioms():
            bound: dict[int, int] = {}
            if _matches(idiom, idiom.nodes[idiom.outputs[0]], graph, node, bound):
                return Node("call", FLOAT64, (bound[0], bound[1]), callee=idiom)
        return node

    return replace(graph, nodes=tuple(node if i in kept else called(node) for i, node in enumerate(graph.nodes)))


def _matches(idiom: Graph, wanted: Node, graph: Graph, node: Node, bound: dict[int, int]) -> bool:
    """`bound` maps the idiom's nodes to the graph's. The idiom's inputs are its first nodes."""
    if wanted.op == "input":
        return node.type is wanted.type
    return (node.op, node.type, node.bits) == (wanted.op, wanted.type, wanted.bits) and all(
        bound.setdefault(a, b) == b and _matches(idiom, idiom.nodes[a], graph, graph.nodes[b], bound)
        for a, b in zip(wanted.args, node.args, strict=True)
    )
