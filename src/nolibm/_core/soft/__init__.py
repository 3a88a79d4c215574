"""Floating-point operations, and whole graphs, from 32-bit integer operations alone."""

from functools import cache

from nolibm._core.formats import Format
from nolibm._core.ir import Graph
from nolibm._core.ir.operations import OPERATIONS
from nolibm._core.soft.calls import WordTracer
from nolibm._core.soft.lowering import ON_FLOATS, soften
from nolibm._core.soft.pairs import unpair
from nolibm._core.soft.words import WORD

__all__ = ["operation", "soften", "unpair"]


@cache
def operation(op: str, fmt: Format) -> Graph:
    """The graph of integers and bools for add, mul, fma, div or sqrt in float32 or float64, rounded to nearest even.

    Each operand and the result is one uint32, or for float64 two: the low word, then the high.
    """
    tracer = WordTracer(calls=False)
    operands = [tracer.parameter(fmt.bits // WORD) for _ in range(OPERATIONS[op].arity or 0)]
    return tracer.finish(f"{op}_{fmt}", ON_FLOATS[op](fmt, *operands).words)
