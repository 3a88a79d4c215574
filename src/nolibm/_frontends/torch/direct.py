"""Kernels that run straight on tensors' memory, in PyTorch's own threads."""

import ctypes
import struct
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch.autograd import forward_ad

from nolibm._codegen.llvm.machine import host
from nolibm._codegen.llvm.rows import RowProgram, compile_rows, scratch_size
from nolibm._codegen.llvm.team import HEADER, job_runner
from nolibm._core.errors import RequestError
from nolibm._core.formats import TYPES
from nolibm._core.ir import Graph
from nolibm._runtime.kernels import compile_graph, loop_of

TYPE_OF = {getattr(torch, name): type for name, type in TYPES.items()}
DTYPE_OF = {type: dtype for dtype, type in TYPE_OF.items()}
PLAIN = (torch.Tensor, torch.nn.Parameter)
_CPU = torch.device("cpu")
GRAIN = 1 << 13  # the fewest elements that repay a thread of the team
_dispatch_modes, _function_modes = torch._C._len_torch_dispatch_stack, torch._C._is_torch_function_mode_enabled
_transforming, _tracing = torch._C._are_functorch_transforms_active, torch._C._is_tracing


@cache
def team() -> int:
    """The address of OpenMP's GOMP_parallel, or 0 if this PyTorch has none."""
    found = None if sys.platform == "win32" else getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
    return ctypes.cast(found or 0, ctypes.c_void_p).value or 0


def is_watched() -> bool:
    """Whether a tracer, mode or transform expects to see every operation."""
    return bool(
        _dispatch_modes() or _transforming() or _function_modes() or _tracing() or forward_ad._current_level + 1
    )


def plain_address(x: Any) -> int:
    """That of a contiguous CPU tensor whose memory holds its values as they are. Otherwise 0."""
    try:
        if x.is_cpu and x.is_contiguous() and not (x.is_neg() or x.is_nested):
            end = x.storage_offset() * x.itemsize + x.nbytes
            return x.data_ptr() if x.untyped_storage().nbytes() >= end else 0
    except RuntimeError:  # it is sparse, or has no storage
        pass
    return 0


def _address(x: Any) -> int:
    """That of a dense tensor which is not empty."""
    start: int = x.data_ptr()
    if not start or x.untyped_storage().nbytes() < x.storage_offset() * x.itemsize + x.nbytes:
        raise RequestError("this tensor's storage does not hold its elements; it may have been freed")
    return start


class TensorKernel:
    """An element-wise graph. Its operands are dense and laid out alike, or have one element."""

    def __init__(self, graph: Graph) -> None:
        self._kernel = compile_graph(graph)
        self._loop, self._run = loop_of(self._kernel), job_runner()
        self.dtypes = [DTYPE_OF[type] for type in graph.output_types]
        self._count = len(graph.input_types) + len(graph.outputs)
        self._pack = struct.Struct(f"{len(HEADER) + 2 * self._count}q").pack

    def __call__(self, inputs: Sequence[Any], results: Sequence[Any], threads: int = 0) -> None:
        """With no `threads` it takes PyTorch's number."""
        size = results[0].numel()
        addresses = [*map(_address, inputs), *[y.data_ptr() for y in results]]
        self.run(size, threads, *addresses, *[x.itemsize * (x.numel() == size) for x in (*inputs, *results)])

    def run(self, size: int, threads: int, *addresses_and_strides: int) -> None:
        if size < 2 * GRAIN or not team():
            self._run(self._pack(self._loop, self._count, size, size, 1, 0, 0, 0, 0, *addresses_and_strides))
            return
        threads = threads or torch.get_num_threads()
        part = max(-(-size // (256 * threads)) * 256, GRAIN)  # whole blocks and cache lines
        self._run(self._pack(self._loop, self._count, size, part, threads, team(), 0, 0, 0, *addresses_and_strides))


class RowKernel:
    """A function of rows. Its operands are contiguous; one that holds a single row or number serves every row."""

    def __init__(self, program: RowProgram) -> None:
        self._code, self._along = compile_rows(program, host()), program.along
        graph, varying = program.graph, program.varying()
        self._results = [(DTYPE_OF[graph.nodes[i].type], i in varying) for i in graph.outputs[: program.result_count]]

    def __call__(self, operands: Sequence[Any], length: int, kept: Sequence[int] | None = None) -> list[Any]:
        """Each result has the shape of the first operand, or one number for each row and the shape `kept`."""
        first, results, addresses, strides = operands[0], [], [*map(_address, operands)], []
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
        threads = torch.get_num_threads() if rows > 1 and rows * length >= 2 * GRAIN and team() else 1
        room = scratch_size(length)
        scratch = torch.empty(min(threads, rows) * room, dtype=torch.uint8, device=_CPU) if room else None
        job = self._code.address, len(strides), rows, -(-rows // threads), threads, team(), length
        words = (*job, 0 if scratch is None else scratch.data_ptr(), room, *addresses, *strides)
        job_runner()(struct.pack(f"{len(words)}q", *words))
        return results
