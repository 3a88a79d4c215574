"""The signatures of the public functions. Their bodies hold the shortest way to a kernel, and nothing else."""

from collections.abc import Callable
from functools import cache
from inspect import Signature, cleandoc, signature
from typing import Any, Protocol

from numpy import ndarray

from nolibm._arrays.call import Call, remember
from nolibm._arrays.elementwise import CatalogFunction
from nolibm._arrays.kernels import FEW, run_unaligned
from nolibm._arrays.mode import default_mode
from nolibm._arrays.protocols import Caller, record_for_torch, torch_is_compiling
from nolibm._arrays.threads import LARGE
from nolibm._errors import OperandError
from nolibm._ir import Accuracy, OpSet

_PARAMETERS = """
Parameters
----------
{operands}
out : array, optional
    Where to put the result; for several results, a tuple. It must hold the result exactly.
ulp : float
    The error bound: 0.5 (correctly rounded), 1, 3.5, or any number from 0.5 up.
ops : "standard", "minimal" or OpSet
    The primitive operations that may be used.
threads : int, optional
    The most threads for a large array. By default NOLIBM_THREADS, or else every processor allowed.
where, dtype
    As for a NumPy ufunc: which elements to compute, and in which format.
atol, rtol : float, optional
    In place of `ulp`, bound the error by `atol + rtol * abs(true value)`.
domain : (low, high), optional
    A promise that the inputs lie in this range.
"""


class _Default(int):
    """Equal to 1, yet distinguishable from `ulp=1`, which may not come with a tolerance."""


ONE = _Default(1)


class Unary(Protocol):
    def __call__(
        self,
        x: Any,
        out: Any = None,
        *,
        ulp: float = 1,
        ops: str | OpSet = "standard",
        threads: int | None = None,
        where: Any = True,
        dtype: Any = None,
        atol: float | None = None,
        rtol: float | None = None,
        domain: tuple[float, float] | None = None,
    ) -> Any: ...


class Binary(Protocol):
    def __call__(
        self,
        x1: Any,
        x2: Any,
        out: Any = None,
        *,
        ulp: float = 1,
        ops: str | OpSet = "standard",
        threads: int | None = None,
        where: Any = True,
        dtype: Any = None,
        atol: float | None = None,
        rtol: float | None = None,
        domain: tuple[float, float] | None = None,
    ) -> Any: ...


class _Entry(Caller):
    """A public function's calls, under their options. Those with none of the rarer ones are under a shorter key too."""

    def __init__(self, name: str) -> None:
        self.name = name

    def run(self, operands: tuple[Any, ...], out: Any, ulp: Any, ops: Any, threads: Any, rarer: dict[str, Any]) -> Any:
        where = rarer.pop("where", True)
        options: tuple[Any, ...] = (None if ulp is ONE else ulp, ops, threads, *rarer.items())
        if type(operands[0]) is not ndarray and torch_is_compiling():
            return record_for_torch(self, options, operands, out, where)
        return self._find_call(*options).run(operands, out, where)

    def _find_call(self, ulp: Any, ops: Any, threads: Any, *rarer: tuple[str, Any]) -> Call:
        key = (ulp, ops, threads, rarer)
        try:
            return self._calls[key]
        except (KeyError, TypeError):
            accuracy = dict(rarer)
        dtype = accuracy.pop("dtype", None)
        if unknown := accuracy.keys() - {"atol", "rtol", "domain"}:
            known = "out, ulp, ops, threads, where, dtype, atol, rtol and domain"
            raise OperandError(f"{self.name} has no option {min(unknown)!r}; it has {known}")
        with default_mode():
            call = Call(CatalogFunction(self.name, Accuracy.parse(ulp, **accuracy)), ops, threads, dtype)
        if not rarer:
            short = (ONE if ulp is None else ulp, ops, threads)
            call = remember(self._calls, short, self._calls.get(short, call))
        return remember(self._calls, key, call)


# Python spends 25 ns on each keyword-only default at every call, so the bodies below gather the rarer options.


def unary(described: Callable[[], None]) -> Unary:
    """The one-argument function that has this name and docstring."""
    entry = _Entry(described.__name__)
    calls, one_result = entry._calls, entry.name != "sincos"
    last: tuple[Any, ...] = (None,) * 5  # the latest call, which spares its like two look-ups

    def function(
        x: Any, out: Any = None, *, ulp: Any = ONE, ops: Any = "standard", threads: Any = None, **rarer: Any
    ) -> Any:
        nonlocal last
        if type(x) is ndarray:
            try:
                last_ulp, last_ops, last_threads, own, kernel = last
                if rarer:
                    kernel = calls[None if ulp is ONE else ulp, ops, threads, (*rarer.items(),)].direct[own := x.dtype]
                elif not (ulp is last_ulp and ops is last_ops and threads is last_threads and x.dtype is own):
                    kernel = calls[ulp, ops, threads].direct[own := x.dtype]
                    last = ulp, ops, threads, own, kernel
                if out is None:
                    if x.size < LARGE:
                        return kernel(x)
                elif type(out) is ndarray and out.dtype is own and one_result and (size := out.size) < LARGE:
                    if size < FEW or (x.flags.aligned and out.flags.aligned):
                        return kernel(x, out)
                    run_unaligned(kernel, x, out)
                    return out
            except (KeyError, TypeError, ValueError):  # the long way compiles the kernel, or names what is wrong
                pass
        return entry.run((x,), out, ulp, ops, threads, rarer)

    _describe(function, described, Unary, "x : array_like\n    Real numbers. The result has their format.")
    return function


def binary(described: Callable[[], None]) -> Binary:
    """The two-argument function that has this name and docstring."""
    entry = _Entry(described.__name__)
    calls = entry._calls

    def function(
        x1: Any, x2: Any, out: Any = None, *, ulp: Any = ONE, ops: Any = "standard", threads: Any = None, **rarer: Any
    ) -> Any:
        if not rarer and type(x1) is type(x2) is ndarray:
            try:
                kernel = calls[ulp, ops, threads].direct[own := x1.dtype]
                if out is None:
                    small = x1.size * x2.size < LARGE
                else:
                    small = type(out) is ndarray and out.dtype is own and out.size < LARGE
                if small and x2.dtype is own:
                    return kernel(x1, x2, out)
            except (KeyError, TypeError, ValueError):
                pass
        return entry.run((x1, x2), out, ulp, ops, threads, rarer)

    _describe(function, described, Binary, "x1, x2 : array_like\n    Real numbers, broadcast and promoted as by NumPy.")
    return function


def _describe(function: Any, described: Callable[[], None], declared: type, operands: str) -> None:
    summary, _, example = cleandoc(described.__doc__ or "").partition(">>>")
    function.__doc__ = f"{summary.strip()}\n{_PARAMETERS.format(operands=operands)}\nExamples\n--------\n>>>{example}\n"
    function.__signature__ = _signature(declared)
    function.__name__ = function.__qualname__ = described.__name__
    function.__module__ = "nolibm"  # where pickle finds it
    function.__code__ = function.__code__.replace(co_name=described.__name__, co_qualname=described.__name__)


@cache
def _signature(declared: Any) -> Signature:
    method = signature(declared.__call__)
    return method.replace(parameters=list(method.parameters.values())[1:])
