"""ATen's element-wise operations on complex tensors.

The dispatcher has one kernel for all dtypes, and a kernel in Python would make every real product several times as
slow. So these are taken over one level lower. There ATen keeps a pointer to a function of a `TensorIterator` for each
operation, in a "stub". The function that replaces it is machine code, and passes every real call straight on.
"""

import ctypes
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import torch

from nolibm._codegen.llvm.control import in_default_mode
from nolibm._codegen.llvm.machine import host
from nolibm._codegen.llvm.text import Builder, Module, foreign_call
from nolibm._core.formats import COMPLEX_TYPES, Complex, Type
from nolibm._core.locking import COMPILE_LOCK
from nolibm._frontends.fuse.switched import switched_graph
from nolibm._frontends.numpy.lazy import call_python, place_for_ever
from nolibm._frontends.setting import Setting
from nolibm._frontends.torch.direct import TYPE_OF, checked_address, threads_for
from nolibm._frontends.torch.takeover import Takeover, with_writers
from nolibm._math.functions import COMPLEX, FUNCTIONS
from nolibm._math.functions.complex import MOST_FACTORS
from nolibm._runtime.kernels import Kernel
from nolibm._runtime.scheduler import run_job

_INT64 = "x" if sys.platform == "darwin" else "l"  # as C++ spells it in a symbol
_SYMBOLS = {
    "output": f"_ZN2at14TensorIterator16maybe_get_outputE{_INT64}",
    "cast_outputs": "_ZN2at18TensorIteratorBase12cast_outputsEv",
    "dtype": "aoti_torch_get_dtype",
    "for_each": f"_ZN2at18TensorIteratorBase8for_eachEN3c1012function_refIFvPPcPK{3 * _INT64}EEE{_INT64}",
}
_PYTHON = ("PyErr_ExceptionMatches", "PyErr_Clear", "PyErr_SetInterrupt")
_GRAIN = 32768  # ATen's own least number of elements for a thread


class Stub(NamedTuple):
    """`body` takes a trace and the operands. Its result becomes complex, which is how ATen's kernels give it."""

    name: str  # of the operation
    body: Callable[..., Any]
    arity: int = 1
    symbol: str = ""
    takes_reals: bool = False


def _calling(function: str) -> Callable[..., Any]:
    return lambda t, *operands: t.call(function, *operands)


STUBS = [
    *(Stub(name, _calling(name)) for name, function in COMPLEX.items() if name in FUNCTIONS and function.arity == 1),
    Stub("abs", _calling("absolute")),
    Stub("angle", _calling("angle")),
    Stub("mul", _calling("multiply"), 2),
    Stub("div", _calling("divide"), 2, "div_true"),
    Stub("pow", _calling("pow"), 2, "pow_tensor_tensor"),
    Stub("reciprocal", lambda t, z: 1 / z),
    Stub("rsqrt", lambda t, z: 1 / t.call("sqrt", z)),
    Stub("sigmoid", lambda t, z: 1 / (1 + t.call("exp", -z))),
    Stub("sgn", lambda t, z: t.complex.ufunc("sign", z)),
    Stub("polar", lambda t, size, angle: t.complex.polar(size, angle), 2, takes_reals=True),
]
NAMES = frozenset(stub.name for stub in STUBS)
served: set[str] = set()  # the operations whose stubs are replaced now


@cache
def _library() -> Any:
    return ctypes.CDLL(torch._C.__file__)


class _Place(NamedTuple):
    pointer: ctypes.c_void_p  # the first field of a stub, which PyTorch calls on the CPU unless it is null
    original: int


def _find(stub: Stub) -> _Place | None:
    """PyTorch's own function is the one for its instruction set, of which each is a static member of the stub."""
    name, capability = f"{stub.symbol or stub.name}_stub", torch.backends.cpu.get_cpu_capability()
    own, kind = f"_ZN2at6native{len(name)}{name}E", f"{name}_DECLARE_DISPATCH_type"
    members = [capability, *(["AVX2"] if capability == "AVX512" else []), "DEFAULT"]
    for member, iterator in product(members, ("18TensorIteratorBase", "14TensorIterator")):
        symbol = f"_ZN2at6native12DispatchStubIPFvRNS_{iterator}EENS0_{len(kind)}{kind}EE{len(member)}{member}E"
        with suppress(ValueError):  # there is no such symbol
            if original := ctypes.c_void_p.in_dll(_library(), symbol).value:
                return _Place(ctypes.c_void_p.in_dll(_library(), own), original)
    return None


