"""Traces of kernels, and faults to plant in them."""

import math
from dataclasses import replace

from nolibm._analysis.prove.traces import trace_of
from nolibm._core.formats import FLOAT64
from nolibm._core.ir import OpSet
from nolibm._math.functions import FUNCTIONS


def traced(name, fmt=FLOAT64, ulp=1, ops=OpSet.STANDARD):
    return trace_of(FUNCTIONS[name], fmt, ulp, ops)


def with_node(trace, i, **changes):
    return replace(trace, nodes=(*trace.nodes[:i], trace.nodes[i]._replace(**changes), *trace.nodes[i + 1 :]))


def with_claim(trace, kind, **changes):
    return replace(trace, claims=[c._replace(**changes) if isinstance(c, kind) else c for c in trace.claims])


def constant_near(trace, value):
    def distance(i):
        x = trace.format.decode(trace.nodes[i].bits)
        return 0 if x == value else abs(x - value) if math.isfinite(x) else math.inf

    return min((i for i in trace.live if trace.nodes[i][:2] == ("const", trace.format)), key=distance)
