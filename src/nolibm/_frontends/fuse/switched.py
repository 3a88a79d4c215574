"""The graphs of the complex operations that the switches take over. They are traced as a fused function's are."""

from collections.abc import Callable, Sequence
from typing import Any

from nolibm._core.formats import Type
from nolibm._core.ir import Accuracy, Graph
from nolibm._frontends.fuse.formula import lower
from nolibm._frontends.fuse.trace import Trace
from nolibm._runtime.call import runnable_ops
from nolibm._runtime.mode import default_mode


def switched_graph(body: Callable[..., Any], types: Sequence[Type], ulp: float) -> Graph:
    """`body` takes the trace and the operands. A function that cannot keep the bound keeps its own."""
    with default_mode():
        trace = Trace("switched", types)
        trace.accuracy = Accuracy(ulp)
        return lower(trace.finish(body(trace, *trace.arguments)).formula, runnable_ops("standard"))
