"""Tracing: running ordinary Python on `Value`s records a graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar, cast

from nolibm._core.errors import OperandError
from nolibm._core.formats import BOOL, Format, Type
from nolibm._core.ir.claims import Claim
from nolibm._core.ir.graph import Graph
from nolibm._core.ir.nodes import COMPARISONS, Node
from nolibm._core.ir.operations import check_node
from nolibm._core.ir.opset import OpSet

# A Python number stands for a constant of the other operands' type, which must hold it exactly.
Operand: TypeAlias = "Value | float"
Merged = TypeVar("Merged", bound="Value | tuple[Value, ...]")


class Tracer:
    """A tracer collects type-checked nodes, sharing equal ones. It never reorders arithmetic."""

    def __init__(self, ops: OpSet = OpSet.STANDARD) -> None:
        self.ops = ops
        self.nodes: list[Node] = []
        self.claims: list[Claim] = []
        self._known: dict[Node, int] = {}

    def input(self, type: Type, position: int) -> Value:
        return self.add(Node("input", type, position=position))

    def const(self, type: Type, value: float) -> Value:
        return self.add(Node("const", type, bits=type.encode(value)))

    def add(self, node: Node) -> Value:
        if (number := self._known.get(node)) is None:
            if (simpler := self._simplify(node)) is not None:
                return simpler
            check_node(node, self.nodes)
            number = self._known[node] = len(self.nodes)
            self.nodes.append(node)
        return Value(self, number)

    def intrinsic(self, op: str, type: Type, *args: Value) -> Value:
        """Record a node that is no operation of the IR. Only the printer that asks for it can read the graph."""
        node = Node(op, type, tuple(arg.id for arg in args))
        if self._known.setdefault(node, len(self.nodes)) == len(self.nodes):
            self.nodes.append(node)
        return Value(self, self._known[node])

    def copy(self, node: Node, args: Sequence[Value]) -> Value:
        """Record a node of another graph, on new arguments."""
        return self.add(node.with_args([arg.id for arg in args]))

    def inline(self, graph: Graph, inputs: Sequence[Value], rule: Rule | None = None) -> tuple[Value, ...]:
        """Apply a graph to values of this trace. Where `rule` returns a value, it replaces that node."""

        def step(node: Node, args: list[Value]) -> Value:
            value = inputs[node.position] if node.op == "input" else rule(node, args) if rule else None
            return self.copy(node, args) if value is None else value

        return tuple(graph.evaluate(step))

    def finish(self, function: str, outputs: Sequence[Value]) -> Graph:
        """The graph of these outputs, without the nodes that they do not need."""
        live = {output.id for output in outputs} | {i for i, node in enumerate(self.nodes) if node.op == "input"}
        for i in reversed(range(len(self.nodes))):
            if i in live:
                live.update(self.nodes[i].args)
        renamed = {old: new for new, old in enumerate(sorted(live))}
        nodes = tuple(self.nodes[i].with_args(map(renamed.__getitem__, self.nodes[i].args)) for i in renamed)
        return Graph(function, nodes, tuple(renamed[output.id] for output in outputs))

    def _simplify(self, node: Node) -> Value | None:
        """Apply the identities that hold for every bit pattern."""
        first = self.nodes[node.args[0]] if node.args else node
        match node.op, first.op:
            case "cast" | "bitcast", _ if first.type is node.type:
                return Value(self, node.args[0])
            case "bitcast", "bitcast":
                return self.add(node._replace(args=first.args))
            case "bitcast", "const" if first.type.bits == node.type.bits:
                return self.add(first._replace(type=node.type))
            case "neg", "neg":
                return Value(self, first.args[0])
            case "neg", "const":
                return self.const(node.type, -node.type.decode(first.bits))
            case "where", "const" if first.type is BOOL:
                return Value(self, node.args[1 if first.bits else 2])
            case "where", _ if first.type is BOOL and node.args[1] == node.args[2]:
                return Value(self, node.args[1])
        return None


def _operator(op: str, *, swapped: bool = False) -> Callable[[Value, Operand], Value]:
    return (lambda self, other: apply(op, other, self)) if swapped else (lambda self, other: apply(op, self, other))


class Value:
    """A node being traced. Each Python operator records exactly one operation."""

    __slots__ = ("id", "tracer")
    __array_ufunc__ = None  # NumPy scalars defer to the reflected operators

    def __init__(self, tracer: Tracer, id: int) -> None:
        self.tracer = tracer
        self.id = id

    @property
    def node(self) -> Node:
        return self.tracer.nodes[self.id]

    @property
    def type(self) -> Type:
        return self.tracer.nodes[self.id].type

    @property
    def format(self) -> Format:
        """The type of a value that is known to be a float."""
        return cast(Format, self.type)

    @property
    def operands(self) -> list[Value]:
        return [Value(self.tracer, arg) for arg in self.node.args]

    def choose(self, then: Operand, otherwise: Operand, type: Type | None = None) -> Value:
        """Select as `where` does, with this value as the condition."""
        return where(self, then, otherwise, type)

    def can(self, feature: str) -> bool:
        """Whether the op set being traced for has one of `NUMERIC_FEATURES`."""
        return self.tracer.ops._can(feature)

    def const(self, value: float, type: Type | None = None) -> Value:
        """A constant in this trace, by default of this value's type."""
        return self.tracer.const(type or self.type, value)

    def cast(self, type: Type) -> Value:
        return self.tracer.add(Node("cast", type, (self.id,)))

    def bitcast(self, type: Type) -> Value:
        return self.tracer.add(Node("bitcast", type, (self.id,)))

    @property
    def bits(self) -> Value:
        """The bit pattern, as an unsigned integer."""
        return self.bitcast(self.type.unsigned)

    @property
    def signed_bits(self) -> Value:
        return self.bitcast(self.type.signed)

    __add__, __radd__ = _operator("add"), _operator("add")
    __mul__, __rmul__ = _operator("mul"), _operator("mul")
    __and__, __rand__ = _operator("and"), _operator("and")
    __or__, __ror__ = _operator("or"), _operator("or")
    __xor__, __rxor__ = _operator("xor"), _operator("xor")
    __sub__, __rsub__ = _operator("sub"), _operator("sub", swapped=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", swapped=True)
    __lt__, __gt__ = _operator("cmplt"), _operator("cmplt", swapped=True)
    __le__, __ge__ = _operator("cmple"), _operator("cmple", swapped=True)
    __lshift__, __rshift__ = _operator("shl"), _operator("shr")
    idiv = _operator("idiv")

    def __eq__(self, other: Operand) -> Value:  # type: ignore[override]
        return apply("cmpeq", self, other)

    def __ne__(self, other: Operand) -> Value:  # type: ignore[override]
        return apply("cmpne", self, other)

    def __neg__(self) -> Value:
        return apply("neg", self)

    def __abs__(self) -> Value:
        return apply("abs", self)

    def __invert__(self) -> Value:
        return self != 1 if self.type is BOOL else self ^ -1

    def __bool__(self) -> bool:
        raise OperandError("a traced value has no truth value, so `if` cannot test it; use where(condition, a, b)")

    def __repr__(self) -> str:
        return f"<traced {self.type} {self.node.op}>"


Rule: TypeAlias = Callable[[Node, list[Value]], "Value | None"]


def _lift(operands: Sequence[Operand], type: Type | None = None, tracer: Tracer | None = None) -> list[Value]:
    traced = [operand for operand in operands if isinstance(operand, Value)]
    tracer, type = tracer or traced[0].tracer, type or traced[0].type
    for value in traced:
        if value.tracer is not tracer:
            raise OperandError("a traced value was used outside the trace that made it")
    return [operand if isinstance(operand, Value) else tracer.const(type, operand) for operand in operands]


def apply(op: str, *operands: Operand) -> Value:
    """Record an operation whose operands all have one type."""
    values = _lift(operands)
    type = BOOL if op in COMPARISONS else values[0].type
    return values[0].tracer.add(Node(op, type, tuple([value.id for value in values])))


def fma(a: Operand, b: Operand, c: Operand) -> Value:
    return apply("fma", a, b, c)


def sqrt(x: Value) -> Value:
    return apply("sqrt", x)


def rint(x: Value) -> Value:
    return apply("rint", x)


def minimum(a: Operand, b: Operand) -> Value:
    """This is `where(a < b, a, b)`, so put the operand whose NaN must survive second."""
    return apply("min", a, b)


def maximum(a: Operand, b: Operand) -> Value:
    """This is `where(b < a, a, b)`, so put the operand whose NaN must survive second."""
    return apply("max", a, b)


def where(
    condition: Value, then: Operand, otherwise: Operand, type: Type | None = None, *, rare: bool = False
) -> Value:
    """Select by lane. `type` is needed only where both choices are Python numbers."""
    a, b = _lift((then, otherwise), type, condition.tracer)
    return condition.tracer.add(Node("where", a.type, (condition.id, a.id, b.id), rare=rare))


def rare(condition: Value, usual: Merged, repaired: Callable[[], Any]) -> Merged:
    """Record `where(condition, repaired(), usual)` for a condition that is seldom true, on one value or a tuple.

    Back ends may skip the repair or evaluate both sides, so each must be safe on every input.
    """
    if isinstance(usual, Value):
        return cast(Merged, where(condition, repaired(), usual, rare=True))
    merged = [where(condition, then, otherwise, rare=True) for then, otherwise in zip(repaired(), usual, strict=True)]
    return cast(Merged, getattr(usual, "_make", tuple)(merged))


def lookup(table: Sequence[float], index: Value, type: Type) -> Value:
    """Record `table[index % len(table)]`, for a length that is a power of two."""
    return index.tracer.add(Node("lookup", type, (index.id,), table=tuple(map(type.encode, table))))


def trace(function: str, body: Callable[..., Any], types: Sequence[Type], ops: OpSet = OpSet.STANDARD) -> Graph:
    """The graph of `body` on inputs of these types. It may still use operations that `ops` lacks."""
    tracer = Tracer(ops)
    results = body(*(tracer.input(type, position) for position, type in enumerate(types)))
    return tracer.finish(function, (results,) if isinstance(results, Value) else results)
