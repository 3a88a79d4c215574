"""ATen's operations that multiply and then add, of which optimisers are made.

PyTorch rounds the product or not, as its compiler and the processor chose. Here it is always fused with the addition.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

import torch

from nolibm._frontends.torch.direct import dense_address, threads_for
from nolibm._frontends.torch.formulas import Body, wide
from nolibm._frontends.torch.pointwise import Pointwise, _kernel, constant
from nolibm._frontends.torch.takeover import CPU_KEYS, FLOATS, Takeover, as_tensors, with_writers, working
from nolibm._runtime.scheduler import run_job

aten = torch.ops.aten


def _add(m: Any, a: Any, b: Any, alpha: Any) -> Any:
    return m.fma(alpha, wide(b), wide(a))


def _sub(m: Any, a: Any, b: Any, alpha: Any) -> Any:
    return _add(m, a, b, -alpha)


def lerp(m: Any, start: Any, end: Any, weight: Any) -> Any:
    """As in PyTorch, the step is taken from the nearer end, so that the weights 0 and 1 are exact."""
    is_near = abs(weight := wide(weight)) < 0.5
    return m.fma(m.where(is_near, weight, weight - 1), wide(end) - start, wide(m.where(is_near, start, end)))


def _addcmul(m: Any, x: Any, a: Any, b: Any, value: Any) -> Any:
    return m.fma(value * a, wide(b), wide(x))


def _in_place(body: Body, ulp: float, x: Any, tensors: Sequence[Any], number: Any) -> bool:
    """Take a step in place if the tensors are laid out simply, and return whether it was taken.

    An optimiser calls this a few times for each parameter, so every line shows in the time of a small model.
    """
    if type(number) not in (float, int) or not (prepared := _prepared(body, ulp, x.dtype, len(tensors), number)):
        return False
    (kernel, held, strides), start, size = prepared, dense_address(x), x.nbytes
    addresses = [start]
    for y in tensors:
        addresses.append(at := dense_address(y))
        if y.dtype is not x.dtype or y.shape != x.shape or 0 < abs(at - start) < size:  # PyTorch refuses that overlap
            return False
    if not size or 0 in addresses:
        return False
    count = size // strides[0]
    run_job(kernel.loop, count, (*addresses, held.data_ptr(), start, *strides), *threads_for(count, 0))
    return True


@lru_cache(maxsize=64)
def _prepared(body: Body, ulp: float, dtype: Any, others: int, number: float) -> tuple[Any, Any, list[int]] | None:
    """The kernel, the number as a tensor, and the strides. Zero is left out, since this cache would lose its sign."""
    if dtype not in FLOATS or not 0 < abs(number) <= torch.finfo(dtype).max:
        return None
    kernel = _kernel(body, ulp, (*[dtype] * (others + 1), working(dtype)))
    return kernel, constant(number, working(dtype)), [*[dtype.itemsize] * (others + 1), 0, dtype.itemsize]


class _Addition(Takeover):
    """Without `alpha` an addition is exact. That is nearly every call, and it goes straight to PyTorch's kernel."""

    def run(self, ulp: float, a: Any, b: Any, **options: Any) -> Any:
        a, b = as_tensors(a, b)
        if options and options.get("alpha", 1) != 1:
            return super().run(ulp, a, b, **options)
        return self.original.call_boxed(CPU_KEYS, a, b, **options)


def is_unscaled(op: Any, arguments: Any, options: Any) -> bool:
    """Whether this is an addition or a subtraction that is exact, and may be left to a compiler."""
    if op.overloadpacket not in (aten.add, aten.add_, aten.sub, aten.sub_):
        return False
    return options.get("alpha", 1) == 1 or not all(isinstance(x, torch.Tensor) for x in arguments)


def _forms(op: Any, body: Body, count: int, keyword: str = "", kind: type[Takeover] = Takeover) -> Iterator[Takeover]:
    """Each form of an operation on so many tensors and one number. A number that has a keyword is 1 by default."""

    def choose(*arguments: Any, **options: Any) -> tuple[Any, ...]:
        return (body, *arguments, options.get(keyword, 1)) if keyword else (body, *arguments)

    def in_place(otherwise: Body, own: Takeover, ulp: float, x: Any, *others: Any, **options: Any) -> Any:
        number = options.get(keyword, 1) if keyword else others[-1]
        return x if _in_place(body, ulp, x, others[: count - 1], number) else otherwise(own, ulp, x, *others, **options)

    functional, *writers = with_writers(kind(op, Pointwise(choose, promoted=count)))
    yield functional
    for own in writers:
        yield kind(
            own.op, partial(in_place, own.ours) if own.op._schema.name.endswith("_") else own.ours, functional=op
        )


def takeovers() -> Iterator[Takeover]:
    """`addcdiv` is left to PyTorch, since its product is divided before it is added."""
    yield from _forms(aten.add.Tensor, _add, 2, "alpha", _Addition)
    yield from _forms(aten.sub.Tensor, _sub, 2, "alpha", _Addition)
    yield from _forms(aten.addcmul.default, _addcmul, 3, "value")
    yield from _forms(aten.lerp.Scalar, lerp, 2)
    yield from _forms(aten.lerp.Tensor, lerp, 2)
