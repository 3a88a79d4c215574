"""A graph's usual path, for arguments within reach: those that `Reach` describes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import product
from operator import or_

import numpy as np

from nolibm._codegen.libm.kernels import Reach, Standard
from nolibm._core.formats import BOOL, FLOAT32, FLOAT64, Format
from nolibm._core.ir import Graph, Node, Tracer, Value, flatten, trace
from nolibm._core.ir.schedule import usual_nodes
from nolibm._math.blocks.bits import is_outside
from nolibm._math.catalog.domain import specialise
from nolibm._math.catalog.intervals import Span


def usual_path(graph: Graph, standard: Standard, fmt: Format) -> Graph:
    """A graph without rare paths, and without the tests and clamps that the reach makes idle.

    Its outputs are some conditions, and then the results, which are right unless a condition holds. The analysis of
    ranges and the vector code both need straight lines, so calls and loops are flattened.
    """
    graph, tracer = flatten(graph), Tracer()
    inputs = [tracer.input(type, position) for position, type in enumerate(graph.input_types)]
    conditions = [standard.unless(*inputs)] if standard.unless else []
    values: dict[int, Value] = {}
    may_leave_range = standard.leaves_range
    for i in usual_nodes(graph, graph.outputs):
        node = graph.nodes[i]
        if node.rare:
            conditions += _alternatives(values[node.args[0]])
            values[i] = values[node.args[2]]
        else:
            args = [values[arg] for arg in node.args]
            if may_leave_range and node.op == "cast" and (args[0].type, node.type) == (FLOAT64, FLOAT32):
                # The edge sets errno. A binade to spare covers the neighbours that a rounding test narrows next.
                conditions.append(is_outside(abs(args[0]), 2 * fmt.smallest_normal, fmt.largest / 2))
                may_leave_range = False
            is_sum = node.op == "fma" and args[1].node == args[1].const(1).node  # an addition has the shorter latency
            values[i] = args[0] + args[2] if is_sum else tracer.copy(node, args)
    whole = tracer.finish(graph.function, [*conditions, *(values[i] for i in graph.outputs)])
    path = specialise(whole, _boxes(standard.reaches, fmt))
    tests = [i for i in dict.fromkeys(path.outputs[: len(conditions)]) if path.nodes[i] != Node("const", BOOL)]
    return replace(path, outputs=(*tests, *path.outputs[len(conditions) :]))


def without_single_stage(graph: Graph) -> Graph:
    """A correctly rounded float32 graph without its first stage, if that is in float32 words.

    Those fill twice the lanes of a vector. For one number, the float64 stage after them takes fewer operations.
    """
    last = graph.nodes[graph.outputs[0]]
    is_single = all(graph.nodes[i].type is not FLOAT64 for i in usual_nodes(graph, graph.outputs))
    return replace(graph, outputs=last.args[1:2]) if last.type is FLOAT32 and last.rare and is_single else graph


def out_of_reach(reaches: Sequence[Reach], fmt: Format) -> Graph:
    """The test of the reach for vectors, which compare only signed integers. It reads bits, and so raises no flag."""

    def beyond(x: Value, reach: Reach) -> Iterator[Value]:
        least, greatest = reach.sizes(fmt)
        size = x.signed_bits if reach.floor == 0 else x.signed_bits & fmt.sign_bit - 1
        yield size + (fmt.sign_bit - least) > greatest - least - 1 - fmt.sign_bit
        if reach.floor:
            yield (x.signed_bits ^ -fmt.sign_bit) > fmt.encode(-reach.floor) - 1

    def body(*inputs: Value) -> Value:
        return reduce(or_, (test for pair in zip(inputs, reaches, strict=True) for test in beyond(*pair)))

    return trace("reach", body, [fmt] * len(reaches))


def _alternatives(condition: Value) -> list[Value]:
    if condition.node.op != "or":
        return [condition]
    return [each for operand in condition.operands for each in _alternatives(operand)]


def _boxes(reaches: Sequence[Reach], fmt: Format) -> list[Span]:
    """The ranges of the arguments, with one box for each choice of signs."""

    def sides(reach: Reach) -> list[tuple[int, int]]:
        least, greatest = reach.sizes(fmt)
        deepest = greatest if reach.floor is None else fmt.encode(abs(reach.floor))
        return [(least, greatest - 1)] if reach.floor == 0 else [(least, greatest - 1), (~(deepest - 1), ~least)]

    boxes = np.array(list(product(*map(sides, reaches))), object)
    return [Span(fmt, boxes[:, k, 0], boxes[:, k, 1]) for k in range(len(reaches))]
