"""The calls that an audit sees through Python's profiling hook, which also sees names that were imported earlier."""

import cmath
import dis
import math
import sys
from collections.abc import Callable
from functools import lru_cache
from types import FrameType
from typing import Any

import numpy as np

from _nolibm_start import inside, settings
from nolibm._frontends.numpy import dot
from nolibm._frontends.program.findings import library_callers, listeners, module_of, package_of, report

# From the frame of a function that is starting, the operation to report, if any.
Rule = Callable[[FrameType], str | None]

_EXACT_LINALG = frozenset("cross diagonal matrix_transpose outer trace transpose".split())
_NOT_TRANSFORMS = ("shift", "freq", "_len", "_backend", "_workers")
_INEXACT_MATH = frozenset(
    "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 gamma lgamma log log10 log1p log2 "
    "pow sin sinh tan tanh".split()
)
# JAX's primitives that only move values or hold others. XLA may fuse or reorder all the rest.
_EXACT_JAX = frozenset(
    "broadcast_in_dim closed_call concatenate cond copy custom_jvp_call custom_vjp_call device_put dynamic_slice "
    "dynamic_update_slice ffi_call gather jit neg pad pjit reshape rev scan select_n slice split squeeze "
    "stop_gradient transpose while".split()
)
_SORTS = "numpy._core.fromnumeric"
_STABLE = ("stable", "mergesort")


def profile(frame: FrameType, event: str, function: Any) -> None:
    if event == "call":
        if not listeners:  # this thread has outlived the audit
            sys.setprofile(None)
        elif (rule := _rule_of(frame)) and (operation := rule(frame)) and not is_internal(frame.f_back):
            report(package_of(frame).replace("nolibm", "numpy"), operation, frame)  # the switch has `ndarray.dot`
    elif event == "c_call" and (found := _built_in(frame, function)) and not is_internal(frame):
        report(*found, frame)


def is_internal(frame: FrameType | None) -> bool:
    """Whether this frame serves nolibm itself, a library's import, or an operation that has been reported whole."""
    for each in library_callers(frame):
        if package_of(each) in ("nolibm", "importlib") or (_rule_of(each) in _WHOLE and _public(each)):
            return True
    return False


def _rule_of(frame: FrameType) -> Rule | None:
    return _find_rule(frame.f_globals.get("__name__"), frame.f_code.co_qualname)


@lru_cache(maxsize=1 << 14)
def _find_rule(module: str | None, function: str) -> Rule | None:
    package = ".".join(str(module).split(".")[:2])
    return _FUNCTIONS.get((module, function)) or _PACKAGES.get(package)


def _public(frame: FrameType) -> str | None:
    name = frame.f_code.co_qualname
    return f"{module_of(frame).split('.')[1]}.{name}" if name.isidentifier() and name[0] != "_" else None


def _linear_algebra(frame: FrameType) -> str | None:
    return None if frame.f_code.co_name in _EXACT_LINALG else _public(frame)


def _transform(frame: FrameType) -> str | None:
    return None if frame.f_code.co_name.endswith(_NOT_TRANSFORMS) else _public(frame)


def _dtypes(frame: FrameType) -> set[str]:
    """The letters of the operands' dtypes. A list is taken to hold float64."""
    values = [x for value in frame.f_locals.values() for x in (value if type(value) is tuple else [value])]
    return {x.dtype.char if isinstance(x, np.ndarray) else "d" for x in values if isinstance(x, np.ndarray | list)}


def _on_floats(frame: FrameType) -> str | None:
    return frame.f_code.co_name if _dtypes(frame) & set("efdgFDG") else None


def _product(frame: FrameType) -> str | None:
    """The switch serves real products, except in long double."""
    name = frame.f_code.co_name.replace("_method", "dot")
    return name if _dtypes(frame) & set("gFDG" if dot.Installed.is_on else "efdgFDG") else None


def _xla(frame: FrameType) -> str | None:
    """A primitive is bound when it is traced, and so only at the first call of compiled code."""
    name, operands = frame.f_locals["self"].name, frame.f_locals.get("args", ())
    kinds = {str(getattr(x, "dtype", type(x).__name__)) for x in operands}
    is_inexact = any("float" in kind or "complex" in kind for kind in kinds)
    return f"{name} by XLA" if is_inexact and name not in _EXACT_JAX and "nolibm" not in name else None


