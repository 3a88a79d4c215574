"""The loops that stand in for NumPy's own on complex64 and complex128."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial, reduce
from operator import and_, or_
from typing import Any, NamedTuple

import numpy as np

from nolibm._codegen.llvm.machine import host
from nolibm._core.formats import COMPLEX_TYPES, UINT8, Complex
from nolibm._core.ir import Graph, Value, rare, trace, where
from nolibm._frontends.numpy.complex_products import product_loop
from nolibm._frontends.numpy.flagged import DIVIDE, INVALID, OVERFLOW, flagged_loop
from nolibm._frontends.numpy.lazy import keep_for_ever, lazy_loop
from nolibm._math.functions import ALIASES, COMPLEX
from nolibm._math.functions.complex import MOST_FACTORS
from nolibm._runtime.kernels import Kernel

# These ufuncs are made of a function, under whose name they are excluded.
_MADE_OF = {"square": "multiply", "reciprocal": "divide", "sign": "absolute", "float_power": "pow"}
_SMALL_POWERS = range(-MOST_FACTORS, MOST_FACTORS + 1)  # as scalars they have quicker loops, with the same bits


class ComplexSlot(NamedTuple):
    ufunc: np.ufunc
    function: str
    type: Complex


@cache
def complex_slots() -> list[ComplexSlot]:
    names = {name: name for name in COMPLEX} | {alias: name for alias, name in ALIASES.items() if name in COMPLEX}
    found = {getattr(np, name, None): function for name, function in (names | _MADE_OF).items()}
    slots = (ComplexSlot(u, f, t) for u, f in found.items() if isinstance(u, np.ufunc) for t in COMPLEX_TYPES.values())
    return [slot for slot in slots if any(types[0] == slot.type.dtype.char for types in slot.ufunc.types)]


@cache
def complex_loop(slot: ComplexSlot, ulp: float, exponent: int | None = None) -> int:
    """The address of a slot's loop at one bound, or of `power`'s for one scalar exponent."""
    return lazy_loop(partial(_compile, slot, ulp, exponent))


def _compile(slot: ComplexSlot, ulp: float, exponent: int | None) -> int:
    @cache
    def graph() -> Graph:
        from nolibm._frontends.fuse.switched import switched_graph

        def body(t: Any, *operands: Any) -> Any:
            return t.complex.ufunc(slot.ufunc.__name__, *(operands if exponent is None else (operands[0], exponent)))

        return _with_flags(switched_graph(body, [slot.type] * slot.ufunc.nin, ulp), slot.function)

    detours = list(_SMALL_POWERS) if slot.ufunc is np.power and exponent is None else []
    request = "numpy", slot.ufunc.__name__, slot.type, ulp, exponent
    kernel = Kernel.find(request, lambda: flagged_loop(graph(), host(), detours))
    codes = [kernel.place({f"detour{k}": complex_loop(slot, 1.0, n) for k, n in enumerate(detours)})]
    if slot.function == "multiply":
        front = Kernel.find((*request, "front"), lambda: product_loop(graph(), host()))
        codes.append(front.place({"flagged": codes[0].address}))
    return keep_for_ever(*codes)


def _with_flags(graph: Graph, function: str) -> Graph:
    """The graph with a further result, which holds the exceptions to signal. Underflow is not among them."""

    def body(*inputs: Value) -> Sequence[Value]:
        results = graph.expand(*inputs)

        def flags() -> Value:
            is_new_nan = reduce(or_, (y != y for y in results)) & reduce(and_, (x == x for x in inputs))
            is_new_infinity = reduce(or_, (abs(y) == math.inf for y in results))
            is_new_infinity &= reduce(and_, (abs(x) < math.inf for x in inputs))
            if function == "divide":
                cause = where((inputs[-2] == 0) & (inputs[-1] == 0), DIVIDE, OVERFLOW, UINT8)
            else:
                cause = inputs[0].const(DIVIDE if COMPLEX[function].has_poles else OVERFLOW, UINT8)
            return where(is_new_nan, INVALID, 0, UINT8) | where(is_new_infinity, cause, 0)

        is_special = ~(abs(sum(results[1:], results[0])) < math.inf)
        return *results, rare(is_special, inputs[0].const(0, UINT8), flags)

    return replace(trace(graph.function, body, graph.input_types), pairs=graph.pairs)
