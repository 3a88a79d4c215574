"""`fuse` and `where`."""

from __future__ import annotations

import inspect
import pickle
import sys
from collections.abc import Callable
from enum import Enum
from functools import partial, reduce, update_wrapper
from importlib import import_module
from importlib.util import find_spec
from types import NoneType
from typing import Any, overload

from numpy import dtype, generic, ndarray

from nolibm._core.errors import OperandError, RequestError
from nolibm._core.formats import TYPES, parse_number_type
from nolibm._core.ir import Accuracy, OpSet, parse_ops
from nolibm._frontends.api.dispatch import enter
from nolibm._frontends.api.graphs import Graph
from nolibm._frontends.fuse.function import SELECT, STATIC, PythonFunction
from nolibm._frontends.fuse.values import OperandForm
from nolibm._runtime.mode import default_mode

_OPTIONS = ("out", "ops", "threads", "where", "dtype")
_STATIC_TYPES = (bool, str, NoneType, Enum, dtype, type)
_SPECIAL = (*_STATIC_TYPES, generic, ndarray)
_OPERATORS = "add sub mul truediv floordiv mod pow and or xor lshift rshift lt le gt ge eq ne neg pos abs invert"
_REDEFINABLE = ("sum", "mean", "max", "min", "var", "std", *(f"__{name}__" for name in _OPERATORS.split()))


class Fused(PythonFunction):
    """What `fuse` returns. Call it as the function was called, with `out`, `ops`, `threads`, `where` or `dtype`."""

    def __init__(self, function: Callable[..., Any], accuracy: Accuracy | None = None) -> None:
        update_wrapper(self, function, updated=())
        super().__init__(function, accuracy)
        parameters = self._signature.parameters.values()
        self._positions = {p.name: k for k, p in enumerate(parameters) if p.kind is p.POSITIONAL_OR_KEYWORD}
        # A parameter hides the option of its name, except for an `out=None`, which means what the option does.
        own = [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
        passed_on = "out" in own and self._signature.parameters["out"].default is None
        self._options = tuple(name for name in _OPTIONS if name not in own or (name == "out" and passed_on))

    def __call__(self, /, *operands: Any, **named: Any) -> Any:
        options: dict[str, Any] = {}
        keywords: tuple[str, ...] = ()
        out = named.pop("out", None) if named and "out" in self._options else None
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
        if STATIC in forms:
            statics = tuple([x for x, form in zip(operands, forms, strict=True) if form == STATIC])
            statics += tuple([type(x) for x in statics])  # since members of two enums may be equal
            operands = tuple([x for x, form in zip(operands, forms, strict=True) if form != STATIC])
        variant = (forms, subclass, *statics, *keywords)
        if not options:
            return enter(self, ("standard", None, None, *variant), operands, out, True)
        chosen = options.get("ops", "standard"), options.get("threads"), options.get("dtype")
        return enter(self, (*chosen, *variant), operands, out, options.get("where", True))

    def __reduce__(self) -> str | tuple[Any, ...]:
        """It is pickled by name where another process can import it, and otherwise with its code, by cloudpickle."""
        module: Any = sys.modules.get(self.__module__)
        name: str = getattr(self, "__qualname__", "")
        named = reduce(lambda owner, part: getattr(owner, part, None), name.split("."), module) is self
        portable = find_spec("cloudpickle") is not None
        if named and not (portable and self.__module__ == "__main__"):
            return name
        code = import_module("cloudpickle").dumps(self._function) if portable else self._function
        return _restore, (code, self._accuracy)

    def graph(self, format: object, ops: str | OpSet = "standard") -> Graph:
        """The graph for operands of one format, or of a tuple of types, one for each."""
        if isinstance(format, tuple | list):
            kinds = tuple(TYPES[t] if isinstance(t, str) and t in TYPES else parse_number_type(t) for t in format)
        elif self.arity is None:
            raise RequestError(f"{self.name} takes any number of operands, so give a tuple of formats, one for each")
        else:
            kinds = (parse_number_type(format),) * self.arity
        with default_mode():
            return Graph.of(self.specialise(kinds, parse_ops(ops)).graph)


def _subclass(x: Any) -> type | None:
    """The class of an array that redefines an operator or a reduction. A masked array's are still element-wise."""
    kind, masked = type(x), getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())
    if kind is ndarray or not issubclass(kind, ndarray) or issubclass(kind, masked):
        return None
    return kind if any(getattr(kind, name) is not getattr(ndarray, name) for name in _REDEFINABLE) else None


def _form(x: Any) -> str:
    if isinstance(x, _STATIC_TYPES):
        return STATIC
    if isinstance(x, (generic, int, float, complex)):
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

    The function may use operators, nolibm's functions, NumPy's and SciPy's names for those, and `sum`, `mean`, `var`,
    `std`, `max` and `min`. It may return a tuple. It is traced once for each combination of argument types, and of the
    arguments that are strings, bools or None. It is traced again when anything else that it reads has changed.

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


def where(condition: Any, x: Any, y: Any) -> Any:
    """`x` where the condition holds and `y` elsewhere. Inside a fused function it stands for `if`.

    >>> nolibm.where([True, False], 1.0, [5.0, 6.0])
    array([1., 6.])
    """
    return enter(SELECT, ("standard", None, None), (condition, x, y), None, True)
