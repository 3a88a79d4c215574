"""Dask arrays stay lazy. Each task carries the call, and the worker that runs it compiles the kernel."""

from collections.abc import Sequence
from typing import Any

import dask.array as da
import numpy as np

from nolibm._core.errors import OperandError
from nolibm._frontends.dask.blocks import check_known_shapes, kinds_of, map_call
from nolibm._frontends.dask.reductions import map_stages
from nolibm._frontends.fuse.stages import StagedPlan
from nolibm._frontends.ufunc_view import Run
from nolibm._runtime.call import Call
from nolibm._runtime.mode import default_mode
from nolibm._runtime.operands import as_operand, as_outputs


def apply(run: Run, call: Call, operands: Sequence[Any], outs: Sequence[Any], where: Any) -> Any:
    name = call.function.name
    operands = [x if isinstance(x, da.Array | np.ma.MaskedArray) else as_operand(name, x) for x in operands]
    kinds = kinds_of(name, operands)
    with default_mode():
        plan = None if call.elementwise() is call else call.function.in_stages(call, kinds)
    types = plan.outputs if isinstance(plan, StagedPlan) else call.program(kinds).graph.result_types
    if not all(y is None or isinstance(y, da.Array) for y in outs):
        raise OperandError(f"with Dask arrays, {name}'s out must be a Dask array too; or use dask.array.store")
    as_outputs(name, tuple(None if y is None else np.empty(0, y.dtype) for y in outs) or None, types)
    if isinstance(plan, StagedPlan):
        results = map_stages(run, plan, operands)
        for result, out in zip(results, outs, strict=False):
            check_known_shapes(name, [result], [out])
    else:
        results = map_call(run, call, operands, outs)
    for k, out in enumerate(outs or [None] * len(results)):
        if where is not True:
            results[k] = da.where(where, results[k], np.zeros((), types[k].dtype) if out is None else out)
        if out is not None:
            out[...] = results[k].astype(out.dtype)
            results[k] = out
    return tuple(results) if len(results) > 1 else results[0]
