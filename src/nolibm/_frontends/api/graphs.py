"""A graph as users get it, which can be called, saved and replayed."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

from nolibm._core import ir
from nolibm._core.errors import OperandError
from nolibm._core.ir.replay import replay
from nolibm._core.ir.serialize import from_json, to_json
from nolibm._core.locking import cached_property
from nolibm._frontends.api.dispatch import enter
from nolibm._math import catalog
from nolibm._runtime.elementwise import GraphFunction
from nolibm._runtime.mode import default_mode

Arguments = ParamSpec("Arguments")


class Graph(ir.Graph):
    """A function as primitive operations in dependency order.

    The public interface is calling it, `len()`, `operations`, `to_json`, `from_json` and `replay`. The other
    attributes may change.
    """

    __module__ = "nolibm"  # where pickle finds it

    @staticmethod
    def of(graph: ir.Graph) -> Graph:
        return Graph(*graph.fields())

    @cached_property
    def _function(self) -> GraphFunction:
        return GraphFunction(self)

    def __call__(
        self,
        *operands: Any,
        out: Any = None,
        ops: str | ir.OpSet = "standard",
        threads: int | None = None,
        where: Any = True,
        dtype: Any = None,
        **others: Any,
    ) -> Any:
        """Evaluate it on arrays, with `out`, `threads` and `where` as for the library's functions, or inside `fuse`."""
        if others:
            known = "out, ops, threads, where and dtype"
            raise OperandError(f"{self.function} has no option {min(others)!r}; it has {known}")
        return enter(self._function, (ops, threads, dtype), operands, out, where)

    def to_json(self) -> str:
        """The graph as JSON text, one node a line."""
        return to_json(self)

    @staticmethod
    def from_json(text: str | bytes) -> Graph:
        """Load what `to_json` wrote. Anything malformed, cyclic, ill-typed or too new raises ValueError."""
        return Graph.of(from_json(text))

    def replay(self, builder: Any, *inputs: Any) -> Any:
        """Rebuild the graph in a compiler's own IR, by calling one method of `builder` for each node.

        Returns the result, or a tuple of them where there are several.
        """
        return replay(self, builder, inputs)


def returning_public_graph(make: Callable[Arguments, ir.Graph]) -> Callable[Arguments, Graph]:
    """Turn a function that makes a graph into one of nolibm's public names."""

    @wraps(make, assigned=("__name__", "__qualname__", "__doc__"))
    def public(*arguments: Arguments.args, **named: Arguments.kwargs) -> Graph:
        with default_mode():  # constants are rounded in Python, which another library's mode would disturb
            return Graph.of(make(*arguments, **named))

    public.__module__ = "nolibm"
    return public


graph = returning_public_graph(catalog.graph)
