"""Compiled graphs. A kernel lives while something uses it, or while it is among the latest asked for."""

from collections import deque
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from nolibm._codegen.llvm.jit import compile_kernel
from nolibm._codegen.llvm.machine import Machine, host
from nolibm._codegen.llvm.memory import Code
from nolibm._core.ir import Graph
from nolibm._core.locking import COMPILE_LOCK
from nolibm._core.ufunc import make_ufunc, owner_of

_alive: WeakValueDictionary[tuple[str, Machine], Code] = WeakValueDictionary()
_latest: deque[Code] = deque(maxlen=64)  # so that a function which is fused anew for each call compiles only once


def compile_graph(graph: Graph, machine: Machine | None = None) -> np.ufunc:
    """The graph as a ufunc, compiled once however many threads ask."""
    key = graph.digest, machine or host()
    with COMPILE_LOCK:
        code = _alive[key] = _alive.get(key) or compile_kernel(graph, key[1])
        if code in _latest:
            _latest.remove(code)
        _latest.append(code)
    dtypes, inputs = [type.dtype for type in (*graph.input_types, *graph.output_types)], len(graph.input_types)
    untyped = [np.dtype(f"V{dtype.itemsize}") for dtype in dtypes]
    on_bytes = make_ufunc(graph.function, code.address, untyped, inputs, code)
    return make_ufunc(graph.function, code.address, dtypes, inputs, (on_bytes, untyped))


def loop_of(kernel: np.ufunc) -> int:
    """The address of its inner loop."""
    code: Code = owner_of(owner_of(kernel)[0])
    return code.address


def run_unaligned(kernel: np.ufunc, *arrays: np.ndarray[Any, Any]) -> None:
    """Run on inputs and outputs of exactly the kernel's dtypes, at any address.

    NumPy copies unaligned numbers through buffers, which the loops do not need. Untyped elements are never unaligned.
    """
    on_bytes, untyped = owner_of(kernel)
    on_bytes(*map(np.ndarray.view, arrays, untyped))
