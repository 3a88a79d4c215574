"""The variables that a function reads from outside, held at the values that they had when it was first traced."""

import dis
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

from nolibm._fuse.stand_ins import BUILTINS, is_needed, stand_in

_UNSET = object()


class Captured:
    """A function's globals and closure as they are now, and those of the functions of its own module that they name.

    Left out are variables that have no value yet, and those that the function itself assigns.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._values: dict[FunctionType, dict[str, Any]] = {}
        pending = [root] if isinstance(root := _underlying(function), FunctionType) else []
        while pending:
            if (each := pending.pop()) not in self._values:
                values = {name: _read(each, name) for name in _variables(each)}
                self._values[each] = values = {name: x for name, x in values.items() if x is not _UNSET}
                pending += [x for x in values.values() if type(x) is FunctionType and x.__globals__ is each.__globals__]

    def function(self) -> Callable[..., Any]:
        """The function itself while nothing has changed, and otherwise a copy that sees the old values."""
        if all(_read(each, name) is x for each, values in self._values.items() for name, x in values.items()):
            return self._function
        return _rewrapped(self._function, self._copies(lambda x: x, {})[_underlying(self._function)])

    def run(self, *arguments: Any, **named: Any) -> Any:
        """Call it on traced values. Where that needs stand-ins, a copy runs, and what it assigns is passed back."""
        if not any(is_needed(values, _names(each)) for each, values in self._values.items()):
            return self.function()(*arguments, **named)
        copies = self._copies(stand_in, {"__builtins__": BUILTINS})
        assigned = {(each, name): _read(each, name) for each in copies for name in _assigned_globals(each)}
        try:
            return _rewrapped(self._function, copies[_underlying(self._function)])(*arguments, **named)
        finally:
            for (each, name), before in assigned.items():
                if (after := _read(copies[each], name)) is not before and after is not _UNSET:
                    _write(each, name, after)

    def _copies(self, replace: Callable[[Any], Any], extra: dict[str, Any]) -> dict[FunctionType, FunctionType]:
        copies = {each: _detached(each, values, extra) for each, values in self._values.items()}
        for each, values in self._values.items():
            for name, x in values.items():
                _write(copies[each], name, copies.get(x, x) if type(x) is FunctionType else replace(x))
        return copies


def _underlying(function: Any) -> Any:
    if isinstance(function, partial):
        return _underlying(function.func)
    return function.__func__ if isinstance(function, MethodType) else function


def _rewrapped(function: Any, copy: FunctionType) -> Callable[..., Any]:
    if isinstance(function, partial):
        return partial(_rewrapped(function.func, copy), *function.args, **function.keywords)
    return MethodType(copy, function.__self__) if isinstance(function, MethodType) else copy


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _variables(function: FunctionType) -> set[str]:
    instructions = list(_instructions(function.__code__))
    read = {each.argval for each in instructions if each.opname == "LOAD_GLOBAL"}
    assigned = {each.argval for each in instructions if each.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    return (read | set(function.__code__.co_freevars)) - assigned


def _names(function: FunctionType) -> set[str]:
    return {each.argval for each in _instructions(function.__code__) if each.opcode in dis.hasname}


def _assigned_globals(function: FunctionType) -> set[str]:
    return {each.argval for each in _instructions(function.__code__) if each.opname == "STORE_GLOBAL"}


def _cells(function: FunctionType) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def _read(function: FunctionType, name: str) -> Any:
    with suppress(KeyError, ValueError):  # an empty cell raises ValueError
        return cell.cell_contents if (cell := _cells(function).get(name)) else function.__globals__[name]
    return _UNSET


def _write(function: FunctionType, name: str, value: Any) -> None:
    if cell := _cells(function).get(name):
        cell.cell_contents = value
    else:
        function.__globals__[name] = value


def _detached(function: FunctionType, names: dict[str, Any], extra: dict[str, Any]) -> FunctionType:
    """A copy that has these variables to itself."""
    cells = tuple(CellType() if name in names else cell for name, cell in _cells(function).items())
    copy = FunctionType(
        function.__code__, function.__globals__ | extra, function.__name__, function.__defaults__, cells
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    vars(copy).update(vars(function))
    return copy
