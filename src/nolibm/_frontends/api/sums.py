"""`sum` and `mean`."""

import math
import sys
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from nolibm._core.errors import OperandError
from nolibm._frontends.api.fused import Fused
from nolibm._frontends.fuse.values import Traced
from nolibm._frontends.fuse.vocabulary import apply_named
from nolibm._runtime.operands import as_operand
from nolibm._runtime.reduction import parse_axes, reduced_shape
from nolibm._runtime.scheduler import parse_threads
from nolibm._runtime.summation import add_up

_IN_MEMORY = (np.dtype(np.float32), np.dtype(np.float64))  # the types that need no conversion first


def sum(x: Any, axis: Any = None, *, keepdims: bool = False, threads: int | None = None) -> Any:
    """The sum over an axis, a tuple of axes or everything, with NumPy's types and shapes.

    Floats are added in float64, in an order that depends only on the shape and the axes, and rounded once.

    >>> nolibm.sum(np.float32([[2**24, 5], [1, 6], [1, 7]]), axis=0).tolist()
    [16777218.0, 18.0]
    """
    return _reduce("sum", x, axis, bool(keepdims), threads)


def mean(x: Any, axis: Any = None, *, keepdims: bool = False, threads: int | None = None) -> Any:
    """The mean over an axis, a tuple of axes or everything. It is `sum`'s total, divided before it is rounded.

    >>> nolibm.mean([[1, 2], [3, 5]], axis=-1, keepdims=True).tolist()
    [[1.5], [4.0]]
    """
    return _reduce("mean", x, axis, bool(keepdims), threads)


def _reduce(how: Literal["sum", "mean"], x: Any, axis: Any, keepdims: bool, threads: int | None) -> Any:
    threads = None if threads is None else parse_threads(threads)
    if type(x) is not np.ndarray:
        if isinstance(x, Traced):
            return apply_named(x.trace, how, (x, axis), {"keepdims": keepdims})
        if _is_from(x, "numpy.ma", "MaskedArray"):
            raise OperandError(f"{how} would ignore the mask of this array; pass x.compressed() or x.filled(0)")
        if _is_from(x, "torch", "Tensor"):
            from nolibm._frontends.torch.public_sums import of_tensor

            return of_tensor(how, x, parse_axes(how, axis, x.shape), keepdims, threads)
        if _is_from(x, "dask.array", "Array"):
            return _fused(how, parse_axes(how, axis, x.shape), keepdims)(x, threads=threads)
        x = np.asarray(as_operand(how, x))
    axes = parse_axes(how, axis, x.shape)
    if not (x.dtype in _IN_MEMORY and x.size):
        return _fused(how, axes, keepdims)(x, threads=threads)
    results = add_up(x, axes, x.dtype, math.prod([x.shape[k] for k in axes]) if how == "mean" else 1, threads)
    return (results.reshape(reduced_shape(x.shape, axes, True)) if keepdims else results)[()]


def _is_from(x: Any, module: str, kind: str) -> bool:
    """Whether x has a class of a library, which is not imported for this."""
    return isinstance(x, getattr(sys.modules.get(module), kind, ()))


@lru_cache(maxsize=64)
def _fused(how: str, axes: tuple[int, ...], keepdims: bool) -> Fused:
    def reduce(x: Any) -> Any:
        return apply_named(x.trace, how, (x, axes), {"keepdims": keepdims})

    reduce.__name__ = how
    return Fused(reduce)
