"""What stands behind each public function: its calls, its shortcuts, and the shared part of its help."""

from collections.abc import Callable
from contextlib import suppress
from inspect import Parameter, Signature, cleandoc, signature
from sys import modules
from typing import Any, TypedDict, TypeVar, cast

from numpy import asarray, float64, ndarray

from nolibm._core.errors import OperandError
from nolibm._core.ir import Accuracy
from nolibm._core.locking import COMPILE_LOCK
from nolibm._frontends.api.dispatch import enter, torch_is_compiling
from nolibm._math.functions import COMPLEX
from nolibm._runtime.call import Call
from nolibm._runtime.dispatcher import Dispatcher
from nolibm._runtime.elementwise import CatalogFunction, is_stated, library_function
from nolibm._runtime.mode import default_mode
from nolibm._runtime.plan import Plan

Public = TypeVar("Public", bound=Callable[..., Any])

_FLOATS = (float, float64)
_CALLS_BEFORE_A_SHORTCUT = 4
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
rounding : "up", "down", "zero" or "nearest", optional
    Round correctly, in this direction.
"""


class _Default(int):
    """Equal to 1, yet distinguishable from `ulp=1`, which may not come with a tolerance."""


ONE = _Default(1)


class MoreOptions(TypedDict, total=False):
    """Options that a function gathers, since Python spends 25 ns on each keyword-only default at every call."""

    where: Any
    dtype: Any
    atol: float | None
    rtol: float | None
    domain: tuple[float, float] | None
    rounding: str | None


class LibraryDispatcher(Dispatcher):
    """The calls of one public function.

    `general` and `shortcut` take the operands, `out`, `ulp`, `ops`, `threads` and a dict of further options. `shortcut`
    is the latest one compiled, which falls back on the one before, and so on to `general`.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self.shortcut: Callable[..., Any] = self.general
        self._forms: list[Any] = []
        self._interval = self._countdown = _CALLS_BEFORE_A_SHORTCUT

    def general(self, *arguments: Any) -> Any:
        operands, (out, ulp, ops, threads, more) = arguments[:-5], arguments[-5:]
        options: tuple[Any, ...] = (None if ulp is ONE else ulp, ops, threads)
        masked, where = "where" in more, True
        if more:
            where = more.pop("where", True)
            options += tuple(more.items())
        is_plain = not masked
        for x in operands:
            if type(x) is not ndarray and type(x) not in _FLOATS:
                is_plain = False
                if type(x) is int and not torch_is_compiling() and abs(x) > _ALWAYS_HELD:
                    operands = self._keeping_integers(options, operands)
        results = enter(self, options, operands, out, where)
        if is_plain and not torch_is_compiling():
            self._countdown -= 1
            if self._countdown <= 0:
                self._countdown = self._interval
                self._add_shortcut(self.find_call(*options), operands, out, (ulp, ops, threads), more)
        return results

    def _keeping_integers(self, options: tuple[Any, ...], operands: tuple[Any, ...]) -> tuple[Any, ...]:
        call = self.find_call(*options)
        if call.format or not isinstance(call.function, CatalogFunction):
            return operands
        return tuple(call.function.keeping_integers(operands))

    def _add_shortcut(self, call: Call, operands: Any, out: Any, options: tuple[Any, ...], more: Any) -> None:
        """Compile a shortcut for this form of call.

        Each doubles the wait for the next, so that a caller whose forms never repeat pays for few.
        """
        with COMPILE_LOCK:
            from nolibm._runtime.shortcut import CallForm, can_serve, make_shortcut

        plan = call.plan([asarray(x) if type(x) is float64 else x for x in operands])
        assert isinstance(plan, Plan)
        form = CallForm(tuple(map(type, operands)), type(out), options, more)
        with suppress(TypeError, MemoryError):  # an option such as a list may change; and the call itself has succeeded
            key = plan, form.operands, form.out, *map(id, options), frozenset(more.items())
            if key not in self._forms and can_serve(plan, operands, out):
                if len(self._forms) >= _SHORTCUTS:
                    self.shortcut, self._forms = self.general, []
                with default_mode():
                    self.shortcut = make_shortcut(plan, form, self.shortcut)
                self._forms.append(key)
                self._interval *= 2

    def _make_call(self, *options: Any) -> Call:
        ulp, ops, threads, *more = options
        accuracy = dict(more)
        dtype = accuracy.pop("dtype", None)
        if unknown := accuracy.keys() - MoreOptions.__annotations__.keys():
            known = "out, ulp, ops, threads, where, dtype, atol, rtol, domain and rounding"
            raise OperandError(f"{self._name} has no option {min(unknown)!r}; it has {known}")
        with default_mode():
            stated = is_stated(self._name, accuracy | {"ulp": ulp})
            function = library_function(self._name, Accuracy.parse(ulp, **accuracy), stated)
            return Call(function, ops, threads, dtype)


