"""How many inputs leave a kernel's hot loop."""

from collections.abc import Sequence

import numpy as np

from nolibm._core.formats import Array
from nolibm._core.ir import Graph, flatten
from nolibm._core.ir.schedule import without_repairs
from nolibm._runtime.kernels import compile_graph


def rare_share(graph: Graph, inputs: Sequence[Array]) -> float:
    """Returns the share of the inputs for which some rare condition of the usual path holds."""
    usual = without_repairs(flatten(graph))
    if not (conditions := usual.outputs[len(graph.outputs) :]):
        return 0.0
    holds = compile_graph(Graph("rare", usual.nodes, conditions))(*inputs)
    return float(np.atleast_2d(holds).any(axis=0).mean())
