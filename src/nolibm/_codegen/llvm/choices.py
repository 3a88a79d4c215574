"""Other instructions for the same bits. Most kernels are limited by the ports that multiply, which also compare."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.text import Builder, Register
from nolibm._core.formats import BOOL, FLOAT16, FLOAT32, Format
from nolibm._core.ir import Graph, Node, Value, rewrite
from nolibm._core.ir.accuracy import Direction
from nolibm._math.blocks.directed_casts import narrowed

_ABNORMAL, _NEGATIVE = 0xBF, 0x40  # vfpclass's bits for zeros, subnormals, infinities and NaN; and for negative numbers
_ROUNDING_MODES: dict[Direction, int] = {"down": 1, "up": 2, "zero": 3}
_CONVERSIONS = {8: "llvm.x86.vcvtps2ph.256", 16: "llvm.x86.avx512.mask.vcvtps2ph.512"}  # by the number of lanes


def add_as_xor(node: Node, args: list[Value]) -> Value | None:
    """Adding a sign bit. As an xor, it merges with the mask that made the bit: one vpternlog."""
    if node.op != "add" or args[1].node.op != "and":
        return None
    mask = args[1].tracer.nodes[args[1].node.args[1]]
    return args[0] ^ args[1] if mask.op == "const" and mask.bits == node.type.sign_bit else None


def with_class_tests(graph: Graph, machine: Machine, lanes: int) -> Graph:
    """Spells "not a positive normal number" as AVX-512's one `vfpclass`, in place of a sum and a comparison.

    The node that it makes has the operation "class", which only the evaluator knows.
    """
    nodes = graph.nodes

    def spelled(node: Node) -> Node:
        if node.op != "cmplt" or (total := nodes[node.args[1]]).op != "add" or total.type.kind != "int":
            return node
        bound, bits, shift = (nodes[i] for i in (node.args[0], *total.args))
        if (bound.op, bits.op, shift.op) != ("const", "bitcast", "const"):
            return node
        x, fmt = nodes[bits.args[0]], nodes[bits.args[0]].type
        if not isinstance(fmt, Format) or fmt.is_narrow or fmt.bits * lanes != 512:
            return node
        offset = fmt.sign_bit - fmt.encode(fmt.smallest_normal)
        if (shift.bits, bound.bits) != (offset, offset + fmt.encode(fmt.largest)):
            return node
        if x.op == "abs":
            return Node("class", BOOL, x.args, bits=_ABNORMAL)
        return Node("class", BOOL, bits.args, bits=_ABNORMAL | _NEGATIVE)

    return replace(graph, nodes=tuple(map(spelled, nodes))) if "avx512dq" in machine.features else graph


def with_directed_casts(graph: Graph, machine: Machine, lanes: int) -> Graph:
    """Spells rounding to float16 in a direction as x86's one conversion. The cast that it makes holds the mode."""

    def rule(node: Node, args: list[Value]) -> Value | None:
        if node.type is not FLOAT16 or node.op != "bitcast" or args[0].node.op != "where":
            return None
        source = args[0].operands[2]
        for op in ("bitcast", "cast"):
            if source.node.op != op:
                return None
            source = source.operands[0]
        for direction, mode in _ROUNDING_MODES.items() if source.type is FLOAT32 else ():
            if narrowed(source, FLOAT16, direction).node.args == (args[0].id,):
                return source.tracer.add(Node("cast", FLOAT16, (source.id,), bits=mode))
        return None

    is_possible = "f16c" in machine.features and lanes in _CONVERSIONS and 32 * lanes <= machine.vector_bits
    return rewrite(graph, rule) if is_possible and any(node.type is FLOAT16 for node in graph.nodes) else graph


def cast_in_mode(code: Builder, x: Register, mode: int) -> Register:
    result = Register("i16", x.lanes, "poison")
    unmasked = [result, Register("i16", 0, "-1")] if x.lanes == 16 else []
    name = code.intrinsic(_CONVERSIONS[x.lanes], result.type, x, Register("i32", 0, str(mode)), *unmasked)
    return result._replace(name=name)


def is_of_class(code: Builder, x: Register, classes: int) -> Register:
    name, result = f"llvm.x86.avx512.fpclass.{'ps' if x.element == 'float' else 'pd'}.512", Register("i1", x.lanes, "")
    return result._replace(name=code.intrinsic(name, result.type, x, Register("i32", 0, str(classes))))


def suspect(
    code: Builder, machine: Machine, graph: Graph, condition: int, copies: Sequence[dict[int, Register]]
) -> str | None:
    """A test of "above a limit" with one comparison for all copies, made on the greatest of their leading words.

    It may also hold for NaN, and for a value that has the limit's leading word.
    """
    bounded = _bounded(graph, graph.nodes[condition])
    if not bounded or len(copies) < 2 or not (machine.arch == "aarch64" or "avx2" in machine.features):
        return None
    subject, limit = bounded
    type, lanes = graph.nodes[subject].type, copies[0][condition].lanes
    if type.bits < 32 or limit == type.sign_bit or subject not in copies[0]:
        return None
    words = (code.convert("bitcast", values[subject], "i32", lanes * type.bits // 32) for values in copies)
    greatest = code.convert("bitcast", reduce(partial(code.math, "smax"), words), f"i{type.bits}", lanes)
    return code.any([code.binary("icmp sge", greatest, limit & -(1 << type.bits - 32))])


def _bounded(graph: Graph, test: Node) -> tuple[int, int] | None:
    """A node, and the least bit pattern of it, read as a signed integer, at which the test can hold."""
    nodes, negated = graph.nodes, False
    if test.op == "cmpne" and nodes[test.args[1]].op == "const" and nodes[test.args[1]].bits == 1:
        test, negated = nodes[test.args[0]], True
    if test.op not in ("cmplt", "cmple"):
        return None
    bound, subject = test.args[::-1] if negated else test.args
    type = nodes[subject].type
    ordered = type.kind == "int" or (nodes[subject].op == "abs" and nodes[bound].bits < type.signed.sign_bit)
    if nodes[bound].op != "const" or not ordered:
        return None
    return subject, (nodes[bound].bits + ((test.op == "cmplt") != negated)) % (1 << type.bits)
