"""Removing from a graph what a promise about its inputs rules out. Inside the domain, no bit changes."""

import math
from itertools import pairwise, product

import numpy as np

from nolibm._core.formats import BOOL, Format
from nolibm._core.ir import Graph, Node, Tracer, Value
from nolibm._core.ir.schedule import ancestors
from nolibm._core.ir.structure import flatten
from nolibm._math.catalog.intervals import Span, analyse, compare, ranks

_CUTS = {1: 12, 2: 3, 3: 1}  # by the number of arguments; more boxes give tighter spans
_MOST_UNROLLED = 2000  # operations; beyond that, unrolling would cost more than a domain saves


def ends_in(fmt: Format, domain: tuple[float, float]) -> tuple[float, float]:
    """Returns the least and greatest input. The ends are rounded, so that float32(0.1) counts as inside (0, 0.1)."""
    top = math.inf if fmt.has_infinity else fmt.largest
    low, high = (fmt.round(min(max(end, -top), top)) for end in domain)
    return low or -0.0, high or 0.0


def restrict(graph: Graph, fmt: Format, domain: tuple[float, float]) -> Graph:
    """Returns the graph for float arguments that all lie in the domain. A long one with loops stays as it is."""
    if graph.operations > _MOST_UNROLLED and any(node.op == "loop" for node in graph.every_node()):
        return graph
    boxes = zip(_boxes(fmt, ends_in(fmt, domain), len(graph.input_types)), graph.input_types, strict=True)
    return specialise(graph, [x._replace(type=type).unless(np.full(len(x.low), type is not fmt)) for x, type in boxes])


def specialise(graph: Graph, inputs: list[Span]) -> Graph:
    """Returns the graph for arguments that lie in one of these boxes, with its calls and loops flattened."""
    graph = flatten(graph)
    spans, guards = analyse(graph, inputs), _feeding_conversions(graph)
    tracer = Tracer()
    values: list[Value] = []
    for i, node in enumerate(graph.nodes):
        args = [values[arg] for arg in node.args]
        bits, simpler = spans[i].constant, None
        if node.op != "input" and i not in guards:
            if bits is not None and not node.type.is_narrow:
                simpler = tracer.add(Node("const", node.type, bits=bits))
            elif args:
                simpler = _simplify(node, args, [spans[arg] for arg in node.args])
        values.append(tracer.copy(node, args) if simpler is None else simpler)
    return graph.with_nodes_of(tracer.finish(graph.function, [values[output] for output in graph.outputs]))


def _boxes(fmt: Format, ends: tuple[float, float], arity: int) -> list[Span]:
    """Cuts the domain at zero, before the infinities, and evenly both by rank and by value."""

    def rank(value: float) -> int:
        return int(ranks(np.array([fmt.encode(value)], object), fmt)[0])

    first, last = map(rank, ends)
    low, high = (min(max(end, -fmt.largest), fmt.largest) for end in ends)
    count = _CUTS[arity]
    cuts = {first, last + 1, 0, rank(-fmt.largest), rank(fmt.largest) + 1}
    cuts |= {first + (last - first) * k // count for k in range(count)}
    cuts |= {rank(fmt.round(low * (1 - k / count) + high * (k / count))) for k in range(1, count)}
    starts = sorted(cut for cut in cuts if first <= cut <= last + 1)
    pieces = [(start, stop - 1) for start, stop in pairwise(starts)]
    boxes = np.array(list(product(pieces, repeat=arity)), object)
    return [Span(fmt, boxes[:, k, 0], boxes[:, k, 1]) for k in range(arity)]


def _feeding_conversions(graph: Graph) -> set[int]:
    """Returns what a float-to-integer cast depends on.

    It stays, since such a cast may trap on an operand out of range.
    """
    operands = (node.args[0] for node in graph.nodes if node.op == "cast" and node.type.is_integer)
    return ancestors(graph, (i for i in operands if graph.nodes[i].type.kind == "float"), frozenset(), repairs=True)


def _simplify(node: Node, args: list[Value], spans: list[Span]) -> Value | None:
    """Returns the same value from fewer operations, where the operands' spans allow it."""
    match node.op:
        case "min" | "max":
            a, b = spans if node.op == "min" else spans[::-1]
            first_wins = compare("cmplt", a, b).constant
            return None if first_wins is None else args[1 - first_wins]
        case "abs":
            return args[0] if spans[0].low.min() >= 0 else None
        case "fma":
            return _simplify_fma(args, spans)
        case "add" | "mul" | "and" | "or" | "xor" if _is_neutral(node.op, spans[0], spans[1]):
            return args[1]
        case "add" | "mul" | "and" | "or" | "xor" | "sub" | "div" if _is_neutral(node.op, spans[1], spans[0]):
            return args[0]
    return None


def _is_neutral(op: str, operand: Span, other: Span) -> bool:
    type, bits = operand.type, operand.constant
    if bits is None:
        return False
    if op in ("mul", "div"):
        return bits == type.encode(1)
    if op == "and":
        return bits == (1 if type is BOOL else type.encode(-1))
    if type.kind != "float":
        return bits == 0
    # Adding +0 changes only -0.
    adds_negative_zero = bits == (0 if op == "sub" else type.sign_bit)
    return adds_negative_zero or (type.decode(bits) == 0 and not np.any((other.low < 0) & (other.high >= -1)))


def _simplify_fma(args: list[Value], spans: list[Span]) -> Value | None:
    """An fma whose product is exact is an addition, which may be of zero."""
    fmt = args[0].format
    a, b = (span.constant for span in spans[:2])
    if a is None or b is None or 0 not in (fmt.decode(a), fmt.decode(b)) or math.isnan(fmt.decode(a) * fmt.decode(b)):
        return None
    zero = ranks(np.array([(a ^ b) & fmt.sign_bit], object), fmt)
    return args[2] if _is_neutral("add", Span(fmt, zero, zero), spans[2]) else None
