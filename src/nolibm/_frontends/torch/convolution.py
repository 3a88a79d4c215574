"""ATen's convolutions and their gradients, each as a matrix product whose indices run over several axes of a tensor.

The terms of a result are in the order of the weight's elements: by channel, and then by tap. Those of a weight's
gradient are by image, and then by pixel. Padding counts as terms that are 0.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product as every_combination
from typing import Any, NamedTuple

import torch
from torch._prims_common import suggest_memory_format

from nolibm._core.formats import parse_format
from nolibm._frontends.torch.direct import TYPE_OF
from nolibm._frontends.torch.pointwise import constant
from nolibm._frontends.torch.products import Form, Planned, form_of, in_bytes, rounded, span_of
from nolibm._frontends.torch.takeover import FLOATS, Takeover, working
from nolibm._runtime.matmul import dense_strides
from nolibm._runtime.products import Layout, Product

aten = torch.ops.aten
_Sizes = tuple[int, ...]
_FEW_PIXELS = 100  # an image with fewer would leave too much of its last tile empty


class _Window(NamedTuple):
    """How a filter moves over an image. Each tuple has a number for each axis of the image."""

    stride: _Sizes
    padding: _Sizes
    dilation: _Sizes
    groups: int


def _planned(forms: Sequence[Form], shape: _Sizes, a: Layout, b: Layout, out: Layout, bias: Layout | None) -> Planned:
    product = Product(parse_format(TYPE_OF[forms[0][0]]), a, b, out, bias)
    return Planned(product, shape, working(forms[0][0]), tuple(map(span_of, forms)))


def _padded(x: Any, before: Sequence[int], after: Sequence[int]) -> Any:
    """A contiguous copy with so many zeros around each image, unless x is that already."""
    if not any(before) and not any(after):
        return x.contiguous()
    ends = [end for pair in zip(reversed(before), reversed(after), strict=True) for end in pair]
    return aten.constant_pad_nd.default(x, ends).contiguous()


def _steps(counts: Sequence[int], steps: Sequence[int], strides: Sequence[int]) -> list[tuple[int, int]]:
    """The levels of an index that takes so many steps of these sizes along each axis of an image."""
    return [(count, step * stride) for count, step, stride in zip(counts, steps, strides, strict=True)]


@lru_cache(maxsize=512)
def _plan_sliding(w: Form, x: Form, has_bias: bool, window: _Window, size: _Sizes, by_channel: bool) -> Planned:
    """The filters have the axes group, result channel, channel and taps. A tap with a negative dilation looks back."""
    (groups, outs, ins, *taps), (w_group, w_out, w_in, *w_taps) = in_bytes(w)
    (images, *_), (x_image, x_in, *x_pixels) = in_bytes(x)
    item, pixels, levels = working(w[0]).itemsize, math.prod(size), _steps(size, window.stride, x_pixels)
    terms = [(ins, x_in), *_steps(taps, window.dilation, x_pixels)]
    if by_channel:  # one matrix for each group, whose columns are the pixels of every image
        shape, stack, levels, row = (groups * outs, images, *size), 1, [(images, x_image), *levels], images * pixels
    else:
        shape, stack, row = (images, groups * outs, *size), images, pixels
    filters = Layout([(stack, 0), (groups, w_group)], [(outs, w_out)], [(ins, w_in), *zip(taps, w_taps, strict=True)])
    patches = Layout([(stack, x_image), (groups, ins * x_in)], terms, levels)
    out = Layout([(stack * groups, outs * row * item)], [(outs, row * item)], [(row, item)])
    bias = Layout([(stack, 0), (groups, outs * item)], [(outs, item)], [(row, 0)]) if has_bias else None
    forms = w, _reached(x, taps, window, size), (working(w[0]), (groups * outs,), (1,))
    return _planned(forms, shape, filters, patches, out, bias)


def _reached(x: Form, taps: Sequence[int], window: _Window, size: _Sizes) -> Form:
    """The form of the part of x that the filters reach from its first element on."""
    axes = zip(size, window.stride, taps, window.dilation, strict=True)
    return x[0], (*x[1][:2], *[(n - 1) * s + (t - 1) * max(d, 0) + 1 for n, s, t, d in axes]), x[2]


def _slide(filters: Any, x: Any, bias: Any, window: _Window, size: _Sizes) -> Any:
    """Slide filters over images that are padded already. The result has the working format and this size."""
    by_channel = len(x) > 1 and math.prod(size) < _FEW_PIXELS
    y = _plan_sliding(form_of(filters), form_of(x), bias is not None, window, size, by_channel)(filters, x, bias)
    return y.transpose(0, 1) if by_channel else y


def _by_group(w: Any, groups: int) -> Any:
    return w.view(groups, -1, *w.shape[1:])


def _gather(x: Any, w: Any, bias: Any, window: _Window, size: _Sizes) -> Any:
    """A convolution, which is also the gradient of a transposed one's input."""
    return _slide(_by_group(w, window.groups), _padded(x, window.padding, window.padding), bias, window, size)


