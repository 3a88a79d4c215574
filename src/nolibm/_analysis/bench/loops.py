"""The loop that a compiler would put around a library's vector function, built with LLVM.

Per vector it loads, calls through a register and stores. Its state stays in callee-saved integer registers, so it
spills nothing. That also makes the C convention right for SVML, whose own differs only in preserving more registers.
"""

import ctypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Literal

from numpy.typing import NDArray

from nolibm._codegen.llvm.jit import load
from nolibm._codegen.llvm.machine import native
from nolibm._core.formats import Format

# How a result comes back. The last three are the ways of returning sine and cosine together.
Returns = Literal["value", "registers", "struct", "pointers"]

# Starts the stack at a page's end. SVML runs at half speed where a register that it saves straddles two pages.
_AT_A_PAGE_END = """define void @loop(ptr %words) #0 {
%page = alloca i8, align 4096
store volatile i8 0, ptr %page
call void @inner(ptr %words)
ret void
}"""


@dataclass(frozen=True)
class Signature:
    """A signature says how to call a function of `lanes` elements.

    With `logistic`, the loop computes 1 / (1 + f(-x)).
    """

    format: Format
    lanes: int
    arity: int = 1
    returns: Returns = "value"
    logistic: bool = False

    @property
    def results(self) -> int:
        return 1 if self.returns == "value" else 2

    @property
    def scalar(self) -> str:
        return "float" if self.format.bits == 32 else "double"

    @property
    def vector(self) -> str:
        return self.scalar if self.lanes == 1 else f"<{self.lanes} x {self.scalar}>"


def bind(signature: Signature, address: int, arrays: Sequence[NDArray[Any]]) -> Callable[[], object]:
    """Returns a call that maps the function at `address` over the inputs, then outputs, in `arrays`.

    The loop has no tail: the arrays must be followed by room for a whole vector, and outlive the call.
    """
    _, loop = _compile(signature, address)
    words = (ctypes.c_uint64 * (2 + len(arrays)))(address, arrays[0].size, *(array.ctypes.data for array in arrays))
    return partial(loop, words)  # one ready-made argument is the cheapest call that ctypes has


def source(signature: Signature) -> str:
    """Returns LLVM IR for `void loop(words)`, where the words are the function, the count and each array's address."""
    scalar, vector = signature.scalar, signature.vector
    arrays = [f"x{i}" for i in range(signature.arity)] + [f"y{i}" for i in range(signature.results)]
    lines = ["define internal void @inner(ptr %words) noinline #0 {", "entry:"]
    if signature.returns == "struct":
        lines.append(f"%pair = alloca [2 x {vector}]")
    for index, name in enumerate(["function", "count", *arrays]):
        lines += [
            f"%{name}.word = getelementptr i64, ptr %words, i64 {index}",
            f"%{name} = load {'i64' if name == 'count' else 'ptr'}, ptr %{name}.word",
        ]
    lines += ["br label %body", "body:", "%i = phi i64 [0, %entry], [%next, %body]"]
    lines += [f"%{name}.at = getelementptr {scalar}, ptr %{name}, i64 %i" for name in arrays]
    lines += [f"%a{i} = load {vector}, ptr %x{i}.at, align 1" for i in range(signature.arity)]
    lines += _call(signature)
    if signature.returns != "pointers":
        lines += [f"store {vector} %r{i}, ptr %y{i}.at, align 1" for i in range(signature.results)]
    lines += [
        f"%next = add i64 %i, {signature.lanes}",
        "%more = icmp ult i64 %next, %count",
        "br i1 %more, label %body, label %done",
        "done:",
        "ret void",
        "}",
        _AT_A_PAGE_END,
        f'attributes #0 = {{ nounwind "min-legal-vector-width"="{signature.lanes * signature.format.bits}" }}',
    ]
    return "\n".join(lines)


def _call(signature: Signature) -> list[str]:
    """Returns the lines that take the arguments %a0, %a1 to the results %r0, %r1."""
    lanes, scalar, vector = signature.lanes, signature.scalar, signature.vector
    arguments = ", ".join(f"{vector} %a{i}" for i in range(signature.arity))
    if signature.logistic:
        one = "1.0" if lanes == 1 else f"splat ({scalar} 1.0)"
        return [
            f"%negated = fneg {vector} %a0",
            f"%power = call {vector} %function({vector} %negated)",
            f"%sum = fadd {vector} %power, {one}",
            f"%r0 = fdiv {vector} {one}, %sum",
        ]
    match signature.returns:
        case "value":
            return [f"%r0 = call {vector} %function({arguments})"]
        case "registers":
            pair = f"{{{vector}, {vector}}}"
            return [f"%both = call {pair} %function({arguments})"] + [
                f"%r{i} = extractvalue {pair} %both, {i}" for i in (0, 1)
            ]
        case "struct":
            return [
                f"call void %function(ptr sret([2 x {vector}]) %pair, {arguments})",
                f"%second = getelementptr {vector}, ptr %pair, i64 1",
                f"%r0 = load {vector}, ptr %pair",
                f"%r1 = load {vector}, ptr %second",
            ]
        case "pointers" if lanes == 1:
            return [f"call void %function({arguments}, ptr %y0.at, ptr %y1.at)"]
        case "pointers":
            steps = f"<{lanes} x i64> <{', '.join(f'i64 {lane}' for lane in range(lanes))}>"
            return [
                *(f"%p{i} = getelementptr {scalar}, ptr %y{i}.at, {steps}" for i in (0, 1)),
                f"call void %function({arguments}, <{lanes} x ptr> %p0, <{lanes} x ptr> %p1)",
            ]


@cache
def _compile(signature: Signature, address: int) -> tuple[object, Callable[..., object]]:
    """Returns the code, and the loop that runs it.

    Each address gets a loop of its own: a call that has had several targets is predicted more slowly.
    """
    # An AVX2 function expects eight pointers in two ymm registers, not in one zmm register.
    machine = native().capped("avx2" if signature.lanes * signature.format.bits < 512 else "avx512")
    code = load(source(signature), "loop", machine)
    return code, ctypes.CFUNCTYPE(None, ctypes.c_void_p)(code.address)
