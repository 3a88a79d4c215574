"""Reducing a kernel's result as it is computed, through a small buffer.

The elements are taken in C order, in runs of RUN. A sum folds each run in halves, and then the runs' sums likewise. So
its order depends on the shape alone.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from nolibm._codegen.llvm.sums import LANES, RUN
from nolibm._core.errors import OperandError, RequestError
from nolibm._core.formats import Array
from nolibm._runtime.mode import default_mode
from nolibm._runtime.operands import check_shapes, warn_caller
from nolibm._runtime.plan import Plan, as_input
from nolibm._runtime.scheduler import LARGE, default_threads, run_in_parts
from nolibm._runtime.summation import add_up

Reducer: TypeAlias = Literal["sum", "mean", "max", "min"]
Fold: TypeAlias = Callable[[Array], Array]  # it reduces the middle one of three axes
_TILE = 1 << 17  # elements in a band of columns: a narrower one wastes the prefetcher, and a wider one the cache


def parse_axes(name: str, axis: Any, shape: Sequence[int]) -> tuple[int, ...]:
    """NumPy's `axis` as positions in ascending order, since the order in which they are named does not matter."""
    rank = len(shape)
    if axis is None:
        return tuple(range(rank))
    named = axis if isinstance(axis, tuple) else (axis,)
    if any(isinstance(k, bool) or not hasattr(k, "__index__") for k in named):
        raise OperandError(f"{name}'s axis must be None, an integer or a tuple of integers, not {axis!r}")
    positions = [operator.index(k) for k in named]
    if not all(-rank <= k < rank for k in positions):
        raise RequestError(f"{name} cannot reduce axis {axis} of shape {tuple(shape)}, which has no such axis")
    if len(axes := {k % rank for k in positions}) < len(positions):
        raise RequestError(f"{name} was given the same axis twice in {axis}")
    return tuple(sorted(axes))


def reduced_shape(shape: Sequence[int], axes: Sequence[int], keepdims: bool) -> tuple[int, ...]:
    return tuple([1 if k in axes else n for k, n in enumerate(shape) if keepdims or k not in axes])


def reduce(
    plan: Plan, operands: Sequence[Any], how: Reducer, axis: Any, keepdims: bool, ddof: float = 0, copies: bool = False
) -> Array:
    """Reduce the plan's result over some axes. For a sum of floats it is float64, and two are a complex number's parts.

    A mean divides by `ddof` less than the number of terms. `copies` says that the plan only widens its operand.
    """
    arrays, dtype = plan.kernel_inputs(operands), plan.dtypes[-1]
    check_shapes(plan.name, arrays, ())
    shape = np.broadcast_shapes(*(x.shape for x in arrays))
    axes = parse_axes(plan.name, axis, shape)
    length, kept = math.prod(shape[k] for k in axes), reduced_shape(shape, axes, keepdims)
    if not length and how in ("max", "min"):
        raise RequestError(f"{plan.name} takes the {how} of no elements, which has none")
    if length <= ddof and how == "mean":
        what = f"a variance of {length} elements with ddof={ddof}" if ddof else "the mean of no elements"
        warn_caller(f"{plan.name} takes {what}, which is not finite", RuntimeWarning)
    with np.errstate(all="ignore"):
        if not math.prod(shape):
            results = np.zeros((len(plan.outputs), *kept), dtype)
        elif copies and how in ("sum", "mean") and arrays[0].dtype == plan.dtypes[0] in (np.float32, np.float64):
            results = add_up(arrays[0], axes, dtype, threads=plan.threads)
        else:
            results = _reduce_pieces(plan, arrays, shape, axes, FOLDS[how])
        results = np.asarray(results / max(length - ddof, 0) if how == "mean" else results)
        return results.reshape(kept) if len(plan.outputs) == 1 else join_parts(*results.reshape(2, *kept))


def join_parts(real: Array, imag: Array) -> Array:
    return np.stack([real, imag], -1).view(complex)[..., 0]


def _add(terms: Array) -> Array:
    return add_up(terms, (1,), terms.dtype, threads=1, run=terms.shape[1]) if terms.dtype.kind == "f" else terms.sum(1)


