"""The ufuncs that an audit sees. No hook of Python's shows them, so a spy is put in front of their inner loops."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

import numpy as np

from nolibm._codegen.llvm.control import in_default_mode
from nolibm._codegen.llvm.machine import host
from nolibm._codegen.llvm.strided import LOOP_PARAMETERS
from nolibm._codegen.llvm.text import Module, foreign_call
from nolibm._core.locking import COMPILE_LOCK
from nolibm._core.ufunc import _Head
from nolibm._frontends.numpy.lazy import _PYTHON
from nolibm._frontends.program.calls import is_internal
from nolibm._frontends.program.findings import listeners, report
from nolibm._runtime.kernels import Kernel

_INEXACT = (
    "sin cos tan arcsin arccos arctan arctan2 sinh cosh tanh arcsinh arccosh arctanh exp exp2 expm1 log log2 log10 "
    "log1p logaddexp logaddexp2 power float_power cbrt hypot matmul vecdot matvec vecmat"
).split()
_INEXACT_IF_COMPLEX = "absolute divide multiply reciprocal sign sqrt square".split()


def numpys() -> Iterator[tuple[np.ufunc, int]]:
    """Each ufunc whose bits may differ by machine, with the position of such a loop."""
    for names, letters in ((_INEXACT, "efdgFDG"), (_INEXACT_IF_COMPLEX, "FDG")):
        for ufunc in [getattr(np, name) for name in names if hasattr(np, name)]:
            yield from ((ufunc, k) for k, types in enumerate(ufunc.types) if types[0] in letters)


def scipys() -> Iterator[tuple[np.ufunc, int]]:
    ufuncs = {each for each in vars(sys.modules["scipy.special._ufuncs"]).values() if isinstance(each, np.ufunc)}
    return ((ufunc, k) for ufunc in ufuncs for k in range(ufunc.ntypes))


@contextmanager
def spying(library: str, loops: Iterator[tuple[np.ufunc, int]]) -> Iterator[None]:
    """A loop that a switch replaces meanwhile is left to the switch."""
    placed = []
    try:
        with COMPILE_LOCK:
            for ufunc, position in loops:
                table = ctypes.cast(
                    _Head.from_address(id(ufunc)).functions_and_data[0], ctypes.POINTER(ctypes.c_void_p)
                )
                if (loop := table[position]) and _is_in_a_file(loop):
                    placed.append((table, position, loop, spy := _spy(library, ufunc, position, loop)))
                    table[position] = spy
        yield
    finally:
        with COMPILE_LOCK:
            for table, position, loop, spy in placed:
                if table[position] == spy:
                    table[position] = loop


def _is_in_a_file(address: int) -> bool:
    """A library's own loop was loaded from a file, and none of nolibm's was."""
    found = (ctypes.c_void_p * 4)()
    if sys.platform == "win32":  # 6 asks for the module at an address, and takes no reference to it
        return bool(ctypes.windll.kernel32.GetModuleHandleExW(6, ctypes.c_void_p(address), found))
    return bool(ctypes.pythonapi.dladdr(ctypes.c_void_p(address), found))


@cache
def _spy(library: str, ufunc: np.ufunc, position: int, loop: int) -> int:
    """It is never freed, since a thread may be inside it, or a switch may keep it as the library's own loop."""
    notice = partial(_notice, library, f"{ufunc.__name__} of {np.dtype(ufunc.types[position][0])}")
    python = {name: ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value or 0 for name in _PYTHON}
    code = _kernel().place(python | {"loop": loop, "notice": id(notice)})
    ctypes.pythonapi.Py_IncRef(ctypes.py_object((code, notice)))
    return code.address


def _notice(library: str, operation: str) -> None:
    if listeners and not is_internal(frame := sys._getframe().f_back) and frame:
        report(library, operation, frame)


@cache
def _kernel() -> Kernel:
    module = Module(host().triple, "nounwind")
    code = module.function(f"void @spy({LOOP_PARAMETERS})")

    def python(name: str, result: str, *arguments: str) -> str:
        return foreign_call(code, code.address(name), result, *arguments)

    with in_default_mode(code, host()):
        state = python("PyGILState_Ensure", "i32")
        with code.when(code.let(f"icmp eq ptr {python('PyErr_Occurred', 'ptr')}, null")):
            result = python("PyObject_CallNoArgs", "ptr", f"i64 {code.address('notice')}")
            python("Py_DecRef", "void", f"ptr {result}")
        python("PyGILState_Release", "void", f"i32 {state}")
    foreign_call(code, code.address("loop"), "void", LOOP_PARAMETERS)
    code.do("ret void")
    return Kernel.of_text(module, "spy")
