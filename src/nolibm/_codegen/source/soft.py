"""The printer of soft-float functions, whose values are bools, 32-bit words and pairs of words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from nolibm._codegen.routine import Routine
from nolibm._codegen.source.dialect import SHORT_CIRCUITS, Dialect
from nolibm._codegen.source.forks import Forking
from nolibm._codegen.source.portable import make_portable
from nolibm._codegen.source.printer import Printer
from nolibm._core.ir import Graph, Node
from nolibm._core.ir.graph import body_of
from nolibm._core.ir.nodes import LEAVES
from nolibm._core.ir.schedule import Branch

_FREE = LEAVES | {"bitcast", "low", "high", "pair"}
_SHIFTS = {"shift_left": "{0} << ({1} & 31u)", "shift_right": "{0} >> ({1} & 31u)"}


def soft_dialect(dialect: Dialect, pair: str, operations: Mapping[str, str]) -> Dialect:
    """The soft-float form of a language with C's operators.

    `pair` is its type for two words, and `operations` spell "pair", "low" and "high".
    """
    types = {**dialect.types, "float32": dialect.types["uint32"], "float64": pair, "uint64": pair}
    operations = {**dialect.operations, **SHORT_CIRCUITS, **_SHIFTS, **operations}
    spelled = replace(dialect, types={"int64": pair} | types, operations=operations)
    return replace(spelled, callee_name="$soft_{}", nested_width=60, nests_selections=True)


def on_patterns(routine: Routine) -> Routine:
    """The entry point that takes and gives bit patterns."""
    return routine._replace(name=f"{routine.name}_bits")


class SoftPrinter(Printer):
    """This printer's functions take and give bit patterns."""

    is_scalar = False
    """Whether the processor runs one element at a time. It then takes shortcuts, and branches to skip any operation."""

    def prepare(self, graph: Graph) -> Graph:
        from nolibm._core.soft import soften

        return soften(make_portable(graph), quick=self.is_scalar)

    def schedule(self, graph: Graph, roots: Sequence[int], known: frozenset[int]) -> Sequence[int | Branch]:
        return Forking(graph, self._is_worth_a_branch).sink(super().schedule(graph, roots, known), roots)

    def _is_worth_a_branch(self, node: Node) -> bool:
        if self.is_scalar:
            return node.op not in _FREE
        return node.callee is not None and body_of(node).function not in self.dialect.operations

    def callee(self, routine: Routine) -> str:
        head, *lines, end = super().callee(routine).splitlines()
        if instruction := self.dialect.instructions.get(routine.graph.function):
            lines = [f"#if {instruction[0]}", f"    return {instruction[1]};", "#else", *lines, "#endif"]
        return "\n".join([head, *lines, end])
