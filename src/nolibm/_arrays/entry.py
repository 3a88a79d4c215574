"""What stands behind each public function in api.py: the shortest way to a kernel, and the shared part of its help."""

from collections.abc import Callable
from inspect import Parameter, Signature, cleandoc, signature
from typing import Any, TypedDict, TypeVar

from numpy import ndarray

from nolibm._arrays.call import Call, remember
from nolibm._arrays.elementwise import CatalogFunction
from nolibm._arrays.kernels import FEW, run_unaligned
from nolibm._arrays.mode import default_mode
from nolibm._arrays.protocols import Adapters, Caller, torch_is_compiling
from nolibm._arrays.threads import LARGE
from nolibm._errors import OperandError
from nolibm._functions import FUNCTIONS
from nolibm._ir import Accuracy

Public = TypeVar("Public", bound=Callable[..., Any])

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


class Rarer(TypedDict, total=False):
    """Options that a function gathers, since Python spends 25 ns on each keyword-only default at every call."""

    where: Any
    dtype: Any
    atol: float | None
    rtol: float | None
    domain: tuple[float, float] | None


class Door(Caller):
    """A public function's calls, under their options. Those with none of the rarer ones are under a shorter key too."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._last: tuple[Any, ...] = (None,) * 5  # the latest call, which spares its like two look-ups

    def unary(self, x: Any, out: Any, ulp: Any, ops: Any, threads: Any, rarer: Any) -> Any:
        if type(x) is ndarray:
            try:
                last_ulp, last_ops, last_threads, own, kernel = self._last
                if rarer:
                    key = None if ulp is ONE else ulp, ops, threads, (*rarer.items(),)
                    kernel = self._calls[key].direct[own := x.dtype]
                elif not (ulp is last_ulp and ops is last_ops and threads is last_threads and x.dtype is own):
                    kernel = self._calls[ulp, ops, threads].direct[own := x.dtype]
                    self._last = ulp, ops, threads, own, kernel
                if out is None:
                    if x.size < LARGE:
                        return kernel(x)
                elif type(out) is ndarray and out.dtype is own and (size := out.size) < LARGE:
                    if size < FEW or (x.flags.aligned and out.flags.aligned):
                        return kernel(x, out)
                    run_unaligned(kernel, x, out)
                    return out
            except (KeyError, TypeError, ValueError):  # the long way compiles the kernel, or names what is wrong
                pass
        return self.run((x,), out, ulp, ops, threads, rarer)

    def unary_with_several_results(self, x: Any, out: Any, ulp: Any, ops: Any, threads: Any, rarer: Any) -> Any:
        if out is None:
            return self.unary(x, out, ulp, ops, threads, rarer)
        return self.run((x,), out, ulp, ops, threads, rarer)

    def binary(self, x1: Any, x2: Any, out: Any, ulp: Any, ops: Any, threads: Any, rarer: Any) -> Any:
        if not rarer and type(x1) is type(x2) is ndarray:
            try:
                kernel = self._calls[ulp, ops, threads].direct[own := x1.dtype]
                if out is None:
                    small = x1.size * x2.size < LARGE
                else:
                    small = type(out) is ndarray and out.dtype is own and out.size < LARGE
                if small and x2.dtype is own:
                    return kernel(x1, x2, out)
            except (KeyError, TypeError, ValueError):
                pass
        return self.run((x1, x2), out, ulp, ops, threads, rarer)

    def run(self, operands: tuple[Any, ...], out: Any, ulp: Any, ops: Any, threads: Any, rarer: Any) -> Any:
        where = rarer.pop("where", True)
        options: tuple[Any, ...] = (None if ulp is ONE else ulp, ops, threads, *rarer.items())
        if type(operands[0]) is not ndarray and torch_is_compiling():
            return Adapters.record_for_torch(self._key, options, operands, out, where)
        return self._find_call(*options).run(operands, out, where)

    def _find_call(self, ulp: Any, ops: Any, threads: Any, *rarer: tuple[str, Any]) -> Call:
        key = (ulp, ops, threads, rarer)
        try:
            return self._calls[key]
        except (KeyError, TypeError):
            accuracy = dict(rarer)
        dtype = accuracy.pop("dtype", None)
        if unknown := accuracy.keys() - Rarer.__annotations__.keys():
            known = "out, ulp, ops, threads, where, dtype, atol, rtol and domain"
            raise OperandError(f"{self._name} has no option {min(unknown)!r}; it has {known}")
        with default_mode():
            call = Call(CatalogFunction(FUNCTIONS[self._name], Accuracy.parse(ulp, **accuracy)), ops, threads, dtype)
        if not rarer:
            short = (ONE if ulp is None else ulp, ops, threads)
            call = remember(self._calls, short, self._calls.get(short, call))
        return remember(self._calls, key, call)


def public(function: Public) -> Public:
    """Complete a function's help: describe its parameters, and show the rarer options in its signature."""
    operands = function.__code__.co_varnames[: function.__code__.co_argcount - 1]
    given = "broadcast and promoted as by NumPy." if operands[1:] else "whose format the result has."
    parameters = _PARAMETERS.format(operands=f"{', '.join(operands)} : array_like\n    Real numbers, {given}")
    summary, _, example = cleandoc(function.__doc__ or "").partition(">>>")
    function.__doc__ = f"{summary.strip()}\n{parameters}\nExamples\n--------\n>>>{example}\n"
    function.__module__ = "nolibm"  # where pickle finds it
    if operands not in _signatures:
        *common, _ = signature(function).parameters.values()
        rarer = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=name == "where" or None, annotation=kind)
            for name, kind in Rarer.__annotations__.items()
        ]
        _signatures[operands] = Signature([*common, *rarer], return_annotation=Any)
    vars(function)["__signature__"] = _signatures[operands]
    return function


_signatures: dict[tuple[str, ...], Signature] = {}
