"""An inner loop that can stand in for one of NumPy's own.

The graph's last result holds, for each element, the floating-point exceptions that it should signal. The loop raises
just those, and none of the kernel's. It also serves `reduce` and `accumulate`, whose elements depend on each other.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from operator import and_, or_

from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.llvm.strided import LOOP, LOOP_PARAMETERS, loop_module
from nolibm._codegen.llvm.text import Builder, Register, foreign_call, literal
from nolibm._core.formats import FLOAT32, FLOAT64, UINT8, Format, Type
from nolibm._core.ir import Graph, Value, rare, trace, where
from nolibm._math.blocks.bits import is_outside
from nolibm._math.functions import Function
from nolibm._runtime.kernels import Source

INVALID, DIVIDE, OVERFLOW, UNDERFLOW = 1, 2, 4, 8
# A quotient that raises each.
_RAISING = {
    INVALID: (0.0, 0.0),
    DIVIDE: (1.0, 0.0),
    OVERFLOW: (2.0**1000, 2.0**-1000),
    UNDERFLOW: (2.0**-1000, 2.0**1000),
}
_CHUNK, _SCAN = 4096, 32  # elements whose flags are kept at once, and are tested at once


def flagged_loop(graph: Graph, machine: Machine, detours: Sequence[float]) -> Source:
    """A call whose second operand is the scalar `detours[k]` goes to another loop, whose address is named `detourK`."""
    module = loop_module(graph, machine)
    code, count = module.function(f"void @flagged({LOOP_PARAMETERS})"), len(graph.operand_types) + 1
    part_pointers, part_strides, part_count = (code.let(f"alloca [{count + 1} x i64]") for _ in range(3))
    flags, seen = code.let(f"alloca [{_CHUNK + _SCAN} x i8], align 64"), code.let(f"alloca <{_SCAN} x i8>")
    code.do("%sink = alloca double")
    n = code.let("load i64, ptr %count")
    pointers, strides = ([code.word(array, k) for k in range(count)] for array in ("%pointers", "%strides"))
    if detours:
        _take_detour(code, graph.operand_types[1], detours, n, pointers[1], strides[1])
    for k, stride in enumerate([*strides, "1"]):
        code.set_word(part_strides, k, stride)
    code.set_word(part_pointers, count, flags, "ptr")
    code.do(f"store <{_SCAN} x i8> zeroinitializer, ptr {seen}")
    with code.chunks(n, chunk_length(code, count, _CHUNK)) as (i, length):
        code.do(f"store i64 {length}, ptr {part_count}")
        code.do(f"store <{_SCAN} x i8> zeroinitializer, ptr {code.offset(flags, 'i8', length)}, align 1")
        for k, (pointer, stride) in enumerate(zip(pointers, strides, strict=True)):
            code.set_word(part_pointers, k, code.let(f"add i64 {pointer}, {code.let(f'mul i64 {i}, {stride}')}"))
        code.do(f"call void @{LOOP}(ptr {part_pointers}, ptr {part_count}, ptr {part_strides}, ptr null)")
        with code.each(length, _SCAN) as j:
            old, new = (code.let(f"load <{_SCAN} x i8>, ptr {at}") for at in (seen, code.offset(flags, "i8", j)))
            code.do(f"store <{_SCAN} x i8> {code.let(f'or <{_SCAN} x i8> {old}, {new}')}, ptr {seen}")
    raise_flags(code, Register("i8", _SCAN, code.let(f"load <{_SCAN} x i8>, ptr {seen}")))
    code.do("ret void")
    return Source(str(module), "flagged")


def chunk_length(code: Builder, operands: int, most: int) -> str:
    """An inner loop may take `most` elements at once, but only one where each needs the result before it."""
    first, last, stride = code.word("%pointers"), *(code.word(each, operands - 1) for each in ("%pointers", "%strides"))
    reduces = code.let(f"icmp eq i64 {stride}, 0")
    second = code.let(f"add i64 {first}, {code.word('%strides')}")
    accumulates = code.let(f"icmp eq i64 {last}, {second}")
    return code.let(f"select i1 {code.let(f'or i1 {reduces}, {accumulates}')}, i64 1, i64 {most}")


def _take_detour(code: Builder, type: Type, values: Sequence[float], n: str, pointer: str, stride: str) -> None:
    """The scalar is compared by its bits, which raises nothing."""
    scalar = code.let(f"and i1 {code.let(f'icmp eq i64 {stride}, 0')}, {code.let(f'icmp ne i64 {n}, 0')}")
    with code.when(scalar):
        bits = code.let(f"load i{type.bits}, ptr {code.let(f'inttoptr i64 {pointer} to ptr')}, align 1")
        for k, value in enumerate(values):
            with code.when(code.let(f"icmp eq i{type.bits} {bits}, {type.encode(value)}")):
                foreign_call(code, code.address(f"detour{k}"), "void", LOOP_PARAMETERS)
                code.give("void")


def raise_flags(code: Builder, flags: Register) -> None:
    """Raise the flagged exceptions by real divisions, which mean the same on every processor.

    The function must have a variable `%sink` for a double.
    """
    every = code.intrinsic(f"llvm.vector.reduce.or.v{flags.lanes}i8", "i8", flags)
    for flag, operands in _RAISING.items():
        with code.when(code.let(f"icmp ne i8 {code.let(f'and i8 {every}, {flag}')}, 0")):
            table = code.module.table("double", [literal(FLOAT64, FLOAT64.encode(x)) for x in operands])
            top, bottom = (code.let(f"load volatile double, ptr {code.offset(table, 'double', k)}") for k in (0, 1))
            code.do(f"store volatile double {code.let(f'fdiv double {top}, {bottom}')}, ptr %sink")


def with_flags(compute: Callable[..., Value], record: Function, fmt: Format) -> Graph:
    """A graph whose second result holds the exceptions that IEEE 754 asks for.

    They follow from the arguments and the first result.
    """

    def body(*inputs: Value) -> tuple[Value, Value]:
        result = compute(*inputs)
        *sizes, size = (abs(x.cast(FLOAT32) if fmt.is_narrow else x) for x in (*inputs, result))

        def flags() -> Value:
            finite = reduce(and_, (x < math.inf for x in sizes))
            poles = (abs(end) for end in (0.0, *record.inputs[0].domain) if math.isfinite(end))
            infinite = where(reduce(or_, (sizes[0] == pole for pole in poles)), DIVIDE, OVERFLOW, UINT8)
            tiny = where(reduce(and_, (x > 0 for x in sizes)), UNDERFLOW, 0, UINT8)
            numbers = reduce(and_, (x == x for x in sizes))
            return where(
                size != size, where(numbers, INVALID, 0, UINT8), where(finite, where(size > 1, infinite, tiny), 0)
            )

        # A function that has exact zeros reports no underflow, so that they stay on the usual path.
        least = 0.0 if record.outputs[0].cancels else fmt.smallest_normal
        return result, rare(is_outside(size, least, fmt.largest), size.const(0, UINT8), flags)

    return trace(record.name, body, [fmt] * record.arity)
