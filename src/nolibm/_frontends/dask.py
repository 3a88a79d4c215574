"""Dask arrays stay lazy. Each task carries the call, and the worker that runs it compiles the kernel."""

from collections.abc import Sequence
from operator import getitem
from typing import Any

import dask.array as da
import numpy as np

from nolibm._core.errors import OperandError
from nolibm._frontends.ufunc_view import Run, UfuncView
from nolibm._runtime.call import Call
from nolibm._runtime.operands import as_operand, as_outputs, check_shapes, is_number, kind_of


def apply(run: Run, call: Call, operands: Sequence[Any], outs: Sequence[Any], where: Any) -> Any:
    name = call.function.name
    operands = [x if isinstance(x, da.Array | np.ma.MaskedArray) else as_operand(name, x) for x in operands]
    kinds = [kind_of(name, type(x) if is_number(x) else x.dtype) for x in operands]
    types = call.program(kinds).graph.output_types
    if not all(y is None or isinstance(y, da.Array) for y in outs):
        raise OperandError(f"with Dask arrays, {name}'s out must be a Dask array too; or use dask.array.store")
    as_outputs(name, tuple(None if y is None else np.empty(0, y.dtype) for y in outs) or None, types)
    arrays = [da.asanyarray(x) for x in operands if not is_number(x)]
    if not any(np.isnan(x.size) for x in (*arrays, *outs) if x is not None):
        check_shapes(name, arrays, outs)

    # Dask already runs a task on each processor.
    task = UfuncView(run, Call(call.function, call.ops, call.threads or 1, call.format), operands)
    if arrays:
        results = _map_blocks(task, arrays, [type.dtype for type in types], name)
    else:  # only out or where is lazy
        results = list(task()) if len(types) > 1 else [task()]
    for k, out in enumerate(outs or [None] * len(results)):
        if where is not True:
            results[k] = da.where(where, results[k], np.zeros((), types[k].dtype) if out is None else out)
        if out is not None:
            out[...] = results[k].astype(out.dtype)
            results[k] = out
    return tuple(results) if len(results) > 1 else results[0]


def _map_blocks(task: UfuncView, arrays: Sequence[Any], dtypes: Sequence[np.dtype[Any]], name: str) -> list[Any]:
    axes = tuple(range(max(x.ndim for x in arrays)))
    indexed = [item for x in arrays for item in (x, axes[len(axes) - x.ndim :])]
    blocks = max((x._meta for x in arrays), key=lambda meta: getattr(meta, "__array_priority__", 0))
    metas = [da.utils.meta_from_array(blocks, len(axes), dtype) for dtype in dtypes]
    whole = da.blockwise(task, axes, *indexed, meta=metas[0], token=name)
    if len(dtypes) == 1:
        return [whole]
    return [da.blockwise(getitem, axes, whole, axes, k, None, meta=meta) for k, meta in enumerate(metas)]
