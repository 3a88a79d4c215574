"""The immutable graph."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from nolibm._core.formats import Complex, Type, complex_of, parts_of
from nolibm._core.ir.nodes import LEAVES, Node
from nolibm._core.locking import cached_property

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from nolibm._core.ir.accuracy import Accuracy
    from nolibm._core.ir.opset import OpSet
    from nolibm._core.ir.tracer import Value

T = TypeVar("T")


class Pairs(NamedTuple):
    """The positions of the inputs and of the outputs that are real parts. Each has its imaginary part after it."""

    inputs: tuple[int, ...] = ()
    outputs: tuple[int, ...] = ()

    @staticmethod
    def of(operands: Sequence[Type], results: Sequence[Type]) -> Pairs:
        def real_parts(types: Sequence[Type]) -> tuple[int, ...]:
            complexes = [k for k, type in enumerate(types) if isinstance(type, Complex)]
            return tuple(k + earlier for earlier, k in enumerate(complexes))

        return Pairs(real_parts(operands), real_parts(results))


def split_types(types: Sequence[Type]) -> list[Type]:
    """The types of the real values that stand for these operands in a graph."""
    return [part for type in types for part in parts_of(type)]


def _joined_types(types: Sequence[Type], real_parts: Sequence[int]) -> tuple[Type, ...]:
    return tuple(
        complex_of(type) if k in real_parts else type for k, type in enumerate(types) if k - 1 not in real_parts
    )


@dataclass(frozen=True, repr=False, eq=False)
class Graph:
    """A function as primitive operations in dependency order."""

    function: str
    nodes: tuple[Node, ...]
    outputs: tuple[int, ...]
    accuracy: Accuracy | None = None
    ops: OpSet | None = None
    pairs: Pairs = Pairs()  # noqa: RUF009 (a tuple cannot change)

    def __len__(self) -> int:
        """The number of nodes, inputs and constants included."""
        return len(self.nodes)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Graph) and self.fields() == other.fields())

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.nodes, self.outputs))

    def __repr__(self) -> str:
        return f"<Graph {self.function}({', '.join(map(str, self.operand_types))}): {self.operations} operations>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.fields()

    def fields(self) -> tuple[Any, ...]:
        return self.function, self.nodes, self.outputs, self.accuracy, self.ops, self.pairs

    @cached_property
    def input_types(self) -> tuple[Type, ...]:
        inputs = sorted((node for node in self.nodes if node.op == "input"), key=lambda node: node.position)
        return tuple(node.type for node in inputs)

    @property
    def output_types(self) -> tuple[Type, ...]:
        return tuple(self.nodes[output].type for output in self.outputs)

    @property
    def operand_types(self) -> tuple[Type, ...]:
        """The types of the arrays that it takes, where a pair of inputs is one complex operand."""
        return _joined_types(self.input_types, self.pairs.inputs)

    @property
    def result_types(self) -> tuple[Type, ...]:
        return _joined_types(self.output_types, self.pairs.outputs)

    @cached_property
    def operations(self) -> int:
        """The number of nodes that are neither input nor constant, with every call and every pass of a loop counted."""
        sites = {node.site: node for node in self.nodes if node.callee is not None}
        inside = sum(body_of(node).operations * max(node.limit, 1) for node in sites.values())
        return inside + sum(node.op not in LEAVES and node.callee is None for node in self.nodes)

    @cached_property
    def digest(self) -> str:
        """A hash of the computation alone: equal digests give equal bits.

        Every record and proof is kept under it, so this encoding must never change. A new field may only add to the
        text of the nodes that use it.
        """

        def encoded(node: Node) -> str:
            fields = (
                f"'{node.op}', {node.type.name}, {node.args}, {node.bits}, {node.position}, {node.table}, {node.rare}"
            )
            return f"({fields})" if node.callee is None else f"({fields}, {body_of(node).digest}, {node.limit})"

        text = f"([{', '.join(map(encoded, self.nodes))}], {self.outputs})"
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    @cached_property
    def bodies(self) -> tuple[Graph, ...]:
        """The graphs that this one calls or loops over, at any depth, each once and after those that it uses."""
        own = dict.fromkeys(body_of(node) for node in self.nodes if node.callee is not None)
        return tuple(dict.fromkeys(each for body in own for each in (*body.bodies, body)))

    def every_node(self) -> Iterator[Node]:
        """The nodes of this graph and of its bodies."""
        return (node for graph in (*self.bodies, self) for node in graph.nodes)

    def expand(self, *args: Value) -> tuple[Value, ...]:
        """Record its operations in the trace of the arguments."""
        return args[0].tracer.inline(self, args)

    def evaluate(self, step: Callable[[Node, list[T]], T]) -> list[T]:
        """Give each node in turn the value `step(node, its arguments' values)`, and return those of the outputs."""
        values: list[T] = []
        for node in self.nodes:
            values.append(step(node, [values[arg] for arg in node.args]))
        return [values[output] for output in self.outputs]

    def with_nodes_of(self, other: Graph) -> Graph:
        """Another graph's computation, under this one's name, accuracy, op set and pairs."""
        return replace(self, nodes=other.nodes, outputs=other.outputs)


def body_of(node: Node) -> Graph:
    """The callee of a call or a loop, where the graph is no fused function's formula."""
    assert isinstance(node.callee, Graph)
    return node.callee