def _body(dispatcher: LibraryDispatcher, arity: int) -> Callable[..., Any]:
    """A public function. Its parameters are spelled out, since gathering them would slow a small call."""

    def of_one(
        x: Any, out: Any = None, *, ulp: Any = ONE, ops: Any = "standard", threads: Any = None, **more: Any
    ) -> Any:
        if type(x) is ndarray or (type(x) in _FLOATS and not ("torch" in modules and torch_is_compiling())):
            return dispatcher.shortcut(x, out, ulp, ops, threads, more)
        if more or type(x) is int:
            return dispatcher.general(x, out, ulp, ops, threads, more)
        return enter(dispatcher, (None if ulp is ONE else ulp, ops, threads), (x,), out, True)  # such as a tensor

    def of_two(
        x1: Any, x2: Any, out: Any = None, *, ulp: Any = ONE, ops: Any = "standard", threads: Any = None, **more: Any
    ) -> Any:
        is_plain = type(x1) is ndarray or (type(x1) in _FLOATS and not ("torch" in modules and torch_is_compiling()))
        return (dispatcher.shortcut if is_plain else dispatcher.general)(x1, x2, out, ulp, ops, threads, more)

    def of_three(
        x1: Any,
        x2: Any,
        x3: Any,
        out: Any = None,
        *,
        ulp: Any = ONE,
        ops: Any = "standard",
        threads: Any = None,
        **more: Any,
    ) -> Any:
        is_plain = type(x1) is ndarray or (type(x1) in _FLOATS and not ("torch" in modules and torch_is_compiling()))
        return (dispatcher.shortcut if is_plain else dispatcher.general)(x1, x2, x3, out, ulp, ops, threads, more)

    bodies: tuple[Callable[..., Any], ...] = of_one, of_two, of_three
    return bodies[arity - 1]


def public(declared: Public) -> Public:
    """The function for a declaration. Its help gains the parameters, and its signature the further options."""
    name, operands = declared.__name__, declared.__code__.co_varnames[: declared.__code__.co_argcount - 1]
    function = _body(LibraryDispatcher(name), len(operands))
    function.__code__ = function.__code__.replace(co_name=name, co_qualname=name)  # for tracebacks and profiles
    function.__name__ = function.__qualname__ = name
    given = "broadcast and promoted as by NumPy." if operands[1:] else "whose format the result has."
    numbers = "Real or complex" if name in COMPLEX and COMPLEX[name].real != "argument" else "Real"
    parameters = _PARAMETERS.format(operands=f"{', '.join(operands)} : array_like\n    {numbers} numbers, {given}")
    summary, _, example = cleandoc(declared.__doc__ or "").partition(">>>")
    function.__doc__ = f"{summary.strip()}\n{parameters}\nExamples\n--------\n>>>{example}\n"
    function.__module__ = "nolibm"  # where pickle finds it
    if operands not in _signatures:
        *common, _ = signature(declared).parameters.values()
        more = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=name == "where" or None, annotation=kind)
            for name, kind in MoreOptions.__annotations__.items()
        ]
        _signatures[operands] = Signature([*common, *more], return_annotation=Any)
    vars(function)["__signature__"] = _signatures[operands]
    return cast(Public, function)


_signatures: dict[tuple[str, ...], Signature] = {}
