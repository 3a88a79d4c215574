"""Calls and loops: recording them, and flattening them away for whatever lacks them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from nolibm._core.errors import RequestError
from nolibm._core.ir.graph import Graph, body_of
from nolibm._core.ir.nodes import STRUCTURES, Callee, Node
from nolibm._core.ir.tracer import Value, trace, where

MAX_FLAT = 1 << 18  # nodes; calls of calls could otherwise make a small graph take all memory


def call(callee: Callee, *args: Value) -> tuple[Value, ...]:
    """Record a call, and return its results. A back end may write the callee once, and call it from many places."""
    ids = tuple(arg.id for arg in args)
    return tuple(
        args[0].tracer.add(Node("call", type, ids, position=k, callee=callee))
        for k, type in enumerate(callee.output_types)
    )


def loop(
    limit: int, body: Callable[..., Sequence[Value]], state: Sequence[Value], invariants: Sequence[Value] = ()
) -> tuple[Value, ...]:
    """Record a loop, and return its state after at most `limit` passes.

    `body` takes the state and the invariants, and may use no other traced value. It returns whether to stop, and then
    the next state. A lane that stops keeps that state, however long its neighbours go on.
    """
    tracer, args = state[0].tracer, [*state, *invariants]
    graph = trace("body", body, [x.type for x in args], tracer.ops)
    ids = tuple(x.id for x in args)
    return tuple(
        tracer.add(Node("loop", x.type, ids, position=k, callee=graph, limit=limit)) for k, x in enumerate(state)
    )


def flatten(graph: Graph, kinds: Collection[str] = STRUCTURES) -> Graph:
    """Inline the calls and unroll the loops, or only one of those two kinds. No bit changes."""
    if not any(node.callee is not None for node in graph.nodes):
        return graph
    sites: dict[Any, Sequence[Value]] = {}

    def rule(node: Node, args: list[Value]) -> Value | None:
        if node.callee is None:
            return None
        if node.op not in kinds:
            return args[0].tracer.copy(node._replace(callee=flatten(body_of(node), kinds)), args)
        site = node._replace(args=tuple(arg.id for arg in args)).site
        if site not in sites:
            sites[site] = (_unrolled if node.op == "loop" else _inlined)(node, args, rule)
        return sites[site][node.position]

    return rewrite(graph, rule, inside=False)


def _inlined(node: Node, args: Sequence[Value], rule: Callable[..., Any]) -> Sequence[Value]:
    assert node.callee is not None
    tracer = args[0].tracer
    results = tracer.inline(node.callee, args, rule) if isinstance(node.callee, Graph) else node.callee.expand(*args)
    if len(tracer.nodes) > MAX_FLAT:
        raise RequestError(f"without its calls and loops, this graph would have over {MAX_FLAT:,} nodes, the limit")
    return results


def _unrolled(node: Node, args: list[Value], rule: Callable[..., Any]) -> Sequence[Value]:
    stopped, *state = _inlined(node, args, rule)
    for _ in range(node.limit - 1):
        stop, *following = _inlined(node, [*state, *args[len(state) :]], rule)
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


def rewrite(graph: Graph, rule: Callable[[Node, list[Value]], Value | None], *, inside: bool = True) -> Graph:
    """Retrace the graph, replacing each node for which `rule(node, arguments)` returns a value.

    Unless told otherwise it does the same inside each callee and each loop's body, whose types must stay.
    """
    bodies: dict[Graph, Graph] = {}

    def everywhere(node: Node, args: list[Value]) -> Value | None:
        value = rule(node, args)
        if value is not None or node.callee is None:
            return value
        if (body := body_of(node)) not in bodies:
            bodies[body] = retraced(body, everywhere)
        return args[0].tracer.copy(node._replace(callee=bodies[body]), args)

    def retraced(graph: Graph, rule: Callable[..., Any]) -> Graph:
        return graph.with_nodes_of(trace("", lambda *x: x[0].tracer.inline(graph, x, rule), graph.input_types))

    return retraced(graph, everywhere if inside else rule)
