"""Watching what a function may read besides its arguments, so that a trace is used only while it is still true.

The watch starts from the function and follows whatever its code can name: globals, closures, defaults, the items of
containers, the attributes that occur anywhere in that code, and the same for each Python function that it meets. It may
cover more than is read, which only costs a new trace. Where it meets something that it cannot see into, it is
incomplete, and the function must be traced at every call.
"""

import builtins
import pickle
import random
import sys
from abc import ABC
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from enum import Enum
from fractions import Fraction
from functools import partial
from operator import call, is_
from types import (
    BuiltinMethodType,
    CellType,
    EllipsisType,
    FunctionType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    NoneType,
    NotImplementedType,
    SimpleNamespace,
    WrapperDescriptorType,
)
from typing import Any, Generic

import numpy as np
import numpy.random

from nolibm._core.errors import OperandError
from nolibm._core.ir import Graph, OpSet
from nolibm._frontends.fuse.bytecode import names_in
from nolibm._frontends.fuse.scipy_vocabulary import SCIPY_FUNCTIONS
from nolibm._frontends.fuse.torch_vocabulary import is_known
from nolibm._runtime.elementwise import Elementwise

_MOST_OBJECTS = 500  # with more, a check would cost about as much as a trace
_MOST_BYTES = 1 << 16  # of an array
_ABSENT = object()
_HEAP_TYPE = 1 << 9  # among a class's flags
_CONSTANTS: tuple[type, ...] = (bool, int, float, complex, Fraction, str, bytes, range, slice, object)
_CONSTANTS += (NoneType, EllipsisType, NotImplementedType)
_CONTAINERS = (tuple, frozenset, list, set, dict)
# The classes in C whose instances hold nothing but a constant, items or attributes.
_TRANSPARENT = (*_CONSTANTS, *_CONTAINERS, SimpleNamespace, Generic, ABC)
_GENERATORS = (random.Random, np.random.RandomState, np.random.Generator)
# The results of these libraries' functions and classes depend on their arguments alone, but for those named after them.
_PURE = {"builtins", "math", "cmath", "_operator", "operator", "_functools", "functools", "itertools", "enum"}
_PURE |= {"fractions", "numpy", "ml_dtypes", "nolibm"}
_IMPURE = {"getattr", "hasattr", "vars", "dir", "globals", "locals", "attrgetter", "methodcaller", "id"}  # reflection
_IMPURE |= {"eval", "exec", "__import__", "geterr", "datetime64"}  # the state of the process, and the clock
_IMPURE |= {"open", "input", "load", "loadtxt", "genfromtxt", "fromfile", "fromregex", "memmap"}  # files
# Special methods that take no part in computing a number from an object that exists.
_IRRELEVANT = {"__init__", "__new__", "__repr__", "__setattr__", "__delattr__", "__getstate__", "__setstate__"}
_IRRELEVANT |= {"__replace__"}


