"""The reference interpreter: the meaning of a graph, in NumPy. Every back end must give its bits."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nolibm._core.formats import BOOL, Array
from nolibm._core.ir.graph import Graph, body_of
from nolibm._core.ir.nodes import Node
from nolibm._core.ir.operations import OPERATIONS
from nolibm._core.ir.tracer import Value


def interpret(graph: Graph, *inputs: Any) -> tuple[Array, ...]:
    """The graph's outputs on arrays of its input types. Both sides of a rare path are evaluated."""
    arrays = np.broadcast_arrays(*(np.asarray(x, t.dtype) for x, t in zip(inputs, graph.input_types, strict=True)))
    last_use = {arg: i for i, node in enumerate(graph.nodes) for arg in node.args if arg not in graph.outputs}
    values: dict[int, Array] = {}
    sites: dict[object, Sequence[Array]] = {}
    with np.errstate(all="ignore"):
        for i, node in enumerate(graph.nodes):
            args = [values[arg] for arg in node.args]
            if meaning := OPERATIONS[node.op].meaning:
                values[i] = np.asarray(meaning(node, *args))
            elif node.op == "input":
                values[i] = arrays[node.position].ravel()
            else:
                sites[node.site] = sites.get(node.site) or _results(node, args)
                values[i] = sites[node.site][node.position]
            for arg in node.args:
                if last_use.get(arg) == i:
                    values.pop(arg, None)
    return tuple(np.broadcast_to(values[i], arrays[0].size).reshape(arrays[0].shape).copy() for i in graph.outputs)


def fold_constants(node: Node, args: Sequence[Value]) -> Value | None:
    """A rule that replaces an operation on constants by its value."""
    if not args or any(arg.node.op != "const" for arg in args):
        return None
    nodes = (*(arg.node for arg in args), node._replace(args=tuple(range(len(args)))), Node("input", BOOL))
    (result,) = interpret(Graph("", nodes, (len(args),)), False)
    return args[0].tracer.add(Node("const", node.type, bits=int(result.view(f"u{result.itemsize}"))))


def _results(node: Node, args: list[Array]) -> Sequence[Array]:
    """All the results of a call or a loop."""
    body = body_of(node)
    if node.op == "call":
        return interpret(body, *args)
    count, stopped = len(body.outputs) - 1, np.array([False])
    for _ in range(node.limit):
        stop, *state = interpret(body, *args)
        args[:count] = [np.where(stopped, old, new) for old, new in zip(args, state, strict=False)]
        if (stopped := stopped | stop).all():
            break
    return args[:count]
