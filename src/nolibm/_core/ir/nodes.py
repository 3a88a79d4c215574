"""A node of a graph, and what a call or a loop may stand for."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from nolibm._core.formats import Type
    from nolibm._core.ir.tracer import Value

LEAVES = frozenset({"input", "const"})
STRUCTURES = frozenset({"call", "loop"})
COMPARISONS = frozenset({"cmpne", "cmpeq", "cmplt", "cmple"})


class Callee(Hashable, Protocol):
    """What a `call` applies. A graph is one, and so is a step of a fused function, whose graph is made later."""

    @property
    def input_types(self) -> Sequence[Type]: ...

    @property
    def output_types(self) -> Sequence[Type]: ...

    def expand(self, *args: Value) -> Sequence[Value]:
        """Record its operations in the trace of the arguments."""


class Node(NamedTuple):
    """One operation. `args` index earlier nodes.

    A node has one result. So a call or a loop with several has a node for each that is used, and those differ only in
    `type` and `position`. They share a `site`, which a back end evaluates once.
    """

    op: str
    type: Type
    args: tuple[int, ...] = ()
    bits: int = 0  # of a const
    position: int = 0  # of an input among the inputs, or of a result among those of a call or a loop
    table: tuple[int, ...] = ()  # of a lookup, as bit patterns
    rare: bool = False  # of a where: its condition is seldom true
    callee: Callee | None = None  # of a call, or the body of a loop
    limit: int = 0  # of a loop: the greatest number of passes

    @property
    def site(self) -> tuple[object, ...]:
        return self.op, self.callee, self.args, self.limit

    def with_args(self, args: Iterable[int]) -> Node:
        """The same operation on other arguments. Tracing spends much of its time here, and `_replace` is slower."""
        return tuple.__new__(Node, (self.op, self.type, tuple(args), *self[3:]))
