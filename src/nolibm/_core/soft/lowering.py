"""A whole graph as operations on words and calls of subroutines."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from nolibm._core.formats import BOOL, UINT32, Format, Type
from nolibm._core.ir import Graph, Node, Value
from nolibm._core.ir.structure import transform_each
from nolibm._core.soft import arithmetic, conversions, integers, quotients, shortcuts
from nolibm._core.soft.calls import WordTracer
from nolibm._core.soft.words import WORD, Long, choose

ON_FLOATS: dict[str, Callable[..., Any]] = {
    "add": arithmetic.add,
    "sub": lambda fmt, a, b: arithmetic.add(fmt, a, b.sign_flipped),
    "mul": arithmetic.mul,
    "fma": arithmetic.fma,
    "div": quotients.div,
    "sqrt": quotients.sqrt,
    "neg": lambda fmt, x: x.sign_flipped,
    "cmplt": conversions.less,
    "cmple": conversions.at_most,
    "cmpeq": conversions.equal,
    "cmpne": lambda fmt, a, b: ~conversions.equal(fmt, a, b),
}

_SIGNLESS: dict[str, Callable[..., Any]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "add": operator.add,
    "sub": operator.sub,
    "neg": operator.neg,
    "mul": lambda a, b: integers.multiply(a, b) if len(a) > 1 else Long([a.low * b.low]),
    "cmpeq": operator.eq,
    "cmpne": operator.ne,
}


def soften(graph: Graph, *, quick: bool = False) -> Graph:
    """Rewrite a graph for bit patterns: each input and output of 32 bits is a `uint32`, and each of 64 a pair.

    The graph has only bools and types of those sizes, and no `min`, `max`, `rint` or `abs`.
    With `quick`, products try a shortcut first.
    """
    return transform_each(graph, partial(_soften_one, quick=quick))


def _soften_one(graph: Graph, quick: bool) -> Graph:
    tracer = WordTracer(calls=True)

    def step(node: Node, args: list[Any]) -> Any:
        if node.op == "input" or node.callee is not None:
            patterns = node._replace(type=node.type if node.type is BOOL else node.type.unsigned)
            return tracer.split(tracer.copy(patterns, [tracer.join(arg) for arg in args]))
        if quick and node.op in ("mul", "fma") and isinstance(node.type, Format):
            return _by_a_shortcut(graph, node, node.type, args)
        return on_words(tracer, graph, node, args)

    return graph.with_nodes_of(tracer.finish("", [tracer.join(output) for output in graph.evaluate(step)]))


def _by_a_shortcut(graph: Graph, node: Node, fmt: Format, args: list[Long]) -> Long:
    if node.op == "mul":
        return shortcuts.quick_mul(fmt, *args)
    addend = graph.nodes[node.args[2]]
    if addend.op == "neg" and graph.nodes[addend.args[0]] == Node("mul", fmt, node.args[:2]):
        return shortcuts.product_error(fmt, args[0], args[1], args[2].sign_flipped)
    return shortcuts.quick_fma(fmt, *args)


def on_words(tracer: WordTracer, graph: Graph, node: Node, args: list[Any]) -> Any:
    """Record one of the graph's operations on words. Its operands and its result are Longs, or Values for bools."""
    shifts, operands = range(0, node.type.bits, WORD), [graph.nodes[arg] for arg in node.args]
    match node.op:
        case "const" if node.type is not BOOL:
            return Long(tracer.const(UINT32, node.bits >> shift) for shift in shifts)
        case "where":
            return choose(*args, rare=node.rare)
        case "bitcast":
            return args[0]
        case "lookup":
            columns = [tuple(UINT32.encode(bits >> shift) for bits in node.table) for shift in shifts]
            return Long(_lookup(column, args[0].low) for column in columns)
        case "cast":
            return _cast(args[0], operands[0].type, node.type)
    if all(operand.type is BOOL for operand in operands):
        return tracer.copy(node, args)
    type = operands[0].type
    if type.kind == "float":
        return ON_FLOATS[node.op](type, *args)
    if node.op in _SIGNLESS:
        return _SIGNLESS[node.op](*args)
    if node.op in ("cmplt", "cmple"):
        return _compare(operator.lt if node.op == "cmplt" else operator.le, type, *args)
    return _by_a_constant(node.op, type, args[0], operands[1].bits)


def _lookup(column: tuple[int, ...], index: Value) -> Value:
    if len(set(column)) == 1:
        return index.const(column[0])
    return index.tracer.add(Node("lookup", UINT32, (index.id,), table=column))


def _extension(x: Long, type: Type) -> Value:
    """The word that would stand above x in a wider type."""
    return (x.high.signed_bits >> (WORD - 1)).bits if type.kind == "int" else x.low.const(0)


def _cast(x: Long, source: Type, type: Type) -> Long:
    if isinstance(source, Format):
        if isinstance(type, Format):
            return conversions.convert(source, type, x)
        return conversions.to_integer(source, type.unsigned, x)
    if isinstance(type, Format):
        return conversions.from_integer(source, type, x)
    return Long([*x.words, _extension(x, source)][: type.bits // WORD])


def _compare(relation: Callable[[Any, Any], Any], type: Type, a: Long, b: Long) -> Any:
    if type.kind == "uint":
        return relation(a, b)
    return relation(a.sign_flipped, b.sign_flipped) if len(a) > 1 else relation(a.low.signed_bits, b.low.signed_bits)


def _by_a_constant(op: str, type: Type, x: Long, constant: int) -> Long:
    if op == "shl":
        return x << constant
    if op == "shr" and type.kind == "int" and len(x) == 1:
        return Long([(x.low.signed_bits >> constant).bits])
    if op == "shr":
        return x.shifted(constant, _extension(x, type))
    if type.kind == "uint":
        return integers.divide(x, constant)
    size = integers.divide(choose(x.top_is_set, -x, x), constant)
    return choose(x.top_is_set, -size, size)
