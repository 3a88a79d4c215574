"""A shared library's scalar C function, as an array function."""

import ctypes
import os
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nolibm._analysis.check.samples import Space
from nolibm._analysis.check.wide import Reference
from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT32, FLOAT64, Array, Format, Type
from nolibm._core.ufunc import from_c_function
from nolibm._math.functions import FUNCTIONS

_SUFFIXES = {"": FLOAT64, "f": FLOAT32, "l": "long double"}


def is_symbol(spec: str) -> bool:
    return bool(re.search(r"\.(so(\.\d+)*|dylib|dll):[^:]*$", spec.strip()))


def load_symbol(spec: str, fmt: Format, references: Sequence[Reference]) -> Callable[..., Any]:
    """Loads LIBRARY:SYMBOL.

    A library does not tell a symbol's type, so only C's own names can be checked against the format.
    """
    path, _, symbol = spec.strip().rpartition(":")
    try:
        library = ctypes.CDLL(os.path.abspath(path) if os.path.exists(path) else path)
    except OSError as error:
        raise RequestError(f"cannot load {path}: {error}") from None
    try:
        found: Any = library[symbol]
    except (AttributeError, ValueError):
        raise RequestError(f"{path} has no symbol {symbol!r}") from None
    standard = {name + suffix: own for name in FUNCTIONS for suffix, own in _SUFFIXES.items()}
    own = standard.get(symbol, fmt if fmt in (FLOAT32, FLOAT64) else "float32 or float64")
    if own is not fmt:
        raise RequestError(f"{symbol} takes {own}, not {fmt}")
    inputs, results = Space.of(references[0], fmt).types, [y.type or fmt for y in references]
    if len(results) == 1 and inputs in ([fmt], [fmt, fmt]):
        return from_c_function(found, fmt.dtype, len(inputs))
    return _one_at_a_time(found, inputs, results)


def _one_at_a_time(function: Any, inputs: Sequence[Type], results: Sequence[Type]) -> Callable[..., Any]:
    """Calls a C function on each element.

    Of two results, frexp and modf return one and store the other, while sincos stores both.
    """
    kinds = [np.ctypeslib.as_ctypes_type(type.dtype) for type in (*inputs, results[0])]
    function.restype, function.argtypes = kinds.pop(), kinds + [ctypes.c_void_p] * 2 * (len(results) - 1)

    def call(*arrays: Array) -> Any:
        rows, count = zip(*(x.tolist() for x in arrays), strict=True), len(arrays[0])
        if len(results) == 1:
            return np.array([function(*row) for row in rows], results[0].dtype)
        stored = np.full((2, count), -1, np.int64)  # with room for any type, and a mark that no result has
        first, second = (range(cells.ctypes.data, cells.ctypes.data + 8 * count, 8) for cells in stored)
        returned = [function(*row, a, b) for row, a, b in zip(rows, first, second, strict=True)]
        one, other = stored.view(results[1].dtype)[:, :: 64 // results[1].bits]
        return (np.array(returned, results[0].dtype), one) if (stored[1] == -1).all() else (one, other)

    return call
