"""A function's graph for integer operands that its own input types do not hold."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from nolibm._core.formats import FLOAT64, INT32, Type
from nolibm._core.ir import Graph, OpSet, Value, maximum, minimum, rare, trace
from nolibm._math.blocks.doubleword import fast_two_sum
from nolibm._math.blocks.precise.number import Precise
from nolibm._math.emulation import legalize
from nolibm._math.functions import Function

_HELD = 1 << FLOAT64.precision  # float64 has every integer up to here
_LOW_BITS = (1 << 64 - FLOAT64.precision) - 1  # without these, it has every integer of 64 bits


def taking(function: Function, built: Graph, types: Sequence[Type]) -> Graph:
    """An integer argument, such as an exponent, saturates and never wraps. One of 64 bits that stands for a float64
    takes a rare path where converting it would round."""
    ops = built.ops or OpSet.STANDARD

    def body(*inputs: Value) -> tuple[Value, ...]:
        converted = list(map(_converted, inputs, built.input_types))
        usual = inputs[0].tracer.inline(built, converted)
        large = [k for k, x in enumerate(inputs) if x.type.is_integer and converted[k].type is FLOAT64]
        if not (large and function.large_integers):
            return usual
        formulas = function.table("rounded", "LARGE_INTEGERS")

        def in_words() -> tuple[Value, ...]:
            operands = [Precise(_words(inputs[k]) if k in large else [x], 3) for k, x in enumerate(converted)]
            return tuple(formulas[y.name](near, *operands) for y, near in zip(function.outputs, usual, strict=True))

        return rare(reduce(or_, (abs(converted[k]) >= _HELD for k in large)), usual, in_words)

    return legalize(replace(trace(built.function, body, types, ops), accuracy=built.accuracy), ops)


def _converted(n: Value, type: Type) -> Value:
    if n.type is type or not type.is_integer:
        return n.cast(type)
    below = minimum(type.sign_bit - 1, n)
    return (maximum(-type.sign_bit, below) if n.type.kind == "int" else below).cast(type)


def _words(n: Value) -> tuple[Value, Value]:
    """Returns the nearest float64, and the rest."""
    low = n & _LOW_BITS
    return fast_two_sum((n - low).cast(FLOAT64), low.cast(INT32).cast(FLOAT64))
