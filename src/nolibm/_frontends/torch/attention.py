"""Scaled dot-product attention on the CPU: PyTorch's matrix products around nolibm's softmax.

Queries are taken in bands, so memory does not grow with the square of the length. Narrow formats use float32.

A masked key has the weight 0, but 0 times an infinity is NaN. So a masked call that gives NaN is done again, with
products that leave the masked pairs out. Wherever the first result was a number, the second has the same bits.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import torch

from nolibm._frontends.torch import formulas
from nolibm._frontends.torch.normalise import on_rows
from nolibm._frontends.torch.pointwise import constant
from nolibm._frontends.torch.takeover import FLOATS, Takeover, working
from nolibm._runtime.operands import broadcasts_to

aten = torch.ops.aten
_SCORES = 1 << 20  # in one band, unless that has only the fewest queries
_FEWEST = 32


class _Attention:
    """Tensors come with the axes batch, head, position and feature. They are multiplied as a stack of matrices, one
    for each of the keys' heads, so queries' heads that share one are joined."""

    def __init__(self, ulp: float, q: Any, k: Any, v: Any, causal: bool, mask: Any, scale: float | None) -> None:
        self.ulp, self.causal, self.dtype = ulp, causal, working(q.dtype)
        (self.batch, self.heads, self.queries, self.width), (_, groups, self.keys, _) = q.shape, k.shape
        self.matrices = self.batch * groups
        self.q, self.k, self.v = q, self.stacked(k), self.stacked(v)
        self.scale = constant(1 / math.sqrt(self.width) if scale is None else scale, self.dtype)
        self.mask, self.is_masked = mask, causal or mask is not None
        self.is_careful = False  # whether masked pairs are left out, rather than given the weight 0

    def stacked(self, x: Any) -> Any:
        return (x if x.dtype is self.dtype else x.to(self.dtype)).reshape(self.matrices, -1, self.width)

    def by_head(self, x: Any) -> Any:
        return x.view(self.batch, self.heads, -1, x.shape[2])

    def bands(self) -> Iterator[tuple[slice, slice, Any, Any, Any]]:
        """Some queries, the keys that they see, their weights for those, the logarithms of the sums, and which pairs
        are to be left out, if any."""
        height = max(_SCORES // (self.batch * self.heads * self.keys), _FEWEST)
        for first in range(0, self.queries, height):
            last = min(first + height, self.queries)
            band, seen = slice(first, last), slice(0, min(last, self.keys) if self.causal else self.keys)
            scores, scale = torch.bmm(self.stacked(_part(self.q, band)), _part(self.k, seen).mT), self.scale
            hidden = torch.zeros_like(scores, dtype=torch.bool) if self.is_careful else None
            if self.is_masked:
                shaped, scale = self.by_head(scores.mul_(scale)), None
                masks = [] if self.mask is None else [self.mask.expand(*self.q.shape[:3], self.keys)[:, :, band, seen]]
                if self.causal:
                    masks.append(scores.new_full(shaped.shape[2:], -math.inf).triu_(first + 1))
                for mask in masks:
                    shaped.add_(mask)
                    if hidden is not None:
                        self.by_head(hidden).logical_or_(mask == -math.inf)
            kept, scores = (self.batch, self.heads, last - first, 1), _without(hidden, scores, -math.inf)
            weights, logarithms = on_rows(formulas.masked_softmax, self.ulp, seen.stop, scores, scale, kept=kept)
            yield band, seen, _without(hidden, weights), logarithms, hidden

    def run(self, compute: Callable[[], tuple[Any, ...]], checked: int) -> tuple[Any, ...]:
        """`checked` counts the first results, in which a leak from a masked pair would show."""
        with torch._C._DisableAutocast():
            results = compute()
            self.is_careful = self.is_masked and any(math.isnan(y.sum()) for y in results[:checked])
            return compute() if self.is_careful else results


def _without(hidden: Any, x: Any, value: float = 0) -> Any:
    return x if hidden is None else x.masked_fill_(hidden, value)


def _product(a: Any, b: Any, hidden: Any) -> Any:
    """a @ b without the terms at the hidden places of a, which hold 0."""
    if hidden is None:
        return torch.bmm(a, b)
    result = torch.bmm(a, b.nan_to_num(0, 0, 0))
    for value, places in ((math.inf, b == math.inf), (-math.inf, b == -math.inf), (math.nan, b.isnan())):
        for sign in (-1, 0, 1) if places.any() else ():
            meets = torch.bmm(((a.sign() == sign) & ~hidden).to(a.dtype), places.to(a.dtype)) > 0
            result = torch.where(meets, result + sign * value, result)
    return result


def _part(x: Any, positions: slice) -> Any:
    return x if positions.stop - positions.start == x.shape[-2] else x[..., positions, :]


def _is_usual(q: Any, k: Any, v: Any, dropout: float, mask: Any) -> bool:
    if dropout or not (q.ndim == k.ndim == 4 and q.dtype is k.dtype is v.dtype and q.dtype in FLOATS):
        return False
    if k.shape != v.shape or k.shape[::3] != q.shape[::3] or not (q.numel() and k.numel()) or q.shape[1] % k.shape[1]:
        return False
    if mask is None:
        return True
    fits = broadcasts_to(mask.shape, (*q.shape[:3], k.shape[2]))
    return fits and mask.ndim in (2, 4) and mask.dtype in (q.dtype, torch.float32)


def _by_position(like: Any, width: int, dtype: Any) -> Any:
    """A new tensor, with positions before heads in memory, as PyTorch has them."""
    batch, heads, positions, _ = like.shape
    strides = positions * heads * width, width, heads * width, 1
    return like.new_empty_strided((batch, heads, positions, width), strides, dtype=dtype)


def _forward(
    own: Takeover, ulp: float, q: Any, k: Any, v: Any, dropout_p: float = 0, is_causal: bool = False, **options: Any
) -> Any:
    if not _is_usual(q, k, v, dropout_p, options.get("attn_mask")):
        return None
    a = _Attention(ulp, q, k, v, is_causal, options.get("attn_mask"), options.get("scale"))

    def compute() -> tuple[Any, ...]:
        result, sums = torch.empty_like(q), _by_position(q, 1, a.dtype)
        for band, seen, weights, logarithms, hidden in a.bands():
            _part(result, band).copy_(a.by_head(_product(weights, _part(a.v, seen), hidden)))
            _part(sums, band).copy_(logarithms)
        return result, sums.squeeze_(3)

    return a.run(compute, checked=1)


def _backward(own: Takeover, ulp: float, g: Any, q: Any, k: Any, v: Any, *saved: Any, **options: Any) -> Any:
    """The weights are computed again."""
    _, _, dropout, causal = saved
    if not _is_usual(q, k, v, dropout, options.get("attn_mask")) or g.shape != q.shape:
        return None
    a = _Attention(ulp, q, k, v, causal, options.get("attn_mask"), options.get("scale"))

    def compute() -> tuple[Any, ...]:
        by_q, by_k, by_v = _by_position(q, a.width, q.dtype), a.k.new_zeros(a.k.shape), a.v.new_zeros(a.v.shape)
        for band, seen, weights, _, hidden in a.bands():
            given, transposed = a.stacked(_part(g, band)), None if hidden is None else hidden.mT
            by_weights = _without(hidden, torch.bmm(given, _part(a.v, seen).mT))
            by_scores = on_rows(formulas.softmax_backward, ulp, seen.stop, by_weights, weights)[0].mul_(a.scale)
            by_scores = _without(hidden, by_scores)
            _part(by_q, band).copy_(a.by_head(_product(by_scores, _part(a.k, seen), hidden)))
            _part(by_k, seen).add_(_product(by_scores.mT, a.stacked(_part(q, band)), transposed))
            _part(by_v, seen).add_(_product(weights.mT, given, transposed))
        return by_q, *(_by_position(k, a.width, k.dtype).copy_(x.view(k.shape)) for x in (by_k, by_v))

    return a.run(compute, checked=3)


def takeovers() -> Iterator[Takeover]:
    yield Takeover(aten._scaled_dot_product_flash_attention_for_cpu.default, _forward)
    yield Takeover(aten._scaled_dot_product_flash_attention_for_cpu_backward.default, _backward)
