"""A graph in what JavaScript computes quickly: doubles, and 32-bit integers that are held signed.

A 64-bit integer becomes two words, of which the unused one vanishes. Conversions become operations of their own.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, cast

from nolibm._core.formats import BOOL, FLOAT32, FLOAT64, INT32, UINT32, Type
from nolibm._core.ir import Graph, Node, Value
from nolibm._core.ir.graph import body_of
from nolibm._core.soft.calls import WordTracer
from nolibm._core.soft.lowering import on_words
from nolibm._core.soft.words import SIGN, Long, words_of


def in_words(graph: Graph) -> Graph:
    """Rewrite a portable graph. The result is only for printing: `js.py` spells its intrinsics.

    The graph's own 64-bit inputs and outputs are BigInts. Those of a callee or a loop are two words each.
    """

    @cache
    def translated(each: Graph) -> Graph:
        tracer = WordTracer(calls=False)
        values: list[Any] = []
        for node in each.nodes:
            args = [values[arg] for arg in node.args]
            if node.op == "input" and each is graph:
                values.append(_taken(tracer, tracer.copy(node, ())))
            elif node.op == "input":
                values.append(_in_parts(tracer, node, each.input_types, []))
            elif node.callee is not None:
                results = node.callee.output_types[1:] if node.op == "loop" else node.callee.output_types
                values.append(_in_parts(tracer, node._replace(callee=translated(body_of(node))), results, args))
            elif shortening := _as_shortening(each, node):
                values.append(_shortened(tracer, values[shortening.operand], shortening))
            else:
                values.append(_translate(tracer, each, node, args))
        outputs = [_given(tracer, values[i], each.nodes[i].type) if each is graph else values[i] for i in each.outputs]
        return each.with_nodes_of(tracer.finish("", words_of(outputs)))

    return translated(graph)


def _in_parts(tracer: WordTracer, node: Node, types: Sequence[Type], args: list[Any]) -> Long | Value:
    """Record an input or a result, which is one of `types`. Each 64-bit integer among those takes two positions."""
    first = node.position + sum(map(_is_long, types[: node.position]))
    if _is_long(node.type):
        return Long(tracer.copy(node._replace(type=UINT32, position=first + k), words_of(args)) for k in (0, 1))
    return tracer.copy(node._replace(position=first), words_of(args))


class _Shortening(NamedTuple):
    """The double whose bits are (the operand's + increment) & -step. A product is split into halves that way."""

    operand: int
    increment: int
    step: int


def _as_shortening(graph: Graph, node: Node) -> _Shortening | None:
    def with_constant(op: str, i: int) -> tuple[int, int]:
        each = graph.nodes[i]
        found = each.op == op and graph.nodes[each.args[1]].op == "const"
        return (each.args[0], graph.nodes[each.args[1]].bits) if found else (i, 0)

    if node.op != "bitcast" or node.type is not FLOAT64:
        return None
    masked, mask = with_constant("and", node.args[0])
    bits, increment = with_constant("add", masked)
    step, source = (1 << 64) - mask, graph.nodes[bits]
    if source.op != "bitcast" or graph.nodes[source.args[0]].type is not FLOAT64:
        return None
    return _Shortening(source.args[0], increment, step) if step.bit_count() == 1 and increment < step < SIGN else None


def _shortened(tracer: WordTracer, x: Value, how: _Shortening) -> Value:
    """x moves by a whole number of its last places, and no further than to an end of its binade, so this is exact."""
    words: Long = tracer.split(x)
    places = how.increment - ((words.low + how.increment) & (how.step - 1))
    unit = tracer.intrinsic("last_place", FLOAT64, words.high & (SIGN - 1))
    size = abs(x) + _cast(tracer, places.signed_bits, FLOAT64) * unit
    return tracer.intrinsic("flip", FLOAT64, size, words.high)  # last, so that a zero has the sign too


def _is_long(type: Type) -> bool:
    return type.is_integer and type.bits == 64


def _translate(tracer: WordTracer, graph: Graph, node: Node, args: list[Any]) -> Any:
    """Record one operation. A 64-bit integer is a Long, and anything else a Value."""
    operands = [graph.nodes[arg] for arg in node.args]
    if node.op == "lookup" and not _is_long(node.type):
        return tracer.copy(node, [args[0].low if isinstance(args[0], Long) else args[0]])
    if node.op == "cast" and node.type is FLOAT64 and isinstance(args[0], Long):  # both parts are exact
        high = args[0].high.bitcast(INT32 if operands[0].type.kind == "int" else UINT32)
        return _cast(tracer, high, FLOAT64) * 2.0**32 + _cast(tracer, args[0].low, FLOAT64)
    if any(_is_long(each.type) for each in (node, *operands)):
        result = on_words(tracer, graph, node, [tracer.split(arg) for arg in args])
        return result if _is_long(node.type) or node.type is BOOL else _from_words(tracer, result, node.type)
    return _cast(tracer, args[0], node.type) if node.op == "cast" else tracer.copy(node, args)


def _cast(tracer: WordTracer, x: Value, type: Type) -> Value:
    if type.is_integer:
        return x.bitcast(type) if x.type.is_integer else tracer.intrinsic("to_word", type, x)
    double = tracer.intrinsic("unsigned" if x.type is UINT32 else "same", FLOAT64, x)
    return tracer.intrinsic("to_float32", type, double) if type is FLOAT32 else double


def _from_words(tracer: WordTracer, long: Long, type: Type) -> Value:
    """Make a float of its words.

    Two stores and a wider load stall the processor, and arithmetic is quicker, above all in these cases.
    """
    if type.bits == 32:
        return long.low.bitcast(type)
    low, high = long.low.node, long.high.node
    if low.op == "const" and low.bits == 0 and _clear_bits(long.high) >= FLOAT64.mantissa_bits - 32:
        return tracer.intrinsic("binade", type, long.high)
    if high.op == "const" and high.bits << 32 == FLOAT64.encode(2.0**52):  # the usual way to convert an integer
        return _cast(tracer, long.low, type) + 2.0**52
    if low.op == "low" and high.args and tracer.nodes[high.args[0]] == low._replace(op="high"):
        x, other = Value(tracer, low.args[0]), Value(tracer, high.args[-1])
        if x.type is FLOAT64 and high.op in ("add", "xor") and _clear_bits(other) >= 31:
            return tracer.intrinsic("flip", type, x, other)
    return tracer.intrinsic("pair", type, *long.words)


def _clear_bits(word: Value) -> int:
    """How many of the last bits are surely 0."""
    node, args = word.node, word.operands
    match node.op:
        case "const":
            return (node.bits & -node.bits).bit_length() - 1 if node.bits else 32
        case "shl":
            return _clear_bits(args[0]) + args[1].node.bits
        case "and":
            return max(map(_clear_bits, args))
        case "add" | "sub" | "or" | "xor":
            return min(map(_clear_bits, args))
    return 0


def _taken(tracer: WordTracer, x: Value) -> Long | Value:
    """Any number may be passed, so it is brought into its type first."""
    if _is_long(x.type):
        return cast(Long, tracer.split(x))
    return x if x.type is FLOAT64 else tracer.intrinsic("to_float32" if x.type is FLOAT32 else "to_word", x.type, x)


def _given(tracer: WordTracer, x: Long | Value, type: Type) -> Value:
    if isinstance(x, Long):
        return tracer.intrinsic(f"to_{type}", type, *x.words)
    return tracer.intrinsic("unsigned", type, x) if type is UINT32 else x
