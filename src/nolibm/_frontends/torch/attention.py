"""Scaled dot-product attention on the CPU. Narrow formats use float32.

A position's result is (the sum of e * v) / (the sum of e), where e = exp(score - the greatest score). Each of the two
sums is one chain over the keys, in their order. A masked key adds 0 to it, so the result is the same wherever such keys
stand and however many there are, as in padding, or in decoding with a cache.

But 0 times an infinity is NaN. So a masked call that gives NaN is done again, with products that leave the masked pairs
out. Wherever the first result was a number, the second has the same bits.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import torch

from nolibm._core.formats import FLOAT32
from nolibm._core.ir import Accuracy
from nolibm._frontends.fuse.rows import row_kernel
from nolibm._frontends.torch.direct import TYPE_OF, RowKernel
from nolibm._frontends.torch.formulas import Body
from nolibm._frontends.torch.pointwise import constant
from nolibm._frontends.torch.products import multiply, rounded
from nolibm._frontends.torch.takeover import FLOATS, Takeover, working
from nolibm._runtime.call import runnable_ops
from nolibm._runtime.mode import default_mode
from nolibm._runtime.operands import broadcasts_to

aten = torch.ops.aten
_HEIGHT = 128  # the queries of a band. The keys' gradients are added band by band, so their bits depend on it.
_SCORES = 1 << 20  # in one band, unless a single sequence has more


def _exponentials(m: Any, scores: Any) -> list[Any]:
    """Each key's e, which is 0 in a row that is all -inf, and the greatest score."""
    top = scores.max()
    top = m.where(top == -math.inf, 0, top)
    vanishes = scores - top < (-110 if top.kind is FLOAT32 else -750)  # so that masks keep off exp's rare path
    return [m.where(vanishes, 0, m.exp(m.where(vanishes, 0, scores - top))), top]


def _normalised(m: Any, x: Any, total: Any, top: Any) -> list[Any]:
    """The row over its sum of e, and the logarithm of the sum of exp(score). Adding 0 gives every zero one sign."""
    total = m.where(total == 0, 1, total)
    return [x / total + 0.0, top + m.log(total)]


def _by_scores(m: Any, g: Any, weights: Any, scale: Any) -> list[Any]:
    return [weights * (g - (g * weights).sum()) * scale]


_ALONG = {_exponentials: [True], _normalised: [True, False, False], _by_scores: [True, True, False]}


@cache
def _kernel(body: Body, ulp: float, dtype: Any) -> RowKernel:
    types = [TYPE_OF[dtype]] * len(_ALONG[body])
    with default_mode():
        return RowKernel(row_kernel("attention", body, types, _ALONG[body], Accuracy(ulp), runnable_ops("standard")))


class _Band(NamedTuple):
    """Some queries of some sequences, and the keys that they may see."""

    sequences: slice
    queries: slice
    keys: slice

    def of_queries(self, x: Any) -> Any:
        return _part(x, self.sequences, self.queries)

    def of_keys(self, x: Any) -> Any:
        return _part(x, self.sequences, self.keys)


def _part(x: Any, sequences: slice, positions: slice) -> Any:
    shape = x.shape
    is_whole = sequences.stop - sequences.start == shape[0] and positions.stop - positions.start == shape[-2]
    return x if is_whole else x[sequences, ..., positions, :]


