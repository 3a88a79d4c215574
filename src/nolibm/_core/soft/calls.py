"""Tracing with subroutines.

A function marked `@subroutine` is traced in place, or else once, as a graph of its own that a node stands for. Such a
node's `op` is the subroutine's name. Two words travel as a `uint64` node, which only `pair`, `low` and `high` touch.
None of these nodes leaves the source printers.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import cache, wraps
from typing import Any, TypeVar, cast

from nolibm._core.formats import BOOL, UINT32, UINT64, Type
from nolibm._core.ir import Graph, Node, Tracer, Value
from nolibm._core.soft.words import Long

Body = TypeVar("Body", bound=Callable[..., Any])

SUBROUTINES: dict[str, Graph] = {}
"""Those that have been traced, by name."""

_FOLDS: dict[str, Callable[[Any, Any], Any]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "shl": operator.lshift,
    "shr": operator.rshift,
    "cmpeq": operator.eq,
    "cmpne": operator.ne,
    "cmplt": operator.lt,
    "cmple": operator.le,
}


class WordTracer(Tracer):
    """Folds integer constants, so that code for any number of words pays nothing for those that are zero."""

    def __init__(self, *, calls: bool) -> None:
        super().__init__()
        self.calls = calls

    def foreign(self, op: str, type: Type, args: Sequence[Value]) -> Value:
        """A node that is no operation of the IR."""
        node = Node(op, type, tuple(arg.id for arg in args))
        if self._known.setdefault(node, len(self.nodes)) == len(self.nodes):
            self.nodes.append(node)
        return Value(self, self._known[node])

    def split(self, value: Value) -> Long:
        if value.type is not UINT64:
            return Long([value])
        return Long(self.foreign(half, UINT32, [value]) for half in ("low", "high"))

    def join(self, long: Long) -> Value:
        low, high = long.low.node, long.high.node
        if len(long) == 1:
            return long.low
        if (low.op, high.op) == ("low", "high") and low.args == high.args:
            return Value(self, low.args[0])
        return self.foreign("pair", UINT64, long.words)

    def _simplify(self, node: Node) -> Value | None:
        args = [Value(self, arg) for arg in node.args]
        known = [int(arg.type.decode(arg.node.bits)) if arg.node.op == "const" else None for arg in args]
        if node.op == "cast" and known[0] is not None:
            return self.const(node.type, known[0])
        if node.op not in _FOLDS:
            return super()._simplify(node)
        if None not in known:
            return self.const(node.type, _FOLDS[node.op](*known))
        return self._identity(node.op, args, known)

    def _identity(self, op: str, args: list[Value], known: list[int | None]) -> Value | None:
        type = args[0].type
        ones = type.decode(type.encode(-1))
        if op in ("cmplt", "cmpne") and args[0].id == args[1].id:
            return self.const(BOOL, 0)
        if op == "cmplt" and type is UINT32 and (known[1] == 0 or known[0] == ones):
            return self.const(BOOL, 0)
        for k in (0, 1):
            constant, other = args[k], args[1 - k]
            if known[k] == 0 and (op in ("add", "or", "xor") or (k == 1 and op in ("sub", "shl", "shr"))):
                return other
            if known[k] == 0 and op in ("and", "mul", "shl", "shr"):
                return constant
            if known[k] == ones and op in ("and", "or"):
                return other if op == "and" else constant
        return None


def subroutine(body: Body) -> Body:
    """Its arguments are types, which become part of its name, then Values and Longs. It returns a Value or a Long."""

    @cache
    def define(static: tuple[Type, ...], shapes: tuple[Type | int, ...]) -> tuple[Graph, bool]:
        tracer = WordTracer(calls=True)
        types = [type for shape in shapes for type in ([UINT32] * shape if isinstance(shape, int) else [shape])]
        inputs = iter([tracer.input(type, position) for position, type in enumerate(types)])
        args = [_take(inputs, shape) for shape in shapes]
        result = body(*static, *args)
        sizes = [args[0].bits] if isinstance(args[0], Long) else []
        name = "_".join(map(str, [body.__name__, *(static or sizes)]))
        graph = tracer.finish(name, [tracer.join(result) if isinstance(result, Long) else result])
        assert SUBROUTINES.setdefault(name, graph) == graph, f"two subroutines are named {name}"
        return graph, isinstance(result, Long)

    @wraps(body)
    def call(*arguments: Any) -> Any:
        static = tuple(arg for arg in arguments if isinstance(arg, Type))
        traced = arguments[len(static) :]
        words = [word for arg in traced for word in (arg.words if isinstance(arg, Long) else [arg])]
        tracer = cast(WordTracer, words[0].tracer)
        if not tracer.calls:
            return body(*arguments)
        graph, is_long = define(static, tuple(len(arg) if isinstance(arg, Long) else arg.type for arg in traced))
        result = tracer.foreign(graph.function, graph.output_types[0], words)
        return tracer.split(result) if is_long else result

    return cast(Body, call)


def _take(inputs: Iterator[Value], shape: Type | int) -> Long | Value:
    return Long([next(inputs) for _ in range(shape)]) if isinstance(shape, int) else next(inputs)
