"""Finds what a user names as FILE.py:NAME or MODULE:NAME."""

import importlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from nolibm._core.errors import NolibmError, RequestError
from nolibm._core.ir import Graph


def load(spec: str) -> Any:
    """Returns the function or graph. A module is also sought in the current directory, as `python -m` would."""
    place, _, name = spec.strip().rpartition(":")
    if place.lower().endswith(".py"):
        try:
            module = _run(Path(place), Path.cwd(), Path(place).read_bytes())
        except OSError as error:
            raise RequestError(f"cannot read {place}: {error.strerror}") from None
    else:
        with as_a_script(Path(place), f"cannot import {place!r}"):
            module = importlib.import_module(place)
    try:
        found = attrgetter(name)(module)
    except AttributeError:
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__]
        hint = f"; it defines {', '.join(own[:20])}" if own else ""
        raise RequestError(f"{place} has no {name!r}{hint}") from None
    if not (callable(found) or isinstance(found, Graph)):
        raise RequestError(f"{spec} is a {type(found).__name__}, not a function")
    return found


@lru_cache(maxsize=8)
def _run(path: Path, directory: Path, source: bytes) -> ModuleType:
    """Runs the file, once for each content and current directory.

    It is not imported, since a module of its name, such as math, may be there already.
    """
    module = ModuleType(f"nolibm_source_{len(sys.modules)}")
    module.__file__, sys.modules[module.__name__] = str(path), module  # dataclasses look their module up
    with as_a_script(path):
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module


@contextmanager
def as_a_script(path: Path, failure: str = "") -> Iterator[None]:
    """Lets the user's code import its neighbours, sends what it prints to stderr, and names a failure's line."""
    folder = str(path.resolve().parent if path.is_file() else Path.cwd())
    sys.path.insert(0, folder)
    arguments, sys.argv = sys.argv, [str(path)]
    try:
        with redirect_stdout(sys.stderr):
            yield
    except SystemExit:
        raise RequestError(f'{path} exits when it is run; put that under `if __name__ == "__main__"`') from None
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        kind = "" if isinstance(error, NolibmError) else f"{type(error).__name__}: "
        raise RequestError(f"{failure or path}{f', line {lines[-1]}' if lines else ''}: {kind}{error}") from None
    finally:
        sys.argv = arguments
        with suppress(ValueError):  # the code's own changes to the path stay, for imports within its functions
            sys.path.remove(folder)
