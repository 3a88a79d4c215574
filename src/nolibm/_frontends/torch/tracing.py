"""The switch under torch.compile and torch.export.

A compiler would write its own code for ATen's operations. So as a graph is traced, each one that was taken over is
recorded as its twin: an operator of ours with the same arguments, after the bound in ULP. Saved programs hold the
twins' names, which must therefore stay.
"""

import re
import sys
from collections.abc import Mapping
from functools import partial
from typing import Any

import torch
from torch.fx.experimental import proxy_tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from nolibm._frontends.setting import Setting
from nolibm._frontends.torch import convolution
from nolibm._frontends.torch.arithmetic import is_unscaled
from nolibm._frontends.torch.takeover import COMPOSITE, FLOATS, TARGETS, Takeover, is_composed

_library = torch.library.Library("nolibm", "FRAGMENT")
_twins: dict[Any, Any] = {}
_defined: list[Any] = []  # every operation that can be taken over
_stock_hook = proxy_tensor.maybe_handle_decomp
_TAG = re.compile(r" nolibm [0-9.]+( -\w+)*$")
# torch.export keeps composed operations whole. These are opened, since they lead to one that was taken over.
_OPENED = re.compile(
    r"aten::((special_)?(log_)?softmax|(layer|rms|batch|group|instance)_norm|scaled_dot_product_attention"
    r"|cross_entropy_loss|float_power_?|arc(sin|cos|tan)[h2]?_?"
    r"|special_(erf|erfc|erfinv|exp2|expm1|expit|log1p|gammaln|logsumexp|ndtr"
    r"|psi|digamma|polygamma|logit|sinc|i0|xlogy|gammaincc?)"
    r"|(bi)?linear|(linalg_|chain_)?matmul|einsum|inner|tensordot|linalg_multi_dot|(linalg_)?matrix_power"
    r"|conv(_transpose)?[123]d|_convolution_mode|adaptive_avg_pool[123]d|l1_loss|kl_div|nll_loss(_nd|2d)?"
    r"|log_sigmoid|linalg_norm|_batch_norm_impl_index)"
)


def define_twins(takeovers: Mapping[Any, Takeover]) -> None:
    _defined.extend(takeovers)
    for op, own in takeovers.items():
        if own.key != COMPOSITE and not op._schema.is_mutable:
            name = op.name().replace("::", "_").replace(".", "_")
            _library.define(f"{name}(float ulp, {str(op._schema).partition('(')[2]}")
            _twins[op] = getattr(torch.ops.nolibm, name).default
            _library.impl(name, own.run, "CPU")
            _library.impl(name, partial(_with_gradient, op), "Autograd")
            torch.library.register_fake(_twins[op], partial(_outline, op), lib=_library)


def _outline(op: Any, ulp: float, *arguments: Any, **options: Any) -> Any:
    if op is torch.ops.aten._fused_rms_norm.default:  # PyTorch has no outline for the CPU but its composition
        x, shape = arguments[:2]
        dtype, kept = torch.promote_types(x.dtype, torch.float32), x.shape[: x.ndim - len(shape)]
        return x.new_empty(x.shape), x.new_empty((*kept, *[1] * len(shape)), dtype=dtype)
    results = op(*arguments, **options)
    return convolution.outline(op, arguments, results) if "convolution" in op._schema.name else results


class _Redirection(TorchDispatchMode):  # type: ignore[misc]
    """Below autograd, it runs the twins in place of ATen's operations."""

    def __init__(self, ulp: float) -> None:
        super().__init__()
        self.ulp = ulp

    def __torch_dispatch__(self, op: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        return (partial(_twins[op], self.ulp) if op in _twins else op)(*arguments, **options or {})


def _with_gradient(op: Any, ulp: float, *arguments: Any, **options: Any) -> Any:
    """Autograd records ATen's operation, and so uses its formula."""
    recording = torch.is_grad_enabled() and torch._C._any_requires_grad(*arguments, **options)
    if recording and not is_composed(op):
        with _Redirection(ulp):
            return op(*arguments, **options)
    with torch._C._AutoDispatchBelowAutograd():
        results = _twins[op](ulp, *arguments, **options)
    if not recording:
        return results
    composed = tuple(y.clone() for y in op(*arguments, **options))  # it lends its gradient to the twin's values
    for y, values in zip(composed, results, strict=True):
        y.detach().copy_(values)
    return composed


def _record(ulp: float, takeovers: Mapping[Any, Takeover], mode: Any, op: Any, arguments: Any, options: Any) -> Any:
    """Record an operation's twin. This stands where the tracer looks for a decomposition."""
    own = takeovers.get(op)
    opened = isinstance(op, torch._ops.OpOverload) and _OPENED.fullmatch(op._schema.name)
    if (
        not (own or opened)
        or is_unscaled(op, arguments, options)
        or not _is_served(op, tree_leaves((arguments, options)))
    ):
        return _stock_hook(mode, op, arguments, options)
    with mode:
        if own and op in _twins:
            return _twins[op](ulp, *arguments, **options)
        if not (own and own.functional):
            return op.decompose(*arguments, **options)
        # Autograd may save the operand of an in-place form, so that must not be the tensor which is overwritten.
        target = next((options[key] for key in TARGETS if key in options), None)
        first, plain = arguments[0], {key: value for key, value in options.items() if value is not target}
        result = own.functional(first.clone() if target is None else first, *arguments[1:], **plain)
        return first.copy_(result) if target is None else target.resize_(result.shape).copy_(result)


def _is_served(op: Any, leaves: list[Any]) -> bool:
    """Whether nolibm serves this call. Integer arithmetic, as on indices, is left to the compiler."""
    tensors = [x for x in leaves if isinstance(x, torch.Tensor)]
    if not all(x.device.type == "cpu" and x.layout is torch.strided and not x.is_complex() for x in tensors):
        return False
    closed = op._schema.name.rstrip("_") in ("aten::pow", "aten::fmod", "aten::remainder", "aten::sum")
    return not closed or any(x.dtype in FLOATS for x in tensors) or any(isinstance(x, float) for x in leaves)


def switch_to(setting: Setting | None, takeovers: Mapping[Any, Takeover]) -> None:
    """Compiled code is dropped, and that on disk is kept apart by the setting."""
    proxy_tensor.maybe_handle_decomp = partial(_record, setting.ulp, takeovers) if setting else _stock_hook
    for op in _defined:
        op._dispatch_cache.clear()  # which of its kernels a tracer is to use
    config = torch.compiler.config
    tag = " -".join([f" nolibm {setting.ulp}", *sorted(setting.excluded)]) if setting else ""
    config.cache_key_tag = _TAG.sub("", config.cache_key_tag) + tag
    config._config["cache_key_tag"].default = config.cache_key_tag  # for other threads, which have their own settings
    if dynamo := sys.modules.get("torch._dynamo"):
        dynamo.reset_code_caches()
