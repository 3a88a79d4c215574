"""ATen's operations that multiply and then add, of which optimisers are made.

PyTorch rounds the product or not, as its compiler and the processor chose. Here it is always fused with the addition.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch

from nolibm._frontends.torch.formulas import Body, wide
from nolibm._frontends.torch.pointwise import Pointwise
from nolibm._frontends.torch.takeover import Takeover, with_writers

aten = torch.ops.aten
_Tensor = torch.Tensor


def _add(m: Any, a: Any, b: Any, alpha: Any) -> Any:
    return m.fma(alpha, wide(b), wide(a))


def _sub(m: Any, a: Any, b: Any, alpha: Any) -> Any:
    return _add(m, a, b, -alpha)


def _lerp(m: Any, start: Any, end: Any, weight: Any) -> Any:
    """As in PyTorch, the step is taken from the nearer end, so that the weights 0 and 1 are exact."""
    is_near = abs(weight := wide(weight)) < 0.5
    return m.fma(m.where(is_near, weight, weight - 1), wide(end) - start, wide(m.where(is_near, start, end)))


def _addcmul(m: Any, x: Any, a: Any, b: Any, value: Any) -> Any:
    return m.fma(value * a, wide(b), wide(x))


class _Step(Pointwise):
    """An operation that may also run in place when it has several tensors."""

    def in_place(self, ulp: float, *arguments: Any, **options: Any) -> bool:
        body, x, *others = self.choose(*arguments, **options) or ()
        start, size = x.data_ptr(), x.nbytes
        for y in others:
            if isinstance(y, _Tensor) and 0 < abs(y.data_ptr() - start) < size:  # PyTorch refuses such an overlap
                return False
        return self._simply(body, ulp, (x, *others), x) is not None


def _as_tensor(number: Any, other: Any) -> Any:
    """The dispatcher hands Python the number that a tensor stood for, and PyTorch's kernel wants a tensor again."""
    if type(number) is bool:
        return _number(number, "", torch.bool)
    is_float = isinstance(other, _Tensor) and other.dtype.is_floating_point and type(number) is not complex
    return _number(
        number, "" if number else repr(number), other.dtype if is_float else torch.result_type(other, number)
    )


@lru_cache(maxsize=64, typed=True)
def _number(value: Any, zero: str, dtype: Any) -> Any:
    """`zero` tells -0.0 from 0.0, which are equal as keys."""
    with torch.inference_mode(False):
        return torch.as_tensor(np.array(value), device="cpu").to(dtype)


def _addition(scaled: Callable[..., Any], own: Takeover, ulp: float, a: Any, b: Any, **options: Any) -> Any:
    """Without `alpha` the operation is exact. That is nearly every call, and goes straight to PyTorch's kernel."""
    if not isinstance(b, _Tensor):
        b = _as_tensor(b, a)
    if not isinstance(a, _Tensor):
        a = _as_tensor(a, b)
    result = scaled(own, ulp, a, b, **options) if options and options.get("alpha", 1) != 1 else None
    return own.stock(a, b, **options) if result is None else result


def is_unscaled(op: Any, arguments: Any, options: Any) -> bool:
    """Whether this is an addition or a subtraction that is exact, and may be left to a compiler."""
    if op.overloadpacket not in (aten.add, aten.add_, aten.sub, aten.sub_):
        return False
    return options.get("alpha", 1) == 1 or not all(isinstance(x, _Tensor) for x in arguments)


def _additions(op: Any, body: Body) -> Iterator[Takeover]:
    step = _Step(lambda a, b, alpha: (body, a, b, alpha))
    for own in with_writers(Takeover(op, step), step.in_place):
        yield Takeover(own.op, partial(_addition, own.ours), functional=own.functional)


def takeovers() -> Iterator[Takeover]:
    """`addcdiv` is left to PyTorch, since its product is divided before it is added."""
    yield from _additions(aten.add.Tensor, _add)
    yield from _additions(aten.sub.Tensor, _sub)
    lerp = _Step(lambda start, end, weight: (_lerp, start, end, weight))
    addcmul = _Step(lambda x, a, b, value=1: (_addcmul, x, a, b, value), promoted=3)
    for op, step in ((aten.lerp.Scalar, lerp), (aten.lerp.Tensor, lerp), (aten.addcmul.default, addcmul)):
        yield from with_writers(Takeover(op, step), step.in_place)
