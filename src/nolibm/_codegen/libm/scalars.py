"""The dialect of the C library's functions on C's own numbers."""

from dataclasses import replace

from nolibm._codegen.libm.idioms import outline
from nolibm._codegen.libm.pieces import SUFFIXES, in_format
from nolibm._codegen.libm.tables import rows_of
from nolibm._codegen.source.dialect import C_TYPES, OPERATIONS, Dialect
from nolibm._codegen.source.portable import defined_cast, may_be_fused
from nolibm._codegen.source.printer import Printer
from nolibm._core.ir import Graph, Node, Value
from nolibm._core.ir.graph import Pairs
from nolibm._core.ir.schedule import usual_nodes
from nolibm._core.ir.structure import retrace, transform_each
from nolibm._core.legalize import SPELLINGS

_LONG = 400  # nodes; only a graph with a slow or a rare path has more
_ON_FLOATS = {
    "abs": "__builtin_fabs@({0})",
    "fma": "__builtin_fma@({0}, {1}, {2})",
    "sqrt": "$square_root@({0})",
    "rint": "$nearest@({0})",
    "negated": "$negated@({0})",
    "to_bits": "$bits@({0})",
    "from_bits": "$real@({0})",
}

PLAIN = Dialect(
    types=C_TYPES,
    operations=OPERATIONS
    | {f"{op} {fmt}": in_format(text, fmt) for op, text in _ON_FLOATS.items() for fmt in SUFFIXES},
    nested_width=60,
    preamble=("$EXACT",),
    callee_attributes="$APART ",
    guard="{text}",
)
# A callee that may use FMA must be compiled for it.
FUSED = replace(
    PLAIN, callee_name="$fused_{}", callee_attributes="$FUSED $APART ", guard="#ifdef $FUSED\n{text}\n#endif"
)


def padded(graph: Graph, count: int) -> Graph:
    """The graph with unused inputs up to that count, so that one type of pointer serves functions of any arity."""
    unused = (Node("input", graph.input_types[0], position=k) for k in range(len(graph.input_types), count))
    return replace(graph, nodes=(*graph.nodes, *unused), pairs=Pairs())


class ScalarPrinter(Printer):
    def prepare(self, graph: Graph) -> Graph:
        def prepared(each: Graph) -> Graph:
            if self.dialect.callee_name.format(each.function) in self.definitions:  # it will not be printed again
                return each
            spelled = self._spelled(each, bool(graph.bodies))
            if len(spelled) <= _LONG:
                return spelled
            return outline(
                spelled, set(usual_nodes(spelled, spelled.outputs)) if each.function == graph.function else ()
            )

        return transform_each(graph, prepared)

    def _spelled(self, graph: Graph, has_bodies: bool) -> Graph:
        """Spell min and max, define conversions, keep negations out of FMAs, and read tables by rows.

        A slow path has thousands of nodes, so one pass does all of that.
        """
        rows = rows_of(graph)

        def rule(node: Node, args: list[Value]) -> Value | None:
            if node.op in ("min", "max"):
                return SPELLINGS[node.op](node, *args)
            if node.op == "neg" and may_be_fused(args[0], has_bodies):
                return args[0].tracer.intrinsic("negated", node.type, *args)
            if node.op != "lookup":
                return defined_cast(node, args)
            table, column = rows[node].declare(self.definitions), rows[node].columns.index(node)
            entry = f"{table}[{{0}} & {len(node.table) - 1}][{column}]"
            return args[0].tracer.intrinsic(entry, node.type.unsigned, *args).bitcast(node.type)

        return retrace(graph, rule)
