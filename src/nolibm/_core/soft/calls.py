"""Tracing with subroutines.

A function marked `@subroutine` is traced in place, or else once, as the callee of a `call`. A result of two words
travels as a `uint64`, which only the intrinsics `pair`, `low` and `high` touch.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar, cast

from nolibm._core.formats import BOOL, UINT32, UINT64, Type
from nolibm._core.ir import Graph, Node, Tracer, Value, call
from nolibm._core.ir.interpreter import fold_constants
from nolibm._core.soft.words import WORD, Long, words_of

Body = TypeVar("Body", bound=Callable[..., Any])


class WordTracer(Tracer):
    """This tracer folds integer constants, so that code for any number of words pays nothing for those that are zero.

    It leaves floats alone, since its identities do not hold for them.
    """

    def __init__(self, *, calls: bool) -> None:
        super().__init__()
        self.calls = calls

    def parameter(self, shape: Type | int) -> Any:
        """Record the next input, before any other node: a Value of a type, or a Long of so many words."""
        if isinstance(shape, int):
            return Long(self.parameter(UINT32) for _ in range(shape))
        return self.input(shape, position=len(self.nodes))

    def split(self, value: Long | Value) -> Any:
        """The words of a value as a Long. A bool stays as it is."""
        if isinstance(value, Long) or value.type is BOOL:
            return value
        if value.type.bits == WORD:
            return Long([value.bits])
        if value.node.op == "pair":
            return Long(value.operands)
        return Long(self.intrinsic(half, UINT32, value) for half in ("low", "high"))

    def join(self, long: Long | Value) -> Value:
        if isinstance(long, Value):
            return long
        low, high = long.low.node, long.high.node
        if len(long) == 1:
            return long.low
        if (low.op, high.op) == ("low", "high") and low.args == high.args:
            return Value(self, low.args[0])
        return self.intrinsic("pair", UINT64, *long.words)

    def _simplify(self, node: Node) -> Value | None:
        args = [Value(self, arg) for arg in node.args]
        if node.callee is not None or any(each.type.kind == "float" for each in (node, *(x.node for x in args))):
            return super()._simplify(node)
        if (folded := fold_constants(node, args)) is not None:
            return folded
        return self._identity(node.op, args) if len(args) == 2 else super()._simplify(node)

    def _identity(self, op: str, args: list[Value]) -> Value | None:
        known = [arg.type.decode(arg.node.bits) if arg.node.op == "const" else None for arg in args]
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
    """Mark a function as a subroutine. Its arguments are types, then Values and Longs; it returns a Value or a Long.

    The types become part of its name, which must be unique, since a file holds one definition for each name.
    """

    defined: dict[str, Graph] = {}

    @cache
    def define(static: tuple[Type, ...], shapes: tuple[Type | int, ...]) -> tuple[Graph, bool]:
        tracer = WordTracer(calls=True)
        args = [tracer.parameter(shape) for shape in shapes]
        result = body(*static, *args)
        sizes = [args[0].bits] if isinstance(args[0], Long) else []
        name = "_".join(map(str, [body.__name__, *(static or sizes)]))
        graph = tracer.finish(name, [tracer.join(result)])
        assert defined.setdefault(name, graph) == graph, f"two subroutines are named {name}"
        return graph, isinstance(result, Long)

    @wraps(body)
    def apply(*arguments: Any) -> Any:
        static = tuple(arg for arg in arguments if isinstance(arg, Type))
        traced = arguments[len(static) :]
        words = words_of(traced)
        tracer = cast(WordTracer, words[0].tracer)
        if not tracer.calls:
            return body(*arguments)
        graph, is_long = define(static, tuple(len(arg) if isinstance(arg, Long) else arg.type for arg in traced))
        (result,) = call(graph, *words)
        return tracer.split(result) if is_long else result

    return cast(Body, apply)
