"""Scaled dot-product attention on the CPU: PyTorch's matrix products around nolibm's softmax.

Queries are taken in bands, so memory does not grow with the square of the length. Narrow formats use float32.
"""

import math
from collections.abc import Iterator
from typing import Any

import torch

from nolibm._integrations.torch import formulas
from nolibm._integrations.torch.normalise import on_rows
from nolibm._integrations.torch.pointwise import constant
from nolibm._integrations.torch.takeover import FLOATS, Takeover, working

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
        self.mask = mask

    def stacked(self, x: Any) -> Any:
        return (x if x.dtype is self.dtype else x.to(self.dtype)).reshape(self.matrices, -1, self.width)

    def by_head(self, x: Any) -> Any:
        return x.view(self.batch, self.heads, -1, x.shape[2])

    def bands(self) -> Iterator[tuple[slice, slice, Any, Any]]:
        """Some queries, the keys that they see, their weights for those, and the logarithms of the sums."""
        height = max(_SCORES // (self.batch * self.heads * self.keys), _FEWEST)
        for first in range(0, self.queries, height):
            last = min(first + height, self.queries)
            band, seen = slice(first, last), slice(0, min(last, self.keys) if self.causal else self.keys)
            scores, scale = torch.bmm(self.stacked(_part(self.q, band)), _part(self.k, seen).mT), self.scale
            if self.mask is not None or self.causal:
                shaped, scale = self.by_head(scores.mul_(scale)), None
                if self.mask is not None:
                    shaped.add_(self.mask.expand(*self.q.shape[:3], self.keys)[:, :, band, seen])
                if self.causal:
                    shaped.add_(scores.new_full(shaped.shape[2:], -math.inf).triu_(first + 1))
            kept = self.batch, self.heads, last - first, 1
            weights, logarithms = on_rows(formulas.masked_softmax, self.ulp, seen.stop, scores, scale, kept=kept)
            yield band, seen, weights, logarithms


def _part(x: Any, positions: slice) -> Any:
    return x if positions.stop - positions.start == x.shape[-2] else x[..., positions, :]


def _is_usual(q: Any, k: Any, v: Any, dropout: float, mask: Any) -> bool:
    if dropout or not (q.ndim == k.ndim == 4 and q.dtype is k.dtype is v.dtype and q.dtype in FLOATS):
        return False
    if k.shape != v.shape or k.shape[::3] != q.shape[::3] or not (q.numel() and k.numel()) or q.shape[1] % k.shape[1]:
        return False
    if mask is None:
        return True
    fits = all(n in (1, m) for n, m in zip(mask.shape[::-1], (k.shape[2], *q.shape[2::-1]), strict=False))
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
    result, sums = torch.empty_like(q), _by_position(q, 1, a.dtype)
    with torch._C._DisableAutocast():
        for band, seen, weights, logarithms in a.bands():
            _part(result, band).copy_(a.by_head(torch.bmm(weights, _part(a.v, seen))))
            _part(sums, band).copy_(logarithms)
    return result, sums.squeeze_(3)


def _backward(own: Takeover, ulp: float, g: Any, q: Any, k: Any, v: Any, *saved: Any, **options: Any) -> Any:
    """The weights are computed again."""
    _, _, dropout, causal = saved
    if not _is_usual(q, k, v, dropout, options.get("attn_mask")) or g.shape != q.shape:
        return None
    a = _Attention(ulp, q, k, v, causal, options.get("attn_mask"), options.get("scale"))
    by_q, by_k, by_v = _by_position(q, a.width, q.dtype), a.k.new_zeros(a.k.shape), a.v.new_zeros(a.v.shape)
    with torch._C._DisableAutocast():
        for band, seen, weights, _ in a.bands():
            given = a.stacked(_part(g, band))
            by_weights = torch.bmm(given, _part(a.v, seen).mT)
            by_scores = on_rows(formulas.softmax_backward, ulp, seen.stop, by_weights, weights)[0].mul_(a.scale)
            _part(by_q, band).copy_(a.by_head(torch.bmm(by_scores, _part(a.k, seen))))
            _part(by_k, seen).add_(torch.bmm(by_scores.mT, a.stacked(_part(q, band))))
            _part(by_v, seen).add_(torch.bmm(weights.mT, given))
    return by_q, *(_by_position(k, a.width, k.dtype).copy_(x.view(k.shape)) for x in (by_k, by_v))


def takeovers() -> Iterator[Takeover]:
    yield Takeover(aten._scaled_dot_product_flash_attention_for_cpu.default, _forward)
    yield Takeover(aten._scaled_dot_product_flash_attention_for_cpu_backward.default, _backward)
