"""The graph that a package runs for one number."""

from collections.abc import Callable
from functools import reduce
from operator import or_

from nolibm._codegen.libm.kernels import STANDARDS, standard_for
from nolibm._codegen.libm.usual import out_of_reach, usual_path
from nolibm._codegen.packages import OPS
from nolibm._core.formats import Format
from nolibm._core.ir import Graph, Node, Value, call, rare, trace
from nolibm._math import catalog
from nolibm._math.blocks.doubleword import two_product
from nolibm._math.functions import FUNCTIONS


def scalar_graph(function: str, fmt: Format, ulp: float, product_error: Callable[[Value, Value], Value]) -> Graph:
    """The function's usual path, as in the C library, with a call of the whole graph as its one rare path.

    Nothing on a usual path underflows, so the rounding error of each product is found exactly. Any exact method
    therefore gives the same bits, and `product_error` is the one that is quickest in the package's language.
    """
    whole = catalog.graph(function, fmt, ulp=None if FUNCTIONS[function].special else ulp, ops=OPS)
    if function not in STANDARDS:
        return whole
    standard = standard_for(function, ulp)
    guard, usual = out_of_reach(standard.reaches, fmt), usual_path(whole, standard, fmt)
    count = len(whole.outputs)

    def rule(node: Node, args: list[Value]) -> Value | None:
        factors = _factors(node, args)
        return None if factors is None else product_error(*factors)

    def body(*inputs: Value) -> tuple[Value, ...]:
        values = (*guard.expand(*inputs), *inputs[0].tracer.inline(usual, inputs, rule))
        return rare(reduce(or_, values[:-count]), values[-count:], lambda: call(whole, *inputs))

    return whole.with_nodes_of(trace("", body, whole.input_types, OPS))


def _factors(node: Node, args: list[Value]) -> tuple[Value, Value] | None:
    """The two factors, if the node is the low word of `two_product`. That ends by adding their low halves' product."""
    halves = args[1].operands if node.op == "add" and node.type.kind == "float" and args[1].node.op == "mul" else ()
    if not halves or any(half.node.op != "sub" for half in halves):
        return None
    a, b = (half.operands[0] for half in halves)
    return (a, b) if two_product(a, b).lo.id == a.tracer.copy(node, args).id else None
