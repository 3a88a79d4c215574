"""Lookups as C arrays of bit patterns. Those with one index share an array of rows, and so a line of the cache."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from nolibm._codegen.libm.pieces import c_type
from nolibm._codegen.source.definitions import Definitions, fingerprint
from nolibm._core.ir import Graph, Node


class RowArray(NamedTuple):
    columns: list[Node]

    @property
    def stride(self) -> int:
        """The entries in a row. It is a power of two, so that a shift finds a row."""
        return 1 << (len(self.columns) - 1).bit_length()

    def declare(self, definitions: Definitions) -> str:
        rows = ["{" + ", ".join(map(hex, row)) + "}" for row in zip(*(x.table for x in self.columns), strict=True)]
        return _declare(definitions, self.columns[0], f"[{len(rows)}][{self.stride}]", rows)


def rows_of(graph: Graph) -> dict[Node, RowArray]:
    """For each lookup of a graph, the rows that it reads."""
    groups: dict[tuple[int, int, int], RowArray] = defaultdict(lambda: RowArray([]))
    for node in graph.nodes:
        if node.op == "lookup":
            groups[node.args[0], len(node.table), node.type.bits].columns.append(node)
    return {node: rows for rows in groups.values() for node in rows.columns}


def declare_column(definitions: Definitions, node: Node) -> str:
    """Define one column by itself, for permutes. A short one is repeated until it fills the widest register."""
    entries = node.table * max(1, 512 // node.type.bits // len(node.table))
    rows = [", ".join(map(hex, entries[k : k + 4])) for k in range(0, len(entries), 4)]
    return _declare(definitions, node, f"[{len(entries)}]", rows)


def _declare(definitions: Definitions, node: Node, shape: str, rows: Sequence[str]) -> str:
    """Define a constant array of the lookup's bit patterns, and return its name. Equal arrays are shared."""
    type = c_type(node.type.unsigned)
    name = f"$table_{fingerprint((type, rows))}"
    head = f"static const {type} {name}{shape} __attribute__((aligned(64), unused)) = {{"
    definitions.add([name], "\n".join([head, *(f"    {row}," for row in rows), "};"]))
    return name
