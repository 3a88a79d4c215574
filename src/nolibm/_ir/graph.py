"""The immutable graph."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from nolibm._ir.nodes import LEAVES, Node
from nolibm._locking import cached_property

if TYPE_CHECKING:
    from collections.abc import Callable

    from nolibm._formats import Type
    from nolibm._ir.accuracy import Accuracy
    from nolibm._ir.opset import OpSet


@dataclass(frozen=True, repr=False)
class Graph:
    """A function as primitive operations in dependency order.

    The public interface is calling it, `len()`, `operations`, `to_json`, `from_json` and `replay`. The other
    attributes may change.
    """

    function: str
    nodes: tuple[Node, ...]
    outputs: tuple[int, ...]
    accuracy: Accuracy | None = None
    ops: OpSet | None = None

    _make_callable: ClassVar[Callable[[Graph], Callable[..., Any]]]  # set by `_arrays`, which can run a graph

    def __len__(self) -> int:
        """The number of nodes, inputs and constants included."""
        return len(self.nodes)

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<Graph {self.function}({', '.join(map(str, self.input_types))}): {self.operations} operations>"

    def __call__(self, *operands: Any, **options: Any) -> Any:
        """Evaluate it on arrays, with `out`, `threads` and `where` as for the library's functions, or inside `fuse`."""
        return self._callable(*operands, **options)

    @cached_property
    def _callable(self) -> Callable[..., Any]:
        return Graph._make_callable(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Graph, (self.function, self.nodes, self.outputs, self.accuracy, self.ops)

    @cached_property
    def input_types(self) -> tuple[Type, ...]:
        inputs = sorted((node for node in self.nodes if node.op == "input"), key=lambda node: node.position)
        return tuple(node.type for node in inputs)

    @property
    def output_types(self) -> tuple[Type, ...]:
        return tuple(self.nodes[output].type for output in self.outputs)

    @property
    def operations(self) -> int:
        """The number of nodes that are neither input nor constant."""
        return sum(node.op not in LEAVES for node in self.nodes)

    @cached_property
    def digest(self) -> str:
        """A hash of the computation alone: equal digests give equal bits."""
        return hashlib.sha256(repr(([tuple(node) for node in self.nodes], self.outputs)).encode()).hexdigest()[:16]

    def to_json(self) -> str:
        """The graph as JSON text, one node a line."""
        from nolibm._ir.serialize import to_json

        return to_json(self)

    @staticmethod
    def from_json(text: str | bytes) -> Graph:
        """Load what `to_json` wrote. Anything malformed, cyclic, ill-typed or too new raises ValueError."""
        from nolibm._ir.serialize import from_json

        return Graph(*from_json(text))

    def replay(self, builder: Any, *inputs: Any) -> Any:
        """Rebuild the graph in a compiler's own IR, by calling one method of `builder` for each node.

        Returns the result, or a tuple of them where there are several.
        """
        from nolibm._ir.replay import replay

        return replay(self, builder, inputs)
