"""ATen's element-wise operations."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

import torch

from nolibm._core.formats import parse_format
from nolibm._core.ir import Accuracy
from nolibm._frontends.fuse.formula_text import to_text
from nolibm._frontends.fuse.gradient import Calculus
from nolibm._frontends.fuse.trace import Trace
from nolibm._frontends.torch import formulas
from nolibm._frontends.torch.direct import TYPE_OF, TensorKernel, plain_address
from nolibm._frontends.torch.formulas import Body
from nolibm._frontends.torch.takeover import FLOATS, Takeover, overloads, with_writers, working
from nolibm._math.functions import FUNCTIONS, Function
from nolibm._runtime.mode import default_mode

aten = torch.ops.aten
# PyTorch's own are exact.
EXACT = frozenset({"floor", "ceil", "trunc", "rint", "copysign", "nextafter", "ldexp", "frexp"})


@cache
def _kernel(body: Body, ulp: float, dtypes: tuple[Any, ...]) -> TensorKernel:
    """The kernel of a body, whose result has the type of its first operand."""
    with default_mode():
        trace = Trace("aten", [TYPE_OF[dtype] for dtype in dtypes])
        trace.accuracy = Accuracy(ulp)
        result = trace.element(body(Calculus(trace), *trace.arguments), parse_format(TYPE_OF[dtypes[0]]))
        return TensorKernel(to_text(trace.finish(result).formula), dtypes)


def constant(value: float, dtype: Any) -> Any:
    return _constant(value, math.copysign(1, value), dtype)


@lru_cache(maxsize=64)
def _constant(value: float, sign: float, dtype: Any) -> Any:
    with default_mode(), torch.inference_mode(False):
        return torch.full((), parse_format(TYPE_OF[dtype]).round(value), dtype=dtype, device="cpu")


class Pointwise:
    """`choose` takes the operation's arguments. It returns a body and its operands, or None for an unknown option.
    The first `promoted` operands take the result's format, and the rest the one that it is computed in."""

    def __init__(self, choose: Callable[..., tuple[Any, ...] | None], promoted: int = 2) -> None:
        self.choose, self.promoted = choose, promoted

    def __call__(self, own: Takeover, ulp: float, *arguments: Any, **options: Any) -> Any:
        if not (chosen := self.choose(*arguments, **options)):
            return None
        body, *operands = chosen
        if (model := _simple_model(operands)) is not None:
            result = torch.empty_like(model, memory_format=torch.contiguous_format)
        else:
            if len(operands) == 1 and operands[0].dtype in FLOATS:
                result = operands[0].neg()  # it is laid out as every function's result is
            else:
                result = own.stock(*arguments, **options)  # for its errors, its type and its layout
            if result.dtype not in FLOATS or not result.numel():
                return result
            operands = [_laid_like(x, result) for x in operands]
        self._compute(body, ulp, operands, result)
        return result

    def in_place(self, ulp: float, *arguments: Any, **options: Any) -> bool:
        """Compute in place if the operand is laid out simply, and return whether it was."""
        body, *operands = self.choose(*arguments, **options) or (None, None)
        if any(isinstance(x, torch.Tensor) for x in operands[1:]) or _simple_model(operands) is None:
            return False
        self._compute(body, ulp, operands, operands[0])
        return True

    def _compute(self, body: Body, ulp: float, operands: Sequence[Any], result: Any) -> None:
        inputs = list(operands)
        for k, x in enumerate(operands):
            if not isinstance(x, torch.Tensor):
                inputs[k] = constant(x.real, result.dtype if k < self.promoted else working(result.dtype))
        _kernel(body, ulp, tuple([x.dtype for x in inputs]))(inputs, [result])


def _simple_model(operands: Sequence[Any]) -> Any:
    """One of the tensors, if all are contiguous and of one shape and format, and any numbers are within its range."""
    first = next((x for x in operands if isinstance(x, torch.Tensor)), None)
    if first is None or first.dtype not in FLOATS or not first.numel():
        return None
    for x in operands:
        if isinstance(x, torch.Tensor):
            if x.dtype is not first.dtype or x.shape != first.shape or not plain_address(x):
                return None
        elif type(x) not in (int, float) or abs(x) > torch.finfo(first.dtype).max:
            return None
    return first


def _laid_like(x: Any, model: Any) -> Any:
    if not isinstance(x, torch.Tensor):
        return x
    if x.numel() == 1 or (x.shape == model.shape and x.stride() == model.stride() and x.dtype is model.dtype):
        return x.to(model.dtype)
    return torch.empty_like(model).copy_(x)


def _always(body: Body) -> Pointwise:
    return Pointwise(lambda *operands: (body, *operands))


def _by_approximation(make: Callable[[str], Body]) -> Pointwise:
    bodies = {"none": make("gelu"), "tanh": make("gelu_tanh")}
    return Pointwise(
        lambda *operands, approximate="none": (bodies[approximate], *operands) if approximate in bodies else None
    )


def _softplus(x: Any, beta: Any = 1, threshold: Any = 20) -> tuple[Any, ...]:
    return formulas.plain_softplus if beta == 1 else formulas.softplus, x, beta, threshold


_SPECIAL = {
    aten.pow.Tensor_Scalar: Pointwise(lambda x, exponent: (formulas.power_for(exponent), x, exponent)),
    aten.gelu.default: _by_approximation(formulas.function),
    aten.softplus.default: Pointwise(_softplus, promoted=1),
    # The other gradients are made of forward operations and exact ones.
    aten.gelu_backward.default: _by_approximation(formulas.backward),
    aten.silu_backward.default: _always(formulas.backward("silu")),
    aten.softplus_backward.default: _always(formulas.softplus_backward),
    aten.tanh_backward.default: _always(formulas.tanh_backward),
    aten.sigmoid_backward.default: _always(formulas.sigmoid_backward),
}


def functions() -> Iterator[tuple[str, Function]]:
    """The library's functions that PyTorch has too and does not compute exactly, under ATen's names."""
    for function in FUNCTIONS.values():
        if function.name not in EXACT and function.find_in("torch", torch):
            yield function.name_in("torch").split()[0].removeprefix("nn.functional.").replace(".", "_"), function


def takeovers() -> Iterator[Takeover]:
    ways: dict[Any, Pointwise] = {}
    for name, function in functions():
        if name != "special_ndtr":  # it is composed of others, so switch.py takes it
            way = _always(formulas.function(function.name))
            ways |= {op: way for op in overloads(name) if not op._schema.is_mutable}
    for op, way in (ways | _SPECIAL).items():
        yield from with_writers(Takeover(op, way), way.in_place)
