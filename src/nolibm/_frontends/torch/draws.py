"""ATen's random numbers. PyTorch's generator gives uniform numbers in [0, 1), which are exact, and nolibm shapes them.

Each operation takes them in the order of PyTorch 2.13's own kernel, so a seed gives nearly the same numbers as there.
"""

from collections.abc import Iterator
from typing import Any

import torch

from nolibm._frontends.torch.pointwise import constant
from nolibm._frontends.torch.sums import computed
from nolibm._frontends.torch.takeover import FLOATS, Takeover, working

aten = torch.ops.aten
_BLOCK = 16  # PyTorch makes normal numbers in blocks, of which each half has one number of each pair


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


def _cosine_part(m: Any, like: Any, size: Any, turn: Any, mean: Any, std: Any) -> Any:
    """The Box-Muller transform. `1 - size` and `2 * turn` are exact."""
    return m.fma(m.sqrt(-2 * m.log(1 - size)) * m.cospi(2 * turn), std, mean)


def _sine_part(m: Any, like: Any, size: Any, turn: Any, mean: Any, std: Any) -> Any:
    return m.fma(m.sqrt(-2 * m.log(1 - size)) * m.sinpi(2 * turn), std, mean)


def _normal(own: Takeover, ulp: float, x: Any, mean: float = 0.0, std: float = 1.0, *, generator: Any = None) -> Any:
    """A small or scattered tensor takes pairs of float64. If its size is odd, the last pair's second number is dropped.

    PyTorch would keep that in the generator for the next such tensor, with the bits of the C library.
    """
    if x.dtype not in FLOATS or not (size := x.numel()) or not std >= 0:
        return None

    def shaped(sizes: Any, turns: Any) -> Any:
        operands = sizes.contiguous(), turns.contiguous(), constant(mean, sizes.dtype), constant(std, sizes.dtype)
        return torch.stack([computed(part, ulp, x.dtype, *operands) for part in (_cosine_part, _sine_part)], 1).view(-1)

    if size < _BLOCK or not x.is_contiguous():
        turns, sizes = x.new_empty((-(-size // 2), 2), dtype=torch.float64).uniform_(generator=generator).unbind(1)
        y = torch.empty_like(x)
        y.as_strided([size], [1]).copy_(shaped(sizes, turns)[:size])
        return x.copy_(y)
    # A last block, of new numbers, overlaps the one before it.
    flat, whole = x.view(-1), size - size % _BLOCK
    u = x.new_empty(size if whole == size else size + _BLOCK, dtype=working(x.dtype)).uniform_(generator=generator)
    flat[:whole] = shaped(*u[:whole].view(-1, 2, _BLOCK // 2).unbind(1))
    if whole < size:
        flat[-_BLOCK:] = shaped(*u[size:].view(1, 2, _BLOCK // 2).unbind(1))
    return x


def _bernoulli(own: Takeover, ulp: float, x: Any, p: float = 0.5, *, generator: Any = None) -> Any:
    """Some builds give a number's probability to MKL's generator. None does so with a tensor's."""
    return x.bernoulli_(constant(p, torch.float64), generator=generator) if 0 <= p <= 1 else None


def takeovers() -> Iterator[Takeover]:
    yield Takeover(aten.uniform_.default, _uniform)
    yield Takeover(aten.normal_.default, _normal)
    yield Takeover(aten.bernoulli_.float, _bernoulli)
