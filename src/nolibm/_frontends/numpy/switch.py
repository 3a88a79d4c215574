"""Replacing the inner loops of NumPy's ufuncs. Everything around a loop stays NumPy's.

Each loop compiles at its first call. None is ever freed, since some thread may still be inside it; there are at most
three for each function and format, besides those for constant exponents.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from nolibm._codegen.llvm.machine import host
from nolibm._core.formats import FLOAT16, FLOAT32, FLOAT64, Format, Type, parts_of
from nolibm._core.ir import Accuracy, Value
from nolibm._core.locking import COMPILE_LOCK
from nolibm._core.ufunc import Loop
from nolibm._frontends.numpy import dot
from nolibm._frontends.numpy.complex import complex_loop, complex_slots
from nolibm._frontends.numpy.flagged import flagged_loop, with_flags
from nolibm._frontends.numpy.lazy import keep_for_ever, lazy_loop, probed
from nolibm._frontends.numpy.products import SIGNATURES, product_loop
from nolibm._frontends.setting import Setting
from nolibm._frontends.switch import parse_exclude, parse_tier
from nolibm._math.blocks.simple_powers import SIMPLE_POWERS, with_simple_powers
from nolibm._math.catalog import best_ulp, build, suited
from nolibm._math.functions import ALIASES, FUNCTIONS, Function
from nolibm._runtime.call import runnable_ops
from nolibm._runtime.kernels import Kernel

# NumPy's own are exact, and as quick or quicker.
_LEFT = frozenset({"sqrt", "floor", "ceil", "trunc", "rint", "copysign", "nextafter", "ldexp", "frexp", "modf"})
# As scalar exponents these have loops of their own, which are quicker and give the same bits.
_CONSTANT_POWERS: dict[float, Callable[[Value], Value]] = {**SIMPLE_POWERS, 0: lambda x: x.const(1), 1: lambda x: x}
_originals: dict[tuple[np.ufunc, Type], int] = {}
_FORMATS = FLOAT16, FLOAT32, FLOAT64
_PRODUCTS = [(getattr(np, name), fmt) for name in SIGNATURES if hasattr(np, name) for fmt in _FORMATS]


class Slot(NamedTuple):
    ufunc: np.ufunc
    function: Function
    fmt: Format


@cache
def slots() -> list[Slot]:
    names = {name: name for name in FUNCTIONS} | ALIASES
    found = {getattr(np, name): FUNCTIONS[own] for name, own in names.items() if own not in _LEFT and hasattr(np, name)}
    every = [Slot(each, f, fmt) for each, f in found.items() if isinstance(each, np.ufunc) for fmt in _FORMATS]
    return [*every, Slot(np.float_power, FUNCTIONS["pow"], FLOAT64)]


def install(ulp: Any, exclude: Any = ()) -> None:
    names = {name: [slot.function.name] for slot in slots() for name in (slot.ufunc.__name__, slot.function.name)}
    names |= {name: [slot.function] for slot in complex_slots() for name in (slot.ufunc.__name__, slot.function)}
    excluded = parse_exclude(exclude, names | {"matmul": ["matmul"]})
    served = [(slot.ufunc.__name__, slot.function) for slot in slots() if slot.function.name not in excluded]
    switch_to(Setting(parse_tier(ulp, served), excluded))


def switch_to(setting: Setting | None) -> None:
    """Install the switch, or remove it for None."""
    with COMPILE_LOCK:
        if setting and not _originals:
            places: list[tuple[np.ufunc, Type]] = [*((slot.ufunc, slot.fmt) for slot in slots()), *_PRODUCTS]
            places += [(slot.ufunc, slot.type) for slot in complex_slots()]
            _originals.update({place: probed(_place(*place)) for place in places})
        loops, has_products = dict(_originals), setting is not None and "matmul" not in setting.excluded
        if setting:
            served = (slot for slot in slots() if slot.function.name not in setting.excluded)
            loops |= {(slot.ufunc, slot.fmt): _loop(slot, setting.ulp) for slot in served}
            in_complex = (slot for slot in complex_slots() if slot.function not in setting.excluded)
            loops |= {(slot.ufunc, slot.type): complex_loop(slot, setting.ulp) for slot in in_complex}
        if has_products:
            loops |= {(ufunc, fmt): product_loop(ufunc.__name__, fmt) for ufunc, fmt in _PRODUCTS}
        dot.switch_to(has_products)
        for (ufunc, fmt), loop in loops.items():
            _place(ufunc, fmt).replace(loop)


def _place(ufunc: np.ufunc, type: Type) -> Loop:
    """The magnitude of a complex number is the one result that differs in type from its operand."""
    result = parts_of(type)[0] if ufunc is np.absolute else type
    return Loop(ufunc, f"{type.dtype.char * ufunc.nin}->{result.dtype.char}")


@cache
def _loop(slot: Slot, ulp: float, exponent: float | None = None) -> int:
    """The address of a slot's loop at one bound, or of `power`'s for one scalar exponent."""
    return lazy_loop(partial(_compile, slot, ulp, exponent))


def _compile(slot: Slot, ulp: float, exponent: float | None) -> int:
    fmt, is_power = slot.fmt, slot.ufunc is np.power and not slot.fmt.is_narrow
    ops = runnable_ops("standard")

    def body(*inputs: Value) -> Value:
        if exponent is not None:
            return _CONSTANT_POWERS[exponent](inputs[0])
        accuracy = Accuracy(best_ulp(slot.function, fmt, ulp))
        graph = build(slot.function, fmt, accuracy, suited(slot.function, fmt, accuracy, ops, host().kind))
        (result,) = inputs[0].tracer.inline(graph, inputs)
        return with_simple_powers(inputs[0], inputs[1], result) if is_power else result

    detours = list(_CONSTANT_POWERS) if is_power and exponent is None else []
    request = "numpy", slot.ufunc.__name__, fmt, ulp, exponent
    kernel = Kernel.find(request, lambda: flagged_loop(with_flags(body, slot.function, fmt), host(), detours))
    code = kernel.place({f"detour{k}": _loop(slot, 1.0, y) for k, y in enumerate(detours)})
    return keep_for_ever(code)
