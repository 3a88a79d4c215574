"""Rewriting a graph into fewer operations without changing a bit."""

from collections.abc import Collection
from dataclasses import replace

from nolibm._errors import RequestError
from nolibm._formats import NARROW_FORMATS, Type
from nolibm._ir import Graph, Node, OpSet, Tracer, Value
from nolibm._ir.tracer import Rule
from nolibm._legalize.narrow_casts import narrow, widen
from nolibm._legalize.spellings import SPELLINGS

__all__ = ["COSTLY", "expand_narrow_casts", "legalize", "lower", "missing_features", "rewrite"]

COSTLY = ("fma", "div", "sqrt")  # each has an exact spelling, of tens or hundreds of operations

_TYPE_FEATURES = {"float64": "float64", "int64": "int64", "uint64": "int64"}


def legalize(graph: Graph, ops: OpSet) -> Graph:
    """The same bits from only what `ops` has. The 64-bit types have no other spelling."""
    lowered = lower(_spell_costly(graph, ops), [op for op in SPELLINGS if op not in ops])
    if missing := missing_features(lowered, ops):
        raise RequestError(f"{graph.function} needs {', '.join(missing)}, which the op set {ops} lacks")
    return replace(lowered, ops=ops)


def _spell_costly(graph: Graph, ops: OpSet) -> Graph:
    if not (unwanted := {node.op for node in graph.nodes if node.op in COSTLY and node.op not in ops}):
        return graph
    from nolibm._legalize.arithmetic import subroutine

    def rule(node: Node, args: list[Value]) -> Value | None:
        return args[0].tracer.inline(subroutine(node.op, args[0].format, ops), args)[0] if node.op in unwanted else None

    return rewrite(graph, rule)


def missing_features(graph: Graph, ops: OpSet) -> list[str]:
    """What the graph uses that `ops` lacks and that has no cheap spelling, so that a recipe should do without it."""
    used = {node.op for node in graph.nodes} - SPELLINGS.keys()
    used |= {_TYPE_FEATURES[node.type.name] for node in graph.nodes if node.type.name in _TYPE_FEATURES}
    return sorted(feature for feature in used if feature not in ops)


def lower(graph: Graph, unwanted: Collection[str]) -> Graph:
    """Spell out the named operations, any of `SPELLINGS`. A spelling may itself use others."""

    def rule(node: Node, args: list[Value]) -> Value | None:
        return SPELLINGS[node.op](node, *args) if node.op in unwanted else None

    while any(node.op in unwanted for node in graph.nodes):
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

    return rewrite(graph, rule) if any(node.type in formats for node in graph.nodes) else graph


def rewrite(graph: Graph, rule: Rule) -> Graph:
    """Retrace the graph, replacing each node for which `rule(node, arguments)` returns a value."""
    tracer = Tracer()
    inputs = [tracer.input(type, position) for position, type in enumerate(graph.input_types)]
    rewritten = tracer.finish(graph.function, tracer.inline(graph, inputs, rule))
    return replace(graph, nodes=rewritten.nodes, outputs=rewritten.outputs)
