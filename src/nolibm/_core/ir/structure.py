"""Calls and loops: recording them, and flattening them away for whatever lacks them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from nolibm._core.errors import RequestError
from nolibm._core.ir.graph import Graph, body_of
from nolibm._core.ir.nodes import STRUCTURES, Callee, Node
from nolibm._core.ir.tracer import Rule, Value, trace, where

MAX_FLAT = 1 << 18  # nodes; calls of calls could otherwise make a small graph take all memory


def call(callee: Callee, *args: Value) -> tuple[Value, ...]:
    """Record a call, and return its results. A back end may write the callee once, and call it from many places."""
    nodes = (Node("call", type, position=k, callee=callee) for k, type in enumerate(callee.output_types))
    return tuple(args[0].tracer.copy(node, args) for node in nodes)


def loop(
    limit: int, body: Callable[..., Sequence[Value]], state: Sequence[Value], invariants: Sequence[Value] = ()
) -> tuple[Value, ...]:
    """Record a loop, and return its state after at most `limit` passes.

    `body` takes the state and the invariants, and may use no other traced value. It returns whether to stop, and then
    the next state. A lane that stops keeps that state, however long its neighbours go on.
    """
    tracer, args = state[0].tracer, [*state, *invariants]
    graph = trace("body", body, [x.type for x in args], tracer.ops)
    nodes = (Node("loop", x.type, position=k, callee=graph, limit=limit) for k, x in enumerate(state))
    return tuple(tracer.copy(node, args) for node in nodes)


def flatten(graph: Graph, kinds: Collection[str] = STRUCTURES) -> Graph:
    """Inline the calls and unroll the loops, or only one of those two kinds. No bit changes."""
    sites: dict[object, Sequence[Value]] = {}

    def rule(node: Node, args: list[Value]) -> Value | None:
        if node.op not in kinds:
            return None
        if (site := (args[0].tracer, node.site)) not in sites:
            sites[site] = (_unrolled if node.op == "loop" else _inlined)(node, args)
        return sites[site][node.position]

    return rewrite(graph, rule) if graph.bodies else graph


def _inlined(node: Node, args: Sequence[Value]) -> Sequence[Value]:
    results = body_of(node).expand(*args)
    if len(args[0].tracer.nodes) > MAX_FLAT:
        raise RequestError(f"without its calls and loops, this graph would have over {MAX_FLAT:,} nodes, the limit")
    return results


def _unrolled(node: Node, args: list[Value]) -> Sequence[Value]:
    stopped, *state = _inlined(node, args)
    for _ in range(node.limit - 1):
        stop, *following = _inlined(node, [*state, *args[len(state) :]])
        state = [where(stopped, old, new) for old, new in zip(state, following, strict=True)]
        stopped = stopped | stop
    return state


def transform_each(graph: Graph, transform: Callable[[Graph], Graph]) -> Graph:
    """Transform each body once, and then the graph. `transform` finds the callees of its graph transformed already."""
    done: dict[Callee | None, Graph | None] = {None: None}

    def transformed(each: Graph) -> Graph:
        nodes = tuple(node._replace(callee=done[node.callee]) for node in each.nodes) if each.bodies else each.nodes
        return transform(replace(each, nodes=nodes))

    for body in graph.bodies:
        done[body] = transformed(body)
    return transformed(graph)


def replace_nodes(graph: Graph, rule: Callable[[Node, Graph], Node]) -> Graph:
    """Put `rule(node, its graph)` in the place of each node, in the bodies too. Nothing is checked or renumbered."""
    return transform_each(graph, lambda each: replace(each, nodes=tuple(rule(node, each) for node in each.nodes)))


def retrace(graph: Graph, rule: Rule | None = None) -> Graph:
    """Trace a graph anew, replacing each node for which `rule(node, arguments)` returns a value.

    Nodes that no output needs are dropped. The callees and the bodies of loops stay as they are.
    """
    return graph.with_nodes_of(trace("", lambda *x: x[0].tracer.inline(graph, x, rule), graph.input_types))


def rewrite(graph: Graph, rule: Rule) -> Graph:
    """Retrace each callee and each loop's body, whose types must stay, and then the graph."""
    return transform_each(graph, partial(retrace, rule=rule))
