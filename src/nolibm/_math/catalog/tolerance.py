"""Serving a tolerance: of the recipes whose bounds imply it, the one with the fewest operations."""

import math
from collections.abc import Callable
from dataclasses import replace
from decimal import ROUND_CEILING, Context, Decimal
from operator import itemgetter

from nolibm._core.errors import RequestError
from nolibm._core.formats import FLOAT64, Format
from nolibm._core.ir import Accuracy, Graph, OpSet
from nolibm._core.ir.nodes import LEAVES
from nolibm._core.ir.schedule import usual_nodes
from nolibm._core.ir.structure import flatten
from nolibm._core.legalize import missing_features
from nolibm._math.catalog.budget import Budget, Line
from nolibm._math.catalog.domain import ends_in, restrict
from nolibm._math.catalog.selector import choose, ladders, select, trace_recipe
from nolibm._math.functions import Function
from nolibm._math.functions.recipe import Setting, Ulps

_FINALISTS = 4  # a domain takes much the same from each graph, and restricting one takes longer than tracing it


def within_tolerance(function: Function, fmt: Format, accuracy: Accuracy, ops: OpSet) -> Graph:
    """Returns the graph, restricted to the domain and not yet legalised."""
    atol, rtol = accuracy.atol or 0.0, accuracy.rtol or 0.0
    low, high = ends = ends_in(fmt, accuracy.domain or (-math.inf, math.inf))
    s, budget = Setting.of(fmt, ops)._replace(tolerant=True, low=low, high=high), Budget(function, fmt, *ends)
    choices = select(function, s, lambda recipe: budget.least_rtol(budget.lines(recipe), atol) <= rtol)
    in_order = sorted(
        choices, key=lambda choice: (isinstance(choice.recipe.bound, Ulps), choice.recipe.working is FLOAT64)
    )
    graphs = sorted(dict.fromkeys(choice.graph() for choice in in_order), key=cost)
    if not graphs:
        choose(function, s, function.bound or 1)  # if the op set is what stands in the way, this says so
        raise RequestError(_refusal(function, s, accuracy, budget))
    if accuracy.domain:
        graphs = [restrict(graph, fmt, ends) for graph in graphs[:_FINALISTS]]
    return replace(min(graphs, key=cost), accuracy=accuracy)


def cost(graph: Graph) -> tuple[int, int]:
    """Returns the operations that every input needs, and then all of them.

    One that is wider than the inputs counts twice.

    It is taken before legalising, so that the choice, and so the bits, never depend on how operations are spelled.
    """
    graph, width = flatten(graph, ["call"]), max(graph.input_types[0].bits, 32)
    usual = (graph.nodes[i] for i in usual_nodes(graph, graph.outputs))
    free = LEAVES | {"bitcast"}
    return sum(1 + (n.type.bits > width) for n in usual if n.op not in free and not n.rare), graph.operations


def _refusal(function: Function, s: Setting, accuracy: Accuracy, budget: Budget) -> str:
    recipes = [recipe for ladder in ladders(function, s) for recipe in ladder]

    def best(name: str, other: str, given: float | None, least: Callable[[list[Line], float], float]) -> str:
        needs = sorted(((least(budget.lines(recipe), given or 0.0), recipe) for recipe in recipes), key=itemgetter(0))
        value = next(need for need, recipe in needs if not missing_features(trace_recipe(function, s, recipe), s.ops))
        return f"{name}={_rounded_up(value):g}" + (f" with {other}={given:g}" if given else "")

    atol, rtol = accuracy.atol, accuracy.rtol
    if rtol:
        choices = [best("rtol", "atol", atol, budget.least_rtol), best("atol", "rtol", rtol, budget.least_atol)]
    else:
        choices = [best("atol", "rtol", None, budget.least_atol), best("rtol", "atol", None, budget.least_rtol)]
    remedies = ["a narrower domain"] if atol else []
    if budget.fmt is not FLOAT64:
        remedies.append("a wider format")
    return (
        f"{function.name} in {budget.fmt} cannot stay {accuracy}; the best that it can is {', or '.join(choices)}"
        + (f". {' or '.join(remedies).capitalize()} may allow less" if remedies else "")
    )


def _rounded_up(value: float) -> float:
    """Rounds a value up to three digits, so that asking for the figure shown succeeds."""
    return float(Context(prec=3, rounding=ROUND_CEILING).plus(Decimal(value * (1 + 2.0**-40))))
