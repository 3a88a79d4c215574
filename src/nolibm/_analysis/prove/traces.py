"""A function's graph as it was traced, with its claims, the source of each node, and its exact low words."""

from __future__ import annotations

import hashlib
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT64, Format
from nolibm._core.ir import Graph, Node, OpSet, Tracer, Value
from nolibm._core.ir.accuracy import Direction
from nolibm._core.ir.claims import Approaches, Brackets, Claim, Counts, Exact, Overflows, Within
from nolibm._core.ir.schedule import ancestors
from nolibm._core.locking import cached_property
from nolibm._math import catalog
from nolibm._math.blocks.bits import scale_subnormal
from nolibm._math.blocks.doubleword import Double, fast_two_sum, two_product, two_sum
from nolibm._math.catalog.directed import directed_body
from nolibm._math.catalog.selector import choose
from nolibm._math.emulation import legalize
from nolibm._math.functions import Function
from nolibm._math.functions.recipe import ROUNDED, Recipe, Setting

SomeClaim = TypeVar("SomeClaim", bound=Claim)
_PLUMBING = ("tracer.py", "traces.py", "polynomial.py", "doubleword.py", "multiword.py", "number.py")


LowWordKind: TypeAlias = Literal["sum", "ordered sum", "product"]

_ERROR_FREE: dict[str, dict[LowWordKind, Callable[[Value, Value], Double]]] = {
    "mul": {"product": two_product},
    "add": {"ordered sum": fast_two_sum, "sum": two_sum},
}


class LowWord(NamedTuple):
    """This is a node that is the low word of a sum or product, if a theorem's conditions hold."""

    kind: LowWordKind
    operands: tuple[int, int, int]  # a, b, and their rounded sum or product


