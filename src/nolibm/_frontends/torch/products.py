"""ATen's matrix products, which `linear`, `matmul` and `einsum` are composed of, in nolibm's order of summation."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

import torch

from nolibm._core.errors import RequestError
from nolibm._core.formats import parse_format
from nolibm._frontends.torch.direct import TYPE_OF, checked_address, threads_for
from nolibm._frontends.torch.takeover import FLOATS, Takeover, with_writers, working
from nolibm._runtime.matmul import broadcast_layout, layouts, result_shape
from nolibm._runtime.operands import broadcasts_to
from nolibm._runtime.products import Product

aten = torch.ops.aten
Form = tuple[Any, tuple[int, ...], tuple[int, ...]]  # a tensor's dtype, shape and strides


class Planned(NamedTuple):
    """A product for tensors of certain forms. `spans` counts the bytes that a, b and the addend reach over."""

    product: Product
    shape: tuple[int, ...]
    dtype: Any  # of the sums
    spans: tuple[int, ...]

    def __call__(self, a: Any, b: Any, addend: Any = None) -> Any:
        """The result as a new, contiguous tensor in the working format."""
        product, shape, dtype, spans = self
        result = a.new_empty(*shape) if shape and a.dtype is dtype else a.new_empty(shape, dtype=dtype)
        left, right = checked_address(a, spans[0]), checked_address(b, spans[1])
        added = 0 if addend is None else checked_address(addend, spans[2])
        threads, team = threads_for(product.work, 0) if product.most_threads > 1 else (1, 0)
        product.run(left, right, result.data_ptr(), added, threads, team)
        return result


def form_of(x: Any) -> Form:
    return x.dtype, x.shape, x.stride()


def in_bytes(form: Form) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The shape, and the strides in bytes."""
    dtype, shape, strides = form
    return tuple(shape), tuple([stride * dtype.itemsize for stride in strides])


def span_of(form: Form) -> int:
    return int(form[0].itemsize + sum([(length - 1) * stride for length, stride in zip(*in_bytes(form), strict=True)]))


@lru_cache(maxsize=1024)
def _plan(
    a: Form, b: Form, addend: Form | None, scale: float, ranks: tuple[int, int] | None, one_chain: bool = False
) -> Planned | None:
    """It is None for an error or an empty tensor. With `ranks`, the operands must have those, and do not broadcast."""
    if a[0] not in FLOATS or a[0] is not b[0] or 0 in a[1] or 0 in b[1]:
        return None
    if ranks and ((len(a[1]), len(b[1])) != ranks or a[1][:-2] != b[1][:-2]):
        return None
    try:
        shape, dtype = result_shape(tuple(a[1]), tuple(b[1])), working(a[0])
    except RequestError:
        return None
    left, right, out = layouts(*in_bytes(a), *in_bytes(b), dtype.itemsize)
    added = None
    if addend:
        if not broadcasts_to(addend[1], shape):
            return None
        own, strides = in_bytes(addend)
        column = (1,) if len(b[1]) == 1 else ()
        added = broadcast_layout(own + column, strides + column, shape + column)
    product = Product(parse_format(TYPE_OF[a[0]]), left, right, out, added, scale, one_chain=one_chain)
    return Planned(product, shape, dtype, tuple([span_of(form) for form in (a, b, addend) if form]))


def as_addend(x: Any) -> Any:
    """The tensor in the working format, with rows that are contiguous or constant."""
    x = x if x.itemsize >= 4 else x.float()
    return x if not x.ndim or x.stride(-1) <= 1 else x.contiguous()


def multiply(a: Any, b: Any, addend: Any = None, scale: float = 1, *, one_chain: bool = False) -> Any:
    """scale * (a @ b) + addend in the working format, for tensors that fit each other and are not empty."""
    addend = None if addend is None else as_addend(addend)
    planned = _plan(form_of(a), form_of(b), None if addend is None else form_of(addend), scale, None, one_chain)
    assert planned
    return planned(a, b, addend)


def rounded(x: Any, dtype: Any) -> Any:
    return x if x.dtype is dtype else x.to(dtype)


def _plain(*ranks: int) -> Any:
    def compute(own: Takeover, ulp: float, a: Any, b: Any) -> Any:
        dtype = a.dtype
        planned = _plan((dtype, a.shape, a.stride()), (b.dtype, b.shape, b.stride()), None, 1, ranks)
        return planned and rounded(planned(a, b), dtype)

    return compute


def _scaled(addend: Any, beta: Any) -> Any:
    """As in BLAS, an addend that is multiplied by 0 is not read."""
    if beta != 1:
        addend = torch.full_like(addend, -0.0) if beta == 0 else rounded(addend, working(addend.dtype)) * beta
    return as_addend(addend)


def _with_addend(*ranks: int) -> Any:
    def compute(own: Takeover, ulp: float, addend: Any, a: Any, b: Any, *, beta: Any = 1, alpha: Any = 1) -> Any:
        dtype = a.dtype
        if addend.dtype is not dtype or dtype not in FLOATS or type(alpha) is complex or type(beta) is complex:
            return None
        strides = addend.stride()
        if beta != 1 or dtype.itemsize < 4 or strides[-1:] != (1,):  # a layer's bias needs none of this
            strides = (addend := _scaled(addend, beta)).stride()
        forms = (dtype, a.shape, a.stride()), (b.dtype, b.shape, b.stride()), (addend.dtype, addend.shape, strides)
        planned = _plan(*forms, alpha, ranks)
        return planned and rounded(planned(a, b, addend), dtype)

    return compute


_addmm = _with_addend(2, 2)


def _addbmm(own: Takeover, ulp: float, addend: Any, a: Any, b: Any, **factors: Any) -> Any:
    """The sum of a stack of products is one product, whose terms run through the stack."""
    if not (a.ndim == b.ndim == 3 and (len(a), a.shape[2]) == b.shape[:2]):
        return None
    return _addmm(own, ulp, addend, a.transpose(0, 1).flatten(1), b.flatten(0, 1), **factors)


def _write(functional: Takeover, own: Takeover, ulp: float, *arguments: Any, **options: Any) -> Any:
    """An in-place or `out=` form. If the target fits as it is, PyTorch's kernel need not run to check it."""
    target = options.get("out", arguments[0])
    result = functional.ours(functional, ulp, *arguments, **{key: options[key] for key in options.keys() - {"out"}})
    if result is None:
        return None
    fits = target.is_cpu and target.dtype is result.dtype and target.shape == result.shape
    return (target if fits else own.stock(*arguments, **options)).copy_(result)


def takeovers() -> Iterator[Takeover]:
    ways = {
        aten.dot.default: _plain(1, 1),
        aten.vdot.default: _plain(1, 1),
        aten.mv.default: _plain(2, 1),
        aten.mm.default: _plain(2, 2),
        aten.bmm.default: _plain(3, 3),
        aten.addmv.default: _with_addend(2, 1),
        aten.addmm.default: _addmm,
        aten.baddbmm.default: _with_addend(3, 3),
        aten.addbmm.default: _addbmm,
    }
    for op, ours in ways.items():
        functional, *writers = with_writers(Takeover(op, ours, name="matmul"))
        yield functional
        yield from (Takeover(own.op, partial(_write, functional), functional=op, name="matmul") for own in writers)
