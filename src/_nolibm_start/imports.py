"""Acting on a module as the program imports it, without importing it oneself."""

import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

# An action may import nolibm, which would meet these packages half imported. So it waits until they are complete.
_NEEDED_BY_ACTIONS = ("nolibm", "ml_dtypes")

_actions: dict[str, list[Callable[[], object]]] = {}
_contexts: dict[str, Callable[[], AbstractContextManager[object]]] = {}


class _Thread(threading.local):
    def __init__(self) -> None:
        self.is_finding = False
        self.unfinished = 0  # modules of _NEEDED_BY_ACTIONS that this thread is importing
        self.due: list[Callable[[], object]] = []


_thread = _Thread()


def is_imported(name: str) -> bool:
    return sys.modules.get(name) is not None


def after_import(name: str, action: Callable[[], object]) -> None:
    """Act as soon as the module is imported, which may be now. An error of the action fails that import."""
    if is_imported(name):
        action()
    else:
        _actions.setdefault(name, []).append(action)
        _watch()


def during_import(name: str, context: Callable[[], AbstractContextManager[object]]) -> None:
    """Let the module's code run inside a context."""
    _contexts[name] = context
    _watch()


def _watch() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


def _is_needed_by_actions(name: str) -> bool:
    return name.partition(".")[0] in _NEEDED_BY_ACTIONS


class _Finder:
    """It lets the other finders find a watched module, and wraps the loader that they choose."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_watched = name in _actions or name in _contexts or _is_needed_by_actions(name)
        if not is_watched or _thread.is_finding or name in sys.modules:
            return None
        _thread.is_finding = True
        try:
            spec: Any = find_spec(name)
        finally:
            _thread.is_finding = False
        if spec is None or spec.origin is None:  # a mere folder that has a library's name is not that library
            return None
        spec.loader = _Loader(spec)
        return spec  # type: ignore[no-any-return]


class _Loader:
    def __init__(self, spec: Any) -> None:
        self._spec, self._loader = spec, spec.loader

    def __getattr__(self, attribute: str) -> Any:
        return getattr(object.__getattribute__(self, "_loader"), attribute)

    def exec_module(self, module: ModuleType) -> None:
        name = self._spec.name
        self._spec.loader = module.__loader__ = self._loader
        step = int(_is_needed_by_actions(name))
        _thread.unfinished += step
        try:
            with ExitStack() as stack:
                if name in _contexts:
                    stack.enter_context(_contexts[name]())
                self._loader.exec_module(module)
        finally:
            _thread.unfinished -= step
        due = [*_thread.due, *_actions.get(name, ())]  # they are kept, since a failed import may be tried again
        if _thread.unfinished:
            _thread.due = due
        else:
            _thread.due = []
            for action in due:
                action()
