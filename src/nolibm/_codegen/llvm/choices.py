"""Other instructions for the same bits. Most kernels are limited by the ports that multiply, which also compare."""

from collections.abc import Sequence
from functools import partial, reduce

from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.text import Builder, Register
from nolibm._core.ir import Graph, Node, Value


def add_as_xor(node: Node, args: list[Value]) -> Value | None:
    """Adding a sign bit. As an xor, it merges with the mask that made the bit: one vpternlog."""
    if node.op != "add" or args[1].node.op != "and":
        return None
    mask = args[1].tracer.nodes[args[1].node.args[1]]
    return args[0] ^ args[1] if mask.op == "const" and mask.bits == node.type.sign_bit else None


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
