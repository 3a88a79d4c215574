"""First derivatives under the switch, where PyTorch's own formula loses digits or overflows.

It takes tanh's from the rounded result, for one. These kernels stand at autograd's key, and record nolibm's derivative.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from typing import Any

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad

from nolibm._core.formats import parse_format
from nolibm._frontends.formulas import formula_of
from nolibm._frontends.torch.direct import PLAIN, TYPE_OF, is_watched
from nolibm._frontends.torch.operator import beneath_transform, with_derivative
from nolibm._frontends.torch.pointwise import functions
from nolibm._frontends.torch.takeover import CPU_KEYS, FLOATS, Takeover, overloads
from nolibm._math.catalog import best_ulp
from nolibm._math.functions import FUNCTIONS, Function
from nolibm._runtime.elementwise import library_call
from nolibm._runtime.operands import broadcasts_to

aten = torch.ops.aten
# PyTorch's formula takes the same steps as nolibm's, or runs in a backward kernel that the switch has replaced.
_LEFT = frozenset(
    {"sin", "cos", "sinh", "cosh", "exp", "log", "log1p", "sqrt", "gelu", "gelu_tanh", "silu", "softplus"}
)
# PyTorch does not save their first operand, so a program may overwrite that before its backward pass.
_UNSAVED = frozenset({"tan", "exp2", "expm1", "tanh", "sigmoid", "rsqrt", "ndtr", "ndtri", "fmod", "remainder"})
_PLAIN_KEYS = torch._C._dispatch_keys(torch.empty(0, device="cpu"))
_BELOW = torch._C._after_autograd_keyset


class Recorder:
    """The kernel at autograd's key for one operation. `record` returns None for a call that it leaves to PyTorch."""

    def __init__(self, own: Takeover, record: Callable[..., Any]) -> None:
        self.own, self._record = own, record
        self._original = torch.library.get_kernel(own.op, "AutogradCPU")

    def run(self, ulp: float, keys: Any, *arguments: Any, **options: Any) -> Any:
        recording = torch.is_grad_enabled() and torch._C._any_requires_grad(*arguments)
        differentiating = recording or forward_ad._current_level >= 0
        if not differentiating and keys & _BELOW == CPU_KEYS:  # so the call passes through Python only once
            return self.own.run(ulp, *arguments, **options)
        tensors = [x for x in arguments if isinstance(x, torch.Tensor)]
        is_plain = not is_watched() and all(
            type(x) in PLAIN and torch._C._dispatch_keys(x) == _PLAIN_KEYS for x in tensors
        )

        def compute(*operands: Any) -> Any:
            """A plain call goes straight to the kernel, so that it passes through Python only once."""
            with torch._C._AutoDispatchBelowAutograd():
                if is_plain and not self.own.functional:
                    return self.own.run(ulp, *operands, **options)
                return self.own.op.redispatch(keys & _BELOW, *operands, **options)

        if not differentiating:
            return compute(*arguments)
        if is_plain or all(x.is_cpu and x.layout is torch.strided and not x.is_nested for x in tensors):
            with nullcontext() if is_plain else _for_one_transform():
                if (result := self._record(ulp, compute, *arguments, **options)) is not None:
                    return result
        return self._original.call_boxed(keys, *arguments, **options)


@contextmanager
def _for_one_transform() -> Iterator[None]:
    """Under `torch.func`, each transform calls the kernel in turn, and records only its own derivative."""
    with torch._C.DisableTorchFunction(), enable_single_level_autograd_function():
        yield


@cache
def _formula(function: Function, ulp: float, dtype: Any) -> str:
    fmt = parse_format(TYPE_OF[dtype])
    return formula_of(library_call(function.name, best_ulp(function, fmt, ulp)), (fmt,) * function.arity)[0]


def _elementwise(function: Function, ulp: float, compute: Callable[..., Any], *operands: Any) -> Any:
    dtype = operands[0].dtype if len(operands) == 1 else torch.result_type(*operands)
    if dtype not in FLOATS:
        return None
    result = compute(*operands)
    inputs = [_in_format(x, dtype) for x in operands]
    if function.name in _UNSAVED:
        inputs[0] = inputs[0].clone()
    return with_derivative(_formula(function, ulp, dtype), inputs, result)


def ndtr_in_one_transform(ulp: float, x: Any) -> Any:
    """Record ndtr for the innermost transform. Its one kernel stands at every key, so it is called for the next too."""

    def compute(x: Any) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return aten.special_ndtr(x)

    with _for_one_transform():
        return _elementwise(FUNCTIONS["ndtr"], ulp, compute, x)


def _in_format(x: Any, dtype: Any) -> Any:
    if not isinstance(x, torch.Tensor):
        return torch.scalar_tensor(x, dtype=dtype, device="cpu")
    return x if x.dtype is dtype else x.to(dtype)


def _in_place(functional: Any, ulp: float, compute: Callable[..., Any], x: Any, *others: Any) -> Any:
    """The derivative needs the old values, so the operation runs on a copy."""
    tensors = [y for y in others if isinstance(y, torch.Tensor)]
    if x.dtype not in FLOATS or any(y.is_complex() for y in tensors) or any(isinstance(y, complex) for y in others):
        return None
    if not all(broadcasts_to(y.shape, x.shape) for y in tensors):
        return None
    old = x.clone()
    return x.copy_(functional(old, *(old if y is x else y for y in others)))


def _weights(x: Any, axes: Sequence[int]) -> Any:
    """The softmax over some axes. PyTorch takes exp(x - result), in which the result's rounding is magnified."""
    last = list(range(-len(axes), 0))
    rows = x.movedim(axes, last)
    return rows.flatten(-len(axes)).softmax(-1).reshape(rows.shape).movedim(last, axes).contiguous()


class _LogSumExp(torch.autograd.function._SingleLevelFunction):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, computed: tuple[Any, list[int], bool], x: Any) -> Any:
        result, ctx.axes, ctx.keepdim = computed
        ctx.save_for_backward(x)
        ctx.save_for_forward(x)
        return result

    @staticmethod
    def backward(ctx: Any, g: Any) -> tuple[Any, ...]:
        (x,) = ctx.saved_tensors
        return None, g.reshape([1 if k in ctx.axes else n for k, n in enumerate(x.shape)]) * _weights(x, ctx.axes)

    @staticmethod
    def jvp(ctx: Any, _: Any, tangent: Any) -> Any:
        def compute(x: Any, tangent: Any) -> Any:
            return (tangent * _weights(x, ctx.axes)).sum(ctx.axes, keepdim=ctx.keepdim)

        return beneath_transform(compute, *ctx.saved_tensors, tangent)


def _logsumexp(ulp: float, compute: Callable[..., Any], x: Any, dims: Sequence[int], keepdim: bool = False) -> Any:
    if x.dtype not in FLOATS or not (x.ndim and dims):
        return None
    result = compute(x, dims, keepdim)
    return _LogSumExp.apply((result, sorted(dim % x.ndim for dim in dims), keepdim), x)


def recorders(takeovers: dict[Any, Takeover]) -> Iterator[Recorder]:
    yield Recorder(takeovers[aten.logsumexp.default], _logsumexp)
    for name, function in functions():
        for op in overloads(name) if function.name not in (*_LEFT, "ndtr") else ():
            # A constant exponent b has the derivative b x**(b - 1) in both.
            if op._schema.is_mutable or op is aten.pow.Tensor_Scalar:
                continue
            yield Recorder(takeovers[op], partial(_elementwise, function))
            for own in takeovers.values():
                if own.functional is op and own.op._schema.name.endswith("_"):
                    yield Recorder(own, partial(_in_place, op))
