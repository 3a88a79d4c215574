"""Rewriting a graph into what every source language has and fully defines, without changing a bit."""

import math
from collections.abc import Collection
from functools import partial, reduce
from operator import or_

from nolibm._codegen.routine import Routine
from nolibm._core.formats import BOOL, INT32, UINT32, Type
from nolibm._core.ir import Graph, Node, Value, flatten, rewrite, trace, where
from nolibm._core.ir.interpreter import fold_constants
from nolibm._core.ir.nodes import STRUCTURES
from nolibm._core.ir.schedule import without_repairs
from nolibm._core.ir.structure import transform_each
from nolibm._core.legalize import SPELLINGS, expand_narrow_casts, lower

_SELECTED_TABLE = 4  # entries; up to here, selections vectorise better than loads
_WRAPPING = frozenset({"add", "sub", "mul", "neg", "shl", "cast", "bitcast"})


def make_portable(graph: Graph, keep: Collection[str] = ()) -> Graph:
    """Leave only bools and 32- and 64-bit types, and no operation that a language would take from its library.

    Inputs and outputs of the other types are widened to 32 bits. `keep` names those operations that may stay.
    """
    graph = lower(expand_narrow_casts(graph), [op for op in ("min", "max", "rint", "abs") if op not in keep])
    widened = transform_each(graph, _widen_small_types)

    def entry(*inputs: Value) -> list[Value]:
        taken = [x != 0 if type is BOOL else _wrap(x, type) for x, type in zip(inputs, graph.input_types, strict=True)]
        return [y.cast(UINT32) if y.type is BOOL else y for y in widened.expand(*taken)]

    types = [UINT32 if type is BOOL else type for type in widened.input_types]
    defined = rewrite(graph.with_nodes_of(trace("", entry, types)), partial(_define_fully, bool(graph.bodies)))
    return rewrite(defined, fold_constants)  # since compilers warn of overflow in constants, or refuse it


def usual_routine(routine: Routine) -> Routine:
    """Make NAME_usual, which a compiler can vectorise.

    Its calls are inlined, and it has no rare paths outside its loops.

    Its last result is 1 where a rare path is needed, and 0 where the other results are right.
    """
    usual, count = without_repairs(flatten(routine.graph, ["call"])), len(routine.outputs)

    def body(*inputs: Value) -> list[Value]:
        values = usual.expand(*inputs)
        is_rare = reduce(or_, values[count:] or [inputs[0].const(0, BOOL)])
        return [*values[:count], is_rare.cast(UINT32)]

    return Routine(f"{routine.name}_usual", trace("", body, usual.input_types))


def _widened(type: Type) -> Type:
    return type if type.bits >= 32 or type is BOOL else INT32 if type.kind == "int" else UINT32


def _wrap(value: Value, type: Type) -> Value:
    """Extend the low bits, if they hold a small type, over the rest of the word."""
    if _widened(type) is type:
        return value
    spare = 32 - type.bits
    return (value << spare) >> spare if type.kind == "int" else value & ((1 << type.bits) - 1)


def _widen_small_types(graph: Graph) -> Graph:
    """Hold each small type in 32 bits. The inputs are taken to be extended already."""

    def body(*inputs: Value) -> tuple[Value, ...]:
        def rule(node: Node, args: list[Value]) -> Value:
            type = _widened(node.type)
            bits = type.encode(node.type.decode(node.bits)) if type is INT32 else node.bits
            value = inputs[0].tracer.copy(node._replace(type=type, bits=bits), args)
            spills = node.op in _WRAPPING and not (node.op == "bitcast" and args[0].type is type)
            return _wrap(value, node.type) if spills else value

        return inputs[0].tracer.inline(graph, inputs, rule)

    return graph.with_nodes_of(trace("", body, [_widened(type) for type in graph.input_types]))


def defined_cast(node: Node, args: list[Value]) -> Value | None:
    """Out of range, C's conversion is undefined. No result depends on it, but a lane that will be repaired meets it."""
    type = node.type
    if node.op != "cast" or args[0].type.kind != "float" or not type.is_integer:
        return None
    low, high = (-type.sign_bit, type.sign_bit) if type.kind == "int" else (0, 2 * type.sign_bit)
    return where((args[0] >= low) & (args[0] < high), args[0], 0).cast(type)


def _define_fully(has_bodies: bool, node: Node, args: list[Value]) -> Value | None:
    type = node.type
    if node.op == "cast" and args[0].type is BOOL:
        return where(args[0], 1, 0, type)
    if node.op == "neg" and may_be_fused(args[0], has_bodies):
        return where(args[0].bits == 0, -0.0, -args[0])
    if node.op == "lookup" and len(node.table) <= _SELECTED_TABLE:
        return SPELLINGS["lookup"](node, *args)
    if node.op == "lookup" and not all(math.isfinite(type.decode(bits)) for bits in node.table):
        return args[0].tracer.copy(node._replace(type=type.unsigned), args).bitcast(type)  # these have no literal
    return defined_cast(node, args)


def may_be_fused(x: Value, has_bodies: bool) -> bool:
    """Whether a float may be the result of an FMA, once a compiler has seen through selections, calls and loops.

    gcc, and LLVM on aarch64, move a negation into that FMA. Its exact +0 then stays +0; every other result is right.
    """
    origins = {each.node.op for each in (x.operands if x.node.op == "where" else [x])}
    return x.type.kind == "float" and not origins.isdisjoint({"fma", "input", *STRUCTURES} if has_bodies else {"fma"})
