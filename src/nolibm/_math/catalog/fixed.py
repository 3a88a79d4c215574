"""The graph of a function of two arguments, one of which is a constant."""

from dataclasses import replace

from nolibm._core.ir import Accuracy, Graph, OpSet, Value, flatten, trace
from nolibm._core.ir.interpreter import fold_constants
from nolibm._core.ir.structure import retrace
from nolibm._core.locking import COMPILE_LOCK
from nolibm._math.catalog import build
from nolibm._math.emulation import legalize
from nolibm._math.functions import FUNCTIONS


def with_constant(graph: Graph, position: int, value: float) -> Graph:
    """Returns a library graph as a function of its other argument, with the same bound.

    The family may have a formula for that constant. If not, the graph's operations on it are done now, which changes
    no bit.
    """
    function, ops = FUNCTIONS[graph.function], graph.ops or OpSet.STANDARD
    formula = function.table("fixed", "FIXED").get(function.name) if position == 1 else None
    ulp = graph.accuracy.ulp if graph.accuracy else None

    def library(name: str, x: Value) -> Value:
        return build(FUNCTIONS[name], x.format, Accuracy(ulp), ops).expand(x)[0]

    def body(x: Value) -> Value:
        if formula and ulp and (result := formula(x, value, library, ulp)) is not None:
            return result  # type: ignore[no-any-return]
        return graph.expand(*((x, x.const(value)) if position == 1 else (x.const(value), x)))[0]

    with COMPILE_LOCK:
        traced = flatten(trace(graph.function, body, graph.input_types[:1], ops))
        return legalize(replace(retrace(traced, fold_constants), accuracy=graph.accuracy), ops)
