"""ATen's batch norm and group norm, and their gradients.

To batch norm a channel is one row, whose segments are its parts in each sample. Group norm takes its statistics from a
row for each group of a sample, and applies them to a row for each channel of a sample.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import torch
from torch._prims_common import suggest_memory_format

from nolibm._frontends.torch.direct import DTYPE_OF, checked_address, threads_for
from nolibm._frontends.torch.formulas import PER_ROW, Body, affine, per_row, wide
from nolibm._frontends.torch.normalise import kernel_of_rows, on_rows
from nolibm._frontends.torch.pointwise import constant
from nolibm._frontends.torch.sums import total
from nolibm._frontends.torch.takeover import FLOATS, Takeover, working
from nolibm._runtime.kernels import Kernel
from nolibm._runtime.scheduler import run_job

aten = torch.ops.aten
_SHORTEST_SEGMENT = 4  # with fewer elements, a vector for each segment costs more than transposing does


def _statistics(m: Any, x: Any, eps: Any) -> tuple[Any, Any, Any]:
    """A row's mean, its variance, and the scale that normalises it. In float64 the squares of float32 stay in range."""
    mean = wide(x).mean()
    d = (x - mean).astype("float64")
    variance = (d * d).mean()
    return mean, variance, (1 / m.sqrt(variance + eps)).astype(mean.dtype)


@per_row(1, 2, 3, 4)
def _normalised(m: Any, x: Any, mean: Any, scale: Any, weight: Any, bias: Any) -> list[Any]:
    return [affine(wide(x) - mean, affine(wide(scale), weight, None), bias)]


@per_row(1, 2, 3, 4, 5)
def _inferring(m: Any, x: Any, mean: Any, variance: Any, eps: Any, weight: Any, bias: Any) -> Any:
    return _normalised(m, x, mean, 1 / m.sqrt(wide(variance) + eps), weight, bias)


def _inferring_across(m: Any, *operands: Any) -> Any:
    """The same, where the channels lie along each row."""
    return _inferring(m, *operands)


PER_ROW[_inferring_across] = (3,)


@per_row(1, 2, 3, 4, 5, 6, 7)
def _training(m: Any, x: Any, weight: Any, bias: Any, eps: Any, momentum: Any, unbias: Any, *running: Any) -> list[Any]:
    """The result, the statistics to save, and the new values of the running ones that were given."""
    mean, variance, scale = _statistics(m, x, eps)
    pairs = zip(running, (mean, variance * unbias), strict=True)
    moved = [(momentum * new + (1 - momentum) * old).astype(old.dtype) for old, new in pairs if old is not None]
    return [*_normalised(m, x, mean, scale, weight, bias), mean, scale, *moved]


@per_row(2, 3, 4)
def _training_backward(m: Any, g: Any, x: Any, mean: Any, scale: Any, weight: Any) -> list[Any]:
    """The gradients of the input, the weight and the bias."""
    normal, g = (wide(x) - mean) * scale, wide(g)
    by_input = (g - g.mean() - normal * (g * normal).mean()) * affine(wide(scale), weight, None)
    return [by_input, (g * normal).sum(), g.sum()]


@per_row(2, 3, 4, 5)
def _inferring_backward(m: Any, g: Any, x: Any, mean: Any, variance: Any, weight: Any, eps: Any) -> list[Any]:
    scale, g = 1 / m.sqrt(wide(variance) + eps), wide(g)
    return [g * affine(scale, weight, None), (g * ((wide(x) - mean) * scale)).sum(), g.sum()]


@cache
def _kernel(body: Body, dtypes: tuple[Any, ...]) -> Kernel:
    return kernel_of_rows(body, 1, dtypes, PER_ROW[body], is_segmented=True)


