"""ATen's sums and means. They have the bits of `nolibm.sum` and `nolibm.mean`, and read a tensor where it lies."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

import torch

from nolibm._frontends.torch.direct import TYPE_OF, checked_address, threads_for
from nolibm._frontends.torch.formulas import Body
from nolibm._frontends.torch.pointwise import _kernel, constant
from nolibm._frontends.torch.takeover import FLOATS, Takeover
from nolibm._runtime.reduction import reduced_shape
from nolibm._runtime.summation import Summation

aten = torch.ops.aten
_WIDE = (torch.float32, torch.float64)
_CPU = torch.device("cpu")


def axes_of(dims: Sequence[int] | None, rank: int) -> tuple[int, ...] | None:
    """The axes in ascending order, or None if ATen refuses them. It takes none for all, and gives a number one axis."""
    count = max(rank, 1)
    axes = {dim % count for dim in dims if -count <= dim < count} if dims else range(rank)
    return None if dims and len(axes) < len(dims) else tuple(sorted(axes))[:rank]


def total(x: Any, axes: tuple[int, ...], keepdim: bool = False, dtype: Any = None, is_mean: bool = False) -> Any:
    """The sums or means of floats, of which there must be some, rounded once to `dtype` or else to their own format."""
    dtype = dtype or x.dtype
    if x.dtype not in _WIDE:
        x = x.float()
    stored = dtype if dtype in _WIDE else torch.float64
    summation, shape, span = _plan(x.shape, x.stride(), x.dtype, stored, axes, keepdim, is_mean)
    y = torch.empty(shape, dtype=stored, device=_CPU)
    summation(checked_address(x, span), y.data_ptr(), *threads_for(x.numel(), 0))
    return y if stored is dtype else computed(_same, 1, dtype, y)


@lru_cache(maxsize=256)
def _plan(
    shape: Any, strides: Any, dtype: Any, stored: Any, axes: tuple[int, ...], keepdim: bool, is_mean: bool
) -> tuple[Summation, tuple[int, ...], int]:
    """The summation, the shape of its result, and the bytes that the operand reaches over."""
    steps, divisor = [stride * dtype.itemsize for stride in strides], math.prod(shape[k] for k in axes if is_mean)
    span = dtype.itemsize + sum((n - 1) * step for n, step in zip(shape, steps, strict=True))
    summation = Summation(shape, steps, axes, (TYPE_OF[dtype], TYPE_OF[stored]), divisor)
    return summation, reduced_shape(shape, axes, keepdim), span


def _same(m: Any, like: Any, x: Any) -> Any:
    return x


def computed(body: Body, ulp: float, dtype: Any, *operands: Any, out: Any = None) -> Any:
    """An element-wise body's result in a format, of which the body first gets a zero.

    The first operand is dense. The others, and `out`, are laid out like it or have one element.
    """
    inputs = constant(0, dtype), *operands
    out = torch.empty_like(operands[0], dtype=dtype) if out is None else out
    _kernel(body, ulp, tuple([x.dtype for x in inputs]))(inputs, [out])
    return out


def _reduce(
    is_mean: bool, own: Takeover, ulp: float, x: Any, dims: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Any:
    dtype = dtype or x.dtype
    if dtype not in FLOATS or not x.numel() or (axes := axes_of(dims, x.ndim)) is None:
        return None
    if dtype is not x.dtype and (dtype not in _WIDE or x.dtype not in FLOATS or x.itemsize > dtype.itemsize):
        x = x.to(dtype)  # as in PyTorch, the terms are rounded first
    return total(x, axes, keepdim, dtype, is_mean)


def _reduce_into(is_mean: bool, own: Takeover, ulp: float, *arguments: Any, out: Any, dtype: Any = None) -> Any:
    """Without `dtype` the result has the format of `out`. PyTorch's kernel checks and resizes any unusual `out`."""
    if (result := _reduce(is_mean, own, ulp, *arguments, dtype=dtype or out.dtype)) is None:
        return None
    if not (out.shape == result.shape and out.dtype is result.dtype is arguments[0].dtype and out.is_contiguous()):
        own.stock(*arguments, out=out, dtype=dtype)
    return out.copy_(result)


def takeovers() -> Iterator[Takeover]:
    for is_mean, whole, over_axes, into in (
        (False, aten.sum.default, aten.sum.dim_IntList, aten.sum.IntList_out),
        (True, aten.mean.default, aten.mean.dim, aten.mean.out),
    ):
        yield from (Takeover(op, partial(_reduce, is_mean)) for op in (whole, over_axes))
        yield Takeover(into, partial(_reduce_into, is_mean), functional=over_axes)