@cache
def _places() -> dict[Stub, _Place]:
    """The result is empty unless this build of PyTorch exports all that is needed."""
    if sys.platform == "win32" or not all(hasattr(_library(), symbol) for symbol in _SYMBOLS.values()):
        return {}
    found = {stub: place for stub in STUBS if (place := _find(stub))}
    return found if len(found) == len(STUBS) else {}


def switch_to(setting: Setting | None) -> None:
    """Replace the stubs, or restore them for None. Where they cannot be found, an audit names their operations."""
    if not (setting or served):
        return
    served.clear()
    for stub, (pointer, original) in _places().items():
        if setting and stub.name not in setting.excluded:
            pointer.value = _replacement(stub, setting.ulp)
            served.add(stub.name)
        else:
            pointer.value = original


@cache
def _replacement(stub: Stub, ulp: float) -> int:
    """The address of a stub's function. Each type's loop is compiled at its first call, and none is ever freed."""
    types, kernels = list(COMPLEX_TYPES.values()), list[Kernel]()
    loops = (ctypes.c_uint64 * len(types))()

    def compile_loop(k: int) -> None:
        with COMPILE_LOCK:
            kernels.append(kernel := _loop(stub, types[k], ulp))
            loops[k] = kernel.address

    def resolve(k: int) -> None:
        try:
            compile_loop(k)
        except KeyboardInterrupt:  # the call is finished first, as PyTorch's own are
            compile_loop(k)
            raise

    library = _library()
    addresses = {name: _address(getattr(library, symbol)) for name, symbol in _SYMBOLS.items()}
    addresses |= {name: _address(getattr(ctypes.pythonapi, name)) for name in _PYTHON}
    addresses |= {"original": _places()[stub].original, "loops": ctypes.addressof(loops)}
    addresses |= {"interrupt": id(KeyboardInterrupt)}
    codes = tuple(getattr(library, f"aoti_torch_dtype_{type}")() for type in types)
    return place_for_ever(_stub_kernel(stub.arity, codes), addresses, resolve)


