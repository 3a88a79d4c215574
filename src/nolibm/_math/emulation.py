"""Legalising a graph for an op set, which may lack fma, div or sqrt. Each is emulated exactly, on every input."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT32, FLOAT64, UINT32, UINT64, Format
from nolibm._core.ir import Graph, Node, OpSet, Value, minimum, rare, rewrite, trace, where
from nolibm._core.legalize import SPELLINGS, lower, missing_features
from nolibm._math.blocks.doubleword import two_product, two_sum
from nolibm._math.blocks.narrowing import make_odd
from nolibm._math.blocks.roots import square_root
from nolibm._math.functions.exact.fused import from_parts, in_float64

COSTLY = ("fma", "div", "sqrt")

# The low word of a product may underflow below 2**-968. Such a product does not move an addend of this size.
_LEAST_ORDINARY = 2.0**-900


def legalize(graph: Graph, ops: OpSet) -> Graph:
    """Rewrite a graph to give the same bits from only what `ops` has. The 64-bit types have no other spelling."""

    def emulate(node: Node, args: list[Value]) -> Value | None:
        return subroutine(node.op, args[0].format, ops).expand(*args)[0] if node.op in unwanted else None

    unwanted = {node.op for node in graph.every_node() if node.op in COSTLY and node.op not in ops}
    lowered = lower(rewrite(graph, emulate) if unwanted else graph, [op for op in SPELLINGS if op not in ops])
    if missing := missing_features(lowered, ops):
        raise RequestError(f"{graph.function} needs {', '.join(missing)}, which the op set {ops} lacks")
    return replace(lowered, ops=ops)


@cache
def subroutine(op: str, fmt: Format, ops: OpSet, *, branches: bool = False) -> Graph:
    """The operation as a graph that lacks it, and that has no other numeric feature which `ops` lacks.

    With `branches` it is longer, but most operands take a short way. That suits a function which many places call.
    """
    bodies: dict[str, Callable[..., Value]] = {"div": _divide, "sqrt": square_root}
    if fmt is FLOAT32 and "float64" in ops and "int64" in ops:
        bodies["fma"] = _fma_by_widening if branches else partial(in_float64, result=fmt)
    else:
        bodies["fma"] = _fma_by_halves if branches and fmt is FLOAT64 else partial(from_parts, result=fmt)
    return trace(op, bodies[op], [fmt] * {"sqrt": 1, "div": 2, "fma": 3}[op], ops.without(op))


def _fma_by_widening(a: Value, b: Value, c: Value) -> Value:
    """In float64 the product is exact. Rounding the sum twice errs only if the first rounding lands on a midpoint."""
    total = a.cast(FLOAT64) * b.cast(FLOAT64) + c.cast(FLOAT64)
    result, half = total.cast(FLOAT32), 1 << (FLOAT64.precision - FLOAT32.precision - 1)
    on_midpoint = total.bits.cast(UINT32) & (2 * half - 1) == half
    subnormal = abs(result) <= FLOAT32.smallest_normal  # where the midpoints lie at other bits
    return rare(on_midpoint | subnormal, result, lambda: in_float64(a, b, c, FLOAT32))


def _fma_by_halves(a: Value, b: Value, c: Value) -> Value:
    """a b + c is exactly head.hi + head.lo + product.lo, of which the last two are summed first.

    If that sum rounds, it is under two ulps of head.hi. It can then mislead the last addition only by landing on a
    midpoint, for which it must have just a few bits. There it is rounded to odd instead (Boldo and Melquiond).
    """
    product = two_product(a, b)
    head = two_sum(c, product.hi)
    tail = head.lo + product.lo
    result = head.hi + tail
    short = (tail.bits.cast(UINT32) == 0) & (head.lo != 0) & (product.lo != 0)
    smaller = minimum(abs(a), abs(b))
    subnormal = (smaller < FLOAT64.smallest_normal) & (smaller != 0)  # its upper half may be far from it
    extreme = ~(abs(result) < math.inf) | (abs(product.hi) + abs(c) < _LEAST_ORDINARY) | subnormal

    def repair() -> Value:
        zero = (a == 0) | (b == 0)
        careful = where(zero, product.hi + c, head.hi + make_odd(two_sum(head.lo, product.lo)))
        return rare(extreme & ~zero, careful, lambda: from_parts(a, b, c, FLOAT64))

    return rare(short | extreme, result, repair)


def _divide(a: Value, b: Value) -> Value:
    """Divide by soft-float's division, which takes and gives words of 32 bits."""
    from nolibm._core.soft import operation

    if a.type is FLOAT32:
        return operation("div", FLOAT32).expand(a.bits, b.bits)[0].bitcast(FLOAT32)
    words = [word.cast(UINT32) for x in (a, b) for word in (x.bits, x.bits >> 32)]
    low, high = operation("div", FLOAT64).expand(*words)
    return (high.cast(UINT64) << 32 | low.cast(UINT64)).bitcast(FLOAT64)
