"""Scaled dot-product attention on the CPU. Narrow formats use float32.

Queries are taken in bands, so memory does not grow with the square of the length.

A position's result is (the sum of e * v) / (the sum of e), where e = exp(score - the greatest score). Each of the two
sums is one chain over the keys, in their order. A masked key adds 0 to it, so the result is the same wherever such keys
stand and however many there are, as in padding, or in decoding with a cache.

But 0 times an infinity is NaN. So a masked call that gives NaN is done again, with products that leave the masked pairs
out. Wherever the first result was a number, the second has the same bits.
"""

import math
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

import torch

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._frontends.torch import heads
from nolibm._frontends.torch.direct import RowKernel, checked_address, threads_for
from nolibm._frontends.torch.formulas import Body
from nolibm._frontends.torch.pointwise import constant
from nolibm._frontends.torch.products import Form, as_addend, form_of, in_bytes, multiply, rounded, span_of
from nolibm._frontends.torch.takeover import FLOATS, Takeover, working
from nolibm._runtime.matmul import broadcast_strides
from nolibm._runtime.operands import broadcasts_to

aten = torch.ops.aten
_SCORES = 1 << 20  # in one band, unless a single sequence has more
_FORMATS = {torch.float32: FLOAT32, torch.float64: FLOAT64}


@cache
def _kernel(body: Body, ulp: float, dtype: Any) -> RowKernel:
    return RowKernel(heads.kernel_for(body, ulp, _FORMATS[dtype]))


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
    """Attention in steps on whole tensors, for the backward pass and for the calls that heads.py does not serve.

    Tensors come with the axes batch, head, position and feature. Where several heads of the queries share one of
    the keys, the heads take two axes here, so that the keys are broadcast.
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
        step = max(_SCORES // (self.heads * min(self.queries, heads.HEIGHT) * self.keys), 1)
        for start in range(0, self.batch, step):
            for first in range(0, self.queries, heads.HEIGHT):
                last = min(first + heads.HEIGHT, self.queries)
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
        e, top = self.on_rows(heads.exponentials, _without(hidden, scores, -math.inf))
        ones = constant(1, self.dtype).expand(band.keys.stop)
        return (
            _without(hidden, e),
            multiply(e.view(-1, band.keys.stop), ones, one_chain=True).view(top.shape),
            top,
            hidden,
        )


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


def _by_position(like: Any, dtype: Any) -> Any:
    """A new tensor, with positions before heads in memory, as PyTorch has them."""
    _, count, positions, width = like.shape
    return like.new_empty_strided(like.shape, (positions * count * width, width, count * width, 1), dtype=dtype)


def _new_logarithms(q: Any, dtype: Any) -> Any:
    batch, count, positions, _ = q.shape
    return q.new_empty_strided((batch, count, positions), (positions * count, 1, count), dtype=dtype)


@lru_cache(maxsize=64)
def _plan(
    ulp: float, causal: bool, scale: float | None, result: Form, *operands: Form
) -> tuple[heads.Forward, list[int]]:
    """The plan, and the bytes that each operand reaches over. Those are q, k, v and any mask."""
    (dtype, shape, _), (_, (_, groups, keys, _), _) = operands[:2]
    strides = [in_bytes(form)[1] for form in (*operands[:3], result)]
    strides.append(tuple(dtype.itemsize * n for n in (shape[1] * shape[2], 1, shape[1], 1)))
    strides += [broadcast_strides(*in_bytes(mask), 4) for mask in operands[3:]]
    sizes, scale = heads.Sizes(*shape, groups, keys), 1 / math.sqrt(shape[3]) if scale is None else scale  # type: ignore[call-arg]
    return heads.plan_forward(ulp, _FORMATS[dtype], sizes, causal, scale, *strides), [*map(span_of, operands)]


def _in_one_job(ulp: float, causal: bool, scale: float | None, mask: Any, q: Any, k: Any, v: Any) -> Any:
    """The operands have a working format. This gives None if the result's features would not be contiguous."""
    if (result := torch.empty_like(q)).stride(3) != 1:
        return None
    operands = (q, k, v) if mask is None else (q, k, v, as_addend(rounded(mask, q.dtype)))
    logarithms = _new_logarithms(q, q.dtype)
    forward, spans = _plan(ulp, causal, scale, form_of(result), *map(form_of, operands))
    addresses = [*map(checked_address, operands, spans)]
    addresses[3:3] = result.data_ptr(), logarithms.data_ptr()
    for band in forward.bands:
        band.run(addresses, *threads_for(band.work, 0))
    return result, logarithms


def _has_nan(*results: Any) -> bool:
    return any(math.isnan(y.max()) for y in results)


def _forward(
    own: Takeover, ulp: float, q: Any, k: Any, v: Any, dropout_p: float = 0, is_causal: bool = False, **options: Any
) -> Any:
    mask, scale = options.get("attn_mask"), options.get("scale")
    if not _is_usual(q, k, v, dropout_p, mask):
        return None
    if mask is None or not is_causal:
        wide = (q, k, v) if q.dtype in _FORMATS else (q.float(), k.float(), v.float())
        results = _in_one_job(ulp, is_causal, scale, mask, *wide)
        if results and not ((is_causal or mask is not None) and _has_nan(results[0])):
            return rounded(results[0], q.dtype), results[1]
    a = _Attention(ulp, q, k, v, is_causal, mask, scale)
    a.is_careful = a.is_masked
    result, logarithms = torch.empty_like(q), _new_logarithms(q, a.dtype)
    for band in a.bands():
        e, total, top, hidden = a.weigh(band)
        mixed = _product(e, band.of_keys(a.v), hidden)
        band.of_queries(a.grouped(result)).copy_(a.on_rows(heads.normalised, mixed, total)[0])
        band.of_queries(a.grouped(logarithms[..., None])).copy_(a.on_rows(heads.logarithms, total, top)[0])
    return result, logarithms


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
        by_q = _by_position(q, q.dtype)
        by_k, by_v = (_by_position(k, a.dtype).zero_() for _ in range(2))
        for band in a.bands():
            e, total, _, hidden = a.weigh(band)
            weights, given = _without(hidden, a.on_rows(heads.normalised, e, total)[0]), band.of_queries(g)
            by_weights = _without(hidden, multiply(given, band.of_keys(a.v).mT))
            by_scores = _without(hidden, a.on_rows(heads.by_scores, by_weights, weights, scale)[0])
            band.of_queries(a.grouped(by_q)).copy_(_product(by_scores, band.of_keys(a.k), hidden))
            band.of_keys(a.grouped(by_k)).add_(_over_queries(by_scores, band.of_queries(a.q), hidden))
            band.of_keys(a.grouped(by_v)).add_(_over_queries(weights, given, hidden))
        return by_q, rounded(by_k, k.dtype), rounded(by_v, k.dtype)

    results = compute()
    a.is_careful = a.is_masked and _has_nan(*results)
    return compute() if a.is_careful else results


def takeovers() -> Iterator[Takeover]:
    yield Takeover(aten._scaled_dot_product_flash_attention_for_cpu.default, _forward, name="attention")
    yield Takeover(aten._scaled_dot_product_flash_attention_for_cpu_backward.default, _backward, name="attention")
