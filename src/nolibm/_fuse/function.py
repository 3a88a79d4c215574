"""`fuse` and `where`."""

from __future__ import annotations

import inspect
import pickle
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from enum import Enum
from functools import partial, reduce, update_wrapper
from importlib import import_module
from importlib.util import find_spec
from traceback import walk_tb
from types import NoneType
from typing import Any, overload

from numpy import dtype, generic, ndarray

from nolibm._arrays.call import Call, remember, runnable_ops
from nolibm._arrays.elementwise import Elementwise, Program
from nolibm._arrays.operands import Kind, warn_of_loosened
from nolibm._arrays.plan import Runner
from nolibm._errors import OperandError, RequestError
from nolibm._fuse.stages import StagedPlan
from nolibm._fuse.stand_ins import call_with_stand_ins
from nolibm._fuse.trace import Recording, Trace
from nolibm._fuse.values import OperandForm
from nolibm._fuse.varying import History
from nolibm._fuse.watch import Watch
from nolibm._ir import Accuracy, OpSet

_OPTIONS = ("out", "ops", "threads", "where", "dtype")
_STATIC = "c"  # beside the letters of OperandForm: an argument that the function sees as it is
_STATIC_TYPES = (bool, str, NoneType, Enum, dtype, type)
_SPECIAL = (*_STATIC_TYPES, generic, ndarray)
_REMEMBERED_VARIANTS = 256
_OPERATORS = "add sub mul truediv floordiv mod pow and or xor lshift rshift lt le gt ge eq ne neg pos abs invert"
_REDEFINABLE = ("sum", "mean", "max", "min", *(f"__{name}__" for name in _OPERATORS.split()))
_OTHER_LIBRARIES = {"scipy": "SciPy", "jax": "JAX", "pandas": "pandas", "xarray": "xarray", "dask": "Dask"}


class TracedFunction(Elementwise):
    """A function whose graph comes from running Python on traced values, once for each combination of types."""

    def __init__(self) -> None:
        self._recordings: dict[tuple[Kind, ...], Recording] = {}

    def _run_body(self, trace: Trace, arguments: Sequence[Any]) -> Any:
        raise NotImplementedError

    def _trace(self, kinds: tuple[Kind, ...]) -> Recording:
        trace = Trace(self.name, kinds)
        return trace.finish(self._run_body(trace, trace.arguments))

    def record(self, kinds: tuple[Kind, ...]) -> Recording:
        # Of two threads that trace at once, the first to finish counts.
        return self._recordings.get(kinds) or self._recordings.setdefault(kinds, self._trace(kinds))

    def _specialise(self, kinds: tuple[Kind, ...], ops: OpSet) -> Program:
        recording = self.record(kinds).elementwise()
        feed = None if recording.feed is None else partial(recording.feed, ops=ops)
        return Program(recording.formula.graph(ops), feed, recording.scalars)

    def _in_stages(self, call: Call, kinds: Sequence[Kind]) -> Runner | None:
        recording = self.record(call.operand_kinds(kinds))
        feed, stages = recording.feed, recording.stages
        return StagedPlan(self.name, call, feed, stages, runnable_ops(call.ops)) if feed and stages else None

    def _count_results(self, likely_kinds: tuple[Kind, ...]) -> int:
        return len(self.record(likely_kinds).formula.outputs)


