"""The kernels of Adam and AdamW with `fused=True`, which update a parameter and its moments in one pass."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from typing import Any

import torch

from nolibm._frontends.fuse.formula_text import to_text
from nolibm._frontends.fuse.gradient import Calculus
from nolibm._frontends.fuse.trace import Trace
from nolibm._frontends.torch.arithmetic import lerp
from nolibm._frontends.torch.direct import TYPE_OF, TensorKernel
from nolibm._frontends.torch.formulas import wide
from nolibm._frontends.torch.pointwise import constant
from nolibm._frontends.torch.takeover import FLOATS, Takeover, working
from nolibm._runtime.elementwise import library_call
from nolibm._runtime.mode import default_mode

aten = torch.ops.aten
_NUMBERS = 9  # the operands of `_step` that are no tensors


def _step(m: Any, tensors: Sequence[Any], numbers: Sequence[Any], is_decoupled: bool) -> list[Any]:
    """The new parameter, moments and, for AMSGrad, greatest second moment, by the plain optimiser's steps."""
    g, p, first, second, *greatest = map(wide, tensors)
    sign, decay, first_rate, beta2, second_rate, size, correction, eps, shrink = numbers
    g = g * sign
    if is_decoupled:
        p = p * shrink
    else:
        g = m.where(decay == 0, g, m.fma(decay, p, g))
    first, second = lerp(m, first, g, first_rate), m.fma(second_rate * g, g, second * beta2)
    greatest = [m.where(each > second, each, second) for each in greatest]
    divisor = m.sqrt(greatest[0] if greatest else second) / correction + eps
    return [p - size * first / divisor, first, second, *greatest]


@cache
def _kernel(dtype: Any, count: int, is_decoupled: bool) -> TensorKernel:
    dtypes = [dtype] * count + [working(dtype)] * _NUMBERS
    with default_mode():
        trace = Trace("adam", [TYPE_OF[each] for each in dtypes])
        results = _step(Calculus(trace), trace.arguments[:count], trace.arguments[count:], is_decoupled)
        return TensorKernel(to_text(trace.finish([trace.element(y, TYPE_OF[dtype]) for y in results]).formula), dtypes)


@lru_cache(maxsize=16)  # the parameters of a group have the same ones
def _numbers(
    dtype: Any, step: float, lr: float, beta1: float, beta2: float, decay: float, eps: float, sign: int
) -> Any:
    with default_mode():
        bias1, bias2 = (1 - library_call("pow", 1.0).run([beta, step]) for beta in (beta1, beta2))
        size, correction = float(lr / bias1), math.sqrt(bias2)
        numbers = sign, decay, 1 - beta1, beta2, 1 - beta2, size, correction, eps, 1 - lr * decay
    return [constant(each, dtype) for each in numbers]


def _adam(is_decoupled: bool, own: Takeover, ulp: float, *lists: Any, **options: Any) -> bool:
    """Update each parameter, and return whether this call was one for nolibm."""
    parameters, gradients, firsts, seconds, greatest, steps = lists
    columns = [gradients, parameters, firsts, seconds, *([greatest] if options["amsgrad"] else [])]
    if any(len(each) != len(steps) for each in columns):
        return False
    groups = list(zip(*columns, strict=True))
    if not all(x.dtype is xs[0].dtype in FLOATS and x.shape == xs[0].shape for xs in groups for x in xs):
        return False
    if options.get("found_inf") is not None and options["found_inf"].item() == 1:
        return True
    settings = [float(options[name]) for name in ("lr", "beta1", "beta2", "weight_decay", "eps")]
    for tensors, step in zip(groups, steps, strict=True):
        if not tensors[0].numel():
            continue
        if options.get("grad_scale") is not None:
            tensors[0].div_(options["grad_scale"].item())
        dense, dtype = [x.contiguous() for x in tensors], tensors[0].dtype
        numbers = _numbers(working(dtype), step.item(), *settings, -1 if options["maximize"] else 1)
        _kernel(dtype, len(dense), is_decoupled)([*dense, *numbers], dense[1:])
        for x, updated in zip(tensors[1:], dense[1:], strict=True):
            if updated is not x:
                x.copy_(updated)
    return True


class _Procedure(Takeover):
    """An operation without a result. `ours` returns whether it has done the work."""

    def run(self, ulp: float, *arguments: Any, **options: Any) -> None:
        with torch._C.DisableTorchFunction():
            if not self.ours(self, ulp, *arguments, **options):
                self.stock(*arguments, **options)


def takeovers() -> Iterator[Takeover]:
    for packet, is_decoupled in ((aten._fused_adam_, False), (aten._fused_adamw_, True)):
        yield from (
            _Procedure(op, partial(_adam, is_decoupled), name="adam") for op in (packet.default, packet.tensor_lr)
        )