class _Phase(NamedTuple):
    """The pixels along one axis that are a multiple of the stride apart, and the taps that reach them.

    Pixel q of them meets tap t of those in the pixel q + shift + t * dilation of the smaller image.
    """

    pixels: slice
    size: int
    taps: slice
    shift: int
    dilation: int
    least: int  # the shift of the last tap


def _phases(size: int, taps: int, stride: int, padding: int, dilation: int) -> Iterator[_Phase]:
    for first in range(min(stride, size)):
        if met := [t for t in range(taps) if (first + padding - t * dilation) % stride == 0]:
            step, shifts = (
                stride // math.gcd(stride, dilation),
                [(first + padding - t * dilation) // stride for t in met],
            )
            pixels, count = slice(first, None, stride), len(range(first, size, stride))
            yield _Phase(pixels, count, slice(met[0], None, step), shifts[0], -step * dilation // stride, shifts[-1])


def _scatter(x: Any, w: Any, bias: Any, window: _Window, size: _Sizes) -> Any:
    """A transposed convolution, which is also the gradient of a convolution's input.

    Each phase of the stride is a convolution of its own, so that no term comes from between the pixels of x.
    """
    axes = [list(_phases(*each)) for each in zip(size, w.shape[2:], *window[:3], strict=True)]
    before = [max([0, *(-phase.least for phase in phases)]) for phases in axes]
    ends = [max([0, *(phase.shift + phase.size for phase in phases)]) for phases in axes]
    x = _padded(x, before, [max(end - length, 0) for end, length in zip(ends, x.shape[2:], strict=True)])
    filters, unit = _by_group(w, window.groups).transpose(1, 2), (1,) * len(size)

    def convolve(phases: Sequence[_Phase]) -> Any:
        corner = [slice(phase.shift + start, None) for phase, start in zip(phases, before, strict=True)]
        backwards = window._replace(stride=unit, dilation=tuple(phase.dilation for phase in phases))
        taps, sizes = [phase.taps for phase in phases], tuple(phase.size for phase in phases)
        return _slide(filters[(..., *taps)], x[(..., *corner)], bias, backwards, sizes)

    if window.stride == unit:
        return convolve([phases[0] for phases in axes])
    result = x.new_zeros((len(x), w.shape[1] * window.groups, *size), dtype=working(x.dtype))
    if bias is not None:
        result.copy_(bias.view(-1, *unit))
    for phases in every_combination(*axes):
        result[(..., *(phase.pixels for phase in phases))] = convolve(phases)
    return result


@lru_cache(maxsize=512)
def _plan_correlation(g: Form, x: Form, window: _Window, shape: _Sizes) -> Planned:
    (images, channels, *size), (g_image, g_out, *g_pixels) = in_bytes(g)
    _, (x_image, x_in, *x_pixels) = in_bytes(x)
    (_, ins, *taps), groups, outs = shape, window.groups, channels // window.groups
    given = Layout([(groups, outs * g_out)], [(outs, g_out)], [(images, g_image), *zip(size, g_pixels, strict=True)])
    pixels = [(images, x_image), *_steps(size, window.stride, x_pixels)]
    patches = Layout([(groups, ins * x_in)], pixels, [(ins, x_in), *_steps(taps, window.dilation, x_pixels)])
    whole = groups, outs, ins * math.prod(taps)
    return _planned((g, x), shape, given, patches, Layout.of(whole, dense_strides(whole, working(g[0]).itemsize)), None)


def _correlate(g: Any, x: Any, window: _Window, shape: _Sizes) -> Any:
    """The gradient of a weight of this shape, for a convolution from x to a result whose gradient is g."""
    g, x = g.contiguous(), _padded(x, window.padding, window.padding)
    return _plan_correlation(form_of(g), form_of(x), window, shape)(g, x)


def _bias_gradient(g: Any) -> Any:
    """A bias is the weight of a channel that is all ones."""
    g, unit = g.contiguous(), (1,) * (g.ndim - 2)
    ones = constant(1, g.dtype).expand(len(g), 1, *g.shape[2:])
    return _plan_correlation(form_of(g), form_of(ones), _Window(unit, unit, unit, 1), (g.shape[1], 1, *unit))(g, ones)


@lru_cache(maxsize=512)
def _geometry(x: Form, w: Form, transposed: bool, groups: int, *lists: _Sizes) -> tuple[_Window, _Sizes] | None:
    """The window and the result's shape, or None for an error or an empty tensor."""
    (dtype, image, _), (w_dtype, weight, _), rank = x, w, len(x[1]) - 2
    if dtype not in FLOATS or dtype is not w_dtype or not 1 <= rank == len(weight) - 2 <= 3 or 0 in (*image, *weight):
        return None
    stride, padding, dilation, extra = (each * rank if len(each) == 1 else each for each in lists)
    if {*map(len, (stride, padding, dilation, extra))} != {rank} or min(groups, *stride, *dilation) < 1:
        return None
    if min(*padding, *extra) < 0 or weight[0] % groups or image[1] != (weight[0] if transposed else weight[1] * groups):
        return None
    size = []
    for length, taps, s, p, d, more in zip(image[2:], weight[2:], stride, padding, dilation, extra, strict=True):
        if transposed and more >= max(s, d):
            return None
        reach = (taps - 1) * d + 1
        size.append((length - 1) * s + reach + more - 2 * p if transposed else (length + 2 * p - reach) // s + 1)
    shape = image[0], weight[1] * groups if transposed else weight[0], *size
    return (_Window(stride, padding, dilation, groups), shape) if min(size) > 0 else None


def _read(x: Any, w: Any, stride: Any, padding: Any, dilation: Any, transposed: bool, extra: Any, groups: int) -> Any:
    return _geometry(form_of(x), form_of(w), transposed, groups, *map(tuple, (stride, padding, dilation, extra)))


def _layout(x: Any, w: Any) -> Any:
    """Channels come last in the results if they do in an operand. PyTorch's own choice depends on the machine."""
    for each in (x, w):
        if each.stride(1) <= each.stride(-1) and (found := suggest_memory_format(each)) != torch.contiguous_format:
            return found
    return torch.contiguous_format


def _laid_out(y: Any, dtype: Any, layout: Any) -> Any:
    if layout is torch.contiguous_format and y.stride() == dense_strides(y.shape, 1):
        return rounded(y, dtype)
    return y.to(dtype, memory_format=layout, copy=True)


def _forward(own: Takeover, ulp: float, x: Any, w: Any, bias: Any, *options: Any) -> Any:
    """`_convolution` has further options, which choose among other libraries' kernels."""
    if not (found := _read(x, w, *options[:6])):
        return None
    (window, shape), is_transposed = found, options[3]
    if bias is not None:
        if bias.dtype is not x.dtype or bias.shape != shape[1:2]:
            return None
        bias = rounded(bias, working(x.dtype)).contiguous()
    y = (_scatter if is_transposed else _gather)(x, w, bias, window, shape[2:])
    return _laid_out(y, x.dtype, _layout(x, w))


def _backward(own: Takeover, ulp: float, g: Any, x: Any, w: Any, bias_shape: Any, *options: Any) -> Any:
    if not (found := _read(x, w, *options[:6])) or g.shape != found[1] or g.dtype is not x.dtype:
        return None
    window, is_transposed, wanted, layout = found[0], options[3], options[6], _layout(x, w)
    by_input = by_weight = by_bias = None
    if wanted[0]:
        by_input = (_gather if is_transposed else _scatter)(g, w, None, window, tuple(x.shape[2:]))
        by_input = _laid_out(by_input, x.dtype, layout)
    if wanted[1]:
        by_weight = _correlate(*((x, g) if is_transposed else (g, x)), window, tuple(w.shape))
        by_weight = _laid_out(by_weight, x.dtype, layout)
    if wanted[2]:
        by_bias = rounded(_bias_gradient(g), x.dtype).resize_(g.shape[1])
    return by_input, by_weight, by_bias


def outline(op: Any, arguments: Any, results: Any) -> Any:
    """Fake results in the layout that the real ones will have."""
    is_backward = op is aten.convolution_backward.default
    layout = _layout(*(arguments[1:3] if is_backward else arguments[:2]))

    def laid_out(y: Any) -> Any:
        return y if y is None or y.ndim == 1 else torch.empty_like(y, memory_format=layout)

    return tuple(map(laid_out, results)) if is_backward else laid_out(results)


def takeovers() -> Iterator[Takeover]:
    yield Takeover(aten.convolution.default, _forward)
    yield Takeover(aten._convolution.default, _forward)
    yield Takeover(aten.convolution_backward.default, _backward)