@dataclass(frozen=True, eq=False)
class Tracing:
    function: Function
    format: Format
    ops: OpSet
    nodes: tuple[Node, ...]
    outputs: tuple[int, ...]
    claims: Sequence[Claim]
    sources: Sequence[str] = field(repr=False)
    rounding: Direction | None = None

    @cached_property
    def graph(self) -> Graph:
        """This is the graph that runs. The legaliser's spellings, which lead to it, are among the lemmas."""
        tracer = self._tracer()
        return legalize(tracer.finish(self.function.name, [Value(tracer, i) for i in self.outputs]), self.ops)

    @cached_property
    def live(self) -> list[int]:
        return sorted(self.ancestors(self.outputs))

    @cached_property
    def uses(self) -> Counter[int]:
        """Counts the uses of each node, by other nodes or by the theorem of a low word."""
        by_theorems = (word.operands[2] for word in self.low_words.values())
        return Counter([*(arg for i in self.live for arg in self.nodes[i].args), *by_theorems])

    @cached_property
    def claims_on(self) -> dict[int, list[Claim]]:
        found: dict[int, list[Claim]] = defaultdict(list)
        for claim in self.claims:
            if isinstance(claim, Exact | Within | Counts):
                found[claim.value.id].append(claim)
        return found

    def claims_of(self, kind: type[SomeClaim]) -> list[SomeClaim]:
        return [claim for claim in self.claims if isinstance(claim, kind)]

    def step(self, i: int) -> str:
        return f"{self.nodes[i].op} in {self.sources[i]}"

    @cached_property
    def sums(self) -> dict[int, tuple[int, int]]:
        """Maps each node that is (a + b) - a to a and b."""
        found = {}
        for i, node in enumerate(self.nodes):
            if node.op == "sub" and (total := self.nodes[node.args[0]]).op == "add" and node.args[1] in total.args:
                found[i] = node.args[1], total.args[total.args[0] == node.args[1]]
        return found

    @cached_property
    def low_words(self) -> dict[int, LowWord]:
        """Finds the low words, by tracing each theorem's block anew on the operands of every sum and product."""
        tracer, found = self._tracer(), {}
        for i in self.live:
            node = self.nodes[i]
            if node.op in _ERROR_FREE and node.type.kind == "float":
                a, b = Value(tracer, i).operands
                for kind, block in _ERROR_FREE[node.op].items():
                    if (low := block(a, b).lo.id) < len(self.nodes):
                        found[low] = LowWord(kind, (a.id, b.id, i))
        return found

    @cached_property
    def scaled_subnormals(self) -> dict[int, int]:
        """Maps each node that is `scale_subnormal(x)` to x."""
        tracer, nodes = self._tracer(), self.nodes
        casts = (nodes[i].args[0] for i in self.live if nodes[i].op == "bitcast")
        floats = [x for x in casts if nodes[x].type.kind == "float"]
        return {y: x for x in floats if (y := scale_subnormal(Value(tracer, x)).id) < len(nodes)}

    @cached_property
    def magnitudes(self) -> dict[int, int]:
        """Maps a node to the node that is its magnitude."""
        return {self.nodes[i].args[0]: i for i in self.live if self.nodes[i].op == "abs"}

    @cached_property
    def inputs(self) -> list[int]:
        return [i for i, node in enumerate(self.nodes) if node.op == "input"]

    @cached_property
    def before_overflow(self) -> dict[int, int]:
        """Maps each result whose overflow an exact test decides to the result without that test."""
        return {claim.result.id: claim.plain.id for claim in self.claims_of(Overflows) if claim.result.id in self.live}

    @cached_property
    def sign_changes(self) -> dict[int, tuple[str, int, int]]:
        """Maps each float that is another's bits, with an integer added or or-ed, to the operation and those two."""
        found = {}
        for i, step in self._from_bits():
            if step.op in ("add", "or") and (x := self._float_in(step.args[0])) is not None:
                found[i] = step.op, x, step.args[1]
        return found

    @cached_property
    def reciprocal_estimates(self) -> dict[int, tuple[int, int]]:
        """Maps each float whose bits are a constant less another's to that constant and the other."""
        found = {}
        for i, step in self._from_bits():
            is_difference = step.op == "sub" and self.nodes[step.args[0]].op == "const"
            if is_difference and (x := self._float_in(step.args[1])) is not None:
                found[i] = self.nodes[step.args[0]].bits, x
        return found

    def _from_bits(self) -> Iterator[tuple[int, Node]]:
        """Yields each float that is made from bits, and the step that gives those."""
        casts = (i for i in self.live if self.nodes[i].op == "bitcast" and self.nodes[i].type is self.format)
        return ((i, self.nodes[self.nodes[i].args[0]]) for i in casts)

    def _float_in(self, i: int) -> int | None:
        """Returns the float whose bits this node is."""
        node = self.nodes[i]
        return node.args[0] if node.op == "bitcast" and self.nodes[node.args[0]].type is self.format else None

    def may_select(self, i: int, result: int) -> bool:
        """Says whether the node is the result, or a tree of selections that holds it."""
        node = self.nodes[i]
        if i <= result or node.op != "where":
            return i == result
        return any(self.may_select(k, result) for k in node.args[1:])

    def ancestors(self, roots: Iterable[int], cut: Iterable[int] = ()) -> set[int]:
        """Returns the nodes that these need, short of `cut`."""
        return ancestors(Graph("", self.nodes, self.outputs), roots, frozenset(cut), repairs=True)

    def digest_between(self, results: Sequence[Value], arguments: Sequence[Value]) -> str:
        """Returns the digest of the graph that leads from the arguments to the results."""
        roots = [y.id for y in results]
        hashes = self._hashes(roots, {x.id: f"argument {k}" for k, x in enumerate(arguments)})
        return _hashed([hashes[i] for i in roots])

    def slow_digest(self, output: int) -> str:
        """Returns a digest of all that the proof of a slow path reads, with the rounding test taken to fail.

        That is the words, the steps that finish them, and the conditions that lead to them.
        """
        claim, test = self.claims_of(Approaches)[output], self.claims_of(Brackets)[output]
        values = [value.id for value in (*claim.words, claim.field, claim.result) if value is not None]
        conditions = self.tests(self.outputs[output], claim.result.id)
        hashes = self._hashes([*values, *conditions], {test.doubt.id: "doubt", claim.rounded.id: "rounded"})

        def route(i: int) -> object:
            if i == claim.result.id or not self.may_select(i, claim.result.id):
                return i == claim.result.id
            condition, *sides = self.nodes[i].args
            return hashes[condition], *map(route, sides)

        return _hashed(self.function.outputs[output].name, [hashes[i] for i in values], route(self.outputs[output]))

    def tests(self, i: int, result: int) -> Iterator[int]:
        """Yields the conditions of the selections between a node and the result."""
        if i != result and self.may_select(i, result):
            condition, *sides = self.nodes[i].args
            yield condition
            yield from (test for side in sides for test in self.tests(side, result))

    def _hashes(self, roots: Iterable[int], named: dict[int, str]) -> dict[int, str]:
        """Hashes each node by what it computes from the named ones, whatever the order in which it was traced."""
        hashes = dict(named)
        for i in sorted(self.ancestors(roots, named)):
            node = self.nodes[i]
            hashes[i] = _hashed(node.op, node.type.name, [hashes[arg] for arg in node.args], *node[3:6])
        return hashes

    def _tracer(self) -> Tracer:
        tracer = Tracer(self.ops)
        tracer.nodes, tracer._known = list(self.nodes), {node: i for i, node in enumerate(self.nodes)}
        return tracer


