"""ATen's softmax and norms, and their gradients. Each works on rows, which are first made contiguous."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import torch
from torch._prims_common import suggest_memory_format

from nolibm._core.ir import Accuracy
from nolibm._frontends.fuse.rows import row_kernel
from nolibm._frontends.torch import formulas
from nolibm._frontends.torch.direct import TYPE_OF, RowKernel
from nolibm._frontends.torch.formulas import Body
from nolibm._frontends.torch.pointwise import constant
from nolibm._frontends.torch.sums import total
from nolibm._frontends.torch.takeover import COMPOSITE, FLOATS, Takeover, with_writers, working
from nolibm._runtime.call import runnable_ops
from nolibm._runtime.kernels import Kernel
from nolibm._runtime.mode import default_mode

aten = torch.ops.aten


def kernel_of_rows(body: Body, ulp: float, dtypes: Sequence[Any], per_row: Sequence[int], **options: bool) -> Kernel:
    """An operand without a dtype is None to the body. Those at the positions `per_row` have one number for each row."""
    given = [k for k, dtype in enumerate(dtypes) if dtype]

    def rounded(m: Any, *operands: Any) -> list[Any]:
        first, *others = body(m, *(operands[given.index(k)] if k in given else None for k in range(len(dtypes))))
        return [first.astype(operands[0].dtype), *others]

    types, along = [TYPE_OF[dtypes[k]] for k in given], [k not in per_row for k in given]
    with default_mode():
        return row_kernel("aten", rounded, types, along, Accuracy(ulp), runnable_ops("standard"), **options)


@cache
def _kernel(body: Body, ulp: float, dtypes: tuple[Any, ...]) -> RowKernel:
    return RowKernel(kernel_of_rows(body, ulp, dtypes, formulas.PER_ROW.get(body, ())))


def on_rows(body: Body, ulp: float, length: int, *operands: Any, kept: Sequence[int] | None = None) -> list[Any]:
    """Run a function of rows on these operands, of which some may be None."""
    kernel = _kernel(body, ulp, tuple([None if x is None else x.dtype for x in operands]))
    return kernel([x.contiguous() for x in operands if x is not None], length, kept)


def _are_alike(x: Any, *others: Any) -> bool:
    return x.dtype in FLOATS and x.numel() > 0 and all(y.dtype is x.dtype and y.shape == x.shape for y in others)


def _along(body: Body, ulp: float, dim: int, *operands: Any) -> Any:
    rank = operands[0].ndim
    if not (_are_alike(*operands) and -rank <= dim < rank):
        return None
    length = operands[0].shape[dim]
    if dim in (-1, rank - 1):
        return on_rows(body, ulp, length, *operands)[0]
    result = on_rows(body, ulp, length, *(x.movedim(dim, -1) for x in operands))[0]
    return result.movedim(-1, dim).clone(memory_format=torch.contiguous_format)


def _forward(body: Body) -> Body:
    return lambda own, ulp, x, dim, half_to_float: None if half_to_float else _along(body, ulp, dim, x)


def _backward(body: Body) -> Body:
    return lambda own, ulp, g, y, dim, input_dtype: _along(body, ulp, dim, g, y)


def _safe_softmax(own: Takeover, ulp: float, x: Any, dim: int, dtype: Any = None) -> Any:
    return _along(formulas.masked_softmax, ulp, dim, x.to(dtype or x.dtype))


def _logsumexp(own: Takeover, ulp: float, x: Any, dims: Sequence[int], keepdim: bool = False) -> Any:
    axes = sorted({dim % x.ndim for dim in dims if -x.ndim <= dim < x.ndim})
    x = x if x.is_floating_point() or x.is_complex() else x.to(torch.get_default_dtype())
    if not (_are_alike(x) and len(axes) == len(dims) > 0):
        return None
    rows = x.movedim(axes, list(range(-len(axes), 0)))
    kept = [1 if k in axes else n for k, n in enumerate(x.shape) if keepdim or k not in axes]
    return on_rows(formulas.logsumexp, ulp, math.prod(x.shape[k] for k in axes), rows, kept=kept)[0]


def _can_normalise(x: Any, shape: Sequence[int], *parameters: Any) -> bool:
    """The parameters of a narrow format may be float32."""
    if not (x.dtype in FLOATS and x.numel() and shape and x.shape[-len(shape) :] == (shape := tuple(shape))):
        return False
    dtypes = {p.dtype if p.shape == shape else None for p in parameters if p is not None}
    return dtypes <= {x.dtype} or dtypes == {working(x.dtype)}


def _normalise(body: Body, ulp: float, x: Any, shape: Sequence[int], eps: float, *parameters: Any) -> list[Any]:
    kept = (*x.shape[: -len(shape)], *[1] * len(shape))
    length, added = math.prod(shape), constant(eps, working(x.dtype))
    results = on_rows(body, ulp, length, x, added, *parameters, kept=kept)
    if (factor := _rescaling(x, results[-1], eps)) is None:
        return results
    least = torch.finfo(added.dtype).tiny if eps > 0 else -math.inf  # a row of equal numbers still needs some
    added = torch.where(factor == 1, added, (added * factor * factor).clamp_min(least))
    y, *mean, scale = on_rows(body, ulp, length, (x * factor).to(x.dtype), added, *parameters, kept=kept)
    return [y, *(each / factor for each in mean), scale * factor]


def _rescaling(x: Any, scale: Any, eps: float = 0) -> Any:
    """A power of two for each row, if some row's `scale` shows that its squares may have overflowed or underflowed.

    It brings such a row near 1, and is 1 for the others. Where no row needs it, the result is None.
    """
    reach = 2.0 ** (400 if x.dtype is torch.float64 else 40)
    low, high = [scale.item()] * 2 if scale.numel() == 1 else map(float, scale.aminmax())
    if 1 / reach < low and high < reach:
        return None
    size = x.reshape(scale.numel(), -1).abs().amax(1).to(working(x.dtype)).view(scale.shape)
    size = size.clamp_min(math.sqrt(abs(eps)))
    most = math.frexp(torch.finfo(size.dtype).max)[1] - 2
    factor = torch.exp2(-size.frexp().exponent.clamp(-most, most).to(size.dtype))
    return torch.where(((scale.double() > 1 / reach) & (scale.double() < reach)) | ~size.isfinite(), 1, factor)


def _layer_norm(own: Takeover, ulp: float, x: Any, shape: Sequence[int], weight: Any, bias: Any, eps: float) -> Any:
    if not _can_normalise(x, shape, weight, bias):
        return None
    y, mean, scale = _normalise(formulas.layer_norm, ulp, x, shape, eps, weight, bias)
    dtype = (weight if weight is not None else bias if bias is not None else x).dtype
    return (y, mean, scale) if mean.dtype is dtype else (y, mean.to(dtype), scale.to(dtype))


def _fused_rms_norm(own: Takeover, ulp: float, x: Any, shape: Sequence[int], weight: Any, eps: float | None) -> Any:
    if not _can_normalise(x, shape, weight):
        return None
    added = torch.finfo(working(x.dtype)).eps if eps is None else eps
    return tuple(_normalise(formulas.rms_norm, ulp, x, shape, added, weight))


def _rms_norm(own: Takeover, ulp: float, x: Any, shape: Sequence[int], weight: Any = None, eps: Any = None) -> Any:
    """On the CPU, PyTorch composes it. Its fused form, which other devices have, brings a gradient."""
    if x.is_cpu and x.layout is torch.strided and not x.is_nested and _can_normalise(x, shape, weight):
        y = aten._fused_rms_norm.default(x, shape, weight, eps)[0]
        return y if x.is_contiguous() else y.contiguous(memory_format=suggest_memory_format(x))  # as in PyTorch
    return None


def _norm_gradients(body: Body, ulp: float, g: Any, x: Any, shape: Sequence[int], *saved: Any) -> Any:
    """The gradients of the input and of each parameter, of which the first is the weight."""
    (scale, *parameters, wanted), length = saved, math.prod(shape)
    if not (_are_alike(g, x) and _can_normalise(x, shape, *parameters) and scale.numel() * length == x.numel()):
        return None
    if (factor := _rescaling(x, scale)) is None:
        by_input, *terms = on_rows(body, ulp, length, g, x, scale, parameters[0])
    else:
        by_input, *terms = on_rows(body, ulp, length, g, (x * factor).to(x.dtype), scale / factor, parameters[0])
        by_input = (by_input * factor).to(x.dtype)
    parts = zip([terms[0] if terms else g, g], parameters, wanted[1:], strict=False)
    leading = range(x.ndim - len(shape) + 1)  # with one more, since no axes would mean all
    sums = [total(t[None], leading, dtype=p.dtype) if w and p is not None else None for t, p, w in parts]
    return by_input if wanted[0] else None, *sums


def _layer_norm_backward(own: Takeover, ulp: float, g: Any, x: Any, shape: Any, mean: Any, *saved: Any) -> Any:
    return _norm_gradients(formulas.layer_norm_backward, ulp, g, x, shape, *saved)


def _rms_norm_backward(own: Takeover, ulp: float, *arguments: Any) -> Any:
    return _norm_gradients(formulas.rms_norm_backward, ulp, *arguments)


def takeovers() -> Iterator[Takeover]:
    ways: dict[Any, Body] = {
        aten._softmax.default: _forward(formulas.softmax),
        aten._log_softmax.default: _forward(formulas.log_softmax),
        aten._safe_softmax.default: _safe_softmax,
        aten._softmax_backward_data.default: _backward(formulas.softmax_backward),
        aten._log_softmax_backward_data.default: _backward(formulas.log_softmax_backward),
        aten.logsumexp.default: _logsumexp,
        aten.native_layer_norm.default: _layer_norm,
        aten.native_layer_norm_backward.default: _layer_norm_backward,
        aten._fused_rms_norm.default: _fused_rms_norm,
        aten._fused_rms_norm_backward.default: _rms_norm_backward,
    }
    for op, ours in ways.items():
        yield from with_writers(Takeover(op, ours))
    yield Takeover(aten.rms_norm.default, _rms_norm, COMPOSITE)