class Watch:
    def __init__(self, *roots: Any) -> None:
        self.is_complete = True
        self._readers: list[Callable[[], Any]] = []  # each must still give the very object in `_objects`
        self._objects: list[Any] = []
        self._summaries: list[tuple[Callable[[], Any], Any]] = []  # each must still give an equal value
        self._generators: list[Any] = []
        self._seen: dict[int, Any] = {}
        self._pending = list(roots)
        self._attributes: set[str] = set()
        self._namespaces: list[tuple[Mapping[str, Any], set[str]]] = []  # with the names already watched in each
        while self._pending and len(self._seen) < _MOST_OBJECTS:
            x = self._pending.pop()
            if id(x) not in self._seen:
                self._seen[id(x)] = x  # which also keeps its id from being reused
                self._follow(x)
            if not self._pending:
                self._read_attributes()
        self.is_complete = self.is_complete and not self._pending

    def sees_no_change(self) -> bool:
        try:
            if not all(map(is_, map(call, self._readers), self._objects)):
                return False
        except ValueError:  # a closure's variable has been deleted
            return False
        for summarise, summary in self._summaries:  # noqa: SIM110 (a generator would double the time)
            if summarise() != summary:
                return False
        return True

    @contextmanager
    def refusing_draws(self, name: str) -> Iterator[None]:
        before = pickle.dumps(self._generators)
        yield
        if self._generators and pickle.dumps(self._generators) != before:
            raise OperandError(f"{name} draws random numbers, which a fused function cannot; pass them as an argument")

    def _watch(self, reader: Callable[[], Any], *, follow: bool = True) -> None:
        self._readers.append(reader)
        self._objects.append(x := reader())
        if follow:
            self._pending.append(x)

    def _summarise(self, summarise: Callable[[], Any]) -> None:
        self._summaries.append((summarise, summarise()))

    def _add_namespace(self, namespace: Mapping[str, Any], special: Iterable[str] = ()) -> None:
        """Watch a namespace. Its length shows a new attribute, which may hide another."""
        self._summarise(namespace.__len__)
        self._namespaces.append((namespace, set(special)))
        for name in special:
            self._watch(partial(namespace.get, name, _ABSENT))

    def _read_attributes(self) -> None:
        if not self._attributes.isdisjoint(("__dict__", "__globals__")):
            self.is_complete = False
        for namespace, watched in self._namespaces:
            for name in self._attributes - watched:
                watched.add(name)
                if name in namespace:
                    self._watch(partial(namespace.get, name, _ABSENT))

    def _follow(self, x: Any) -> None:
        kind = type(x)
        if kind in _CONSTANTS or isinstance(x, np.generic | np.dtype | Graph | OpSet):
            return
        if isinstance(x, Elementwise):
            self._pending.append(getattr(x, "__wrapped__", None))
        elif isinstance(x, _GENERATORS):
            self.is_complete = False
            self._generators += [] if isinstance(x, random.SystemRandom) else [x]
        elif isinstance(x, ModuleType):
            self._follow_module(x)
        elif (owner := _owner(x)) is not None:
            self._pending += [owner, getattr(x, "__func__", None)]
        elif _is_pure(x):
            return
        elif kind is FunctionType:
            self._follow_function(x)
        elif kind is partial:
            self._pending += [x.func, x.args, x.keywords]
        elif kind in (property, staticmethod, classmethod):
            self._pending.append(x.fget if kind is property else x.__func__)
        elif kind is np.ndarray and x.nbytes <= _MOST_BYTES and not x.dtype.hasobject:
            self._summarise(lambda: (x.dtype, x.shape, x.tobytes()))
        elif isinstance(x, type):
            self._follow_class(x, constructed=True)
        elif kind.__name__ not in ("member_descriptor", "_tuplegetter"):  # the instance's own watch has their values
            self._follow_instance(x)

    def _follow_module(self, module: ModuleType) -> None:
        """A library's `__getattr__` only imports late."""
        is_own = "__getattr__" in vars(module) and _package(module.__name__) not in (*_PURE, "scipy", "torch")
        self._add_namespace(vars(module), ["__getattr__"] if is_own else [])

    def _follow_function(self, function: FunctionType) -> None:
        names = names_in(function.__code__)
        self._attributes |= names.attributes
        self.is_complete = self.is_complete and not names.matches_classes
        self._watch(partial(getattr, function, "__code__"), follow=False)
        self._watch(partial(getattr, function, "__defaults__"))
        self._pending.append(function.__kwdefaults__)
        self._add_namespace(vars(function))
        for name in names.globals:
            self._watch_variable(partial(function.__globals__.get, name, _ABSENT), name in names.tallies)
            if name not in function.__globals__:
                self._pending.append(vars(builtins).get(name))
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            if name in names.cells:
                is_empty = _content(cell) is _ABSENT
                reader = partial(_content, cell) if is_empty else partial(getattr, cell, "cell_contents")
                self._watch_variable(reader, name in names.tallies)
        for name in names.modules | set(map(_package, names.modules)):
            self._watch(partial(sys.modules.get, name))
            self.is_complete = self.is_complete and name in sys.modules

    def _watch_variable(self, reader: Callable[[], Any], only_tallies: bool) -> None:
        """A count or a log of the function's own calls cannot change its result."""
        if not (only_tallies and type(reader()) in (int, list)):
            self._watch(reader)

    def _follow_class(self, kind: type, *, constructed: bool) -> None:
        for base in kind.__mro__:
            if base in _TRANSPARENT or base.__module__ == "enum":
                continue
            if _package(base.__module__) in (*_PURE, "torch") or not _is_written_in_python(base):
                self.is_complete = False
                continue
            special = (name for name, x in vars(base).items() if name.startswith("__") and _is_method(x))
            ignored = _IRRELEVANT - {"__init__", "__new__"} if constructed else _IRRELEVANT
            self._add_namespace(vars(base), [name for name in special if name not in ignored])
        if issubclass(kind, Enum):
            self._pending += list(kind)

    def _follow_instance(self, x: Any) -> None:
        self._follow_class(type(x), constructed=False)
        if isinstance(x, _CONTAINERS):
            if len(x) > _MOST_OBJECTS:
                self.is_complete = False
                return
            for items in (x, x.values()) if isinstance(x, dict) else (x,):
                self._pending += items
                if not isinstance(x, tuple | frozenset):
                    self._summarise(partial(_identities, items))
        if isinstance(x, Enum):
            self._pending.append(x.value)
        if type(x).__dictoffset__:
            self._watch(partial(vars, x), follow=False)
            self._add_namespace(vars(x))
        for base in type(x).__mro__:
            for name, slot in vars(base).items() if "__slots__" in vars(base) else ():
                if type(slot) is MemberDescriptorType:
                    self._watch(partial(getattr, x, name, _ABSENT))


def _identities(items: Iterable[Any]) -> list[int]:
    return [*map(id, items)]


def _content(cell: CellType) -> Any:
    with suppress(ValueError):
        return cell.cell_contents
    return _ABSENT


def _package(module: Any) -> str:
    return str(module).partition(".")[0]


def _is_written_in_python(kind: type) -> bool:
    """A class in C is static or has methods in C, and its instances may hold anything."""
    in_c = (MethodDescriptorType, WrapperDescriptorType)
    has_own = any(type(x) in in_c and x.__objclass__ is kind for x in vars(kind).values())
    return bool(kind.__flags__ & _HEAP_TYPE) and not has_own


def _is_method(x: Any) -> bool:
    return type(x) in (FunctionType, staticmethod, classmethod)


def _owner(x: Any) -> Any:
    """The object of a bound method, and otherwise None."""
    owner = x.__self__ if type(x) in (MethodType, BuiltinMethodType) else None
    return None if isinstance(owner, ModuleType) else owner


def _is_pure(x: Any) -> bool:
    """Whether it is a library's function or class that reads nothing but its arguments, or a constant of PyTorch's."""
    if isinstance(x, np.ufunc):
        return not x.__name__.endswith("(vectorized)")  # which calls a Python function
    if type(x).__module__ == "torch" and type(x).__name__ == "dtype":
        return True
    if not (isinstance(x, type | FunctionType | BuiltinMethodType) or type(x) is type(np.where)):
        return False
    module, name = str(x.__module__), x.__name__
    if _package(module) == "torch":
        return is_known(name.removeprefix("special_")) or name == "Tensor"
    if module.startswith("scipy.special"):
        return name in SCIPY_FUNCTIONS
    return _package(module) in _PURE and not module.startswith("numpy.random") and name not in _IMPURE