def _on_channels(body: Body, *operands: Any) -> list[Any]:
    """Run a function of rows on each channel. Its first result is a row, and the others are numbers."""
    first, rows = operands[0], PER_ROW[body][0]  # the operands before this position are rows
    size, channels = first.numel(), first.shape[1]
    length = size // channels
    segment = length // first.shape[0]
    if segment < _SHORTEST_SEGMENT < length:
        moved = [x.transpose(0, 1).reshape(1, channels, length) for x in operands[:rows]]
        y, *others = _on_channels(body, *moved, *operands[rows:])
        return [y.view(first.transpose(0, 1).shape).transpose(0, 1), *others]
    kernel = _kernel(body, tuple([None if x is None else x.dtype for x in operands]))
    given = [x.contiguous() for x in operands if x is not None]
    results = [torch.empty_like(given[0], memory_format=torch.contiguous_format)]
    results += [first.new_empty(channels, dtype=DTYPE_OF[type]) for type in kernel.signature.outputs[1:]]
    addresses = [*map(checked_address, given), *[y.data_ptr() for y in results], segment, segment * channels]
    strides = [x.itemsize * (segment if x.ndim > 1 else x.ndim) for x in (*given, *results)]
    run_job(kernel.address, channels, [*addresses, *strides, 0, 0], *threads_for(size, 0), length)
    return results


def _laid_as(y: Any, x: Any) -> Any:
    """A result in the layout that PyTorch would choose for this input."""
    return y.contiguous() if x.is_contiguous() else y.contiguous(memory_format=suggest_memory_format(x))


def _parameters_format(x: Any, parameters: Sequence[Any]) -> Any:
    """The format of the tensors with a number for each channel, or None for a call that PyTorch is to answer.

    They may be float32 beside a narrow input.
    """
    if x.dtype not in FLOATS or x.ndim < 2 or not x.numel():
        return None
    shape = x.shape[1:2]
    dtypes = {p.dtype if p.shape == shape else None for p in parameters if p is not None} or {x.dtype}
    return dtypes.pop() if dtypes in ({x.dtype}, {working(x.dtype)}) else None


def _batch_norm(own: Takeover, ulp: float, x: Any, weight: Any, bias: Any, *rest: Any) -> Any:
    mean, variance, training, momentum, eps = rest
    if not (dtype := _parameters_format(x, (weight, bias, mean, variance))):
        return None
    if not training:
        if mean is None or variance is None:
            return None
        others = mean, variance, constant(eps, working(x.dtype)), weight, bias
        if x.stride(1) == 1 and (across := x.movedim(1, -1)).is_contiguous() and x.shape[1] > 1:
            y = on_rows(_inferring_across, 1, x.shape[1], across, *others)[0].movedim(-1, 1)
        else:
            y = _on_channels(_inferring, x, *others)[0]
        return _laid_as(y, x), x.new_empty(0, dtype=dtype), x.new_empty(0, dtype=dtype)
    count = x.numel() // x.shape[1]
    numbers = [
        constant(each, torch.float64) for each in (eps, momentum, count / (count - 1) if count > 1 else torch.inf)
    ]
    y, *statistics = _on_channels(_training, x, weight, bias, *numbers, mean, variance)
    for running, new in zip([p for p in (mean, variance) if p is not None], statistics[2:], strict=True):
        running.data.copy_(new)  # autograd has saved it, and expects its version to stay
    return _laid_as(y, x), statistics[0].to(dtype), statistics[1].to(dtype)


def _batch_norm_backward(own: Takeover, ulp: float, g: Any, x: Any, weight: Any, *rest: Any) -> Any:
    *statistics, training, eps, wanted = rest
    mean, spread = statistics[2:] if training else statistics[:2]
    dtype = _parameters_format(x, (weight, mean, spread))
    if not dtype or mean is None or spread is None or g.shape != x.shape or g.dtype is not x.dtype:
        return None
    if training:
        by_input, *sums = _on_channels(_training_backward, g, x, mean, spread, weight)
    else:
        by_input, *sums = _on_channels(_inferring_backward, g, x, mean, spread, weight, constant(eps, working(x.dtype)))
    by_parameters = [each.to(dtype) if w else None for each, w in zip(sums, wanted[1:], strict=True)]
    return _laid_as(by_input, x) if wanted[0] else None, *by_parameters


@per_row(1)
def _group_statistics(m: Any, x: Any, eps: Any) -> list[Any]:
    """The mean and the scale, in the input's format and then in the one that it is computed in."""
    mean, _, scale = _statistics(m, x, eps)
    return [mean, scale.astype(x.dtype), mean, scale]


@per_row(2, 3, 4)
def _channel_sums(m: Any, g: Any, x: Any, mean: Any, scale: Any, weight: Any) -> list[Any]:
    """After a result that is not used, a channel's terms of the parameters' gradients, and those times the weight."""
    sums = [(wide(g) * ((wide(x) - mean) * scale)).sum(), wide(g).sum()]
    return [mean, *sums, *(affine(each, weight, None) for each in sums)]