def _extreme(choose: np.ufunc, negative: Callable[..., Any]) -> Fold:
    """NumPy's choice between -0 and +0 depends on its vector width. Here -0 is the lesser."""

    def fold(terms: Array) -> Array:
        results: Array = choose.reduce(terms, axis=1)
        if terms.dtype.kind == "f" and not results.all():
            zero = results == 0
            results[zero] = np.where(negative(np.signbit(terms.swapaxes(1, 2)[zero]), axis=1), -0.0, 0.0)
        return results

    return fold


FOLDS = {"sum": _add, "mean": _add, "max": _extreme(np.maximum, np.all), "min": _extreme(np.minimum, np.any)}


def _reduce_pieces(plan: Plan, arrays: list[Array], shape: Sequence[int], axes: Sequence[int], fold: Fold) -> Array:
    """The elements are seen as groups, each of `length` terms by some columns, which are the last axis if it is kept.

    A piece is a band of the columns, in some whole groups or in one run of a long group.
    """
    has_columns = len(shape) - 1 not in axes and len(shape) > 0
    outer = [k for k in range(len(shape) - has_columns) if k not in axes]
    order = [*outer, *axes, *([len(shape) - 1] if has_columns else [])]
    views = [np.broadcast_to(x, shape).transpose(order) if x.ndim else x for x in arrays]
    groups, length = math.prod(shape[k] for k in outer), math.prod(shape[k] for k in axes)
    columns, runs, run = shape[-1] if has_columns else 1, -(-length // RUN), min(length, RUN)
    band = min(columns, max(_TILE // run // LANES, 1) * LANES)
    height = min(max(RUN // (run * band), 1), groups)
    bands, stacks = -(-columns // band), -(-groups // height)
    partial = np.empty((len(plan.outputs), groups, runs, columns), plan.dtypes[-1])

    def task(numbers: Sequence[Array]) -> None:
        with default_mode(), np.errstate(all="ignore"):
            buffer, filled = np.empty((len(partial), height * run * band), partial.dtype), None
            for piece in numbers[0].tolist():
                left, group, k = piece // (stacks * runs) * band, piece // runs % stacks * height, piece % runs
                sizes = min(height, groups - group), min(RUN, length - k * RUN), min(band, columns - left)
                if left != filled:
                    parts = [x[..., left : left + band] if x.ndim and has_columns else x for x in views]
                    fill, filled = _filler(plan, parts), left
                fill((group * length + k * RUN) * sizes[2], terms := buffer[:, : math.prod(sizes)])
                for totals, part in zip(partial, terms, strict=True):
                    totals[group : group + height, k, left : left + band] = fold(part.reshape(sizes))

    pieces, size = np.arange(bands * stacks * runs), math.prod(shape)
    if size < LARGE:
        task([pieces])
    else:
        run_in_parts(task, [pieces], plan.cost, plan.threads or default_threads(), weight=size // len(pieces))
    return fold(partial.reshape(-1, runs, columns)) if runs > 1 else partial


def _filler(plan: Plan, arrays: list[Array]) -> Callable[[int, Array], None]:
    """A function that fills a row of a buffer for each result, with the elements from a position in C order on."""
    inputs = [x if x.ndim else as_input(x, type) for x, type in zip(arrays, plan.inputs, strict=True)]
    walked = [k for k, x in enumerate(inputs) if x.ndim] or [0]
    flags: Any = ["external_loop", "buffered", "grow_inner", "ranged"]
    dtypes = [plan.dtypes[k] for k in walked]
    walk: Any = np.nditer([inputs[k] for k in walked], flags, None, dtypes, "C", "unsafe", buffersize=RUN)

    def fill(start: int, buffer: Array) -> None:
        walk.iterrange = start, start + buffer.shape[1]
        for parts in walk:
            for k, part in zip(walked, parts if len(walked) > 1 else [parts], strict=True):
                inputs[k] = part
            count = len(inputs[walked[0]])
            plan.ufunc(*inputs, *buffer[:, :count])
            buffer = buffer[:, count:]

    return fill
