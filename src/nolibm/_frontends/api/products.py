"""`matmul`."""

from typing import Any

import numpy as np

from nolibm._core.errors import OperandError, RequestError
from nolibm._core.formats import Array, Format
from nolibm._runtime.matmul import multiply, result_shape
from nolibm._runtime.mode import default_mode
from nolibm._runtime.operands import as_operand, as_outputs, overlap, promote, type_of
from nolibm._runtime.scheduler import parse_threads

_formats: dict[tuple[Any, Any], Format] = {}  # by the operands' dtypes


def matmul(x1: Any, x2: Any, /, *, out: Any = None, threads: int | None = None) -> Any:
    """The matrix product, with the shapes and broadcasting of `np.matmul`.

    An element's bits depend only on its row of `x1` and its column of `x2`. Its terms are summed by fused multiply-adds
    in runs of 256, and the runs are added in order. Narrow formats are summed in float32 and rounded once. Types
    promote as for nolibm's other functions, so integers give floats.

    >>> nolibm.matmul([[1.0, 2.0], [3.0, 4.0]], [1.0, 0.5])
    array([2., 5.])
    """
    a, b = (x1, x2) if type(x1) is type(x2) is np.ndarray else (_as_array(x1), _as_array(x2))
    fmt = _formats.get((a.dtype, b.dtype)) or _format_of(a.dtype, b.dtype)
    threads = None if threads is None else parse_threads(threads)
    if a.dtype != fmt.dtype or b.dtype != fmt.dtype:
        with default_mode():
            a, b = a.astype(fmt.dtype, copy=False), b.astype(fmt.dtype, copy=False)
    if out is None:
        result = multiply(fmt, a, b, threads)
        return result if result.ndim else result[()]
    (target,) = as_outputs("matmul", out, [fmt])
    if target is None:
        return matmul(a, b, threads=threads)
    if target.shape != (shape := result_shape(a.shape, b.shape)):
        raise RequestError(f"out has shape {target.shape}, but matmul's result has shape {shape}")
    is_free = target.dtype == fmt.dtype and not (overlap(a, target) or overlap(b, target))
    if (result := multiply(fmt, a, b, threads, target if is_free else None)) is not target:
        with default_mode():
            target[...] = result
    return target


def _format_of(*dtypes: Any) -> Format:
    return _formats.setdefault((dtypes[0], dtypes[1]), promote([type_of("matmul", dtype) for dtype in dtypes]))


def _as_array(x: Any) -> Array:
    """A product of another library's arrays would lose their gradients, masks or labels, so it is refused."""
    keeps_more = hasattr(x, "mask") or hasattr(x, "requires_grad")
    if keeps_more or (hasattr(x, "shape") and not isinstance(x, np.ndarray | np.generic)):
        raise OperandError(
            f"matmul takes NumPy arrays and lists, not a {type(x).__name__}; pass np.asarray of it, or use its own @ "
            "after nolibm.numpy.install() or nolibm.torch.install()"
        )
    with default_mode():
        return np.asarray(as_operand("matmul", x))
