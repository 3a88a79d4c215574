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
from nolibm._frontends.torch.direct import TYPE_OF, TensorKernel, dense_address, threads_for
from nolibm._frontends.torch.formulas import Body
from nolibm._frontends.torch.takeover import FLOATS, Takeover, overloads, with_writers, working
from nolibm._math.functions import FUNCTIONS, Function
from nolibm._runtime.mode import default_mode
from nolibm._runtime.scheduler import run_job

aten = torch.ops.aten
_LARGEST = {dtype: torch.finfo(dtype).max for dtype in FLOATS}
_Tensor, _empty_like, _CONTIGUOUS = torch.Tensor, torch.empty_like, torch.contiguous_format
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
        if (result := self._simply(body, ulp, operands)) is not None:
            return result
        if len(operands) == 1 and operands[0].dtype in FLOATS:
            result = operands[0].neg()  # it is laid out as every function's result is
        else:
            result = own.stock(*arguments, **options)  # for its errors, its type and its layout
        if result.dtype in FLOATS and result.numel():
            inputs = [
                _laid_like(x, result) if isinstance(x, _Tensor) else self._constant(k, x, result.dtype)
                for k, x in enumerate(operands)
            ]
            _kernel(body, ulp, tuple([x.dtype for x in inputs]))(inputs, [result])
        return result

    def in_place(self, ulp: float, *arguments: Any, **options: Any) -> bool:
        """Compute in place if the operand is laid out simply, and return whether it was."""
        body, *operands = self.choose(*arguments, **options) or (None,)
        if not operands or any(isinstance(x, _Tensor) for x in operands[1:]):
            return False
        return self._simply(body, ulp, operands, operands[0]) is not None

    def _constant(self, position: int, x: Any, dtype: Any) -> Any:
        return constant(x.real, dtype if position < self.promoted else working(dtype))

    def _simply(self, body: Body, ulp: float, operands: Sequence[Any], result: Any = None) -> Any:
        """The result, if the tensors are contiguous and of one shape and format, and any numbers are within its range.

        Nearly every call is of this kind, and on small tensors each line here shows in a model's time.
        """
        model = operands[0] if isinstance(operands[0], _Tensor) else operands[1]
        dtype, size, width = model.dtype, model.numel(), model.itemsize
        if not size or dtype not in _LARGEST:
            return None
        addresses, strides, dtypes, held = [], [], [], []
        for k, x in enumerate(operands):
            if x is model or (isinstance(x, _Tensor) and x.dtype is dtype and x.shape == model.shape):
                addresses.append(dense_address(x))
                strides.append(width)
                dtypes.append(dtype)
            elif type(x) in (int, float) and not abs(x) > _LARGEST[dtype]:
                held.append(number := self._constant(k, x, dtype))
                addresses.append(number.data_ptr())
                strides.append(0)
                dtypes.append(number.dtype)
            else:
                return None
        if 0 in addresses:
            return None
        if result is None:
            result = _empty_like(model, memory_format=_CONTIGUOUS)
        loop = _kernel(body, ulp, tuple(dtypes)).loop
        run_job(loop, size, (*addresses, result.data_ptr(), *strides, width), *threads_for(size, 0))
        return result


def _laid_like(x: Any, model: Any) -> Any:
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


def _logit(x: Any, eps: float | None = None) -> tuple[Any, ...]:
    return (formulas.logit, x) if eps is None or eps < 0 else (formulas.clamped_logit, x, eps)


def _logit_backward(g: Any, x: Any, eps: float | None = None) -> tuple[Any, ...]:
    return formulas.logit_backward, g, x, *((0.0, math.nan) if eps is None or eps < 0 else (eps, 0.0))


_SPECIAL = {
    aten.logit.default: Pointwise(_logit),
    aten.polygamma.default: Pointwise(lambda n, x: (formulas.POLYGAMMAS[n], x) if n in (0, 1) else None),
    aten.special_entr.default: _always(formulas.entropy),
    aten.pow.Tensor_Scalar: Pointwise(lambda x, exponent: (formulas.power_for(exponent), x, exponent)),
    aten.gelu.default: _by_approximation(formulas.function),
    aten.softplus.default: Pointwise(_softplus, promoted=1),
    # The other gradients are made of forward operations and exact ones.
    aten.gelu_backward.default: _by_approximation(formulas.backward),
    aten.silu_backward.default: _always(formulas.backward("silu")),
    aten.softplus_backward.default: _always(formulas.softplus_backward),
    aten.logit_backward.default: Pointwise(_logit_backward, promoted=3),
    aten.tanh_backward.default: _always(formulas.tanh_backward),
    aten.sigmoid_backward.default: _always(formulas.sigmoid_backward),
}


def functions() -> Iterator[tuple[str, Function]]:
    """The library's functions that PyTorch has too and does not compute exactly, under ATen's names."""
    for function in FUNCTIONS.values():
        if function.name not in EXACT and function.find_in("torch", torch):
            yield function.name_in("torch").split()[0].removeprefix("nn.functional.").replace(".", "_"), function
    yield from ((f"special_modified_bessel_{name}", FUNCTIONS[name]) for name in ("i0", "i1"))  # they have two names


def takeovers() -> Iterator[Takeover]:
    ways: dict[Any, Pointwise] = {}
    names: dict[Any, str] = {}  # `exclude` knows the special functions by nolibm's names
    for name, function in functions():
        if name != "special_ndtr":  # it is composed of others, so switch.py takes it
            way = _always(formulas.function(function.name))
            ways |= {op: way for op in overloads(name) if not op._schema.is_mutable}
            names |= {op: function.name for op in overloads(name) if function.special}
    for op, way in (ways | _SPECIAL).items():
        yield from with_writers(Takeover(op, way, name=names.get(op, "")), way.in_place)
