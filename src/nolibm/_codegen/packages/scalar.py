"""The graph that a package runs for one number."""

from functools import reduce
from operator import or_

from nolibm._codegen.libm.kernels import STANDARDS, standard_for
from nolibm._codegen.libm.usual import out_of_reach, usual_path
from nolibm._codegen.packages import OPS
from nolibm._core.formats import Format
from nolibm._core.ir import Graph, Value, call, rare, trace
from nolibm._math import catalog


def scalar_graph(function: str, fmt: Format, ulp: float) -> Graph:
    """The function's usual path, as in the C library, with a call of the whole graph as its one rare path."""
    whole = catalog.graph(function, fmt, ulp=ulp, ops=OPS)
    if function not in STANDARDS:
        return whole
    standard = standard_for(function, ulp)
    guard, usual = out_of_reach(standard.reaches, fmt), usual_path(whole, standard, fmt)
    count = len(whole.outputs)

    def body(*inputs: Value) -> tuple[Value, ...]:
        values = (*guard.expand(*inputs), *usual.expand(*inputs))
        return rare(reduce(or_, values[:-count]), values[-count:], lambda: call(whole, *inputs))

    return whole.with_nodes_of(trace("", body, whole.input_types))
