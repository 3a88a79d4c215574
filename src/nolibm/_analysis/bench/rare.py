"""How many inputs leave a kernel's hot loop."""

from collections.abc import Sequence

import numpy as np

from nolibm._core.formats import BOOL, UINT32, Array
from nolibm._core.ir import Graph, Node, flatten
from nolibm._core.ir.schedule import usual_nodes
from nolibm._runtime.kernels import compile_graph


def rare_share(graph: Graph, inputs: Sequence[Array]) -> float:
    """Returns the share of the inputs for which some rare condition of the usual path holds."""
    graph = flatten(graph)
    nodes = list(graph.nodes)
    conditions = {nodes[i].args[0] for i in usual_nodes(graph, graph.outputs) if nodes[i].rare}
    if not conditions:
        return 0.0
    either, *others = sorted(conditions)
    for condition in others:
        nodes.append(Node("or", BOOL, (either, condition)))
        either = len(nodes) - 1
    nodes.append(Node("cast", UINT32, (either,)))
    taken = compile_graph(Graph("rare", tuple(nodes), (len(nodes) - 1,)))(*inputs)
    return float(np.mean(taken))
