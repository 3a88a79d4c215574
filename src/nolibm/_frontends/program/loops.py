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
from nolibm._core.ufunc import Loop
from nolibm._frontends.numpy.lazy import call_python, place_for_ever
from nolibm._frontends.program.calls import is_internal
from nolibm._frontends.program.findings import listeners, report
from nolibm._runtime.kernels import Kernel

_INEXACT = (
    "sin cos tan arcsin arccos arctan arctan2 sinh cosh tanh arcsinh arccosh arctanh exp exp2 expm1 log log2 log10 "
    "log1p logaddexp logaddexp2 power float_power cbrt hypot matmul vecdot matvec vecmat"
).split()
_INEXACT_IF_COMPLEX = "absolute divide multiply reciprocal sign sqrt square".split()


def numpys() -> Iterator[Loop]:
    """NumPy's loops whose bits may differ by machine."""
    for names, letters in ((_INEXACT, "efdgFDG"), (_INEXACT_IF_COMPLEX, "FDG")):
        for ufunc in [getattr(np, name) for name in names if hasattr(np, name)]:
            yield from (Loop(ufunc, types) for types in ufunc.types if types[0] in letters)


def scipys() -> Iterator[Loop]:
    ufuncs = {each for each in vars(sys.modules["scipy.special._ufuncs"]).values() if isinstance(each, np.ufunc)}
    return (Loop(ufunc, types) for ufunc in ufuncs for types in ufunc.types)


@contextmanager
def spying(library: str, loops: Iterator[Loop]) -> Iterator[None]:
    """A loop that a switch replaces meanwhile is left to the switch."""
    placed = []
    try:
        with COMPILE_LOCK:
            for loop in loops:
                if _is_in_a_file(original := loop.address()):
                    placed.append((loop, original, spy := _spy(library, loop, original)))
                    loop.replace(spy)
        yield
    finally:
        with COMPILE_LOCK:
            for loop, original, spy in placed:
                if loop.address() == spy:
                    loop.replace(original)


def _is_in_a_file(address: int) -> bool:
    """A library's own loop was loaded from a file, and none of nolibm's was."""
    found = (ctypes.c_void_p * 4)()
    if sys.platform == "win32":  # 6 asks for the module at an address, and takes no reference to it
        return bool(ctypes.windll.kernel32.GetModuleHandleExW(6, ctypes.c_void_p(address), found))
    return bool(ctypes.pythonapi.dladdr(ctypes.c_void_p(address), found))


@cache
def _spy(library: str, loop: Loop, original: int) -> int:
    """It is never freed, since a thread may be inside it, or a switch may keep it as the library's own loop."""
    operation = f"{loop.ufunc.__name__} of {np.dtype(loop.types[0])}"
    return place_for_ever(_kernel(), {"loop": original}, partial(_notice, library, operation))


def _notice(library: str, operation: str, _: int) -> None:
    if listeners and not is_internal(frame := sys._getframe().f_back) and frame:
        report(library, operation, frame)


@cache
def _kernel() -> Kernel:
    module = Module(host().triple, "nounwind")
    code = module.function(f"void @spy({LOOP_PARAMETERS})")
    with in_default_mode(code, host()):
        call_python(code, "0")
    foreign_call(code, code.address("loop"), "void", LOOP_PARAMETERS)
    code.do("ret void")
    return Kernel.of_text(module, "spy")
