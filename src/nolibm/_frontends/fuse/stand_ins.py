"""Stand-ins for the few functions that cannot be taught about traced values: `math`'s, some of SciPy's, and
`np.asarray` and its kin.

While a function is traced, they replace those that it and its module's helpers name.
"""

import builtins
import math
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from nolibm._frontends.fuse.bytecode import names_in
from nolibm._frontends.fuse.scipy_vocabulary import SCIPY_FUNCTIONS
from nolibm._frontends.fuse.values import Traced
from nolibm._frontends.fuse.vocabulary import apply_checked, apply_named

_CONVERTERS = {"asarray": {}, "asanyarray": {}, "ascontiguousarray": {}, "array": {"copy": True}}
_WHOLE = ("floor", "ceil", "trunc", "factorial", "comb", "perm", "gcd", "lcm", "isqrt")
_RESULTS = {**dict.fromkeys(_WHOLE, int), **dict.fromkeys(("isnan", "isinf", "isfinite", "isclose"), bool)}
_UNSERVED = ("frexp", "modf", "fsum", "prod", "dist", "sumprod")  # they take or give several numbers at once


def _convert(name: str, a: Any, *arguments: Any, **options: Any) -> Any:
    if not isinstance(a, Traced):
        return getattr(np, name)(a, *arguments, **options)
    return apply_named(a.trace, "asarray", (a, *arguments), _CONVERTERS[name] | options)


def _compute(name: str, *operands: Any, **options: Any) -> Any:
    function, traced = getattr(math, name), [x for x in operands if isinstance(x, Traced)]
    if not traced:
        return function(*operands, **options)
    trace = traced[0].trace
    numbers = (
        x.item() if isinstance(x, np.generic) and not isinstance(x, Traced) else trace.as_number(x) for x in operands
    )
    return trace.compute(
        partial(function, **options) if options else function, *numbers, result=_RESULTS.get(name, float)
    )


def _from_scipy(name: str, *arguments: Any, **options: Any) -> Any:
    if traced := [x for x in (*arguments, *options.values()) if isinstance(x, Traced)]:
        return apply_checked(traced[0].trace, name, SCIPY_FUNCTIONS[name], arguments, options)
    return getattr(sys.modules["scipy.special"], name)(*arguments, **options)


class _ModuleStandIn(ModuleType):
    def __init__(self, module: ModuleType, functions: dict[str, Any]) -> None:
        super().__init__(module.__name__)
        vars(self).update(functions, __getattr__=partial(getattr, module))


_IN_MATH = [name for name, value in vars(math).items() if callable(value) and name[0] != "_" and name not in _UNSERVED]


@cache
def _by_identity(special: ModuleType | None) -> dict[int, Any]:
    """The stand-in of each module and function. SciPy's join them once the program has imported `scipy.special`."""
    groups = [(np, _convert, [*_CONVERTERS]), (math, _compute, _IN_MATH)]
    found: dict[int, Any] = {}
    for module, apply, names in [*groups, (special, _from_scipy, [*SCIPY_FUNCTIONS])] if special else groups:
        own = {name: partial(apply, name) for name in names}
        found |= {id(module): _ModuleStandIn(module, own), **{id(getattr(module, name)): own[name] for name in own}}
    if special:
        scipy = sys.modules["scipy"]
        found[id(scipy)] = _ModuleStandIn(scipy, {"special": found[id(special)]})
    return found


def _stand_in(value: Any) -> Any:
    return _by_identity(sys.modules.get("scipy.special")).get(id(value), value)


_BUILTINS = vars(builtins) | {"__import__": lambda *arguments, **options: _stand_in(__import__(*arguments, **options))}


def call_with_stand_ins(function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
    """Where the function needs stand-ins, a copy of it runs, and the globals that the copy assigns are passed back."""
    variables: dict[FunctionType, dict[str, Any]] = {}
    pending = [root] if isinstance(root := _underlying(function), FunctionType) else []
    while pending:
        if (each := pending.pop()) not in variables:
            variables[each] = values = _variables(each)
            pending += [x for x in values.values() if type(x) is FunctionType and x.__globals__ is each.__globals__]
    if not any(_needs_stand_ins(each, values) for each, values in variables.items()):
        return function(*arguments, **named)
    namespace, assigned = root.__globals__ | {"__builtins__": _BUILTINS}, set[str]()
    copies = {each: _copy(each, values, namespace) for each, values in variables.items()}
    for each, values in variables.items():
        assigned |= names_in(each.__code__).assigned
        own_cells = dict(zip(each.__code__.co_freevars, copies[each].__closure__ or (), strict=True))
        for name, x in values.items():
            if (replacement := copies[x] if type(x) is FunctionType and x in copies else _stand_in(x)) is x:
                continue
            if name in own_cells:
                own_cells[name].cell_contents = replacement
            else:
                namespace[name] = replacement
    before = {name: namespace.get(name) for name in assigned}
    try:
        return _rewrapped(function, copies[root])(*arguments, **named)
    finally:
        root.__globals__.update(
            {name: namespace[name] for name, x in before.items() if namespace.get(name, x) is not x}
        )


def _variables(function: FunctionType) -> dict[str, Any]:
    """The globals that it reads and the variables of its closure, apart from those that have no value yet."""
    values = {
        name: function.__globals__[name] for name in names_in(function.__code__).globals & function.__globals__.keys()
    }
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            values[name] = cell.cell_contents
    return values


def _needs_stand_ins(function: FunctionType, values: dict[str, Any]) -> bool:
    names = names_in(function.__code__)
    if any(_stand_in(x) is not x and not isinstance(x, ModuleType) for x in values.values()):
        return True
    uses_math = "math" in names.modules or any(x is math for x in values.values())
    return not names.attributes.isdisjoint((*_CONVERTERS, *SCIPY_FUNCTIONS, *(_IN_MATH if uses_math else ())))


def _copy(function: FunctionType, values: dict[str, Any], namespace: dict[str, Any]) -> FunctionType:
    """A copy of the function with other globals, and with cells of its own for whatever may be replaced."""

    def own(name: str, cell: CellType) -> CellType:
        x = values.get(name)
        return CellType(x) if type(x) is FunctionType or _stand_in(x) is not x else cell

    cells = tuple(map(own, function.__code__.co_freevars, function.__closure__ or ()))
    copy = FunctionType(function.__code__, namespace, function.__name__, function.__defaults__, cells)
    copy.__kwdefaults__, copy.__dict__ = function.__kwdefaults__, vars(function)
    return copy


def _underlying(function: Any) -> Any:
    if isinstance(function, partial):
        return _underlying(function.func)
    return function.__func__ if isinstance(function, MethodType) else function


def _rewrapped(function: Any, copy: FunctionType) -> Callable[..., Any]:
    if isinstance(function, partial):
        return partial(_rewrapped(function.func, copy), *function.args, **function.keywords)
    return MethodType(copy, function.__self__) if isinstance(function, MethodType) else copy
