"""What the commands take in place of a function's name: a graph's .json file, and for `emit` also FILE.py:NAME."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nolibm._analysis import user_code
from nolibm._core.errors import RequestError
from nolibm._core.ir import Graph, OpSet
from nolibm._core.ir.serialize import MAX_BYTES, from_json

_IN_PYTHON = re.compile(r"(.+\.py)(?::([^:/\\]*))?", re.IGNORECASE | re.DOTALL)


def is_saved_graph(word: str) -> bool:
    return word.lower().endswith(".json")


def read_saved_graph(path: str) -> Graph:
    """Reads a graph's file. It reads only as much as shows that a file is too large."""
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
    """Returns a Graph, or something that gives one for a format. A plain function is fused."""
    if not (named := _IN_PYTHON.fullmatch(word)):
        return read_saved_graph(word)
    path, name = Path(named[1]), named[2]
    if not name:
        raise RequestError(f"name the function in {path}, as in {path}:NAME")
    found = user_code.load(word)
    if isinstance(found, Graph) or getattr(found, "__module__", None) == "nolibm":
        return found
    from nolibm._frontends.api.fused import fuse

    return _InPython(path, name, fuse(found))


@dataclass(frozen=True)
class _InPython:
    """A fused function, whose graph has the name that the command gave."""

    path: Path
    name: str
    function: Any

    def graph(self, format: str, ops: OpSet) -> Graph:
        with user_code.as_a_script(self.path):
            graph: Graph = self.function.graph(format, ops=ops)
        return replace(graph, function=self.name)
