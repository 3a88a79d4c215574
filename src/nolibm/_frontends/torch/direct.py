"""Kernels that run straight on tensors' memory, in PyTorch's own threads."""

import ctypes
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch.autograd import forward_ad

from nolibm._core.errors import RequestError
from nolibm._core.formats import OPERAND_TYPES
from nolibm._frontends.formulas import kernel_of
from nolibm._runtime.kernels import Kernel
from nolibm._runtime.scheduler import TEAM_SHARE, run_job

TYPE_OF = {getattr(torch, name): type for name, type in OPERAND_TYPES.items()}
DTYPE_OF = {type: dtype for dtype, type in TYPE_OF.items()}
PLAIN = (torch.Tensor, torch.nn.Parameter)
_CPU = torch.device("cpu")
_dispatch_modes, _function_modes = torch._C._len_torch_dispatch_stack, torch._C._is_torch_function_mode_enabled
_transforming, _tracing = torch._C._are_functorch_transforms_active, torch._C._is_tracing


@cache
def _team() -> int:
    """The address of OpenMP's GOMP_parallel, or 0 if this PyTorch has none."""
    found = None if sys.platform == "win32" else getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
    return ctypes.cast(found or 0, ctypes.c_void_p).value or 0


def is_watched() -> bool:
    """Whether a tracer, mode or transform expects to see every operation."""
    return bool(
        _dispatch_modes() or _transforming() or _function_modes() or _tracing() or forward_ad._current_level + 1
    )


def plain_address(x: Any) -> int:
    """The address of a contiguous CPU tensor whose memory holds its values as they are, or 0 for any other."""
    try:
        return dense_address(x) if x.is_cpu and not (x.is_neg() or x.is_conj() or x.is_nested) else 0
    except RuntimeError:  # it is sparse, or has no storage
        return 0


def dense_address(x: Any) -> int:
    """`plain_address` inside a CPU kernel, where the dispatcher has already dealt with every other kind of tensor."""
    storage, start = x.untyped_storage(), x.data_ptr()
    return start if x.is_contiguous() and start + x.nbytes <= storage.data_ptr() + storage.nbytes() else 0


def checked_address(x: Any, span: int = 0) -> int:
    """The address of a tensor which is not empty. Unless it is dense, `span` counts the bytes that it reaches over."""
    start: int = x.data_ptr()
    if not start or x.untyped_storage().nbytes() < x.storage_offset() * x.itemsize + (span or x.nbytes):
        raise RequestError("this tensor's storage does not hold its elements; it may have been freed")
    return start


def threads_for(size: int, asked: int) -> tuple[int, int]:
    """How many threads may share so many elements, and PyTorch's team if that is its number. 0 asks for that number."""
    if size < 2 * TEAM_SHARE:
        return 1, 0
    own = torch.get_num_threads()
    return asked or own, _team() if asked in (0, own) else 0


class TensorKernel:
    """An element-wise formula. Its operands are dense and laid out alike, or have one element."""

    def __init__(self, formula: str, dtypes: Sequence[Any]) -> None:
        self._kernel = kernel_of(formula, [TYPE_OF[dtype] for dtype in dtypes])
        self.loop = self._kernel.address
        self.dtypes = [DTYPE_OF[type] for type in self._kernel.signature.outputs]

    def __call__(self, inputs: Sequence[Any], results: Sequence[Any], threads: int = 0) -> None:
        size = results[0].numel()
        operands = [*map(checked_address, inputs), *[y.data_ptr() for y in results]]
        operands += [x.itemsize if x.numel() == size else 0 for x in (*inputs, *results)]
        run_job(self.loop, size, operands, *threads_for(size, threads))


class RowKernel:
    """A function of rows. Its operands are contiguous; one that holds a single row or number serves every row."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel, (inputs, outputs, _, per_row) = kernel, kernel.signature
        self._along = [k not in per_row for k in range(len(inputs))]
        self._results = [(DTYPE_OF[type], k not in per_row) for k, type in enumerate(outputs, len(inputs))]

    def __call__(self, operands: Sequence[Any], length: int, kept: Sequence[int] | None = None) -> list[Any]:
        """Each result has the shape of the first operand, or one number for each row and the shape `kept`."""
        first, results, addresses, strides = operands[0], [], [*map(checked_address, operands)], []
        rows = first.numel() // length
        for x, along in zip(operands, self._along, strict=True):
            strides.append(x.nbytes // rows if x.numel() > (length if along else 1) else 0)
        for dtype, along in self._results:
            if along and dtype is first.dtype:
                y = torch.empty_like(first, memory_format=torch.contiguous_format)
            else:
                y = torch.empty(first.shape if along else rows if kept is None else kept, dtype=dtype, device=_CPU)
            results.append(y)
            addresses.append(y.data_ptr())
            strides.append(y.nbytes // rows)
        run_job(self._kernel.address, rows, addresses + strides, *threads_for(rows * length, 0), length)
        return results
