"""Replaying a graph as UOps."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from tinygrad.codegen import pm_casted_consts
from tinygrad.dtype import dtypes
from tinygrad.renderer import Renderer
from tinygrad.uop.ops import Ops, UOp, graph_rewrite
from tinygrad.uop.weak import pm_cast_weak, pm_commit_weak

from nolibm._core.formats import FLOAT32, TYPES
from nolibm._core.ir import Graph, Node, Tracer, Value, flatten, rewrite
from nolibm._core.ir.replay import replay
from nolibm._core.ir.schedule import without_short_branches
from nolibm._core.ir.structure import retrace
from nolibm._core.legalize import lower
from nolibm._frontends.tinygrad.branches import fork
from nolibm._frontends.tinygrad.dialects import RendererDialect

_RENAMED = {"float8_e4m3fn": "fp8e4m3", "float8_e5m2": "fp8e5m2"}
DTYPES = {name: getattr(dtypes, _RENAMED.get(name, name)) for name in TYPES}
_SPELLED_OUT = ("sub", "abs", "min", "max", "rint", "cmple", "cmpeq")  # not every renderer has them; no bit changes


class Expansion:
    """A prepared graph as a renderer's final UOps, built once and copied for each call."""

    def __init__(self, graph: Graph, dialect: RendererDialect, renderer: Renderer) -> None:
        graph = rewrite(lower(without_short_branches(graph, dialect.shortest_branch), _SPELLED_OUT), _wrap_unsigned)
        holes = [
            UOp(Ops.CUSTOMI, DTYPES[type.name], (UOp.const(False),), arg=position)
            for position, type in enumerate(graph.input_types)
        ]
        result = replay(graph, _Builder(dialect), holes)
        if renderer.extra_matcher:
            result = graph_rewrite(result, pm_commit_weak + pm_cast_weak + renderer.extra_matcher, ctx=renderer)
        self.nodes = list(graph_rewrite(result, pm_casted_consts, walk=True).toposort())

    def apply(self, operands: Sequence[UOp]) -> UOp:
        return rewrite_once(self.nodes, lambda node: operands[node.arg] if node.op is Ops.CUSTOMI else node)


def rewrite_once(nodes: Iterable[UOp], rule: Callable[[UOp], UOp]) -> UOp:
    """Apply a rule to each node of a topological order, and return what the last one has become.

    Unlike tinygrad's rewriting, it does not revisit the results.
    """
    new: dict[UOp, UOp] = {}
    for node in nodes:
        new[node] = rule(node.replace(src=tuple(new[source] for source in node.src)))
    return new[node]


def prepare(graph: Graph) -> Graph:
    """Remove calls, loops, and the casts of a narrow format, which are tinygrad's to lower."""
    graph = flatten(graph)
    return retrace(
        replace(graph, nodes=tuple(n._replace(type=FLOAT32) if n.type.is_narrow else n for n in graph.nodes))
    )


def _wrap_unsigned(node: Node, args: list[Value]) -> Value | None:
    """In C, and in the LLVM that tinygrad writes, only unsigned arithmetic wraps."""
    if node.type.kind != "int" or node.op not in ("add", "sub", "mul", "neg", "shl"):
        return None
    tracer: Tracer = args[0].tracer
    return tracer.copy(node._replace(type=node.type.unsigned), [arg.bits for arg in args]).bitcast(node.type)


def _alu(op: Ops) -> Callable[..., UOp]:
    return lambda self, *operands: UOp(op, src=operands)


def _spelled(op: str) -> Callable[..., UOp]:
    return lambda self, *operands: self.dialect.spellings[op](*operands)


class _Builder:
    def __init__(self, dialect: RendererDialect) -> None:
        self.dialect = dialect
        self.exposed: set[UOp] = set()

    and_, or_, xor, shl, shr = map(_alu, (Ops.AND, Ops.OR, Ops.XOR, Ops.SHL, Ops.SHR))
    idiv, cmplt, cmpne = map(_alu, (Ops.CDIV, Ops.CMPLT, Ops.CMPNE))
    fma, div, sqrt = map(_spelled, ("fma", "div", "sqrt"))

    def const(self, value: float, type: str) -> UOp:
        return UOp.const(value, DTYPES[type])

    def cast(self, x: UOp, type: str) -> UOp:
        return x.cast(DTYPES[type])

    def bitcast(self, x: UOp, type: str) -> UOp:
        return UOp(Ops.BITCAST, src=(x,), arg=DTYPES[type])

    def lookup(self, index: UOp, table: tuple[float, ...], type: str) -> UOp:
        within = self.and_(index, UOp.const(len(table) - 1, index.dtype))
        if len(table) == 2:  # one selection vectorises better than a load does
            first, second = (self.const(value, type) for value in table)
            return self.where(self.cmpne(within, UOp.const(0, index.dtype)), second, first)
        return self.dialect.spellings["lookup"](within, DTYPES[type], tuple(map(TYPES[type].encode, table)))

    def where(self, condition: UOp, then: UOp, otherwise: UOp) -> UOp:
        result = condition.alu(Ops.WHERE, then, otherwise)
        if then in self.exposed or otherwise in self.exposed:  # optimisers move arithmetic through a selection
            self.exposed.add(result)
        return result

    def rare(self, condition: UOp, usual: tuple[UOp, ...], repair: Callable[[], tuple[UOp, ...]]) -> list[UOp]:
        repaired = repair()
        merged = fork(condition, usual, repaired)
        self.exposed.update(m for m, *arms in zip(merged, usual, repaired, strict=True) if self.exposed & {*arms})
        return merged

    def neg(self, x: UOp) -> UOp:
        """Negate by a product, which every renderer has. It is exact, so it needs no shield but the one for x."""
        minus_one = UOp.const(x.dtype.max if dtypes.is_unsigned(x.dtype) else -1, x.dtype)
        return self._plain("mul", self._shield(x), minus_one)

    def add(self, a: UOp, b: UOp) -> UOp:
        return self._rounded("add", self._shield(a), self._shield(b))

    def mul(self, a: UOp, b: UOp) -> UOp:
        if "add" in self.dialect.shielded:  # contraction alone leaves a product of products as it is
            a, b = self._shield(a), self._shield(b)
        return self._rounded("mul", a, b)

    def _plain(self, op: str, a: UOp, b: UOp) -> UOp:
        if dtypes.is_float(a.dtype) and op in self.dialect.spellings:
            return self.dialect.spellings[op](a, b)
        return a.alu(Ops[op.upper()], b)

    def _rounded(self, op: str, a: UOp, b: UOp) -> UOp:
        result = self._plain(op, a, b)
        if dtypes.is_float(a.dtype) and op in self.dialect.shielded:
            self.exposed.add(result)
        return result

    def _shield(self, x: UOp) -> UOp:
        """Pass x through integer operations that turn one NaN into another, so that no optimiser may remove them.

        A selection of NaN where x != x would be shorter, but Mesa folds it. An operand may be a product too.
        """
        if x not in self.exposed and not (self.dialect.shielded and x.op is Ops.CUSTOMI):
            return x
        word = f"uint{x.dtype.bitsize}"
        bits = self.bitcast(x, word)
        all_ones = self.cmplt(self.const(bits.dtype.max - 1, word), bits)
        return self.bitcast(self.xor(bits, self.cast(all_ones, word)), f"float{x.dtype.bitsize}")
