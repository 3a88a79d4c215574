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

from nolibm._codegen.llvm.machine import Machine, native
from nolibm._codegen.llvm.text import Builder, Module, Register, element_type, splat, vector
from nolibm._core.formats import Format
from nolibm._runtime.kernels import Kernel

# How a result comes back. The last three are the ways of returning sine and cosine together.
Returns = Literal["value", "registers", "struct", "pointers"]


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


def bind(signature: Signature, address: int, arrays: Sequence[NDArray[Any]]) -> Callable[[], object]:
    """Returns a call that maps the function at `address` over the inputs, then outputs, in `arrays`.

    The loop has no tail: the arrays must be followed by room for a whole vector, and outlive the call.
    """
    _, loop = _compile(signature, address)
    words = (ctypes.c_uint64 * (2 + len(arrays)))(address, arrays[0].size, *(array.ctypes.data for array in arrays))
    return partial(loop, words)  # one ready-made argument is the cheapest call that ctypes has


def loop_module(signature: Signature, machine: Machine) -> Module:
    """Writes `void loop(words)`, where the words are the function, the count and each array's address."""
    bits = signature.lanes * signature.format.bits
    module = Module(machine.triple, f'nounwind "min-legal-vector-width"="{bits}"')
    _write_loop(module.function("internal void @inner(ptr %words)", "noinline"), signature)
    # The stack starts at a page's end. SVML runs at half speed where a register that it saves straddles two pages.
    code = module.function("void @loop(ptr %words)")
    code.do(f"store volatile i8 0, ptr {code.let('alloca i8, align 4096')}")
    code.do("call void @inner(ptr %words)")
    code.do("ret void")
    return module


def _write_loop(code: Builder, signature: Signature) -> None:
    shape = Register(element_type(signature.format), 0 if signature.lanes == 1 else signature.lanes, "")
    if signature.returns == "struct":
        code.do(f"%pair = alloca [2 x {shape.type}]")
    code.do("%function = load ptr, ptr %words")
    arrays = [code.field("%words", 16 + 8 * k) for k in range(signature.arity + signature.results)]
    with code.each(code.word("%words", 1), signature.lanes) as i:
        places = [code.offset(array, shape.element, i) for array in arrays]
        sources, destinations = places[: signature.arity], places[signature.arity :]
        inputs = [shape._replace(name=code.let(f"load {shape.type}, ptr {at}, align 1")) for at in sources]
        for result, at in zip(_call(code, signature, inputs, destinations), destinations, strict=False):
            code.do(f"store {shape.type} {result}, ptr {at}, align 1")
    code.do("ret void")


def _call(code: Builder, signature: Signature, inputs: list[Register], destinations: list[str]) -> list[str]:
    """Writes the call. Returns the results that the function has not stored itself."""
    x, arguments = inputs[0], ", ".join(map(str, inputs))
    match signature.returns:
        case "value" if signature.logistic:
            one, negated = splat(x.element, x.lanes, "1.0"), code.let(f"fneg {x}")
            power = x._replace(name=code.let(f"call {x.type} %function({x.type} {negated})"))
            return [code.binary("fdiv", one, code.binary("fadd", power, one)).name]
        case "value":
            return [code.let(f"call {x.type} %function({arguments})")]
        case "registers":
            pair = f"{{{x.type}, {x.type}}}"
            both = code.let(f"call {pair} %function({arguments})")
            return [code.let(f"extractvalue {pair} {both}, {k}") for k in (0, 1)]
        case "struct":
            code.do(f"call void %function(ptr sret([2 x {x.type}]) %pair, {arguments})")
            return [code.let(f"load {x.type}, ptr {code.offset('%pair', x.type, k)}") for k in (0, 1)]
        case "pointers":  # one for each lane
            steps = vector("i64", range(x.lanes)) if x.lanes else "i64 0"
            lanes = (code.let(f"getelementptr {x.element}, ptr {at}, {steps}") for at in destinations)
            first, second = (Register("ptr", x.lanes, pointers) for pointers in lanes)
            code.do(f"call void %function({arguments}, {first}, {second})")
            return []


@cache
def _compile(signature: Signature, address: int) -> tuple[object, Callable[..., object]]:
    """Returns the code, and the loop that runs it.

    Each address gets a loop of its own: a call that has had several targets is predicted more slowly.
    """
    # An AVX2 function expects eight pointers in two ymm registers, not in one zmm register.
    machine = native().capped("avx2" if signature.lanes * signature.format.bits < 512 else "avx512")
    code = Kernel.of_text(loop_module(signature, machine), "loop", machine).place({})
    return code, ctypes.CFUNCTYPE(None, ctypes.c_void_p)(code.address)
