"""Traces of kernels, and faults to plant in them."""

import math
from dataclasses import replace

from flint import arb

from nolibm._analysis.prove.cases import ProofError
from nolibm._analysis.prove.search import Search
from nolibm._analysis.prove.traces import trace_of
from nolibm._core.formats import FLOAT64
from nolibm._core.ir import OpSet
from nolibm._math.enclosures.boxes import Box, Region
from nolibm._math.functions import FUNCTIONS


def traced(name, fmt=FLOAT64, ulp=1, ops=OpSet.STANDARD, rounding=None):
    return trace_of(FUNCTIONS[name], fmt, ulp, ops, rounding)


def with_node(trace, i, **changes):
    return replace(trace, nodes=(*trace.nodes[:i], trace.nodes[i]._replace(**changes), *trace.nodes[i + 1 :]))


def with_claim(trace, kind, **changes):
    return replace(trace, claims=[c._replace(**changes) if isinstance(c, kind) else c for c in trace.claims])


def constant_near(trace, value):
    def distance(i):
        x = trace.format.decode(trace.nodes[i].bits)
        return 0 if x == value else abs(x - value) if math.isfinite(x) else math.inf

    return min((i for i in trace.live if trace.nodes[i][:2] == ("const", trace.format)), key=distance)


def bound(goal, box, limit=1.0):
    """Returns infinity if the search cannot come under the limit."""
    goal.aim = goal.enough = goal.limit = limit
    goal.extra_walks = 0
    try:
        return Search(goal, lambda *_: None).run([box])[0].bound
    except ProofError:
        return math.inf


def point(x, y=None):
    return Box(Region("", FLOAT64, other=None if y is None else (arb(y), arb(y))), arb(x), arb(x))


def altered(trace, value, factor):
    i = constant_near(trace, value)
    return with_node(trace, i, bits=FLOAT64.encode(FLOAT64.decode(trace.nodes[i].bits) * factor))