class _Attention:
    """Tensors come with the axes batch, head, position and feature. Where several heads of the queries share one of
    the keys, the heads take two axes here, so that the keys are broadcast.

    Queries are taken in bands, so memory does not grow with the square of the length.
    """

    def __init__(self, ulp: float, q: Any, k: Any, v: Any, causal: bool, mask: Any, scale: float | None) -> None:
        self.ulp, self.causal, self.dtype = ulp, causal, working(q.dtype)
        (self.batch, self.heads, self.queries, self.width), (_, self.groups, self.keys, _) = q.shape, k.shape
        self.q, self.k, self.v = (self.grouped(rounded(x, self.dtype)) for x in (q, k, v))
        self.scale = 1 / math.sqrt(self.width) if scale is None else scale
        if mask is not None:
            mask = self.grouped(rounded(mask, self.dtype).expand(self.batch, self.heads, self.queries, self.keys))
        self.mask, self.is_masked = mask, causal or mask is not None
        self.is_careful = False  # whether masked pairs are left out, rather than given the weight 0

    def grouped(self, x: Any) -> Any:
        return x if self.groups == self.heads else x.unflatten(1, (self.groups, -1))

    def on_rows(self, body: Body, *operands: Any) -> list[Any]:
        shape = operands[0].shape
        return _kernel(body, self.ulp, self.dtype)(operands, shape[-1], (*shape[:-1], 1))

    def bands(self) -> Iterator[_Band]:
        step = max(_SCORES // (self.heads * min(self.queries, _HEIGHT) * self.keys), 1)
        for start in range(0, self.batch, step):
            for first in range(0, self.queries, _HEIGHT):
                last = min(first + _HEIGHT, self.queries)
                seen = min(last, self.keys) if self.causal else self.keys
                yield _Band(slice(start, min(start + step, self.batch)), slice(first, last), slice(0, seen))

    def weigh(self, band: _Band) -> tuple[Any, Any, Any, Any]:
        """Each pair's e, each query's sum of those and its greatest score, and which pairs are left out, if any."""
        mask = None if self.mask is None else band.of_queries(self.mask)
        if self.causal:
            shape = band.queries.stop - band.queries.start, band.keys.stop
            later = self.q.new_full(shape, -math.inf).triu_(band.queries.start + 1)
            mask = later if mask is None else mask[..., band.keys].masked_fill(later < 0, -math.inf)
        scores = multiply(band.of_queries(self.q), band.of_keys(self.k).mT, mask, self.scale)
        hidden = (mask == -math.inf).expand_as(scores) if self.is_careful and mask is not None else None
        e, top = self.on_rows(_exponentials, _without(hidden, scores, -math.inf))
        ones = constant(1, self.dtype).expand(band.keys.stop)
        return _without(hidden, e), multiply(e.view(-1, band.keys.stop), ones, one_chain=True), top, hidden

    def run(self, compute: Callable[[], tuple[Any, ...]], checked: int) -> tuple[Any, ...]:
        """`checked` counts the first results, in which a leak from a masked pair would show."""
        results = compute()
        self.is_careful = self.is_masked and any(math.isnan(y.max()) for y in results[:checked])
        return compute() if self.is_careful else results


def _without(hidden: Any, x: Any, value: float = 0) -> Any:
    return x if hidden is None else x.masked_fill_(hidden, value)


def _product(a: Any, b: Any, hidden: Any) -> Any:
    """a @ b in one chain, without the terms at the hidden places of a, which hold 0."""
    if hidden is None:
        return multiply(a, b, one_chain=True)
    result = multiply(a, b.nan_to_num(0, 0, 0), one_chain=True)
    for value, places in ((math.inf, b == math.inf), (-math.inf, b == -math.inf), (math.nan, b.isnan())):
        for sign in (-1, 0, 1) if places.any() else ():
            meets = multiply(((a.sign() == sign) & ~hidden).to(a.dtype), places.to(a.dtype)) > 0
            result = torch.where(meets, result + sign * value, result)
    return result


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
        results = torch.empty_like(q), _by_position(q, 1, a.dtype)
        for band in a.bands():
            e, total, top, hidden = a.weigh(band)
            parts = a.on_rows(_normalised, _product(e, band.of_keys(a.v), hidden), total, top)
            for result, part in zip(results, parts, strict=True):
                band.of_queries(a.grouped(result)).copy_(part)
        return results[0], results[1].squeeze_(3)

    return a.run(compute, checked=1)


def _over_queries(pairs: Any, x: Any, hidden: Any) -> Any:
    """pairs.mT @ x, in which the heads that share a key count as further queries."""
    if pairs.ndim == 4:
        return _product(pairs.mT, x, None if hidden is None else hidden.mT)
    return _over_queries(*(each if each is None else each.flatten(2, 3) for each in (pairs, x, hidden))).unsqueeze(2)


def _backward(own: Takeover, ulp: float, g: Any, q: Any, k: Any, v: Any, *saved: Any, **options: Any) -> Any:
    """The weights are computed again."""
    _, _, dropout, causal = saved
    if not _is_usual(q, k, v, dropout, options.get("attn_mask")) or g.shape != q.shape:
        return None
    a = _Attention(ulp, q, k, v, causal, options.get("attn_mask"), options.get("scale"))
    g, scale = a.grouped(rounded(g, a.dtype)), constant(a.scale, a.dtype)

    def compute() -> tuple[Any, ...]:
        by_q = _by_position(q, a.width, q.dtype)
        by_k, by_v = (_by_position(k, a.width, a.dtype).zero_() for _ in range(2))
        for band in a.bands():
            e, total, top, hidden = a.weigh(band)
            weights, given = _without(hidden, a.on_rows(_normalised, e, total, top)[0]), band.of_queries(g)
            by_weights = _without(hidden, multiply(given, band.of_keys(a.v).mT))
            by_scores = _without(hidden, a.on_rows(_by_scores, by_weights, weights, scale)[0])
            band.of_queries(a.grouped(by_q)).copy_(_product(by_scores, band.of_keys(a.k), hidden))
            band.of_keys(a.grouped(by_k)).add_(_over_queries(by_scores, band.of_queries(a.q), hidden))
            band.of_keys(a.grouped(by_v)).add_(_over_queries(weights, given, hidden))
        return by_q, rounded(by_k, k.dtype), rounded(by_v, k.dtype)

    return a.run(compute, checked=3)


def takeovers() -> Iterator[Takeover]:
    yield Takeover(aten._scaled_dot_product_flash_attention_for_cpu.default, _forward, name="attention")
    yield Takeover(aten._scaled_dot_product_flash_attention_for_cpu_backward.default, _backward, name="attention")
