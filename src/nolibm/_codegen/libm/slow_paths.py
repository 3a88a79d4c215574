"""A function's slow path as one C function, which its graphs for both formats and all directions call.

It is most of each graph, so this halves the time that they take to compile.
"""

from functools import cache

from nolibm._codegen.libm.kernels import UNFUSED
from nolibm._core.formats import FLOAT64, UINT32
from nolibm._core.ir import Graph, Node, Tracer, Value, trace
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
    numbers: dict[Node, int] = {}  # equal computations get one number, in either graph

    def numbered(each: Graph) -> list[int]:
        own: list[int] = []
        for node in each.nodes:
            is_widened = node.op == "cast" and node.type is FLOAT64 and each.nodes[node.args[0]].op == "input"
            key = each.nodes[node.args[0]]._replace(type=FLOAT64) if is_widened else node
            own.append(numbers.setdefault(key.with_args([own[arg] for arg in key.args]), len(numbers)))
        return own

    in_slow, places = numbered(slow), {number: i for i, number in enumerate(numbered(graph))}
    tracer = Tracer()
    tracer.nodes = list(graph.nodes)
    for k, output in enumerate(slow.outputs):
        if (i := places.get(in_slow[output])) is not None:
            args = tuple(places[numbers[Node("input", FLOAT64, position=n)]] for n in range(len(slow.input_types)))
            tracer.nodes[i] = Node("call", graph.nodes[i].type, args, position=k, callee=slow)
    return graph.with_nodes_of(tracer.finish("", [Value(tracer, i) for i in graph.outputs]))


def directed_graph(function: str) -> Graph:
    """The float64 graph of two arguments and a direction. It serves float32 too, and every processor and bound."""
    record = FUNCTIONS[function]

    def body(x: Value, y: Value, toward: Value) -> Value:
        return directed_results(record, UNFUSED, toward, *(x, y)[: record.arity])[0]

    return calling(slow_path_of(function), trace(function, body, [FLOAT64, FLOAT64, UINT32], UNFUSED))
