"""Interval analysis: from the range of a graph's inputs, a range for each of its nodes.

A value is known by its rank. An integer is its own rank. Floats are numbered in order, with -0 as -1, +0 as 0 and the
NaNs beyond the infinities. Rounding is monotonic, so most operations are bounded by their results at the corners.
"""

from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from nolibm._core.errors import RequestError
from nolibm._core.formats import BOOL, Array, Format, Type
from nolibm._core.ir import Graph, Node
from nolibm._core.ir.operations import OPERATIONS


class Span(NamedTuple):
    """This holds the least and greatest rank, in each of several boxes of inputs. The arrays hold Python integers."""

    type: Type
    low: Array
    high: Array

    @property
    def constant(self) -> int | None:
        """Returns the bit pattern, if there is only one in all the boxes."""
        return int(_bits(self.low[:1], self.type)[0]) if self.low.min() == self.high.max() else None

    @property
    def is_single(self) -> Array:
        return np.equal(self.low, self.high)

    @property
    def has_both_signs(self) -> Array:
        return np.logical_and(self.low < 0, self.high >= 0)

    @property
    def may_be_zero(self) -> Array:
        """Says whether a float may be a zero of either sign."""
        return np.logical_and(self.low <= 0, self.high >= -1)

    def may_reach(self, magnitude: int) -> Array:
        """Says whether a float may have these bits or higher ones, apart from its sign."""
        return np.logical_or(self.high >= magnitude, self.low <= ~magnitude)

    @property
    def may_be_nan(self) -> Array:
        if not isinstance(self.type, Format):
            return np.zeros(len(self.low), bool)
        return self.may_reach(self.type.overflow_bits + self.type.has_infinity)

    def unless(self, unknown: Array) -> "Span":
        """This span, but anything at all in the boxes where `unknown` holds."""
        least = -self.type.sign_bit if self.type.kind in ("int", "float") else 0
        low, high = self.low.copy(), self.high.copy()
        low[unknown], high[unknown] = least, least + (1 << self.type.bits) - 1
        return Span(self.type, low, high)


def ranks(bits: Array, type: Type) -> Array:
    if type.kind in ("bool", "uint"):
        return bits
    negative = bits - (1 << type.bits) if type.kind == "int" else ~(bits - type.sign_bit)
    return np.where(bits >= type.sign_bit, negative, bits)


def _bits(rank: Array, type: Type) -> Array:
    return np.where(rank < 0, ~rank + type.sign_bit if type.kind == "float" else rank + (1 << type.bits), rank)


def analyse(graph: Graph, inputs: list[Span]) -> list[Span]:
    """Returns a span for each node, which holds every value that the node takes on these inputs."""
    if graph.bodies:
        raise RequestError(f"interval analysis cannot follow the calls and loops in {graph.function}; flatten it first")
    spans: list[Span] = []
    for node in graph.nodes:
        if node.op == "input":
            spans.append(inputs[node.position])
        elif node.op == "const":
            rank = ranks(np.full(len(inputs[0].low), node.bits, object), node.type)
            spans.append(Span(node.type, rank, rank))
        else:
            spans.append(_transfer(node, [spans[arg] for arg in node.args]))
    return spans


def compare(op: str, a: Span, b: Span) -> Span:
    return _at_corners(Node(op, BOOL), [a, b]).unless(a.may_be_nan | b.may_be_nan)


def _transfer(node: Node, args: list[Span]) -> Span:
    type, first = node.type, args[0]
    match node.op:
        case "where":
            _, then, otherwise = args
            ends = (then.low, otherwise.low), (then.high, otherwise.high)
            return _hull(type, [np.where(choice == 1, a, b) for choice in (first.low, first.high) for a, b in ends])
        case "cmplt" | "cmple":
            return compare(node.op, *args)
        case "cmpeq" | "cmpne":
            return _equality(node, *args)
        case "and" | "or" | "xor":
            return _bitwise(node, *args)
        case "bitcast":
            return _from_patterns(_patterns(first), type)
        case "lookup":
            table = ranks(np.array(node.table, object), type)
            entry = table[(first.low % len(table)).astype(int)]
            extremes = table.min(keepdims=True), table.max(keepdims=True)
            return _hull(type, [np.where(first.is_single, entry, end) for end in extremes])
        case "add" | "sub" | "mul" | "neg" | "shl" | "cast" if type.is_integer and first.type.kind != "float":
            return _wrapped(node, args)
    return _at_corners(node, args).unless(_not_monotonic(node, args))


