"""Reducing a kernel's result as it is computed, through a small buffer.

The elements are taken in C order, in runs of RUN. A sum folds each run in halves, and then the runs' sums likewise. So
its order depends on the shape alone.
"""

import ctypes
import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, TypeAlias

import numpy as np

from nolibm._codegen.llvm.machine import host
from nolibm._codegen.llvm.sums import RUN, fold_module
from nolibm._core.errors import RequestError
from nolibm._core.formats import Array
from nolibm._runtime.kernels import Kernel
from nolibm._runtime.mode import default_mode
from nolibm._runtime.operands import check_shapes, warn_caller
from nolibm._runtime.plan import Plan, as_input
from nolibm._runtime.scheduler import LARGE, default_threads, run_in_parts

Reducer: TypeAlias = Literal["sum", "mean", "max", "min"]


def reduce(plan: Plan, operands: Sequence[Any], how: Reducer, axis: int | None, keepdims: bool) -> Array:
    """Reduce the plan's one result over everything or the last axis. For a sum of floats that result is float64."""
    arrays, dtype = plan.kernel_inputs(operands), plan.dtypes[-1]
    check_shapes(plan.name, arrays, ())
    shape = np.broadcast_shapes(*(x.shape for x in arrays))
    if axis is not None and not (shape and axis in (-1, len(shape) - 1)):
        raise RequestError(
            f"{plan.name} can take a {how} over everything or the last axis, not axis {axis} of shape {shape}"
        )
    kept, length = ((), math.prod(shape)) if axis is None else (shape[:-1], shape[-1])
    if not length and how in ("max", "min"):
        raise RequestError(f"{plan.name} takes the {how} of no elements, which has none")
    if not length and how == "mean":
        warn_caller(f"{plan.name} takes the mean of no elements, which is NaN", RuntimeWarning)
    results = np.zeros(math.prod(kept), dtype)
    with np.errstate(all="ignore"):
        if results.size and length:
            _reduce_rows(plan, arrays, length, _FOLDS.get(how, _add), results)
        if how in ("sum", "mean") and dtype.kind == "f":
            results = (results + 0.0) / (length if how == "mean" else 1)  # as in NumPy, a sum starts from +0
    return results.reshape(kept + (1,) * (len(shape) - len(kept)) if keepdims else kept)


Fold: TypeAlias = Callable[[Array, Array], None]  # from rows, which it may overwrite, into a value for each


def _add(rows: Array, results: Array) -> None:
    if rows.dtype.kind == "f":
        _fold()(rows.ctypes.data, *rows.shape, results.ctypes.data)
    else:
        np.add.reduce(rows, axis=1, out=results)


@cache
def _fold() -> Callable[..., None]:
    return Kernel.of_text(fold_module(host()), "fold").function(None, *[ctypes.c_int64] * 4)


def _extreme(choose: np.ufunc, negative: Callable[..., Any]) -> Fold:
    """NumPy's choice between -0 and +0 depends on its vector width. Here -0 is the lesser."""

    def fold(rows: Array, results: Array) -> None:
        choose.reduce(rows, axis=1, out=results)
        if rows.dtype.kind == "f" and not results.all():
            zero = results == 0
            results[zero] = np.where(negative(np.signbit(rows[zero]), axis=1), -0.0, 0.0)

    return fold


_FOLDS = {"max": _extreme(np.maximum, np.all), "min": _extreme(np.minimum, np.any)}


def _reduce_rows(plan: Plan, arrays: list[Array], length: int, fold: Fold, results: Array) -> None:
    """A piece is some whole rows, or one run of a long row."""
    rows, runs, height = len(results), -(-length // RUN), max(RUN // length, 1)
    partial = results if runs == 1 else np.empty(rows * runs, results.dtype)
    pieces = -(-rows // height) * runs

    def task(views: Sequence[Array]) -> None:
        with default_mode(), np.errstate(all="ignore"):
            buffer, fill = np.empty(min(RUN, rows * length), results.dtype), _filler(plan, arrays)
            for piece in views[0].tolist():
                row, run = piece // runs * height, piece % runs
                count, width = min(height, rows - row), min(RUN, length - run * RUN)
                fill(row * length + run * RUN, buffer[: count * width])
                fold(buffer[: count * width].reshape(count, width), partial[row * runs + run :][:count])

    numbers = np.arange(pieces)
    if rows * length < LARGE:
        task([numbers])
    else:
        run_in_parts(task, [numbers], plan.cost, plan.threads or default_threads(), weight=rows * length // pieces)
    if runs > 1:
        fold(partial.reshape(rows, runs), results)


def _filler(plan: Plan, arrays: list[Array]) -> Callable[[int, Array], None]:
    """A function that fills a buffer with the elements from a position in C order on."""
    inputs = [x if x.ndim else as_input(x, type) for x, type in zip(arrays, plan.inputs, strict=True)]
    walked = [k for k, x in enumerate(inputs) if x.ndim] or [0]
    flags: Any = ["external_loop", "buffered", "grow_inner", "ranged"]
    dtypes = [plan.dtypes[k] for k in walked]
    walk: Any = np.nditer([inputs[k] for k in walked], flags, None, dtypes, "C", "unsafe", buffersize=RUN)

    def fill(start: int, buffer: Array) -> None:
        walk.iterrange = start, start + len(buffer)
        for parts in walk:
            for k, part in zip(walked, parts if len(walked) > 1 else [parts], strict=True):
                inputs[k] = part
            count = len(inputs[walked[0]])
            plan.ufunc(*inputs, buffer[:count])
            buffer = buffer[count:]

    return fill
