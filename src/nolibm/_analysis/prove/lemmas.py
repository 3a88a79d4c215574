"""The bit-level steps, proved by z3 for every operand: those of `integers.py`, and the legaliser's spellings."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, cast

import z3

from nolibm._analysis.prove.cases import ProofError
from nolibm._analysis.prove.scripts import Script
from nolibm._analysis.prove.traces import Tracing
from nolibm._core.formats import BOOL, Format, Type
from nolibm._core.ir import Graph, Node, OpSet
from nolibm._math.emulation import legalize

_SECONDS = 120  # for one lemma


@dataclass(frozen=True, eq=False)
class Lemma:
    name: str
    statement: Any

    def prove(self) -> Script:
        solver = z3.SolverFor("QF_FPBV")
        solver.set(timeout=1000 * _SECONDS)
        solver.add(z3.Not(self.statement))
        text = solver.to_smt2()
        if (answer := solver.check()) != z3.unsat:
            reason = f"it is false for {solver.model()}" if answer == z3.sat else solver.reason_unknown()
            raise ProofError(f"the proof fails at the lemma of {self.name}: {reason}")
        return Script(f"{self.name}.smt2".replace(" ", "-"), f"; z3 answers unsat: there is no counterexample.\n{text}")


def lemmas(trace: Tracing) -> list[Script]:
    """Proves the lemmas that a trace needs, each only once in a process."""
    formats = {node.type for i in trace.live if isinstance((node := trace.nodes[i]).type, Format)}
    steps = [script for fmt in sorted(formats, key=str) for script in _proved_steps(fmt)]
    return steps + [_proved_spelling(graph, trace.ops) for graph in dict.fromkeys(_spelled(trace))]


@cache
def _proved_steps(fmt: Format) -> list[Script]:
    return [Lemma(f"{name} in {fmt}", statement).prove() for name, statement in _steps(fmt)]


def _sort(fmt: Format) -> Any:
    return z3.FPSort(fmt.bits - fmt.precision, fmt.precision)


def _steps(fmt: Format) -> Iterator[tuple[str, Any]]:
    a, b, i = z3.BitVecs("a b i", fmt.bits)
    unit, infinity = 1 << fmt.mantissa_bits, fmt.encode(float("inf"))

    def value(bits: Any) -> Any:
        return z3.fpBVToFP(bits, _sort(fmt))

    def size(bits: Any) -> Any:
        return bits & (fmt.sign_bit - 1)

    x, are_positive = value(a), z3.And(z3.ULE(a, infinity), z3.ULE(b, infinity))
    yield "the order of patterns", z3.Implies(are_positive, z3.ULT(a, b) == (x < value(b)))
    yield "the sign bit", z3.And(value(a ^ fmt.sign_bit) == -x, value(size(a)) == z3.fpAbs(x))
    is_normal = z3.And(z3.UGE(size(a), unit), z3.ULT(size(a), infinity - unit))
    yield "building an exponent", z3.Implies(is_normal, value(a + unit) == x + x)
    shifter, count = z3.BitVecVal(fmt.encode(float(unit)), fmt.bits), z3.fpUnsignedToFP(z3.RNE(), a + unit, _sort(fmt))
    yield "rounding by a large constant", z3.Implies(z3.ULT(a, unit), value(shifter + a) == count)
    one, tiny = fmt.encode(1.0), z3.fpUnsignedToFP(z3.RNE(), a, _sort(fmt))
    raised = value(z3.fpToIEEEBV(value(a | one) - value(z3.BitVecVal(one, fmt.bits))) + fmt.mantissa_bits * unit)
    yield "raising a subnormal", z3.Implies(z3.And(a != 0, z3.ULT(a, unit)), raised == tiny)
    yield "masks and table indices", z3.Implies(z3.ULT(i, fmt.bits), a & ((1 << i) - 1) == a - (z3.LShR(a, i) << i))
    yield "or and xor", z3.And(a | b == (a & ~b) + b, a ^ b == a + b - 2 * (a & b))


def _spelled(trace: Tracing) -> Iterator[Graph]:
    """Yields a graph of each operation that the op set lacks, on inputs of its own. A shift keeps its count."""
    for i in trace.live:
        node = trace.nodes[i]
        if node.args and node.op not in trace.ops:
            operands = [Node("input", trace.nodes[arg].type, position=k) for k, arg in enumerate(node.args)]
            if node.op in ("shl", "shr"):
                operands[1] = trace.nodes[node.args[1]]
            yield Graph("step", (*operands, node._replace(args=tuple(range(len(operands))))), (len(operands),))


@cache
def _proved_spelling(graph: Graph, ops: OpSet) -> Script:
    name = f"the spelling of {graph.nodes[-1].op} on {graph.nodes[0].type} ({graph.digest[:6]})"
    return Lemma(name, _term(graph) == _term(legalize(graph, ops))).prove()


def _term(graph: Graph) -> Any:
    return graph.evaluate(partial(_operation, graph))[0]


def _from_bits(bits: Any, type: Type) -> Any:
    return bits != 0 if type is BOOL else z3.fpBVToFP(bits, _sort(type)) if isinstance(type, Format) else bits


def _operation(graph: Graph, node: Node, args: list[Any]) -> Any:
    source = graph.nodes[node.args[0]].type if node.args else node.type
    width, unsigned = node.type.bits, source.kind == "uint"
    less: Callable[..., Any] = z3.ULT if unsigned else operator.lt
    equal: Callable[..., Any] = z3.fpEQ if source.kind == "float" else operator.eq

    def entry(index: Any) -> Any:
        found = z3.BitVecVal(node.table[0], width)
        for k, bits in enumerate(node.table):
            found = z3.If(z3.URem(index, len(node.table)) == k, bits, found)
        return _from_bits(found, node.type)

    meanings: dict[str, Callable[..., Any]] = {
        "input": lambda: _from_bits(z3.BitVec(f"x{node.position}", width), node.type),
        "const": lambda: _from_bits(z3.BitVecVal(node.bits, width), node.type),
        "bitcast": lambda x: _from_bits(z3.fpToIEEEBV(x) if source.kind == "float" else x, node.type),
        "and": z3.And if source is BOOL else operator.and_,
        "or": z3.Or if source is BOOL else operator.or_,
        "xor": z3.Xor if source is BOOL else operator.xor,
        "shl": operator.lshift,
        "shr": z3.LShR if unsigned else operator.rshift,
        "idiv": z3.UDiv if unsigned else operator.truediv,
        "abs": z3.fpAbs,
        "rint": lambda x: z3.fpRoundToIntegral(z3.RNE(), x),
        "min": lambda a, b: z3.If(less(a, b), a, b),
        "max": lambda a, b: z3.If(less(b, a), a, b),
        "cmplt": less,
        "cmple": z3.ULE if unsigned else operator.le,
        "cmpeq": equal,
        "cmpne": lambda a, b: z3.Not(equal(a, b)),
        "where": z3.If,
        "lookup": entry,
    }
    return (meanings.get(node.op) or cast(Callable[..., Any], getattr(operator, node.op)))(*args)
