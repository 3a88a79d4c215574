"""Fused functions that reduce, on Dask arrays, with the bits that they have on NumPy's whatever the chunks are.

The terms are cut again into chunks of whole runs. One task totals the runs of each chunk, and another those totals,
which is the order of a sum on one machine.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask import delayed, is_dask_collection

from nolibm._codegen.llvm.sums import RUN
from nolibm._core.errors import OperandError, RequestError
from nolibm._core.formats import Array, Type
from nolibm._frontends.dask.blocks import map_call
from nolibm._frontends.fuse.numbers import Stage
from nolibm._frontends.fuse.stages import FormulaFunction, Reduction, StagedPlan
from nolibm._frontends.ufunc_view import Run
from nolibm._runtime.mode import default_mode
from nolibm._runtime.operands import convert_number, is_number, warn_caller
from nolibm._runtime.reduction import FOLDS, Reducer, join_parts, parse_axes, reduced_shape


def map_stages(run: Run, plan: StagedPlan, operands: Sequence[Any]) -> list[Any]:
    """The plan's results. Each value on the way is a Dask array, a delayed Python number, or known already."""
    if any(isinstance(getattr(x, "_meta", x), np.ma.MaskedArray) for x in operands):
        raise OperandError(f"{plan.name} reduces, and would ignore the mask of this array; fill it first")
    values = list(operands)
    with default_mode():
        for step, given in plan.feed.steps:
            values.append(given if step is None else _take_step(run, plan, step, [values[k] for k in given]))
        results: dict[int, Any] = {}
        for function, inputs, places in plan.stages:
            results.update(zip(places, _map(run, plan, function, [values[k] for k in inputs]), strict=True))
    return [results[k] for k in sorted(results)]


def _take_step(run: Run, plan: StagedPlan, step: Any, values: list[Any]) -> Any:
    arguments = [values, plan.ops, plan.call.threads] if isinstance(step, Stage) else values
    if not any(map(is_dask_collection, values)):
        return step(*arguments)
    if not isinstance(step, Reduction):
        return delayed(partial(_call, step), pure=False)(*arguments)
    count = step.function.arity
    operands, (ddof, *named) = values[:count], values[count:]
    if any(map(is_dask_collection, (ddof, *named))):
        raise RequestError(f"{plan.name} computes an axis or ddof from a Dask array; pass it as a number")
    parts = _map(run, plan, step.function, operands)
    terms = parts[0]
    if math.isnan(terms.size):
        raise RequestError(f"the order of {plan.name}'s {step.how} depends on the shape; call compute_chunk_sizes()")
    if not terms.size:  # NumPy's arrays have the rules for this, and nothing has to be computed
        zeros = [np.zeros(terms.shape, type.dtype) for type in step.function.formula.input_types]
        zeros = [x.sum(dtype=x.dtype)[...] if k in step.function.scalars else x for k, x in enumerate(zeros)]
        return step([*zeros, ddof, *named], plan.ops, 1)
    axes = parse_axes(plan.name, None if step.over_all else tuple(named), terms.shape)
    length = math.prod(terms.shape[k] for k in axes)
    if step.how == "mean" and length <= ddof:
        warn_caller(f"{plan.name} takes a variance of {length} elements with ddof={ddof}", RuntimeWarning)
    results, *imag = (_reduce(part, step.how, axes, max(length - ddof, 0)) for part in parts)
    if imag:
        results = da.map_blocks(join_parts, results, *imag, dtype=complex)
    return results[tuple(None if k in axes else slice(None) for k in range(terms.ndim))] if step.keepdims else results


def _call(step: Any, *arguments: Any) -> Any:
    with default_mode():
        return step(*arguments)


def _map(run: Run, plan: StagedPlan, function: FormulaFunction, values: Sequence[Any]) -> list[Any]:
    operands = [_as_array(x, type) for x, type in zip(values, function.formula.input_types, strict=True)]
    return map_call(run, function.find_call(plan.ops, plan.call.threads, None), operands)


def _as_array(x: Any, type: Type) -> Any:
    if is_dask_collection(x) and not isinstance(x, da.Array):
        return da.from_delayed(delayed(partial(_call, _as_array))(x, type), (), type.dtype)
    return np.asarray(convert_number(x, type)) if is_number(x) else x


def _reduce(terms: Any, how: Reducer, axes: tuple[int, ...], divisor: float) -> Any:
    kept = reduced_shape(terms.shape, axes, False)
    rows = terms.transpose([*(k for k in range(terms.ndim) if k not in axes), *axes]).reshape((*kept, -1))
    last = len(kept)
    rows = rows.rechunk(dict.fromkeys(range(last), "auto") | {last: -(-max(rows.chunks[last]) // RUN) * RUN})
    counts = tuple(-(-size // RUN) for size in rows.chunks[last])
    meta = np.empty((0,) * rows.ndim, terms.dtype)
    runs = rows.map_blocks(partial(_fold_runs, how), chunks=(*rows.chunks[:last], counts), meta=meta)
    return runs.map_blocks(partial(_finish, how, divisor), drop_axis=last, meta=np.empty((0,) * last, terms.dtype))


def _fold(how: Reducer, rows: Array) -> Array:
    with default_mode(), np.errstate(all="ignore"):
        return FOLDS[how](rows.reshape(-1, rows.shape[-1], 1)).reshape(rows.shape[:-1])


def _fold_runs(how: Reducer, rows: Array) -> Array:
    return np.stack([_fold(how, rows[..., start : start + RUN]) for start in range(0, rows.shape[-1], RUN)], -1)


def _finish(how: Reducer, divisor: float, runs: Array) -> Array:
    with default_mode(), np.errstate(all="ignore"):
        return np.asarray(_fold(how, runs) / divisor if how == "mean" else _fold(how, runs))
