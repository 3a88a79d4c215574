"""Keeping subnormal arguments away from the multipliers, since Intel's cores handle them in microcode.

Many graphs give every subnormal argument back, or give it the result of zero. The general loop of such a graph computes
on zero in their place, and takes over each stretch of the array in which a sample finds one.
"""

from pathlib import Path

from nolibm._codegen.llvm.accesses import Arrays
from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.text import Builder, Register, splat
from nolibm._codegen.llvm.words import Word, carrying
from nolibm._core.formats import parse_format
from nolibm._core.ir import Graph, Value, trace, where
from nolibm._math.constants import read

KNOWN = Path(__file__).with_name("subnormals.json")  # by digest; written by `python -m tools.tuning subnormals`
_SPREAD, _MOST = 16, 32  # one vector in this many is sampled, up to that many


def avoiding_subnormals(graph: Graph, machine: Machine) -> Graph | None:
    """Returns a graph with the same bits that computes on no subnormal argument, if there is one and it is needed."""
    result = read(KNOWN).get(graph.digest) if machine.stalls_on_subnormals else None
    if not result:
        return None
    fmt = parse_format(graph.input_types[0])

    def body(x: Value) -> Value:
        is_subnormal = (x.bits & (fmt.sign_bit - 1)) - 1 < (1 << fmt.mantissa_bits) - 1
        (y,) = graph.expand(where(is_subnormal, 0, x.bits, x.bits.type).bitcast(fmt))
        return where(is_subnormal, x, y) if result == "x" else y

    return trace(graph.function, body, [fmt])


def finds_subnormals(code: Builder, arrays: Arrays, pointer: str, count: Word) -> str:
    """Returns whether some vectors, spread over so many elements, hold a subnormal."""
    fmt, lanes = parse_format(arrays.types[0]), arrays.lanes
    vectors = (count // (lanes * _SPREAD) + 1).at_most(_MOST)
    stride, found = count // vectors // lanes * lanes, [splat(f"i{fmt.bits}", lanes, 0)]
    with carrying(vectors, 1, found) as k:
        address = code.offset(pointer, found[0].element, (k * stride).name)
        bits = Register(found[0].element, lanes, code.let(f"load {found[0].type}, ptr {address}, align 1"))
        size = code.binary("sub", code.binary("and", bits, fmt.sign_bit - 1), 1)
        is_subnormal = code.binary("icmp ult", size, (1 << fmt.mantissa_bits) - 1)
        found[0] = code.binary("or", found[0], code.convert("sext", is_subnormal, bits.element))
    return code.any([code.binary("icmp slt", found[0], 0)])
