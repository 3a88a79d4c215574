"""Matrix products of NumPy arrays, with the shapes and broadcasting of `np.matmul`."""

import ctypes
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from nolibm._core.errors import RequestError
from nolibm._core.formats import Array, Format
from nolibm._runtime.mode import default_mode
from nolibm._runtime.products import Layout, Product
from nolibm._runtime.scheduler import default_threads

_Shape = tuple[int, ...]


class Planned(NamedTuple):
    shape: _Shape
    dtype: np.dtype[Any]  # of the sums
    product: Product | None  # None if there are no terms


def result_shape(a: _Shape, b: _Shape) -> _Shape:
    if not (a and b):
        raise RequestError(f"matmul needs operands with at least one axis, not of shapes {a} and {b}; use * to scale")
    if a[-1] != (depth := b[-2 if len(b) > 1 else 0]):
        raise RequestError(f"matmul cannot multiply shapes {a} and {b}: a row has {a[-1]} terms, and a column {depth}")
    try:
        stack = np.broadcast_shapes(a[:-2], b[:-2])
    except ValueError:
        raise RequestError(f"matmul cannot broadcast the stacks of shapes {a} and {b} together") from None
    return (*stack, *a[-2:-1], *(b[-1:] if len(b) > 1 else ()))


def dense_strides(shape: _Shape, size: int) -> _Shape:
    """The strides of a contiguous array whose elements have this size."""
    strides = []
    for length in reversed(shape):
        strides.append(size)
        size *= length
    return tuple(reversed(strides))


def broadcast_strides(shape: _Shape, strides: _Shape, rank: int) -> _Shape:
    """The strides of an array that is repeated to fill a larger shape, which has so many axes."""
    own = [0 if length == 1 else stride for length, stride in zip(shape, strides, strict=True)]
    return (*[0] * (rank - len(shape)), *own)


def broadcast_layout(shape: _Shape, strides: _Shape, whole: _Shape) -> Layout:
    return Layout.of(whole, broadcast_strides(shape, strides, len(whole)))


def layouts(a: _Shape, a_strides: _Shape, b: _Shape, b_strides: _Shape, size: int) -> tuple[Layout, Layout, Layout]:
    """The layouts of two operands, and of their contiguous product, whose elements have this size."""
    if len(a) == 1:
        a, a_strides = (1, *a), (0, *a_strides)
    if len(b) == 1:
        b, b_strides = (*b, 1), (*b_strides, 0)
    stack = a[:-2] if a[:-2] == b[:-2] else np.broadcast_shapes(a[:-2], b[:-2])
    whole = (*stack, a[-2], b[-1])
    left, right = broadcast_layout(a, a_strides, (*stack, *a[-2:])), broadcast_layout(b, b_strides, (*stack, *b[-2:]))
    return left, right, Layout.of(whole, dense_strides(whole, size))


@lru_cache(maxsize=512)
def _plan(fmt: Format, a: _Shape, a_strides: _Shape, b: _Shape, b_strides: _Shape) -> Planned:
    shape, dtype = result_shape(a, b), np.dtype(np.float32) if fmt.is_narrow else fmt.dtype
    if 0 in shape or not a[-1]:
        return Planned(shape, dtype, None)
    return Planned(shape, dtype, Product(fmt, *layouts(a, a_strides, b, b_strides, dtype.itemsize)))


def _address(x: Array) -> int:
    """The first field of NumPy's array structure, which its ABI fixes. `x.ctypes.data` takes five times as long."""
    return ctypes.c_size_t.from_address(id(x) + object.__basicsize__).value


def multiply(
    fmt: Format, a: Array, b: Array, threads: int | None = None, out: Array | None = None, suspicion: int = 0
) -> Array:
    """The product of two arrays of this format, as a new array, or in `out` if it can be computed there.

    `out` has the right shape, and overlaps neither operand. `suspicion` is as for `Product.run`.
    """
    shape, dtype, product = _plan(fmt, a.shape, a.strides, b.shape, b.strides)
    if product is None:
        return np.zeros(shape, fmt.dtype)
    result = out if out is not None and out.dtype == dtype and out.flags.c_contiguous else np.empty(shape, dtype)
    threads = 1 if product.most_threads == 1 else threads or default_threads()
    product.run(_address(a), _address(b), _address(result), 0, threads, 0, suspicion)
    if not fmt.is_narrow:
        return result
    with default_mode(), np.errstate(all="ignore"):
        return result.astype(fmt.dtype)
