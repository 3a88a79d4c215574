"""The reference interpreter: the meaning of a graph, in NumPy. Every back end must give its bits."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from nolibm._formats import BOOL, FLOAT64, Array, Type
from nolibm._ir.graph import Graph
from nolibm._ir.nodes import Node


def interpret(graph: Graph, *inputs: Any) -> tuple[Array, ...]:
    """The graph's outputs on arrays of its input types. Both sides of a rare path are evaluated."""
    arrays = np.broadcast_arrays(*(np.asarray(x, t.dtype) for x, t in zip(inputs, graph.input_types, strict=True)))
    last_use = {arg: i for i, node in enumerate(graph.nodes) for arg in node.args if arg not in graph.outputs}
    values: dict[int, Array] = {}
    with np.errstate(all="ignore"):
        for i, node in enumerate(graph.nodes):
            args = [values[arg] for arg in node.args]
            values[i] = arrays[node.position].ravel() if node.op == "input" else _evaluate(node, args)
            for arg in node.args:
                if last_use.get(arg) == i:
                    values.pop(arg, None)
    return tuple(np.broadcast_to(values[i], arrays[0].size).reshape(arrays[0].shape).copy() for i in graph.outputs)


def _evaluate(node: Node, args: list[Array]) -> Array:
    match node.op:
        case "const":
            return _from_bits((node.bits,), node.type)
        case "cast":
            return args[0].astype(node.type.dtype)
        case "bitcast":
            return args[0].view(node.type.dtype)
        case "lookup":
            return _from_bits(node.table, node.type).take((args[0] & (len(node.table) - 1)).astype(np.intp))
    return np.asarray(_OPERATIONS[node.op](*args))


def _from_bits(patterns: tuple[int, ...], type: Type) -> Array:
    return np.array(patterns, bool if type is BOOL else type.unsigned.dtype).view(type.dtype)


def _two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


def _add_to_odd(a: Array, b: Array) -> Array:
    """The float64 sum rounded to odd, which a later rounding to fewer bits does not disturb."""
    total, error = _two_sum(a, b)
    inexact_and_even = (np.abs(error) > 0) & (total.view(np.uint64) & 1 == 0)
    return np.where(inexact_and_even, np.nextafter(total, np.copysign(np.inf, error)), total)


def _halves(x: Array) -> tuple[Array, Array]:
    scaled = x * (2.0**27 + 1)
    high = scaled - (scaled - x)
    return high, x - high


def _fma(a: Array, b: Array, c: Array) -> Array:
    """Boldo and Melquiond's emulation by rounding to odd, on operands scaled away from the range's ends."""
    if a.dtype == np.float32:
        return _add_to_odd(a.astype(np.float64) * b, c.astype(np.float64)).astype(np.float32)
    a, b, c = np.broadcast_arrays(a, b, c)
    (ma, ea), (mb, eb), (mc, ec) = np.frexp(a), np.frexp(b), np.frexp(c)
    gap = ec - ea - eb
    (ah, al), (bh, bl), product = _halves(ma), _halves(mb), ma * mb
    high, low = _two_sum(np.ldexp(mc, np.clip(gap, -200, 200)), product)  # further down, c only breaks ties
    scaled = high + _add_to_odd(low, ((ah * bh - product) + ah * bl + al * bh) + al * bl)
    result = np.where((gap > 200) & (c != 0), c, np.ldexp(scaled, ea + eb))
    ordinary = np.isfinite(a) & np.isfinite(b) & (a != 0) & (b != 0)
    result = np.where(ordinary, np.where(np.isfinite(c), result, c), a * b + c)
    subnormal = (np.abs(result) <= FLOAT64.smallest_normal) & (np.ldexp(scaled, ea + eb + 1) != 0)
    for i in np.flatnonzero(ordinary & subnormal & ((gap <= 200) | (c == 0))):
        result[i] = FLOAT64.round(Fraction(a[i]) * Fraction(b[i]) + Fraction(c[i]))  # ldexp rounded these twice
    return result


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "shl": np.left_shift,
    "shr": np.right_shift,
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "idiv": lambda a, b: (a - np.fmod(a, b)) // b,
    "neg": np.negative,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "rint": np.rint,
    "fma": _fma,
    "min": lambda a, b: np.where(a < b, a, b),
    "max": lambda a, b: np.where(b < a, a, b),
    "cmpeq": np.equal,
    "cmpne": np.not_equal,
    "cmplt": np.less,
    "cmple": np.less_equal,
    "where": np.where,
}