def _hashed(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


class _SourceTracer(Tracer):
    def __init__(self, ops: OpSet) -> None:
        super().__init__(ops)
        self.sources: list[str] = []

    def add(self, node: Node) -> Value:
        value, frame = super().add(node), sys._getframe()
        if len(self.sources) < len(self.nodes):
            while frame.f_back and (frame.f_code.co_filename.endswith(_PLUMBING) or frame.f_code.co_name[0] == "<"):
                frame = frame.f_back
            path = Path(frame.f_code.co_filename)
            self.sources.append(f"{frame.f_code.co_name} ({path.parent.name}/{path.name}:{frame.f_lineno})")
        return value


def trace_of(function: Function, fmt: Format, ulp: float, ops: OpSet, rounding: Direction | None = None) -> Tracing:
    tracer = _SourceTracer(ops)
    trace = _traced(function, fmt, ulp, tracer, tracer.sources, rounding)
    if any(trace.nodes[i].callee is not None for i in trace.live):  # flattening would lose the nodes that claims name
        raise RequestError(f"the prover cannot follow the calls and loops in {function.name}; try nolibm check")
    running = catalog.graph(function.name, fmt, ulp=ulp, ops=ops, rounding=rounding)
    assert trace.graph.digest == running.digest, "not the graph that runs"
    return trace


def slow_digests(function: Function) -> list[str]:
    """Returns the digest of each result's slow path in `standard`. It is quicker than a trace with its sources."""
    trace = _traced(function, FLOAT64, 0.5, Tracer(OpSet.STANDARD), ())
    return [trace.slow_digest(output) for output in range(len(trace.outputs))]


def _traced(
    function: Function,
    fmt: Format,
    ulp: float,
    tracer: Tracer,
    sources: Sequence[str],
    rounding: Direction | None = None,
) -> Tracing:
    s = Setting.of(fmt, tracer.ops)
    recipe = Recipe(ROUNDED, directed_body(function, s, rounding)) if rounding else choose(function, s, ulp).recipe
    results = recipe(*[tracer.input(fmt, k).cast(recipe.working or fmt) for k in range(function.arity)])
    outputs = tuple(y.cast(fmt).id for y in ((results,) if isinstance(results, Value) else results))
    return Tracing(function, fmt, tracer.ops, tuple(tracer.nodes), outputs, tracer.claims, sources, rounding)
