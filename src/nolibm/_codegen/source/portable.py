"""Rewriting a graph into what every source language has and fully defines, without changing a bit."""

import math
from collections.abc import Collection
from dataclasses import replace

from nolibm._core.formats import BOOL, INT32, UINT32, Type
from nolibm._core.ir import Graph, Node, Tracer, Value, flatten, rewrite, where
from nolibm._core.ir.interpreter import interpret
from nolibm._core.legalize import expand_narrow_casts, lower

_SELECTED_TABLE = 4  # entries; up to here, selections vectorise better than loads
_WRAPPING = frozenset({"input", "add", "sub", "mul", "neg", "shl", "cast", "bitcast"})


def make_portable(graph: Graph, keep: Collection[str] = ()) -> Graph:
    """Only bools and 32- and 64-bit types remain, and no operation that a language would take from its library.

    Inputs and outputs of the other types are widened to 32 bits. `keep` names those operations that may stay.
    """
    graph = lower(expand_narrow_casts(flatten(graph)), [op for op in ("min", "max", "rint", "abs") if op not in keep])
    return rewrite(rewrite(_widen_small_types(graph), _define_fully), _fold)


def _held(type: Type) -> Type:
    return type if type.bits >= 32 or type is BOOL else INT32 if type.kind == "int" else UINT32


def _wrap(value: Value, type: Type) -> Value:
    """Extend the low bits, which hold a small type, over the rest of the word."""
    spare = 32 - type.bits
    return (value << spare) >> spare if type.kind == "int" else value & ((1 << type.bits) - 1)


def _widen_small_types(graph: Graph) -> Graph:
    tracer = Tracer()
    values: list[Value] = []
    for node in graph.nodes:
        args, held = [values[arg] for arg in node.args], _held(node.type)
        if node.op == "const":
            value = tracer.add(
                Node("const", held, bits=held.encode(node.type.decode(node.bits)) if held is INT32 else node.bits)
            )
        elif node.op == "input" and held is BOOL:
            value = tracer.input(UINT32, node.position) != 0
        else:
            value = tracer.copy(node._replace(type=held), args)
        spills = node.op in _WRAPPING and not (node.op == "bitcast" and args[0].type is held)
        values.append(_wrap(value, node.type) if spills and held is not node.type else value)
    outputs = [values[i].cast(UINT32) if values[i].type is BOOL else values[i] for i in graph.outputs]
    widened = tracer.finish(graph.function, outputs)
    return replace(graph, nodes=widened.nodes, outputs=widened.outputs)


def _define_fully(node: Node, args: list[Value]) -> Value | None:
    type = node.type
    if node.op == "cast" and args[0].type is BOOL:
        return where(args[0], 1, 0, type)
    if node.op == "cast" and args[0].type.kind == "float" and type.is_integer:
        # Out of range, C's conversion is undefined. No result depends on it, but a lane that will be repaired meets it.
        low, high = (-type.sign_bit, type.sign_bit) if type.kind == "int" else (0, 2 * type.sign_bit)
        return where((args[0] >= low) & (args[0] < high), args[0], 0).cast(type)
    if node.op == "neg" and _may_be_fused(args[0]):
        # gcc moves the sign into the FMA, which turns an exact -0 into +0.
        return (args[0].bits ^ type.sign_bit).bitcast(type)
    if node.op == "lookup" and len(node.table) <= _SELECTED_TABLE:
        alone = Graph("", (Node("input", args[0].type), node._replace(args=(0,))), (1,))
        return args[0].tracer.inline(lower(alone, ["lookup"]), args)[0]
    if node.op == "lookup" and not all(math.isfinite(type.decode(bits)) for bits in node.table):
        return args[0].tracer.copy(node._replace(type=type.unsigned), args).bitcast(type)  # these have no literal
    return None


def _may_be_fused(x: Value) -> bool:
    """Whether x is the result of an FMA, or a selection that holds one."""
    nodes = x.tracer.nodes
    return x.node.op == "fma" or (x.node.op == "where" and any(nodes[arg].op == "fma" for arg in x.node.args))


def _fold(node: Node, args: list[Value]) -> Value | None:
    """Evaluate operations on constants, since compilers warn of overflow in them or refuse it."""
    if not args or any(arg.node.op != "const" for arg in args):
        return None
    nodes = (*(arg.node for arg in args), node._replace(args=tuple(range(len(args)))), Node("input", BOOL))
    (result,) = interpret(Graph("", nodes, (len(args),)), False)
    return args[0].tracer.add(Node("const", node.type, bits=int(result.view(f"u{result.itemsize}"))))
