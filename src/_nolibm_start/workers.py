"""Handing the switches' settings to worker processes.

The settings travel with what a program sends anyway: the pickled `Process`, and each task of a pool. So they reach
the workers of every start method, also those that are already running, and no other Python.
"""

import os
import sys
from collections.abc import Callable
from functools import cache, partial, wraps
from typing import Any

from _nolibm_start import settings
from _nolibm_start.imports import after_import
from _nolibm_start.settings import Settings

# The module and class of each kind of process, and of each kind of pool with its methods that take a function.
# joblib carries a copy of loky, and multiprocess is a copy of multiprocessing.
_PROCESSES = {"multiprocessing.process": "BaseProcess", "multiprocess.process": "BaseProcess"}
_POOL = "Pool", ("apply_async", "map", "map_async", "starmap", "starmap_async", "imap", "imap_unordered")
_EXECUTOR = "ProcessPoolExecutor", ("submit",)
_POOLS = {
    "multiprocessing.pool": _POOL,
    "multiprocess.pool": _POOL,
    "concurrent.futures.process": _EXECUTOR,
    "joblib.externals.loky.process_executor": _EXECUTOR,
    "loky.process_executor": _EXECUTOR,
}

_told: dict[str, settings.Options] = dict.fromkeys(
    settings.HOSTS
)  # the settings that this worker last had from its parent


@cache
def reach() -> None:
    """From now on, processes and tasks carry the settings. That never ends, since a worker must hear of `uninstall`."""
    for module, kind in _PROCESSES.items():
        after_import(module, partial(_extend, module, kind, ("start",), _starting))
    for module, (kind, methods) in _POOLS.items():
        after_import(module, partial(_extend, module, kind, methods, _submitting))
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: _told.update(settings.current))


def inherit(parents: Settings) -> None:
    """Set these switches as the parent has them."""
    reach()
    settings.adopt(parents)
    _told.update(parents)


def _extend(module: str, kind: str, methods: tuple[str, ...], wrap: Callable[[Any], Any]) -> None:
    owner = getattr(sys.modules[module], kind)
    for name in methods:
        method = getattr(owner, name)
        setattr(owner, name, wraps(method)(wrap(method)))


def _starting(start: Callable[[Any], None]) -> Callable[[Any], None]:
    def start_with_settings(process: Any) -> None:
        process._nolibm_inheritance = _Inheritance()
        start(process)

    return start_with_settings


def _submitting(submit: Callable[..., Any]) -> Callable[..., Any]:
    keyword = "fn" if submit.__name__ == "submit" else "func"

    def submit_with_settings(pool: Any, /, *arguments: Any, **options: Any) -> Any:
        if arguments:
            arguments = _Task(arguments[0]), *arguments[1:]
        elif keyword in options:
            options[keyword] = _Task(options[keyword])
        return submit(pool, *arguments, **options)

    return submit_with_settings


class _Inheritance:
    """Unpickling it sets the switches. A new process does that after it has imported the main module again."""

    def __reduce__(self) -> tuple[Any, ...]:
        return inherit, (dict(settings.current),)


class _Task:
    """A function that runs under the settings which held when it was submitted."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.settings, self.submitter = function, dict(settings.current), os.getpid()

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        if self.settings != _told and os.getpid() != self.submitter:  # threads share the submitter's switches
            # A switch that the parent has not changed stays as the worker itself may have set it.
            inherit({host: options for host, options in self.settings.items() if options != _told[host]})
        return self.function(*arguments, **options)