class Fused(Elementwise):
    """What `fuse` returns. Call it as the function was called, with `out`, `ops`, `threads`, `where` or `dtype`."""

    def __init__(self, function: Callable[..., Any], accuracy: Accuracy | None = None) -> None:
        update_wrapper(self, function, updated=())
        self._accuracy = accuracy
        name = getattr(function, "__name__", "")
        self.name = name if name.isidentifier() else "fused"
        self._function, self._signature = function, inspect.signature(function)
        self._variants: dict[tuple[Any, ...], _Variant] = {}
        self._loosened: set[str] = set()  # what a warning has already named
        parameters = self._signature.parameters.values()
        required = sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)
        self.arity = None if any(p.kind is p.VAR_POSITIONAL for p in parameters) else required
        self._positions = {p.name: k for k, p in enumerate(parameters) if p.kind is p.POSITIONAL_OR_KEYWORD}
        # A parameter hides the option of its name, except for an `out=None`, which means what the option does.
        own = [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
        passed_on = "out" in own and self._signature.parameters["out"].default is None
        self._options = tuple(name for name in _OPTIONS if name not in own or (name == "out" and passed_on))

    def __repr__(self) -> str:
        return f"<fused {self.name}{self._signature}>"

    def __call__(self, /, *operands: Any, **named: Any) -> Any:
        options: dict[str, Any] = {}
        keywords: tuple[str, ...] = ()
        if named:
            options = {name: named.pop(name) for name in self._options if name in named}
            for name, position in self._positions.items():  # so that f(x) and f(a=x) share a trace
                if name in named and position == len(operands):
                    operands += (named.pop(name),)
            keywords = tuple(named)
            operands += tuple(named.values())
        forms, subclass = "", None
        for x in operands:
            if not x.ndim if type(x) is ndarray else isinstance(x, _SPECIAL):
                forms, subclass = "".join([_form(each) for each in operands]), subclass or _subclass(x)
        statics: tuple[Any, ...] = ()
        if _STATIC in forms:
            statics = tuple([x for x, form in zip(operands, forms, strict=True) if form == _STATIC])
            statics += tuple([type(x) for x in statics])  # since members of two enums may be equal
            operands = tuple([x for x, form in zip(operands, forms, strict=True) if form != _STATIC])
        return self._run(operands, (forms, subclass, *statics, *keywords), **options)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """By name where another process can import it; otherwise its code travels, if cloudpickle is there."""
        module: Any = sys.modules.get(self.__module__)
        name: str = getattr(self, "__qualname__", "")
        named = reduce(lambda owner, part: getattr(owner, part, None), name.split("."), module) is self
        portable = find_spec("cloudpickle") is not None
        if named and not (portable and self.__module__ == "__main__"):
            return name
        return _restore, (
            import_module("cloudpickle").dumps(self._function) if portable else self._function,
            self._accuracy,
        )

    def _find_call(self, *options: Any) -> Call:
        """The options are ops, threads and dtype, and then the arguments of `_variant`."""
        try:
            if (call := self._calls[options]).function.is_current():
                return call
        except (KeyError, TypeError):
            pass
        call = self._variant(*options[3:])._find_call(*options[:3])
        return remember(self._calls, options, call)

    def _variant(self, forms: str = "", subclass: type | None = None, *rest: Any) -> _Variant:
        """The one that is true now. `rest` holds the static arguments, their types, and the keywords."""
        key = (forms, subclass, *rest)
        last = self._variants.get(key)
        if last and last.is_current():
            return last
        if len(self._variants) >= _REMEMBERED_VARIANTS:
            self._variants = {}
        self._variants[key] = variant = _Variant(self, forms, subclass, rest, last)
        variant.history = last.history if last else History()
        return variant

    def _specialise(self, kinds: tuple[Kind, ...], ops: OpSet) -> Program:
        """A graph has every constant in place, however they have varied."""
        return _Variant(self, "", None, ())._specialise(kinds, ops)

    def _count_results(self, likely_kinds: tuple[Kind, ...]) -> int:
        return self._variant()._count_results(likely_kinds)


class _Variant(TracedFunction):
    """A fused function at one moment, for operands of certain forms, the last of which may be passed by name.

    Whatever holds it, such as a Dask graph, keeps the values of that moment.
    """

    def __init__(
        self, fused: Fused, forms: str, subclass: type | None, rest: Sequence[Any], last: _Variant | None = None
    ) -> None:
        super().__init__()
        self.name, self.arity, self._fused, self._subclass = fused.name, fused.arity, fused, subclass
        self._statics = dict(zip((k for k, form in enumerate(forms) if form == _STATIC), rest, strict=False))
        self._forms, self._keywords = forms.replace(_STATIC, ""), rest[2 * len(self._statics) :]
        self.history: History | None = None
        self._watch: Watch | None = last._watch if last and last._watch and last._watch.sees_no_change() else None
        self._watch = self._watch or Watch(fused._function, *self._statics.values())

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_watch": None, "history": None}

    def is_current(self) -> bool:
        return self._watch is not None and self._watch.is_complete and self._watch.sees_no_change()

    def is_still_true(self) -> bool:
        """Whether the function would take the same steps now. Where that is not sure, it is traced to find out."""
        if self.is_current():
            return True
        known = list(self._recordings.items())
        return all(self._trace_now(kinds, None).signature == recording.signature for kinds, recording in known)

    def _trace(self, kinds: tuple[Kind, ...]) -> Recording:
        if not self.is_still_true():
            raise RequestError(
                f"{self.name} reads something that has changed since it was called, and now meets operands of other "
                "types than it was called with; give a lazy array the dtype that its blocks have"
            )
        return self._trace_now(kinds, self.history)

    def _trace_now(self, kinds: tuple[Kind, ...], history: History | None) -> Recording:
        trace = Trace(self.name, kinds, self._forms, history)
        trace.subclass = self._subclass
        recording = trace.finish(self._run_body(trace, trace.arguments))
        if loosened := trace.loosened - self._fused._loosened:
            self._fused._loosened |= loosened
            warn_of_loosened(loosened)
        return recording

    def _run_body(self, trace: Trace, arguments: Sequence[Any]) -> Any:
        arguments = list(arguments)
        for position, value in self._statics.items():
            arguments.insert(position, value)
        fused, count = self._fused, len(arguments) - len(self._keywords)
        named = dict(zip(self._keywords, arguments[count:], strict=True))
        try:
            bound = fused._signature.bind(*arguments[:count], **named)
        except TypeError as error:
            raise OperandError(f"{self.name}{fused._signature}: {error}") from None
        outer, trace.accuracy = trace.accuracy, fused._accuracy or trace.accuracy
        try:
            with self._watch.refusing_draws(self.name) if self._watch else nullcontext():
                return call_with_stand_ins(fused._function, *bound.args, **bound.kwargs)
        except (TypeError, AttributeError) as error:
            if not (culprit := _other_library(error)):
                raise
            raise OperandError(
                f"a fused function cannot use {culprit}: that code needs real arrays, and nolibm has no version of it. "
                "Write the step with NumPy's element-wise functions or nolibm's, or take it outside"
            ) from error
        finally:
            trace.accuracy = outer


def _other_library(error: Exception) -> str | None:
    """The function of another array library inside which an error arose. Its own message would name the wrong cause."""
    for frame, _ in walk_tb(error.__traceback__):
        if library := _OTHER_LIBRARIES.get(str(frame.f_globals.get("__name__")).partition(".")[0]):
            is_named = library == "SciPy" and not frame.f_code.co_name.startswith(("_", "wrap"))
            return f"{library}'s {frame.f_code.co_name if is_named else 'functions'}"
    # JAX takes its own frames out of a traceback, and adds a note that says so.
    return "JAX's functions" if any("JAX" in note for note in getattr(error, "__notes__", ())) else None


def _subclass(x: Any) -> type | None:
    """The class of an array that redefines an operator or a reduction. A masked array's are still element-wise."""
    kind, masked = type(x), getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())
    if kind is ndarray or not issubclass(kind, ndarray) or issubclass(kind, masked):
        return None
    return kind if any(getattr(kind, name) is not getattr(ndarray, name) for name in _REDEFINABLE) else None


