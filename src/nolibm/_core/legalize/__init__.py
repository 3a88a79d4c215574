"""Rewriting a graph into fewer kinds of operation without changing a bit."""

from collections.abc import Collection

from nolibm._core.formats import NARROW_FORMATS, Type
from nolibm._core.ir import Graph, Node, OpSet, Value, rewrite
from nolibm._core.ir.operations import OPERATIONS
from nolibm._core.legalize.narrow_casts import narrow, widen

__all__ = ["SPELLINGS", "expand_narrow_casts", "lower", "missing_features"]

SPELLINGS = {name: operation.spelling for name, operation in OPERATIONS.items() if operation.spelling}
_TYPE_FEATURES = {"float64": "float64", "int64": "int64", "uint64": "int64"}


def missing_features(graph: Graph, ops: OpSet) -> list[str]:
    """The features that the graph uses, that `ops` lacks and that have no cheap spelling.

    A recipe should avoid them.
    """
    nodes = list(graph.every_node())
    used = {node.op for node in nodes} - SPELLINGS.keys()
    used |= {_TYPE_FEATURES[node.type.name] for node in nodes if node.type.name in _TYPE_FEATURES}
    return sorted(feature for feature in used if feature not in ops)


def lower(graph: Graph, unwanted: Collection[str]) -> Graph:
    """Spell out the named operations, any of `SPELLINGS`. A spelling may itself use others."""

    def rule(node: Node, args: list[Value]) -> Value | None:
        return SPELLINGS[node.op](node, *args) if node.op in unwanted else None

    while any(node.op in unwanted for node in graph.every_node()):
        graph = rewrite(graph, rule)
    return graph


def expand_narrow_casts(graph: Graph, formats: Collection[Type] = NARROW_FORMATS) -> Graph:
    """Replace casts to and from these formats by `standard` operations on their bit patterns."""

    def rule(node: Node, args: list[Value]) -> Value | None:
        if node.op != "cast":
            return None
        if node.type in formats:
            return narrow(args[0], node.type)
        return widen(args[0]) if args[0].type in formats else None

    return rewrite(graph, rule) if any(node.type in formats for node in graph.every_node()) else graph
