"""Most of a slow path is the rounding errors of sums and products. As calls, they compile in a third of the time."""

from dataclasses import replace
from functools import cache

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Graph, Node, OpSet, trace
from nolibm._math.blocks.doubleword import two_product, two_sum


@cache
def idioms() -> dict[str, Graph]:
    unfused = OpSet.STANDARD.without("fma")
    return {
        "sum_error": trace("sum_error", lambda a, b: two_sum(a, b).lo, [FLOAT64] * 2),
        "product_error": trace("product_error", lambda a, b: two_product(a, b).lo, [FLOAT64] * 2, unfused),
    }


def outline(graph: Graph) -> Graph:
    """Each idiom becomes one node, whose op is its name. Only a printer can read the result."""

    def called(i: int) -> Node:
        for name, idiom in idioms().items():
            bound: dict[int, int] = {}
            if _matches(idiom, idiom.outputs[0], graph, i, bound):
                return Node(name, FLOAT64, (bound[0], bound[1]))
        return graph.nodes[i]

    return replace(graph, nodes=tuple(called(i) if node.op == "add" else node for i, node in enumerate(graph.nodes)))


def _matches(idiom: Graph, at: int, graph: Graph, i: int, bound: dict[int, int]) -> bool:
    """`bound` maps the idiom's nodes to the graph's. Its inputs are its first nodes."""
    if at in bound:
        return bound[at] == i
    bound[at], wanted, node = i, idiom.nodes[at], graph.nodes[i]
    if wanted.op == "input":
        return node.type is wanted.type
    alike = (node.op, node.type, node.bits) == (wanted.op, wanted.type, wanted.bits)
    return alike and all(_matches(idiom, a, graph, b, bound) for a, b in zip(wanted.args, node.args, strict=True))
