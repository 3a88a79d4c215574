"""Replacing ATen's CPU kernels in the dispatcher. Everything above a kernel stays PyTorch's: each form of call,
most of autograd, autocast, and the operations that are composed of others."""

import threading
import warnings
from collections.abc import Mapping
from functools import cache, partial
from itertools import chain
from typing import Any

import torch

from nolibm._frontends.setting import Setting
from nolibm._frontends.switch import parse_exclude, parse_tier
from nolibm._frontends.torch import (
    attention,
    convolution,
    derivatives,
    normalise,
    pointwise,
    products,
    tracing,
    training,
)
from nolibm._frontends.torch import complex as complex_kernels
from nolibm._frontends.torch.operator import apply
from nolibm._frontends.torch.takeover import COMPOSITE, FLOATS, Takeover
from nolibm._runtime.elementwise import library_call

_OLDEST = "2.9"


class Installed:
    setting: Setting | None = None
    takeovers: Mapping[Any, Takeover] = {}  # those that are not excluded
    library: Any = None  # it holds the replacements
    had_fast_attention = True


_lock = threading.RLock()


def _ndtr(own: Takeover, ulp: float, x: Any) -> Any:
    """PyTorch composes it from erf, which loses the lower tail, and so has no gradient for it. nolibm's has one."""
    if not x.is_cpu or x.layout is not torch.strided or x.is_nested or x.is_complex():
        return None
    if x.dtype not in FLOATS:
        x = x.to(torch.get_default_dtype())
    if torch._C._are_functorch_transforms_active():
        return derivatives.ndtr_in_one_transform(ulp, x)
    kept = x.clone() if x.requires_grad else x  # a program may overwrite x later
    return apply(library_call("ndtr", ulp), [kept], (), True)


def _ndtr_into(own: Takeover, ulp: float, x: Any, *, out: Any) -> Any:
    return None if (result := _ndtr(own, ulp, x)) is None else own.stock(x, out=out).copy_(result)


@cache
def takeovers() -> dict[Any, Takeover]:
    ndtr = torch.ops.aten.special_ndtr
    composed = Takeover(ndtr.default, _ndtr, COMPOSITE), Takeover(ndtr.out, _ndtr_into, COMPOSITE)
    modules = pointwise, normalise, products, convolution, attention, training
    found = {own.op: own for own in chain(*(module.takeovers() for module in modules), composed)}
    found |= {own.op: own for own in complex_kernels.takeovers(found)}
    for own in found.values():
        own.original  # noqa: B018
    return found


@cache
def _recorders() -> list[derivatives.Recorder]:
    return list(derivatives.recorders(takeovers()))


def is_supported() -> bool:
    return hasattr(torch.library, "get_kernel")


def install(ulp: Any, exclude: Any = ()) -> None:
    if not is_supported():
        raise RuntimeError(f"nolibm.torch.install needs PyTorch {_OLDEST} or later, and this is {torch.__version__}")
    names = complex_kernels.NAMES | {own.name for own in takeovers().values()}
    excluded = parse_exclude(exclude, {name: [name] for name in names})
    served = [(name, function) for name, function in pointwise.functions() if function.name not in excluded]
    switch_to(Setting(parse_tier(ulp, served), excluded))


def switch_to(setting: Setting | None) -> None:
    """Install the switch, or remove it for None."""
    with _lock:
        if setting == Installed.setting:
            return
        if Installed.library:
            Installed.library._destroy()
            torch.backends.mha.set_fastpath_enabled(Installed.had_fast_attention)
        complex_kernels.switch_to(setting)
        Installed.takeovers = {
            op: own for op, own in takeovers().items() if setting and own.name not in setting.excluded
        }
        Installed.setting, Installed.library = setting, _replace(setting.ulp) if setting else None
        tracing.switch_to(setting, Installed.takeovers)


def _replace(ulp: float) -> Any:
    library = torch.library.Library("aten", "IMPL")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for own in Installed.takeovers.values():
            library.impl(own.op, partial(own.run, ulp), own.key, allow_override=True)
        for each in _recorders():
            if each.own.op in Installed.takeovers:
                library.impl(each.own.op, partial(each.run, ulp), "AutogradCPU", with_keyset=True, allow_override=True)
    # nn.MultiheadAttention's fused kernel has a softmax of its own.
    Installed.had_fast_attention = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    return library


if is_supported():
    with _lock:
        tracing.define_twins(takeovers())
