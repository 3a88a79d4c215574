"""Element-wise functions whose graphs come from tracing Python."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from traceback import walk_tb
from typing import Any

from nolibm._core.errors import OperandError, RequestError
from nolibm._core.ir import Accuracy, OpSet
from nolibm._frontends.fuse.formula import lower
from nolibm._frontends.fuse.stages import StagedPlan
from nolibm._frontends.fuse.stand_ins import call_with_stand_ins
from nolibm._frontends.fuse.trace import Recording, Trace
from nolibm._frontends.fuse.varying import History
from nolibm._frontends.fuse.watch import Watch
from nolibm._runtime.call import Call, runnable_ops
from nolibm._runtime.elementwise import Elementwise, Program
from nolibm._runtime.operands import Kind, warn_of_loosened
from nolibm._runtime.plan import Runner

STATIC = "c"  # beside the letters of OperandForm: an argument that the function sees as it is
_REMEMBERED_VARIANTS = 256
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

    def specialise(self, kinds: tuple[Kind, ...], ops: OpSet) -> Program:
        recording = self.record(kinds).elementwise()
        feed = None if recording.feed is None else partial(recording.feed, ops=ops)
        return Program(lower(recording.formula, ops), feed, recording.scalars)

    def in_stages(self, call: Call, kinds: Sequence[Kind]) -> Runner | None:
        recording = self.record(call.operand_kinds(kinds))
        feed, stages = recording.feed, recording.stages
        return StagedPlan(self.name, call, feed, stages, runnable_ops(call.ops)) if feed and stages else None

    def count_results(self, likely_kinds: tuple[Kind, ...]) -> int:
        return len(self.record(likely_kinds).formula.outputs)


class PythonFunction(Elementwise):
    """A Python function of arrays, with a variant for each form of its arguments and state of what it reads."""

    def __init__(self, function: Callable[..., Any], accuracy: Accuracy | None = None) -> None:
        self._accuracy = accuracy
        name = getattr(function, "__name__", "")
        self.name = name if name.isidentifier() else "fused"
        self._function, self._signature = function, inspect.signature(function)
        self._variants: dict[tuple[Any, ...], _Variant] = {}
        self._loosened: set[str] = set()  # what a warning has already named
        parameters = self._signature.parameters.values()
        required = sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)
        self.arity = None if any(p.kind is p.VAR_POSITIONAL for p in parameters) else required

    def __repr__(self) -> str:
        return f"<fused {self.name}{self._signature}>"

    def find_call(self, *options: Any) -> Call:
        """The options are ops, threads and dtype, and then the arguments of `_variant`."""
        try:
            if (call := self._calls[options]).function.is_current():
                return call
        except (KeyError, TypeError):
            pass
        call = self.variant(*options[3:]).find_call(*options[:3])
        return self._remember(options, call)

    def variant(self, forms: str = "", subclass: type | None = None, *rest: Any) -> _Variant:
        """The variant that is true now. `rest` holds the static arguments, their types, and the keywords."""
        key = (forms, subclass, *rest)
        last = self._variants.get(key)
        if last and last.is_current():
            return last
        if len(self._variants) >= _REMEMBERED_VARIANTS:
            self._variants = {}
        self._variants[key] = variant = _Variant(self, forms, subclass, rest, last)
        variant.history = last.history if last else History()
        return variant

    def specialise(self, kinds: tuple[Kind, ...], ops: OpSet) -> Program:
        """A graph has every constant in place, however they have varied."""
        return _Variant(self, "", None, ()).specialise(kinds, ops)

    def count_results(self, likely_kinds: tuple[Kind, ...]) -> int:
        return self.variant().count_results(likely_kinds)


class _Variant(TracedFunction):
    """A fused function at one moment, for operands of certain forms, the last of which may be passed by name.

    Whatever holds it, such as a Dask graph, keeps the values of that moment.
    """

    def __init__(
        self,
        fused: PythonFunction,
        forms: str,
        subclass: type | None,
        rest: Sequence[Any],
        last: _Variant | None = None,
    ) -> None:
        super().__init__()
        self.name, self.arity, self._fused, self._subclass = fused.name, fused.arity, fused, subclass
        self._statics = dict(zip((k for k, form in enumerate(forms) if form == STATIC), rest, strict=False))
        self._forms, self._keywords = forms.replace(STATIC, ""), rest[2 * len(self._statics) :]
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


class _Select(TracedFunction):
    name, arity = "where", 3

    def _run_body(self, trace: Trace, arguments: Sequence[Any]) -> Any:
        self.check_count(arguments)
        return trace.select(*arguments)


SELECT = _Select()


def record(function: Elementwise, kinds: tuple[Kind, ...]) -> Recording:
    """The formula of any element-wise function."""
    if isinstance(function := function.variant(), TracedFunction):
        return function.record(kinds).elementwise()
    trace = Trace(function.name, kinds)
    return trace.finish(trace.apply(function, OpSet.STANDARD, trace.arguments))
