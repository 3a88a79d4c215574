"""A function's slow path as one C function, which its graphs for both formats and all directions call.

It is most of each graph, so this halves the time that they take to compile.
"""

from dataclasses import replace
from functools import cache

from nolibm._codegen.libm.kernels import UNFUSED
from nolibm._core.formats import FLOAT64, UINT32
from nolibm._core.ir import Graph, Node, Value, trace
from nolibm._core.ir.structure import retrace
from nolibm._math.blocks.formula import Stages
from nolibm._math.catalog.directed import directed_results
from nolibm._math.catalog.selector import stages
from nolibm._math.functions import FUNCTIONS
from nolibm._math.functions.recipe import Setting


@cache
def slow_path_of(function: str) -> Graph:
    record = FUNCTIONS[function]
    return slow_path(function, stages(record, record.formula[0], Setting.of(FLOAT64, UNFUSED)), record.arity)


def slow_path(function: str, own: Stages, arity: int) -> Graph:
    """The graph of the slow path's words, power of two and sign, apart from any that a quicker stage has too."""

    def body(*inputs: Value) -> list[Value]:
        own.ordinary(*inputs), own.fast(*inputs)
        quicker = len(inputs[0].tracer.nodes)
        y = own._replace(formula=own.formula._replace(midpoints=None)).accurate(*inputs)
        values = [*y.value.words, y.field, y.sign() if callable(y.sign) else y.sign]
        return [x for x in values if x is not None and x.id >= quicker and x.node.args]

    return trace(f"{function}_slow", body, [FLOAT64] * arity, UNFUSED)


def calling(slow: Graph, graph: Graph) -> Graph:
    """The graph, with a call in the place of each node that is one of the slow path's outputs. No bit changes."""
    arity = len(slow.input_types)

    def side_by_side(*inputs: Value) -> list[Value]:
        wide = [x.cast(FLOAT64) for x in inputs[:arity]]
        return [*wide, *slow.expand(*wide), *graph.expand(*inputs)]

    both = trace("", side_by_side, graph.input_types)
    nodes, count = list(both.nodes), arity + len(slow.outputs)
    for k, i in enumerate(both.outputs[arity:count]):
        nodes[i] = Node("call", nodes[i].type, both.outputs[:arity], position=k, callee=slow)
    return retrace(replace(graph, nodes=tuple(nodes), outputs=both.outputs[count:]))


def directed_graph(function: str) -> Graph:
    """The float64 graph of two arguments and a direction. It serves float32 too, and every processor and bound."""
    record = FUNCTIONS[function]

    def body(x: Value, y: Value, toward: Value) -> Value:
        return directed_results(record, UNFUSED, toward, *(x, y)[: record.arity])[0]

    return calling(slow_path_of(function), trace(function, body, [FLOAT64, FLOAT64, UINT32], UNFUSED))