def _apply(node: Node, *operands: Array) -> Array:
    """Evaluates the node on flat arrays, as the interpreter does. If they hold Python integers, nothing wraps."""
    meaning = OPERATIONS[node.op].meaning
    assert meaning
    with np.errstate(all="ignore"):
        return np.asarray(meaning(node, *operands))


def _hull(type: Type, values: list[Array] | Array) -> Span:
    return Span(type, np.min(values, axis=0), np.max(values, axis=0))


def _at_corners(node: Node, args: list[Span]) -> Span:
    corners = zip(*product(*((arg.low, arg.high) for arg in args)), strict=True)
    operands = [
        _bits(np.concatenate(column), arg.type).astype(f"u{arg.type.dtype.itemsize}").view(arg.type.dtype)
        for column, arg in zip(corners, args, strict=True)
    ]
    values = _apply(node, *operands).reshape(-1, len(args[0].low))  # a row for each corner
    span = _hull(node.type, ranks(values.view(f"u{values.itemsize}").astype(object), node.type))
    return span.unless(span.may_be_nan)


def _not_monotonic(node: Node, args: list[Span]) -> Array:
    """Returns the boxes in which an operation may pass beyond its values at the corners."""
    unknown = np.any([arg.may_be_nan for arg in args], axis=0)
    if node.op in ("mul", "fma", "div"):  # zero times infinity may lie inside
        unknown |= np.any([arg.may_reach(node.type.encode(np.inf)) for arg in args], axis=0)
    if node.op == "div":
        unknown |= args[1].may_be_zero
    if node.op == "abs":
        unknown |= args[0].has_both_signs
    if node.op in ("min", "max") and node.type.kind == "float":  # they take -0 and +0 as equal
        unknown |= args[0].may_be_zero & args[1].has_both_signs
    return np.array(unknown | (node.op == "cast" and node.type.is_integer))


def _equality(node: Node, a: Span, b: Span) -> Span:
    below, above = compare("cmple", a, b), compare("cmple", b, a)
    equal = Span(BOOL, below.low & above.low, below.high & above.high)
    if node.args[0] == node.args[1]:
        equal = Span(BOOL, equal.high, equal.high).unless(a.may_be_nan)
    return equal if node.op == "cmpeq" else Span(BOOL, 1 - equal.high, 1 - equal.low)


def _wrapped(node: Node, args: list[Span]) -> Span:
    """Integer arithmetic is monotonic as long as all its results wrap around equally often."""
    corners = product(*((arg.low, arg.high) for arg in args))
    _, low, high = args[0] if node.op == "cast" else _hull(node.type, [_apply(node, *corner) for corner in corners])
    shift = low - ranks(low % (1 << node.type.bits), node.type)
    span = Span(node.type, low - shift, high - shift)
    return span.unless(span.high >= (node.type.sign_bit if node.type.kind == "int" else 1 << node.type.bits))


def _patterns(span: Span) -> Span:
    """Returns the span of the bit patterns, as unsigned integers."""
    type = BOOL if span.type is BOOL else span.type.unsigned
    return _hull(type, [_bits(span.low, span.type), _bits(span.high, span.type)]).unless(span.has_both_signs)


def _from_patterns(patterns: Span, type: Type) -> Span:
    ends = [ranks(patterns.low, type), ranks(patterns.high, type)]
    return _hull(type, ends).unless((ends[0] < 0) != (ends[1] < 0))


def _bitwise(node: Node, *args: Span) -> Span:
    """The leading bits on which a span's ends agree are known. If the others pass unchanged, order is kept."""
    operation = partial(_apply, node)
    a, b = map(_patterns, args)
    free_a, free_b = (np.array([(1 << bits.bit_length()) - 1 for bits in s.low ^ s.high], object) for s in (a, b))
    if node.op == "xor":
        low, high = (a.low ^ b.low) & ~(free_a | free_b), (a.low ^ b.low) | free_a | free_b
    else:
        low, high = operation(a.low & ~free_a, b.low & ~free_b), operation(a.low | free_a, b.low | free_b)
    unchanged = b.is_single & (b.low & free_a == (free_a if node.op == "and" else 0))
    low, high = np.where(unchanged, operation(a.low, b.low), low), np.where(unchanged, operation(a.high, b.low), high)
    return _from_patterns(Span(a.type, low, high), node.type)
