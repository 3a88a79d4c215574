"""An element-wise call on every block of some Dask arrays."""

from collections.abc import Sequence
from operator import getitem
from typing import Any

import dask.array as da
import numpy as np

from nolibm._frontends.ufunc_view import Run, UfuncView
from nolibm._runtime.call import Call
from nolibm._runtime.operands import Kind, check_shapes, is_number, kind_of


def kinds_of(name: str, operands: Sequence[Any]) -> list[Kind]:
    return [kind_of(name, type(x) if is_number(x) else x.dtype) for x in operands]


def check_known_shapes(name: str, arrays: Sequence[Any], outs: Sequence[Any]) -> None:
    if not any(np.isnan(x.size) for x in (*arrays, *outs) if x is not None):
        check_shapes(name, arrays, outs)


def map_call(run: Run, call: Call, operands: Sequence[Any], outs: Sequence[Any] = ()) -> list[Any]:
    """The call's results, which must fit `outs`. They are lazy unless every operand is a Python number."""
    name = call.function.name
    dtypes = [type.dtype for type in call.program(kinds_of(name, operands)).graph.result_types]
    arrays = [da.asanyarray(x) for x in operands if not is_number(x)]
    check_known_shapes(name, arrays, outs)
    # Dask already runs a task on each processor.
    task = UfuncView(run, Call(call.function, call.ops, call.threads or 1, call.format), operands)
    if not arrays:
        return list(task()) if len(dtypes) > 1 else [task()]

    axes = tuple(range(max(x.ndim for x in arrays)))
    indexed = [item for x in arrays for item in (x, axes[len(axes) - x.ndim :])]
    blocks = max((x._meta for x in arrays), key=lambda meta: getattr(meta, "__array_priority__", 0))
    metas = [da.utils.meta_from_array(blocks.real, len(axes), dtype) for dtype in dtypes]
    whole = da.blockwise(task, axes, *indexed, meta=metas[0], token=name)
    if len(dtypes) == 1:
        return [whole]
    return [da.blockwise(getitem, axes, whole, axes, k, None, meta=meta) for k, meta in enumerate(metas)]
