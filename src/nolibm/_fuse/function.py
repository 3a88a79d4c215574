"""`fuse` and `where`."""

from __future__ import annotations

import inspect
import pickle
import sys
from collections.abc import Callable, Sequence
from enum import Enum
from functools import partial, reduce, update_wrapper
from importlib import import_module
from importlib.util import find_spec
from types import NoneType
from typing import Any, overload

from numpy import dtype, generic, ndarray

from nolibm._arrays.call import Call, runnable_ops
from nolibm._arrays.elementwise import Elementwise, Program
from nolibm._arrays.operands import Kind
from nolibm._arrays.plan import Runner
from nolibm._errors import OperandError, RequestError
from nolibm._fuse.captured import Captured
from nolibm._fuse.stages import StagedPlan
from nolibm._fuse.trace import Recording, Trace
from nolibm._fuse.values import OperandForm
from nolibm._ir import Accuracy, OpSet

_OPTIONS = ("out", "ops", "threads", "where", "dtype")
_STATIC = "c"  # beside the letters of OperandForm: an argument that the function sees as it is
_STATIC_TYPES = (bool, str, NoneType, Enum, dtype, type)
_SPECIAL = (*_STATIC_TYPES, generic)
_REMEMBERED_VARIANTS = 256


class TracedFunction(Elementwise):
    """A function whose graph comes from running Python on traced values, once for each combination of types."""

    def __init__(self, forms: str = "") -> None:
        self._forms = forms
        self._recordings: dict[tuple[Kind, ...], Recording] = {}

    def _run_body(self, trace: Trace, arguments: Sequence[Any]) -> Any:
        raise NotImplementedError

    def record(self, kinds: tuple[Kind, ...]) -> Recording:
        if kinds not in self._recordings:  # of two threads that trace at once, the first to finish counts
            trace = Trace(self.name, kinds, self._forms)
            self._recordings.setdefault(kinds, trace.finish(self._run_body(trace, trace.arguments)))
        return self._recordings[kinds]

    def _specialise(self, kinds: tuple[Kind, ...], ops: OpSet) -> Program:
        formula, feed, scalars, _ = self.record(kinds).elementwise()
        return Program(formula.graph(ops), None if feed is None else partial(feed, ops=ops), scalars)

    def _in_stages(self, call: Call, kinds: Sequence[Kind]) -> Runner | None:
        _, feed, _, stages = self.record(call.operand_kinds(kinds))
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
        self._captured: Captured | None = None
        self._variants: dict[tuple[Any, ...], _Variant] = {}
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
        forms = ""
        for x in operands:
            if not x.ndim if type(x) is ndarray else isinstance(x, _SPECIAL):
                forms = "".join([_form(each) for each in operands])
        statics: tuple[Any, ...] = ()
        if _STATIC in forms:
            statics = tuple([x for x, form in zip(operands, forms, strict=True) if form == _STATIC])
            operands = tuple([x for x, form in zip(operands, forms, strict=True) if form != _STATIC])
        return self._run(operands, (forms, *statics, *keywords), **options)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """By name where another process can import it; otherwise its code travels, if cloudpickle is there."""
        module: Any = sys.modules.get(self.__module__)
        name: str = getattr(self, "__qualname__", "")
        named = reduce(lambda owner, part: getattr(owner, part, None), name.split("."), module) is self
        portable = find_spec("cloudpickle") is not None
        if named and not (portable and self.__module__ == "__main__"):
            return name
        code = import_module("cloudpickle").dumps(self._as_captured()) if portable else self._function
        return _restore, (code, {key: variant._recordings for key, variant in self._variants.items()}, self._accuracy)

    def _variant(self, forms: str = "", *rest: Any) -> _Variant:
        """`rest` holds the static arguments, and then the keywords."""
        key, count = (forms, *rest), forms.count(_STATIC)
        if key not in self._variants and len(self._variants) >= _REMEMBERED_VARIANTS:
            self._variants = {}
        return self._variants.get(key) or self._variants.setdefault(
            key, _Variant(self, forms, rest[:count], rest[count:])
        )

    def _specialise(self, kinds: tuple[Kind, ...], ops: OpSet) -> Program:
        return self._variant()._specialise(kinds, ops)

    def _count_results(self, likely_kinds: tuple[Kind, ...]) -> int:
        return self._variant()._count_results(likely_kinds)

    def _as_captured(self) -> Callable[..., Any]:
        return self._captured.function() if self._captured else self._function


class _Variant(TracedFunction):
    """A fused function, for operands of certain forms, the last of which are passed under these names."""

    def __init__(self, fused: Fused, forms: str, statics: tuple[Any, ...], keywords: tuple[str, ...]) -> None:
        super().__init__(forms.replace(_STATIC, ""))
        self._statics = dict(zip((k for k, form in enumerate(forms) if form == _STATIC), statics, strict=True))
        self.name, self.arity, self._fused, self._keywords = fused.name, fused.arity, fused, keywords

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
        captured = fused._captured or Captured(fused._function)
        outer, trace.accuracy = trace.accuracy, fused._accuracy or trace.accuracy
        try:
            results = captured.run(*bound.args, **bound.kwargs)
        finally:
            trace.accuracy = outer
        fused._captured = captured  # only now, so that a variable which made the trace fail can still be mended
        return results


def _form(x: Any) -> str:
    if isinstance(x, _STATIC_TYPES):
        return _STATIC
    if isinstance(x, (generic, int, float)):
        return OperandForm.SCALAR.value
    return (OperandForm.ZERO_DIMENSIONAL if type(x) is ndarray and not x.ndim else OperandForm.ARRAY).value


def _restore(
    code: Any, recordings: dict[tuple[Any, ...], dict[tuple[Kind, ...], Recording]], accuracy: Accuracy | None = None
) -> Fused:
    fused = Fused(pickle.loads(code) if isinstance(code, bytes) else code, accuracy)
    for key, known in recordings.items():
        fused._variant(*key)._recordings.update(known)
    return fused


@overload
def fuse(function: Callable[..., Any], *, ulp: float | None = None) -> Fused: ...
@overload
def fuse(*, ulp: float | None = None) -> Callable[[Callable[..., Any]], Fused]: ...
def fuse(function: Any = ..., *, ulp: float | None = None) -> Any:
    """Make one kernel of an element-wise function: no temporaries, and the bits of its steps done one at a time.

    The function may use operators, nolibm's functions, NumPy's and SciPy's names for those, and `sum`, `mean`, `max`
    and `min`. It may return a tuple. It is traced once for each combination of argument types, and of the arguments
    that are strings, bools or None. Variables that it takes from outside are read at its first call.

    `ulp` is the error bound of every call inside that states none, as in `@fuse(ulp=3.5)`.

    >>> elu = nolibm.fuse(lambda x: nolibm.where(x > 0, x, nolibm.expm1(x)))
    >>> elu([-1000.0, 1000.0]).tolist()
    [-1.0, 1000.0]
    """
    accuracy = None if ulp is None else Accuracy.parse(ulp)
    if function is ...:
        return partial(fuse, ulp=ulp)
    if isinstance(function, Fused):
        return function if accuracy is None else Fused(function._as_captured(), accuracy)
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
