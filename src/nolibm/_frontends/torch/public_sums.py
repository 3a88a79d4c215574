"""`nolibm.sum` and `nolibm.mean` on tensors, with the switch or without."""

from typing import Any

import torch

from nolibm._core.errors import OperandError, RequestError
from nolibm._frontends.torch import switch


def of_tensor(how: str, x: Any, axes: tuple[int, ...], keepdims: bool, threads: int | None) -> Any:
    """`how` is "sum" or "mean". The operator that compiled programs use for it brings a gradient."""
    if not switch.is_supported():
        raise RuntimeError(f"{how} takes tensors from PyTorch 2.9 on, and this is {torch.__version__}; pass x.numpy()")
    if not x.is_cpu or x.layout is not torch.strided or x.is_complex():
        raise OperandError(f"{how} takes dense tensors of real numbers on the CPU, not {x.dtype} on {x.device}")
    if threads is not None:
        raise RequestError(f"{how} takes no threads= with a tensor; use torch.set_num_threads")
    if how == "mean" and not x.is_floating_point():
        x = x.double()
    if not axes:  # ATen would take that for all of them
        x, axes, keepdims = x[None], (0,), False
    twin = torch.ops.nolibm.aten_mean_dim if how == "mean" else torch.ops.nolibm.aten_sum_dim_IntList
    return twin(1.0, x, axes, keepdims)
