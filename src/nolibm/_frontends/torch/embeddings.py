"""The parts of ATen's embeddings that scale rows as they add them up.

PyTorch adds rows in the order of their indices on any number of threads, so the scaling only has to come first or last.
"""

from collections.abc import Iterator
from typing import Any

import torch

from nolibm._frontends.torch.takeover import FLOATS, Takeover, working

aten = torch.ops.aten
_SUM, _MEAN, _MAX = range(3)  # the modes of a bag


def _embedding_backward(
    own: Takeover, ulp: float, g: Any, indices: Any, rows: int, padding: int, by_count: bool
) -> Any:
    if not by_count or g.dtype not in FLOATS:
        return None
    return _divided_by_counts(own.stock(g, indices, rows, padding, False), indices)


def _divided_by_counts(sums: Any, indices: Any) -> Any:
    counts = indices.reshape(-1).bincount(minlength=len(sums)).clamp_min(1)
    return sums.copy_(sums / counts[:, None].to(working(sums.dtype)))


def _bag(own: Takeover, ulp: float, table: Any, indices: Any, offsets: Any, *options: Any) -> Any:
    """Weighted rows are made first, and then summed as a table of their own."""
    by_count, mode, sparse, weights, has_end, padding = options + (False, _SUM, False, None, False, -1)[len(options) :]
    if weights is None or table.dtype not in FLOATS or not indices.numel():
        return None
    _, *others = own.stock(table, indices, offsets, *options)  # for its errors, and what the gradient needs
    rows = table.index_select(0, indices.reshape(-1)).to(working(table.dtype)) * weights.reshape(-1, 1)
    rows.masked_fill_(indices.reshape(-1, 1) == padding, 0)
    in_order = torch.arange(len(rows), dtype=indices.dtype, device="cpu")
    return own.stock(rows, in_order, offsets, by_count, mode, sparse, None, has_end)[0].to(table.dtype), *others


def _bag_backward(own: Takeover, ulp: float, g: Any, indices: Any, bags: Any, sizes: Any, *rest: Any) -> Any:
    _, rows, by_count, mode, weights, *padding = rest
    if mode == _MAX or g.dtype not in FLOATS or not indices.numel():
        return None
    terms = g.to(working(g.dtype))
    terms = (terms / sizes[: len(g), None].clamp_min(1) if mode == _MEAN else terms).index_select(0, bags)
    terms = terms if weights is None else terms * weights[:, None]
    return aten.embedding_dense_backward(terms, indices, rows, padding[0] if padding else -1, by_count).to(g.dtype)


def _weights_backward(own: Takeover, ulp: float, g: Any, table: Any, indices: Any, offsets: Any, *rest: Any) -> Any:
    """The gradient of a sample's weight is the product of its row with its bag's gradient."""
    _, mode, *padding = rest
    if mode != _SUM or g.dtype not in FLOATS or not indices.numel():
        return None
    bags = torch.searchsorted(offsets[: len(g)].contiguous(), torch.arange(len(indices), device="cpu"), right=True) - 1
    products = (g.index_select(0, bags).to(working(g.dtype)) * table.index_select(0, indices)).sum(1)
    return products.masked_fill_(indices == (padding[0] if padding else -1), 0).to(g.dtype)


def takeovers() -> Iterator[Takeover]:
    yield Takeover(aten.embedding_dense_backward.default, _embedding_backward, name="embedding")
    ways: dict[Any, Any] = {
        aten._embedding_bag.default: _bag,
        aten._embedding_bag_forward_only.default: _bag,
        aten._embedding_bag_dense_backward.default: _bag_backward,
        aten._embedding_bag_per_sample_weights_backward.default: _weights_backward,
    }
    yield from (Takeover(op, ours, name="embedding_bag") for op, ours in ways.items())
