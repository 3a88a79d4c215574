"""ATen's vector norms, variances and standard deviations. Every step is in float64, and the result is rounded once."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

import torch

from nolibm._codegen.llvm.sums import RUN
from nolibm._frontends.torch.direct import checked_address
from nolibm._frontends.torch.formulas import Body, per_row
from nolibm._frontends.torch.normalise import kernel_of_rows, on_rows
from nolibm._frontends.torch.pointwise import constant
from nolibm._frontends.torch.sums import axes_of, computed, total
from nolibm._frontends.torch.takeover import FLOATS, Takeover, with_writers
from nolibm._runtime.kernels import Kernel
from nolibm._runtime.reduction import reduced_shape
from nolibm._runtime.scheduler import run_job

aten = torch.ops.aten


def _over_axes(body: Body, ulp: float, x: Any, axes: Sequence[int], keepdim: bool, number: float) -> list[Any]:
    """Run a function of rows and one number, with these axes as its rows."""
    last = range(x.ndim - len(axes), x.ndim)
    rows = x if not axes or axes[0] == last[0] else x.movedim(axes, tuple(last))
    length, kept = math.prod([x.shape[k] for k in axes]), reduced_shape(x.shape, axes, keepdim)
    return on_rows(body, ulp, length, rows, constant(number, torch.float64), kept=kept)


class _Norm:
    """A norm is a root of a sum of terms. Both are functions of a number and the order p."""

    def __init__(self, term: Body, root: Body) -> None:
        def under_root(m: Any, x: Any, p: Any) -> Any:
            return term(m, abs(x.astype("float64")), p).sum()

        self.of_rows = per_row(1)(lambda m, x, p: [root(m, under_root(m, x, p), p)])
        self._of_runs = per_row(1)(lambda m, x, p: [under_root(m, x, p)] * 2)  # the first is rounded to x's format
        self._root: Body = lambda m, like, under, p: root(m, under, p)

    def of_all(self, ulp: float, x: Any, p: float) -> Any:
        """Each run of a long tensor is a row, which keeps the order and lets threads share the work in their caches."""
        if (size := x.numel()) <= RUN:  # as for most gradients, so this skips the general way to run rows
            (kernel, order), x, norm = _prepared(self.of_rows, ulp, x.dtype, p), x.contiguous(), x.new_empty(())
            run_job(kernel.address, 1, (checked_address(x), order.data_ptr(), norm.data_ptr(), 0, 0, 0), length=size)
            return norm
        flat, whole, order = x.reshape(-1), size - size % RUN, constant(p, torch.float64)
        parts = [(flat, RUN)] if whole == size else [(flat[:whole], RUN), (flat[whole:], size - whole)]
        runs = torch.cat([on_rows(self._of_runs, ulp, length, part, order)[1] for part, length in parts])
        return computed(self._root, ulp, x.dtype, total(runs), order)


@lru_cache(maxsize=32)
def _prepared(body: Body, ulp: float, dtype: Any, p: float) -> tuple[Kernel, Any]:
    return kernel_of_rows(body, ulp, (dtype, torch.float64), [1]), constant(p, torch.float64)


_NORMS = {1: _Norm(lambda m, a, p: a, lambda m, s, p: s), 2: _Norm(lambda m, a, p: a * a, lambda m, s, p: m.sqrt(s))}
_ANY_NORM = _Norm(lambda m, a, p: m.pow(a, p), lambda m, s, p: m.pow(s, 1 / p))


def _vector_norm(
    own: Takeover, ulp: float, x: Any, p: Any = 2, dims: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Any:
    """The orders 0 and infinity only count or compare, which PyTorch does exactly."""
    if x.dtype not in FLOATS or not x.numel() or isinstance(p, complex) or abs(p) in (0, math.inf):
        return None
    if dtype and (dtype not in FLOATS or torch.promote_types(x.dtype, dtype) is not dtype):
        return None
    if (axes := axes_of(dims, x.ndim)) is None:
        return None
    is_lone = math.prod([x.shape[k] for k in axes]) == 1  # its norm is its size, whose square might overflow
    norm, x = _NORMS.get(1 if is_lone else p, _ANY_NORM), x.to(dtype) if dtype else x
    if len(axes) < x.ndim:
        return _over_axes(norm.of_rows, ulp, x, axes, keepdim, p)[0]
    return norm.of_all(ulp, x, p).view([1] * x.ndim) if keepdim else norm.of_all(ulp, x, p)


def _moments(is_deviation: bool) -> Body:
    def body(m: Any, x: Any, divisor: Any) -> list[Any]:
        d = x - (mean := x.astype("float64").mean())
        variance = (d * d).sum() / divisor
        return [m.sqrt(variance) if is_deviation else variance, mean.astype(x.dtype)]

    return per_row(1)(body)


_VARIANCE, _DEVIATION = _moments(False), _moments(True)


def _spread(body: Body, with_mean: bool, own: Takeover, ulp: float, x: Any, dims: Any = None, **options: Any) -> Any:
    """Where no degree of freedom is left, PyTorch gives its warning."""
    correction = 1 if options.get("correction") is None else options["correction"]
    if x.dtype not in FLOATS or not x.numel() or isinstance(correction, complex):
        return None
    if (axes := axes_of(dims, x.ndim)) is None:
        return None
    if (divisor := math.prod([x.shape[k] for k in axes]) - correction) <= 0:
        own.stock(x, dims, **options)
    spread, mean = _over_axes(body, ulp, x, axes, options.get("keepdim", False), max(divisor, 0))
    return (spread, mean) if with_mean else spread


def takeovers() -> Iterator[Takeover]:
    yield from with_writers(Takeover(aten.linalg_vector_norm.default, _vector_norm, name="vector_norm"))
    for name, body in (("var", _VARIANCE), ("std", _DEVIATION)):
        yield from with_writers(Takeover(getattr(aten, name).correction, partial(_spread, body, False)))
        yield Takeover(getattr(aten, f"{name}_mean").correction, partial(_spread, body, True), name=name)
