"""The parts of ATen's losses that call the C library, or in which a product may or may not be fused with a sum."""

from collections.abc import Iterator
from typing import Any

import torch

from nolibm._frontends.torch.formulas import wide
from nolibm._frontends.torch.pointwise import Pointwise
from nolibm._frontends.torch.sums import computed, total
from nolibm._frontends.torch.takeover import FLOATS, Takeover

aten = torch.ops.aten
_NONE, _MEAN, _SUM = range(3)  # ATen's reductions


def _nll_loss(own: Takeover, ulp: float, x: Any, target: Any, weight: Any, reduction: int, ignored: int) -> Any:
    """Without weights PyTorch only adds, on one thread. The weight of a target is its loss where the input is -1."""
    if weight is None or reduction == _NONE or x.dtype not in FLOATS or x.ndim < 2 or not x.numel():
        return None
    terms = (own.stock(each, target, weight, _NONE, ignored)[0] for each in (x, x.new_full((), -1).expand_as(x)))
    loss, weights = (total(each, dtype=torch.float64) for each in terms)
    return (loss / weights if reduction == _MEAN else loss).to(x.dtype), weights.to(x.dtype)


def _cross_entropy(m: Any, like: Any, p: Any, target: Any) -> Any:
    """As in PyTorch, a logarithm is at least -100."""
    against, towards = (m.where(log < -100, -100, log) for log in (m.log1p(-wide(p)), m.log(wide(p))))
    return (wide(target) - 1) * against - target * towards


def _binary_cross_entropy(
    own: Takeover, ulp: float, p: Any, target: Any, weight: Any = None, reduction: int = _MEAN
) -> Any:
    if p.dtype not in FLOATS or not p.numel():
        return None
    loss = own.stock(p, target, weight, _NONE)  # for its errors and its layout
    operands = (torch.empty_like(loss).copy_(x) for x in (p, target.squeeze().expand(p.squeeze().shape).view(p.shape)))
    computed(_cross_entropy, ulp, p.dtype, *operands, out=loss)
    loss = loss if weight is None else loss.mul_(weight)
    return loss if reduction == _NONE else total(loss, is_mean=reduction == _MEAN)


def _log_sigmoid(own: Takeover, ulp: float, x: Any) -> Any:
    """The second result is what PyTorch's own gradient reads."""
    if x.dtype not in FLOATS or not x.numel():
        return None
    return tuple(computed(body, ulp, x.dtype, x.contiguous()) for body in (_log_of_sigmoid, _lesser_odds))


def _log_of_sigmoid(m: Any, like: Any, x: Any) -> Any:
    return -m.softplus(-x)


def _lesser_odds(m: Any, like: Any, x: Any) -> Any:
    return m.exp(-abs(x))


def _log_sigmoid_backward(m: Any, g: Any, x: Any) -> Any:
    return g * m.sigmoid(-wide(x))


def _huber_backward(m: Any, g: Any, x: Any, target: Any, delta: Any, count: Any) -> Any:
    d = wide(x) - target
    return m.where(d < -delta, -delta, m.where(d > delta, delta, d)) * (g / count)


def _smooth_l1_backward(m: Any, g: Any, x: Any, target: Any, beta: Any, count: Any) -> Any:
    d = wide(x) - target
    return m.where(d <= -beta, -1, m.where(d >= beta, 1, d / beta)) * (g / count)


def takeovers() -> Iterator[Takeover]:
    yield Takeover(aten.nll_loss_forward.default, _nll_loss)
    yield Takeover(aten.nll_loss2d_forward.default, _nll_loss, name="nll_loss")
    yield Takeover(aten.binary_cross_entropy.default, _binary_cross_entropy)
    yield Takeover(aten.log_sigmoid_forward.default, _log_sigmoid)
    yield Takeover(aten.log_sigmoid_backward.default, Pointwise(lambda g, x, odds: (_log_sigmoid_backward, g, x)))
    for op, body in ((aten.huber_loss_backward, _huber_backward), (aten.smooth_l1_loss_backward, _smooth_l1_backward)):

        def choose(g: Any, x: Any, target: Any, reduction: int, width: float, body: Any = body) -> tuple[Any, ...]:
            return body, g, x, target, width, x.numel() if reduction == _MEAN else 1

        yield Takeover(op.default, Pointwise(choose, promoted=3))