def _form(x: Any) -> str:
    if isinstance(x, _STATIC_TYPES):
        return _STATIC
    if isinstance(x, (generic, int, float)):
        return OperandForm.SCALAR.value
    return (OperandForm.ZERO_DIMENSIONAL if type(x) is ndarray and not x.ndim else OperandForm.ARRAY).value


def _restore(code: Any, accuracy: Accuracy | None) -> Fused:
    return Fused(pickle.loads(code) if isinstance(code, bytes) else code, accuracy)


@overload
def fuse(function: Callable[..., Any], *, ulp: float | None = None) -> Fused: ...
@overload
def fuse(*, ulp: float | None = None) -> Callable[[Callable[..., Any]], Fused]: ...
def fuse(function: Any = ..., *, ulp: float | None = None) -> Any:
    """Make one kernel of an element-wise function: no temporaries, and the bits of its steps done one at a time.

    The function may use operators, nolibm's functions, NumPy's and SciPy's names for those, and `sum`, `mean`, `max`
    and `min`. It may return a tuple. It is traced once for each combination of argument types, and of the arguments
    that are strings, bools or None. It is traced again when anything else that it reads has changed.

    `ulp` is the error bound of every call inside that states none, as in `@fuse(ulp=3.5)`.

    >>> elu = nolibm.fuse(lambda x: nolibm.where(x > 0, x, nolibm.expm1(x)))
    >>> elu([-1000.0, 1000.0]).tolist()
    [-1.0, 1000.0]
    """
    accuracy = None if ulp is None else Accuracy.parse(ulp)
    if function is ...:
        return partial(fuse, ulp=ulp)
    if isinstance(function, Fused):
        return function if accuracy is None else Fused(function._function, accuracy)
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):
        raise OperandError(f"fuse takes a Python function, not {function!r}") from None
    if taken := [n for n, p in parameters.items() if n in _OPTIONS and p.default is p.empty]:
        raise RequestError(f"rename the parameter {taken[0]!r}: a fused function has the options {', '.join(_OPTIONS)}")
    return Fused(function, accuracy)


class _Select(TracedFunction):
    name, arity = "where", 3

    def _run_body(self, trace: Trace, arguments: Sequence[Any]) -> Any:
        self._check_count(arguments)
        return trace.select(*arguments)


SELECT = _Select()


def where(condition: Any, x: Any, y: Any) -> Any:
    """`x` where the condition holds and `y` elsewhere. Inside a fused function it stands for `if`.

    >>> nolibm.where([True, False], 1.0, [5.0, 6.0])
    array([1., 6.])
    """
    return SELECT(condition, x, y)


def record(function: Elementwise, kinds: tuple[Kind, ...]) -> Recording:
    """The formula of any element-wise function."""
    if isinstance(function := function._variant(), TracedFunction):
        return function.record(kinds).elementwise()
    trace = Trace(function.name, kinds)
    return trace.finish(trace.apply(function, OpSet.STANDARD, trace.arguments))