@per_row(2, 3, 4, 5, 6, 7)
def _group_backward(m: Any, g: Any, x: Any, mean: Any, scale: Any, weight: Any, *sums: Any) -> list[Any]:
    along_normal, along_one, count = sums
    normal = (wide(x) - mean) * scale
    return [(affine(wide(g), weight, None) - along_one / count - normal * (along_normal / count)) * scale]


def _group_shape(x: Any, samples: int, channels: int, area: int, groups: int) -> tuple[int, int, int] | None:
    """The samples, the groups and the channels of a group, if the sizes agree with the input."""
    fits = x.shape[:2] == (samples, channels) and x.numel() == samples * channels * area
    return (samples, groups, channels // groups) if fits and groups > 0 and channels % groups == 0 else None


def _for_each_channel(shape: Sequence[int], of_groups: Sequence[Any], of_channels: Sequence[Any]) -> list[Any]:
    """Numbers for the groups of each sample, and then for the channels, repeated for each channel of each sample."""
    views = [y.reshape(*shape[:2], 1) for y in of_groups] + [p if p is None else p.view(shape[1:]) for p in of_channels]
    return [y if y is None else y.expand(shape) for y in views]


def _group_norm(own: Takeover, ulp: float, x: Any, weight: Any, bias: Any, *rest: Any) -> Any:
    *sizes, eps = rest
    if not ((dtype := _parameters_format(x, (weight, bias))) and (shape := _group_shape(x, *sizes))):
        return None
    area, dense = sizes[2], x.contiguous()
    saved = on_rows(_group_statistics, 1, shape[2] * area, dense, constant(eps, torch.float64), kept=shape[:2])
    y = on_rows(_normalised, 1, area, dense, *_for_each_channel(shape, saved[2:], (weight, bias)))[0]
    return _laid_as(y, x), *(saved[:2] if dtype is x.dtype else saved[2:])


def _group_norm_backward(own: Takeover, ulp: float, g: Any, x: Any, mean: Any, scale: Any, *rest: Any) -> Any:
    weight, *sizes, wanted = rest
    if not (_parameters_format(x, [weight]) and (shape := _group_shape(x, *sizes))):
        return None
    if g.shape != x.shape or g.dtype is not x.dtype or not mean.numel() == scale.numel() == shape[0] * shape[1]:
        return None
    area, rows = sizes[2], (g.contiguous(), x.contiguous())
    saved = [y if y is None else y.contiguous() for y in _for_each_channel(shape, (mean, scale), [weight])]
    _, *sums = on_rows(_channel_sums, 1, area, *rows, *saved, kept=shape)
    by_input = None
    if wanted[0]:
        of_groups = _for_each_channel(shape, [total(each, (2,)) for each in sums[2:]], ())
        count = constant(shape[2] * area, working(x.dtype))
        by_input = _laid_as(on_rows(_group_backward, 1, area, *rows, *saved, *of_groups, count)[0], x)
    pairs = zip(sums, wanted[1:], strict=False)
    return by_input, *[total(each.flatten(1), (0,), dtype=mean.dtype) if w else None for each, w in pairs]


def _without_statistics(own: Takeover, ulp: float, x: Any, weight: Any, bias: Any, *rest: Any) -> Any:
    return _batch_norm(own, ulp, x, weight, bias, None, None, *rest)


def takeovers() -> Iterator[Takeover]:
    """The forms that are called `legit` appear in compiled programs. Two of them only lead to another."""
    ways: dict[Any, Body] = {
        aten.native_batch_norm.default: _batch_norm,
        aten._native_batch_norm_legit.default: _batch_norm,
        aten._native_batch_norm_legit.no_stats: _without_statistics,
        aten._native_batch_norm_legit_no_training.default: lambda *arguments: None,
        aten._native_batch_norm_legit_functional.default: lambda *arguments: None,
        aten.native_batch_norm_backward.default: _batch_norm_backward,
    }
    yield from (Takeover(op, ours, name="batch_norm") for op, ours in ways.items())
    yield Takeover(aten.native_group_norm.default, _group_norm)
    yield Takeover(aten.native_group_norm_backward.default, _group_norm_backward)
