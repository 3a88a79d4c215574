"""fma, div and sqrt from other operations, with the bits of the instruction on every input."""

import math
from collections.abc import Callable
from functools import cache, partial

from nolibm._blocks.doubleword import two_product, two_sum
from nolibm._blocks.narrowing import make_odd
from nolibm._blocks.roots import square_root
from nolibm._formats import FLOAT32, FLOAT64, UINT32, UINT64, Format
from nolibm._functions.exact.fused import from_parts, in_float64
from nolibm._ir import Graph, OpSet, Value, minimum, rare, trace, where
from nolibm._ir.nodes import ARITY

# The low word of a product may underflow below 2**-968. Such a product does not move an addend of this size.
_LEAST_ORDINARY = 2.0**-900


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
    return trace(op, bodies[op], [fmt] * ARITY[op], ops.without(op))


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
    """By soft-float's division, which takes and gives words of 32 bits."""
    from nolibm._soft import operation

    if a.type is FLOAT32:
        return a.tracer.inline(operation("div", FLOAT32), [a.bits, b.bits])[0].bitcast(FLOAT32)
    words = [word.cast(UINT32) for x in (a, b) for word in (x.bits, x.bits >> 32)]
    low, high = a.tracer.inline(operation("div", FLOAT64), words)
    return (high.cast(UINT64) << 32 | low.cast(UINT64)).bitcast(FLOAT64)