def _numba(frame: FrameType) -> str | None:
    dispatcher = frame.f_locals["self"]
    causes = [option for option in ("fastmath", "parallel") if dispatcher.targetoptions.get(option)]
    if not settings.current["numba"]:
        causes.append("no switch")
    is_numbas = str(dispatcher.py_func.__module__).startswith("numba.")
    return f"{dispatcher.py_func.__name__}, with {' and '.join(causes)}" if causes and not is_numbas else None


def _built_in(frame: FrameType, function: Any) -> tuple[str, str] | None:
    owner: Any = getattr(function, "__self__", None)
    if owner is math:
        return (
            ("math", function.__name__) if function.__name__ in _INEXACT_MATH and "libm" not in inside.pinned else None
        )
    if owner is cmath:
        return None if function.__name__.startswith("is") else ("cmath", function.__name__)
    if issubclass(type(owner), np.ndarray) and module_of(frame) != _SORTS:  # NumPy's functions have their own rules
        name = function.__name__
        if name == "dot" and owner.dtype.kind in "fc":
            return "numpy", name
        if name == "argsort" and not _asks_for_stable(frame) and _has_ties(np.asarray(owner)):
            return "numpy", "argsort with ties"
        if name in ("partition", "argpartition") and not _serves_a_quantile(frame):
            return "numpy", name
    return None


def _argsort(frame: FrameType) -> str | None:
    given = frame.f_locals
    if given["kind"] in _STABLE or given["stable"] or not isinstance(given["a"], np.ndarray | list | tuple):
        return None  # an object of another class sorts itself, and is seen then
    try:
        x = np.asarray(given["a"])
    except ValueError:  # NumPy is about to raise this itself
        return None
    return "argsort with ties" if _has_ties(x.ravel() if given["axis"] is None else x) else None


def _partition(frame: FrameType) -> str | None:
    return None if _serves_a_quantile(frame) else frame.f_code.co_name


def _asks_for_stable(frame: FrameType) -> bool:
    """The hook is not shown a built-in's arguments. So this reads the names and constants inside the call."""
    places = list(frame.f_code.co_positions())[frame.f_lasti // 2]
    start, end = (places[0], places[2] or 0), (places[1], places[3] or math.inf)
    names, words = {**frame.f_globals, **frame.f_locals}, list[Any]()
    for step in dis.get_instructions(frame.f_code):
        if step.positions and step.positions.lineno and start <= (step.positions[0], step.positions[2] or 0) < end:
            is_constant = step.opcode in dis.hasconst
            word = frame.f_code.co_consts[step.arg or 0] if is_constant else names.get(str(step.argval))
            words += word if type(word) is tuple else [word]
    return any(type(word) is str and word in _STABLE for word in words)


def _has_ties(x: Any) -> bool:
    """Along any axis, since a method does not show which it sorts. NaNs tie with each other."""
    for axis in range(x.ndim if x.dtype.kind in "biufmM" else 0):  # NumPy has one sort for the other types
        ordered = np.moveaxis(np.sort(x, axis), axis, 0)
        if ((ordered[:-1] == ordered[1:]) | (ordered[:-1] != ordered[:-1])).any():
            return True
    return False


def _serves_a_quantile(frame: FrameType) -> bool:
    """A median or a quantile reads only the elements that are in their sorted places."""
    return any(module_of(each) == "numpy.lib._function_base_impl" for each in library_callers(frame))


_PACKAGES: dict[str, Rule] = {
    **dict.fromkeys(("numpy.linalg", "scipy.linalg"), _linear_algebra),
    **dict.fromkeys(("numpy.fft", "scipy.fft", "scipy.fftpack"), _transform),
}
_WHOLE = (_linear_algebra, _transform)
_FUNCTIONS: dict[tuple[str | None, str], Rule] = {
    # NumPy runs these Python functions to learn the operands of the built-in ones.
    **{("numpy._core.multiarray", name): _product for name in ("dot", "vdot", "inner")},
    (dot.__name__, "_method"): _product,
    **{("numpy._core.numeric", name): _on_floats for name in ("convolve", "correlate")},
    (_SORTS, "argsort"): _argsort,
    **{(_SORTS, name): _partition for name in ("partition", "argpartition")},
    ("numpy._core.einsumfunc", "einsum"): _on_floats,
    ("jax._src.core", "Primitive.bind"): _xla,
    ("numba.core.dispatcher", "Dispatcher.compile"): _numba,
    ("numexpr.necompiler", "evaluate"): lambda frame: "evaluate",
    ("tinygrad.tensor", "Tensor.realize"): lambda frame: "its own arithmetic",
}
