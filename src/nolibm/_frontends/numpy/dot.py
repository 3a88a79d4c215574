"""`np.dot`, `ndarray.dot`, `np.inner` and `np.vdot`, which call BLAS directly, sent to the loop of `np.matmul` instead.

Each function is a dispatcher that holds its implementation. That is what is replaced, so names that were imported
earlier follow too, as does whatever NumPy builds on them, such as `tensordot` and `cov`.
"""

import ctypes
import gc
from functools import cache, wraps
from typing import Any

import numpy as np
from numpy import ndarray

from nolibm._core.formats import FLOAT16, FLOAT32, FLOAT64, Array
from nolibm._core.ufunc import make_ufunc
from nolibm._frontends.numpy.products import product_loop

_FLOATS = {fmt.dtype: fmt for fmt in (FLOAT16, FLOAT32, FLOAT64)}
_METHOD = ndarray.dot
_DOT, _INNER, _VDOT = (function._implementation for function in (np.dot, np.inner, np.vdot))  # type: ignore[union-attr]


class Installed:
    is_on = False


@cache
def _ufunc(dtype: np.dtype[Any]) -> np.ufunc:
    """It differs from `np.matmul` in its name, which programs look for in warnings."""
    return make_ufunc(
        "dot", product_loop("matmul", _FLOATS[dtype]), [dtype] * 3, 2, None, None, b"(n?,k),(k,m?)->(n?,m?)"
    )


def _product(a: Array, b: Array) -> Any:
    """`np.dot` of arrays that have axes and fit each other."""
    if b.ndim <= 2:
        return _ufunc(np.promote_types(a.dtype, b.dtype))(a, b, order="C")
    kept = *b.shape[:-2], b.shape[-1]
    return _product(a, np.moveaxis(b, -2, 0).reshape(b.shape[-2], -1)).reshape(*a.shape[:-1], *kept)


def _fits(a: Array, b: Array) -> bool:
    """Whether their product has sums, in a format that nolibm serves."""
    if not (a.ndim and b.ndim and a.size and b.size and a.shape[-1] == b.shape[-2 if b.ndim > 1 else 0]):
        return False
    return a.dtype.kind in "biuf" and b.dtype.kind in "biuf" and np.promote_types(a.dtype, b.dtype) in _FLOATS


@wraps(_DOT)
def _dot(a: Any, b: Any, out: Any = None) -> Any:
    """NumPy keeps every call that is an error, so the errors stay its own."""
    if type(a) is type(b) is ndarray and out is None and a.dtype is b.dtype in _FLOATS and max(a.ndim, b.ndim) < 3:
        try:  # the usual call, in which every line shows
            return _ufunc(a.dtype)(a, b)
        except ValueError:
            pass
    x, y = np.asanyarray(a), np.asanyarray(b)
    if not _fits(x, y):
        return _DOT(a, b, out)
    result = _product(np.asarray(x), np.asarray(y))
    if out is None:
        owner = y if type(x) is not type(y) and y.__array_priority__ > x.__array_priority__ else x
        return ndarray.__array_wrap__(owner, result) if result.ndim else result
    if not (isinstance(out, ndarray) and out.flags.carray and (out.shape, out.dtype) == (result.shape, result.dtype)):
        return _DOT(a, b, out)
    np.asarray(out)[...] = result
    return out if out.ndim else result


@wraps(_METHOD)
def _method(self: Array, /, b: Any, out: Any = None) -> Any:
    return _dot(self, b, out)


@wraps(_INNER)
def _inner(a: Any, b: Any, /) -> Any:
    x, y = np.asanyarray(a), np.asanyarray(b)
    columns = ndarray.swapaxes(y, -1, -2) if y.ndim > 1 else y
    return _dot(x, columns) if _fits(x, columns) else _INNER(a, b)


@wraps(_VDOT)
def _vdot(a: Any, b: Any, /) -> Any:
    x, y = np.asarray(a).ravel(), np.asarray(b).ravel()
    return _product(x, y) if _fits(x, y) else _VDOT(a, b)


@cache
def _fields() -> list[tuple[ctypes.c_size_t, Any, Any]]:
    """The word in which each dispatcher holds its implementation, with NumPy's and ours. Both are kept for ever."""
    found: list[tuple[ctypes.c_size_t, Any, Any]] = []
    for dispatcher, theirs, ours in ((np.dot, _DOT, _dot), (np.inner, _INNER, _inner), (np.vdot, _VDOT, _vdot)):
        words = [ctypes.c_size_t.from_address(id(dispatcher) + k) for k in range(0, type(dispatcher).__basicsize__, 8)]
        if len(holders := [word for word in words if word.value == id(theirs)]) != 1:
            raise RuntimeError(
                f"NumPy {np.__version__} does not let {theirs.__name__} be replaced, so nothing was installed; "
                'pass exclude="matmul"'
            )
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(ours))
        found.append((holders[0], theirs, ours))
    return found


def switch_to(is_on: bool) -> None:
    if is_on != Installed.is_on:
        for word, theirs, ours in _fields():
            word.value = id(ours if is_on else theirs)
        (attributes,) = gc.get_referents(vars(ndarray))  # a built-in type has no other way to its dictionary
        attributes["dot"] = _method if is_on else _METHOD
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(ndarray))
        Installed.is_on = is_on
