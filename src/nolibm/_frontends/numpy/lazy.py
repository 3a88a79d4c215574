"""An inner loop for a ufunc that stands for another, which Python finds or compiles at the first call.

Unlike a ctypes callback, it leaves an exception set, and NumPy raises that when the ufunc returns. It also leaves the
floating-point flags as it found them, and every later call passes through without touching Python.
"""

import ctypes
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from nolibm._codegen.llvm.control import in_default_mode
from nolibm._codegen.llvm.machine import host
from nolibm._codegen.llvm.strided import LOOP_PARAMETERS
from nolibm._codegen.llvm.text import Builder, Module, foreign_call
from nolibm._core.locking import COMPILE_LOCK
from nolibm._core.ufunc import Loop
from nolibm._runtime.kernels import Kernel

_PYTHON = (
    "PyGILState_Ensure",
    "PyGILState_Release",
    "PyErr_Occurred",
    "Py_DecRef",
    "PyLong_FromVoidPtr",
    "PyObject_CallOneArg",
    "PyMem_RawMalloc",
    "PyMem_RawFree",
)


def lazy_loop(compile_loop: Callable[[], int]) -> int:
    """The address of such a loop. `compile_loop` gives the other's, once, and holds the lock for compiling meanwhile.

    Neither loop is ever freed, since a thread may be inside.
    """
    target = ctypes.c_uint64()

    def find() -> None:
        with COMPILE_LOCK, np.errstate(all="ignore"):
            target.value = target.value or compile_loop()

    def resolve(_: int) -> None:
        try:
            find()
        finally:  # After Ctrl-C the call is finished before it raises, as NumPy's own are. A second Ctrl-C gives up.
            find()

    return place_for_ever(_kernel(), {"target": ctypes.addressof(target)}, resolve)


def keep_for_ever(*codes: Any) -> int:
    """Ends the compiling of a lazy loop. It keeps each piece of placed code, and returns the last one's address."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(codes))
    np.add(np.zeros(1), 0.0)  # this clears any flag that compiling has raised in the x87 unit, which NumPy reads too
    return int(codes[-1].address)


def probed(loop: Loop) -> int:
    """Returns the address of a library's own loop, once a probe has shown that its ufunc would call a replacement."""
    ufunc, dtype = loop.ufunc, loop.dtypes[0]
    operands, calls = [np.full((2, 2), 0.5, dtype)] * ufunc.nin, []

    def pass_on() -> int:
        calls.append(True)  # another thread waits for the lock, which this one holds until `original` is known
        return original or 0

    with np.errstate(all="ignore"):
        ufunc(*operands)  # a ufunc might keep the loop that it has run
        if original := loop.replace(lazy_loop(pass_on)):
            try:
                ufunc(*operands)
            finally:
                loop.replace(original)
    if not (original and calls):
        raise RuntimeError(
            f"NumPy {np.__version__} does not let the {dtype} loop of {ufunc.__name__} be replaced, so "
            "nothing was installed; call nolibm's functions, or use nolibm.fuse"
        )
    return original


def place_for_ever(kernel: Kernel, addresses: Mapping[str, int], function: Callable[[int], None]) -> int:
    """Map a kernel that may use Python's own functions, and call this one through `call_python`."""
    code = kernel.place({**_python_addresses(), **addresses, "function": id(function)})
    ctypes.pythonapi.Py_IncRef(ctypes.py_object((code, function)))
    return code.address


@cache
def _python_addresses() -> dict[str, int]:
    return {name: ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value or 0 for name in _PYTHON}


def call_python(code: Builder, word: str) -> None:
    """Call the kernel's Python function with an i64, from a thread that may lack the GIL. An exception stays set."""

    def python(name: str, result: str, *arguments: str) -> str:
        return foreign_call(code, code.address(name), result, *arguments)

    state = python("PyGILState_Ensure", "i32")
    # NumPy goes on calling a loop that has failed, once for each part of the arrays.
    with code.when(code.let(f"icmp eq ptr {python('PyErr_Occurred', 'ptr')}, null")):
        number = python("PyLong_FromVoidPtr", "ptr", f"i64 {word}")
        with code.when(code.let(f"icmp ne ptr {number}, null")):
            result = python("PyObject_CallOneArg", "ptr", f"i64 {code.address('function')}", f"ptr {number}")
            for each in (result, number):
                python("Py_DecRef", "void", f"ptr {each}")
    python("PyGILState_Release", "void", f"i32 {state}")


@cache
def _kernel() -> Kernel:
    module = Module(host().triple, "nounwind")
    code = module.function(f"void @lazy({LOOP_PARAMETERS})")
    cell = code.let(f"inttoptr i64 {code.address('target')} to ptr")

    def target() -> str:
        return code.let(f"load atomic i64, ptr {cell} acquire, align 8")

    with code.when(code.let(f"icmp eq i64 {target()}, 0")), in_default_mode(code, host()):
        call_python(code, "0")
    with code.when(code.let(f"icmp ne i64 {(loop := target())}, 0")):
        foreign_call(code, loop, "void", LOOP_PARAMETERS)
    code.do("ret void")
    return Kernel.of_text(module, "lazy")
