"""Replacing the inner loops of NumPy's ufuncs. Everything around a loop stays NumPy's.

Each loop is first a callback, which compiles the real one and steps aside. No loop is ever freed, since some thread may
still be inside it; there are at most three for each function and format.
"""

import atexit
import ctypes
import math
import os
import threading
from collections.abc import Callable
from functools import cache, partial, reduce
from operator import and_, or_
from typing import Any, NamedTuple

import numpy as np

from nolibm._arrays.call import runnable_ops
from nolibm._arrays.mode import default_mode
from nolibm._backends.llvm.flagged import DIVIDE, INVALID, OVERFLOW, UNDERFLOW, Detour, compile_flagged_loop
from nolibm._backends.llvm.machine import host
from nolibm._blocks.bits import is_outside
from nolibm._catalog import build
from nolibm._formats import FLOAT16, FLOAT32, FLOAT64, UINT8, Format
from nolibm._functions import ALIASES, FUNCTIONS, Function
from nolibm._integrations.switch import best_ulp, parse_tier
from nolibm._ir import Accuracy, Graph, Value, rare, trace, where
from nolibm._restorer import Restorer
from nolibm._ufunc import replace_loop

# NumPy's own are exact, and as quick or quicker.
_LEFT = frozenset({"sqrt", "floor", "ceil", "trunc", "rint", "copysign", "nextafter", "ldexp", "frexp", "modf"})
_LOOP = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4)
_lock = threading.RLock()
_ulp: float | None = None  # of what is installed
_originals: dict["Slot", int] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


class Slot(NamedTuple):
    ufunc: np.ufunc
    function: Function
    fmt: Format

    def put(self, loop: int) -> int | None:
        return replace_loop(self.ufunc, self.fmt.dtype, loop)


@cache
def slots() -> list[Slot]:
    names = {name: name for name in FUNCTIONS} | ALIASES
    found = {getattr(np, name): FUNCTIONS[own] for name, own in names.items() if own not in _LEFT and hasattr(np, name)}
    every = [Slot(ufunc, function, fmt) for ufunc, function in found.items() for fmt in (FLOAT16, FLOAT32, FLOAT64)]
    return [*every, Slot(np.float_power, FUNCTIONS["pow"], FLOAT64)]


def install(ulp: Any) -> Restorer:
    tier = parse_tier(ulp, ((slot.ufunc.__name__, slot.function) for slot in slots()))
    return Restorer(partial(switch_to, switch_to(tier)))


def switch_to(ulp: float | None) -> float | None:
    """Returns the bound that held before."""
    global _ulp
    with _lock:
        if ulp is not None and not _originals:
            _find_originals()
        for slot, original in _originals.items():
            slot.put(original if ulp is None else _loop(slot, ulp).address)
        before, _ulp = _ulp, ulp
    return before


def _find_originals() -> None:
    """Each ufunc must call a replacement, even after it has run. The probe passes every call on, for other threads."""
    found = {}
    for slot in slots():
        probe, x = _Probe(), np.ones(2, slot.fmt.dtype)
        with np.errstate(all="ignore"):
            slot.ufunc(*[x] * slot.ufunc.nin)
            with probe.ready:
                probe.original = slot.put(_keep(probe.run))
            if probe.original:
                try:
                    slot.ufunc(*[x] * slot.ufunc.nin)
                finally:
                    slot.put(probe.original)
        if not (probe.original and probe.called):
            raise RuntimeError(
                f"NumPy {np.__version__} does not let the {slot.fmt} loop of {slot.ufunc.__name__} be replaced, so "
                "nothing was installed; call nolibm's functions, or use nolibm.fuse"
            )
        found[slot] = probe.original
    _has_exact_half_power()  # while the loops are still NumPy's
    _originals.update(found)
    atexit.register(switch_to, None)  # a callback cannot run once Python is gone


class _Probe:
    def __init__(self) -> None:
        self.ready, self.called = threading.Lock(), False
        self.original: int | None = None

    def run(self, *arguments: int) -> None:
        with self.ready:
            self.called = True
        _LOOP(self.original or 0)(*arguments)


def _keep(callback: Callable[..., None]) -> int:
    """Its address, which stays good for ever."""
    function = _LOOP(callback)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(function))
    return ctypes.cast(function, ctypes.c_void_p).value or 0


class _Loop:
    """One slot's loop at one bound."""

    def __init__(self, slot: Slot, ulp: float) -> None:
        self.slot, self.ulp = slot, ulp
        self.address = self._callback = _keep(self._compile_and_run)

    def _compile_and_run(self, *arguments: int) -> None:
        """No exception can pass through NumPy. If one comes, NumPy's loop fills the result, and Python prints it."""
        loop = _originals[self.slot]
        try:
            with _lock, np.errstate(all="ignore"), default_mode():
                if self.address == self._callback:
                    self._compile()
                if _ulp == self.ulp:
                    self.slot.put(self.address)
                loop = self.address
                np.add(np.zeros(1), 0.0)  # this clears whatever flags compiling has raised
        finally:
            _LOOP(loop)(*arguments)

    def _compile(self) -> None:
        slot = self.slot
        ulp = best_ulp(slot.function, slot.fmt, self.ulp)
        graph = _with_flags(build(slot.function, slot.fmt, Accuracy(ulp), runnable_ops("standard")), slot)
        exact = (2.0, 0.5, -1.0) if _has_exact_half_power() else (2.0,)
        shortened = slot.ufunc is np.power and slot.fmt is not FLOAT16
        code = compile_flagged_loop(graph, host(), Detour(_originals[slot], exact) if shortened else None)
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(code))
        self.address = code.address


@cache
def _loop(slot: Slot, ulp: float) -> _Loop:
    return _Loop(slot, ulp)


@cache
def _has_exact_half_power() -> bool:
    """Whether NumPy's loop turns a scalar exponent of 1/2 into a square root, as it does from some release on."""
    with np.errstate(all="ignore"):
        return bool(np.isnan(np.power(np.full(2, -math.inf), 0.5)).all())


def _with_flags(graph: Graph, slot: Slot) -> Graph:
    """With a second result: the exceptions that IEEE 754 asks for. They follow from the arguments and the first."""
    fmt, record = slot.fmt, slot.function

    def body(*inputs: Value) -> tuple[Value, Value]:
        (result,) = inputs[0].tracer.inline(graph, inputs)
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

    return trace(graph.function, body, graph.input_types)
