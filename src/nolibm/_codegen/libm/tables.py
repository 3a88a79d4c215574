"""Lookups as C arrays of bit patterns. Those with one index share an array of rows, and so a line of the cache."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from nolibm._codegen.libm.pieces import SourcePieces, c_type
from nolibm._core.ir import Graph, Node


class RowArray(NamedTuple):
    columns: list[Node]

    @property
    def length(self) -> int:
        return len(self.columns[0].table)

    @property
    def stride(self) -> int:
        """A power of two, so that a shift finds a row."""
        return 1 << (len(self.columns) - 1).bit_length()

    def declare(self, pieces: SourcePieces) -> str:
        rows = ["{" + ", ".join(map(hex, row)) + "}" for row in zip(*(x.table for x in self.columns), strict=True)]
        shape = f"[{self.length}][{self.stride}] __attribute__((aligned(64), unused))"
        return pieces.add_array("rows", f"{c_type(self.columns[0].type.unsigned)} {{}}{shape}", rows)


def rows_of(graph: Graph, nodes: Iterable[int]) -> dict[int, RowArray]:
    """For each lookup among these nodes, the rows that it reads."""
    groups: dict[tuple[int, int, int], RowArray] = defaultdict(lambda: RowArray([]))
    found = {}
    for i in sorted(nodes):
        if (node := graph.nodes[i]).op == "lookup":
            found[i] = groups[node.args[0], len(node.table), node.type.bits]
            found[i].columns.append(node)
    return found


def declare_column(pieces: SourcePieces, node: Node) -> str:
    """One column by itself, for permutes. A short one is repeated until it fills the widest register."""
    entries = node.table * max(1, 512 // node.type.bits // len(node.table))
    rows = [", ".join(map(hex, entries[k : k + 4])) for k in range(0, len(entries), 4)]
    declaration = f"{c_type(node.type.unsigned)} {{}}[{len(entries)}] __attribute__((aligned(64), unused))"
    return pieces.add_array("column", declaration, rows)