def _address(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def _loop(stub: Stub, type: Complex, ulp: float) -> Kernel:
    operands = [type.part if stub.takes_reals else type] * stub.arity
    build = partial(switched_graph, lambda t, *x: t.element(stub.body(t, *x), type), operands, ulp)
    return Kernel.of_request(("aten", stub.name, type, ulp), build)


@cache
def _stub_kernel(arity: int, dtypes: tuple[int, ...]) -> Kernel:
    """`void stub(TensorIteratorBase &)`. By now ATen has converted every operand to the type of the output."""
    module = Module(host().triple, "nounwind")
    _write_rows(module.function("internal void @rows(i64 %loop, ptr %data, ptr %strides, i64 %n, i64 %count)"), arity)
    code = module.function("void @stub(ptr %iterator)")
    found = code.let("alloca i32")
    code.do(f"store i32 -1, ptr {found}")
    output = foreign_call(code, code.address("output"), "ptr", "ptr %iterator", "i64 0")
    foreign_call(code, code.address("dtype"), "i32", f"ptr {output}", f"ptr {found}")
    dtype, loops = code.let(f"load i32, ptr {found}"), code.let(f"inttoptr i64 {code.address('loops')} to ptr")
    for k, number in enumerate(dtypes):
        with code.when(code.let(f"icmp eq i32 {dtype}, {number}")):
            load = f"load atomic i64, ptr {code.offset(loops, 'i64', k)} acquire, align 8"
            with code.when(code.let(f"icmp eq i64 {code.let(load)}, 0")), in_default_mode(code, host()):
                call_python(code, str(k))
                _postpone_interrupt(code)
            with code.when(code.let(f"icmp ne i64 {(loop := code.let(load))}, 0")):
                arguments = "ptr %iterator", "ptr @rows", f"i64 {loop}", f"i64 {_GRAIN}"
                foreign_call(code, code.address("for_each"), "void", *arguments)
                _leave_by_call(code, "cast_outputs")  # for an `out` of another type
    _leave_by_call(code, "original")
    code.do("ret void")
    return Kernel.of_text(module, "stub")


def _leave_by_call(code: Builder, function: str) -> None:
    """PyTorch's kernels throw C++ exceptions, which cannot unwind a frame of ours. A tail call leaves none."""
    callee = code.let(f"inttoptr i64 {code.address(function)} to ptr")
    code.do(f"musttail call void {callee}(ptr %iterator)")
    code.give("void")


def _postpone_interrupt(code: Builder) -> None:
    """PyTorch does not look for an exception after a kernel, so Ctrl-C is signalled again for Python to raise."""

    def python(name: str, result: str, *arguments: str) -> str:
        return foreign_call(code, code.address(name), result, *arguments)

    state = python("PyGILState_Ensure", "i32")
    matches = python("PyErr_ExceptionMatches", "i32", f"i64 {code.address('interrupt')}")
    with code.when(code.let(f"icmp ne i32 {matches}, 0")):
        python("PyErr_Clear", "void")
        python("PyErr_SetInterrupt", "void")
    python("PyGILState_Release", "void", f"i32 {state}")


def _write_rows(code: Builder, arity: int) -> None:
    """ATen's loop over rows of n elements. It has the output first, and the strides between rows after the others."""
    pointers, strides, length = (code.let(f"alloca [{size} x i64]") for size in (arity + 1, arity + 1, 1))
    code.set_word(length, 0, "%n")
    with code.each("%count") as row:
        for k, own in enumerate([*range(1, arity + 1), 0]):
            start = code.stepped(code.word("%data", own, "ptr"), row, code.word("%strides", arity + 1 + own))
            code.set_word(pointers, k, start, "ptr")
            code.set_word(strides, k, code.word("%strides", own))
        foreign_call(code, "%loop", "void", *(f"ptr {each}" for each in (pointers, length, strides, "null")))
    code.do("ret void")


def _power_of_number(real: Callable[..., Any], own: Takeover, ulp: float, x: Any, exponent: Any) -> Any:
    """ATen's kernel for a number as the exponent has no stub of this form, so the number becomes a tensor."""
    if not (x.is_complex() or type(exponent) is complex):
        return real(own, ulp, x, exponent)
    if (dtype := torch.result_type(x, exponent)) not in (torch.complex64, torch.complex128) or not served:
        return None
    if exponent not in range(-MOST_FACTORS, MOST_FACTORS + 1) or not x.numel():
        return torch.pow(x.to(dtype), torch.full((), exponent, dtype=dtype, device="cpu"))
    result, size = torch.empty_like(x, dtype=dtype), x.numel()
    z = x if x.dtype is dtype and x.stride() == result.stride() else result.copy_(x)
    operands = checked_address(z), result.data_ptr(), z.itemsize, z.itemsize
    run_job(_whole_power(int(exponent.real), TYPE_OF[dtype]).address, size, operands, *threads_for(size, 0))
    return result


@cache
def _whole_power(exponent: int, type: Type) -> Kernel:
    """A small whole power has a shorter kernel, with the same bits."""
    build = partial(switched_graph, lambda t, z: t.complex.power(z, exponent), [type], 1.0)
    return Kernel.of_request(("aten", "pow", exponent, type), build)


def takeovers(real: dict[Any, Takeover]) -> Iterator[Takeover]:
    """These replace the takeovers of the same operations, to which they pass real operands."""
    power = real[torch.ops.aten.pow.Tensor_Scalar]
    ours = partial(_power_of_number, power.ours)
    yield from with_writers(Takeover(power.op, ours), getattr(power.ours, "in_place", None))
