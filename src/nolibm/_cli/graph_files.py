"""What the commands take in place of a function's name: a graph's .json file, and for `emit` also FILE.py:NAME."""

import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from nolibm._core.errors import NolibmError, RequestError
from nolibm._core.ir import Graph, OpSet
from nolibm._core.ir.serialize import MAX_BYTES, from_json

_IN_PYTHON = re.compile(r"(.+\.py)(?::([^:/\\]*))?", re.IGNORECASE | re.DOTALL)


def is_saved_graph(word: str) -> bool:
    return word.lower().endswith(".json")


def read_saved_graph(path: str) -> Graph:
    """Reads only as much as shows that a file is too large."""
    try:
        with open(path, "rb") as file:
            return from_json(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise RequestError(f"cannot read {path}: {error.strerror}") from None
    except RequestError as error:
        raise RequestError(f"{path}: {error}") from None


def is_graph_file(word: str) -> bool:
    return is_saved_graph(word) or bool(_IN_PYTHON.fullmatch(word))


def read_graph(word: str) -> Any:
    """What `emit` takes: a Graph, or something that gives one for a format. A plain function is fused."""
    if not (named := _IN_PYTHON.fullmatch(word)):
        return read_saved_graph(word)
    path, name = Path(named[1]), named[2]
    if not name:
        raise RequestError(f"name the function in {path}, as in {path}:NAME")
    variables = _run(path)
    if name not in variables:
        own = [key for key, value in variables.items() if getattr(value, "__module__", None) == variables["__name__"]]
        raise RequestError(f"{path} has no {name!r}" + f"; it defines {', '.join(own)}" * bool(own))
    found = variables[name]
    if isinstance(found, Graph) or getattr(found, "__module__", None) == "nolibm":
        return found
    if not callable(found):
        raise RequestError(f"{word} is a {type(found).__name__}, not a function")
    from nolibm._frontends.api.fused import fuse

    return _InPython(path, name, fuse(found))


@dataclass(frozen=True)
class _InPython:
    """A fused function, whose graph has the name that the command gave."""

    path: Path
    name: str
    function: Any

    def graph(self, format: str, ops: OpSet) -> Graph:
        with _as_a_script(self.path):
            graph: Graph = self.function.graph(format, ops=ops)
        return replace(graph, function=self.name)


def _run(path: Path) -> dict[str, Any]:
    """The file's variables. It is not imported, since a module of its name, such as math, may be there already."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise RequestError(f"cannot read {path}: {error.strerror}") from None
    module = ModuleType(f"nolibm_source_{len(sys.modules)}")
    module.__file__, sys.modules[module.__name__] = str(path), module  # dataclasses look their module up
    with _as_a_script(path):
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return vars(module)


@contextmanager
def _as_a_script(path: Path) -> Iterator[None]:
    """The user's code can import its neighbours. What it prints stays out of the output. A failure names its line."""
    saved = sys.path, sys.argv
    sys.path, sys.argv = [str(path.resolve().parent), *sys.path], [str(path)]
    try:
        with redirect_stdout(sys.stderr):
            yield
    except SystemExit:
        raise RequestError(f'{path} exits when it is run; put that under `if __name__ == "__main__"`') from None
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        kind = "" if isinstance(error, NolibmError) else f"{type(error).__name__}: "
        raise RequestError(f"{path}{f', line {lines[-1]}' if lines else ''}: {kind}{error}") from None
    finally:
        sys.path, sys.argv = saved
