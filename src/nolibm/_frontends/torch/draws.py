"""ATen's random numbers. PyTorch's generator gives uniform numbers in [0, 1), which are exact, and nolibm shapes them.

Each operation takes them in the order of PyTorch 2.13's own kernel, so a seed gives nearly the same numbers as there.
"""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import torch

from nolibm._frontends.torch.formulas import Body, per_row
from nolibm._frontends.torch.normalise import on_rows
from nolibm._frontends.torch.pointwise import constant
from nolibm._frontends.torch.sums import computed
from nolibm._frontends.torch.takeover import FLOATS, Takeover, working

aten = torch.ops.aten
_BLOCK = 16  # PyTorch makes normal numbers in blocks, of which each half has one number of each pair
_LONGEST_ROW = 1024


def _between(m: Any, like: Any, u: Any, low: Any, high: Any) -> Any:
    """A number that rounds up to the end of the interval wraps round to its start."""
    y = m.fma(u, high - low, low).astype(like.dtype)
    return m.where(y == high.astype(like.dtype), low.astype(like.dtype), y)


def _uniform(own: Takeover, ulp: float, x: Any, low: float = 0.0, high: float = 1.0, *, generator: Any = None) -> Any:
    if x.dtype not in FLOATS or not x.numel() or (low, high) == (0, 1):
        return None
    most, dtype = torch.finfo(x.dtype).max, working(x.dtype)
    if not (-most <= low <= high <= most and high - low <= most):
        return None
    u = x if x.dtype is dtype and x.is_contiguous() else torch.empty_like(x, dtype=dtype)
    own.stock(u, generator=generator)
    y = computed(_between, ulp, x.dtype, u, constant(low, dtype), constant(high, dtype), out=x if u is x else None)
    return x if y is x else x.copy_(y)


def _box_muller(first_is_turn: bool) -> Body:
    """Each element finds its partner in one of two shifted copies. Both subtractions and the doubling are exact."""

    @per_row(4, 5)
    def body(m: Any, u: Any, before: Any, after: Any, is_sine: Any, mean: Any, std: Any) -> list[Any]:
        first, second = m.where(is_sine > 0, before, u), m.where(is_sine > 0, u, after)
        size, turn = (second, first) if first_is_turn else (first, second)
        return [m.fma(m.sqrt(-2 * m.log(1 - size)) * m.cospi(2 * turn - is_sine / 2), std, mean)]

    return body


_BY_BLOCK = {_BLOCK: _box_muller(False), 2: _box_muller(True)}


@cache
def _sines(block: int, length: int, dtype: Any) -> Any:
    """A row with ones in the second half of each block."""
    with torch.inference_mode(False):
        return (torch.arange(length, device="cpu") % block >= block // 2).to(dtype)


def _normals(ulp: float, count: int, block: int, dtype: Any, mean: float, std: float, generator: Any) -> Any:
    """Some whole blocks of normal numbers."""
    padded, length = torch.empty(count + block, dtype=dtype, device="cpu"), math.gcd(count, _LONGEST_ROW)
    before, u, after = (padded[k : k + count] for k in (0, block // 2, block))
    operands = u.uniform_(generator=generator), before, after, _sines(block, length, dtype)
    return on_rows(_BY_BLOCK[block], ulp, length, *operands, constant(mean, dtype), constant(std, dtype))[0]


def _normal(own: Takeover, ulp: float, x: Any, mean: float = 0.0, std: float = 1.0, *, generator: Any = None) -> Any:
    """A small or scattered tensor takes pairs of float64. If its size is odd, the last pair's second number is dropped.

    PyTorch would keep that in the generator for the next such tensor, with the bits of the C library.
    """
    if x.dtype not in FLOATS or not (size := x.numel()) or not std >= 0:
        return None
    if size < _BLOCK or not x.is_contiguous():
        y = _normals(ulp, size + size % 2, 2, torch.float64, mean, std, generator)
        return x.copy_(y.as_strided(x.shape, torch.empty_like(x).stride()))  # in the order of x's memory
    flat, rest, options = x.view(-1), size % _BLOCK, (_BLOCK, working(x.dtype), mean, std, generator)
    flat[: size - rest] = _normals(ulp, size - rest, *options)
    if rest:  # PyTorch overwrites the last block with new numbers, after drawing some for the rest in a wide format
        if x.dtype is working(x.dtype):
            flat[-rest:].uniform_(generator=generator)
        flat[-_BLOCK:] = _normals(ulp, _BLOCK, *options)
    return x


def _bernoulli(own: Takeover, ulp: float, x: Any, p: float = 0.5, *, generator: Any = None) -> Any:
    """Some builds give a number's probability to MKL's generator. None does so with a tensor's."""
    return x.bernoulli_(constant(p, torch.float64), generator=generator) if 0 <= p <= 1 else None


def takeovers() -> Iterator[Takeover]:
    yield Takeover(aten.uniform_.default, _uniform)
    yield Takeover(aten.normal_.default, _normal)
    yield Takeover(aten.bernoulli_.float, _bernoulli)
