"""What stands behind each public function in api.py: the shortest way to a kernel, and the shared part of its help."""

from collections.abc import Callable
from contextlib import suppress
from inspect import Parameter, Signature, cleandoc, signature
from sys import modules
from typing import Any, TypedDict, TypeVar, cast

from numpy import asarray, float64, ndarray

from nolibm._arrays.call import Call, remember
from nolibm._arrays.elementwise import CatalogFunction
from nolibm._arrays.mode import default_mode
from nolibm._arrays.plan import Plan
from nolibm._arrays.protocols import Adapters, Caller, torch_is_compiling
from nolibm._errors import OperandError
from nolibm._functions import FUNCTIONS
from nolibm._ir import Accuracy
from nolibm._locking import COMPILE_LOCK

Public = TypeVar("Public", bound=Callable[..., Any])

_FLOATS = (float, float64)
_PATIENCE = 4  # calls, before the first shortcut is compiled
_SHORTCUTS = 8
_ALWAYS_HELD = 1 << 11  # float16, the narrowest format in which integers are computed, has all up to here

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
    """A public function's calls, under their options.

    Each way in takes the operands, `out`, `ulp`, `ops`, `threads` and the rarer options. `quick` is the latest
    shortcut, which falls back on the one before, and so on to `general`.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self.quick: Callable[..., Any] = self.general
        self._forms: list[Any] = []
        self._patience = self._waiting = _PATIENCE

    def other(self, *arguments: Any) -> Any:
        """For a first operand that is no plain array, or may be traced: torch.compile must not meet a shortcut."""
        if "torch" in modules and torch_is_compiling():
            return self.general(*arguments)
        if (kind := type(arguments[0])) in _FLOATS:
            return self.quick(*arguments)
        if len(arguments) == 6 and (short_way := Adapters.short_ways.get(kind)):
            x, out, ulp, ops, threads, rarer = arguments
            if out is None and not rarer:
                result = short_way(self._find_call(None if ulp is ONE else ulp, ops, threads), x)
                if result is not None:
                    return result
        return self.general(*arguments)

    def general(self, *arguments: Any) -> Any:
        operands, (out, ulp, ops, threads, rarer) = arguments[:-5], arguments[-5:]
        masked, where = "where" in rarer, rarer.pop("where", True)
        options: tuple[Any, ...] = (None if ulp is ONE else ulp, ops, threads, *rarer.items())
        if type(operands[0]) is not ndarray and torch_is_compiling():
            return Adapters.record_for_torch(self._key, options, operands, out, where)
        call = self._find_call(*options)
        if any(type(x) is int and abs(x) > _ALWAYS_HELD for x in operands) and not call.format:
            operands = tuple(cast(CatalogFunction, call.function).keeping_integers(operands))
        results = call.run(operands, out, where)
        self._waiting -= 1
        if self._waiting <= 0 and not masked:
            self._waiting = self._patience
            self._add_shortcut(call, operands, out, (ulp, ops, threads), rarer)
        return results

    def _add_shortcut(self, call: Call, operands: Any, out: Any, options: tuple[Any, ...], rarer: Any) -> None:
        """Each one doubles the wait for the next, so that a caller whose forms never repeat pays for few."""
        if not all(type(x) is ndarray or type(x) in _FLOATS for x in operands):
            return
        with COMPILE_LOCK:
            from nolibm._arrays.shortcut import CallForm, can_serve, make_shortcut

        plan = call.plan([asarray(x) if type(x) is float64 else x for x in operands])
        assert isinstance(plan, Plan)
        form = CallForm(tuple(map(type, operands)), type(out), options, rarer)
        with suppress(TypeError, MemoryError):  # an option such as a list may change; and the call itself has succeeded
            key = plan, form.operands, form.out, *map(id, options), frozenset(rarer.items())
            if key not in self._forms and can_serve(plan, operands, out):
                if len(self._forms) >= _SHORTCUTS:
                    self.quick, self._forms = self.general, []
                with default_mode():
                    self.quick = make_shortcut(plan, form, self.quick)
                self._forms.append(key)
                self._patience *= 2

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
            stated = ulp is not None or any(value is not None for value in accuracy.values())
            function = CatalogFunction(FUNCTIONS[self._name], Accuracy.parse(ulp, **accuracy), stated)
            call = Call(function, ops, threads, dtype)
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
