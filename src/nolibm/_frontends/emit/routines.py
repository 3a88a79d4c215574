"""Turning what a caller names into the graphs to emit, each under an identifier."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from nolibm._codegen.routine import Routine, identifier
from nolibm._codegen.target import Target
from nolibm._core.errors import OperandError, RequestError
from nolibm._core.formats import COMPLEX128, FLOAT64, Complex, Format, Type, parse_format, parse_number_type
from nolibm._core.ir import Graph, OpSet, parse_ops
from nolibm._core.ir.structure import replace_nodes
from nolibm._core.legalize import missing_features
from nolibm._math import catalog
from nolibm._math.emulation import legalize
from nolibm._math.functions import COMPLEX, FUNCTIONS

MAX_ROUTINES = 512
MAX_PREFIX = 64
MAX_OPERANDS = 126  # with the count, the 127 parameters that C guarantees
_MAX_BRANCHES = 100  # the time to schedule them grows with the square of their number


def parse_prefix(prefix: object) -> str:
    """The text that begins every emitted name. `my` and `my_` both give `my_`."""
    if not isinstance(prefix, str) or not re.fullmatch(rf"[A-Za-z_]\w{{0,{MAX_PREFIX - 1}}}", prefix, re.ASCII):
        raise RequestError(
            f"the prefix {str(prefix)[: 2 * MAX_PREFIX]!r} is no identifier; "
            f"use up to {MAX_PREFIX} ASCII letters, digits and underscores, not beginning with a digit"
        )
    return prefix.removesuffix("_") + "_"


def collect_graphs(
    functions: list[Any],
    formats: list[Any],
    target: Target,
    ops: object,
    without: Sequence[str],
    accuracy: dict[str, Any],
) -> list[Graph]:
    """A graph for every function in every format."""
    formats = [None if item is None else parse_number_type(item) for item in formats]
    requests = [request for item in functions for request in _requests(item, formats)]
    if not 1 <= len(requests) <= MAX_ROUTINES:
        raise RequestError(f"emit takes 1 to {MAX_ROUTINES} functions, counting each format, not {len(requests)}")
    asked = None if ops is None else parse_ops(ops)
    graphs = [_graph(each, fmt, target, asked, without, accuracy) for each, fmt in requests]
    for graph in graphs:
        if (count := len(graph.input_types) + len(graph.outputs)) > MAX_OPERANDS:
            raise RequestError(f"this graph has {count} inputs and outputs; the limit is {MAX_OPERANDS}")
    return graphs


def name_routines(graphs: Iterable[Graph], prefix: str) -> list[Routine]:
    """Name each graph PREFIX_FUNCTION_FORMAT. A repeated graph is dropped, and another of the same name is numbered."""
    routines: dict[str, Routine] = {}
    for graph in dict.fromkeys(graphs):
        stem = identifier(graph.function)
        names = (f"{prefix}{stem}{f'_{k}' if k > 1 else ''}_{_format_of(graph)}" for k in range(1, len(routines) + 2))
        name = next(name for name in names if name not in routines)
        routines[name] = Routine(name, graph)
    return list(routines.values())


def limit_branches(graph: Graph) -> Graph:
    """A graph with very many rare paths evaluates both sides of each, which gives the same bits."""
    if sum(len({node.args[0] for node in each.nodes if node.rare}) for each in (*graph.bodies, graph)) <= _MAX_BRANCHES:
        return graph
    return replace_nodes(graph, lambda node, _: node._replace(rare=False))


def _requests(item: object, formats: list[Any]) -> list[tuple[Any, Any]]:
    """Returns a function in each format.

    The word "all" stands for the real functions that are not special, or in a complex type for the complex.
    """
    if not (isinstance(item, str) and item.strip().lower() == "all"):
        return [(item, fmt) for fmt in formats]
    real = {name: function for name, function in FUNCTIONS.items() if not function.special}
    everything = ((name, fmt) for name in {**real, **COMPLEX} for fmt in formats)
    return [(name, fmt) for name, fmt in everything if name in (COMPLEX if isinstance(fmt, Complex) else real)]


def _format_of(graph: Graph) -> Type:
    types = (*graph.operand_types, *graph.result_types)
    return next((type for kind in ("complex", "float") for type in types if type.kind == kind), types[0])


def _graph(
    function: Any,
    fmt: Format | Complex | None,
    target: Target,
    ops: OpSet | None,
    without: Sequence[str],
    accuracy: dict[str, Any],
) -> Graph:
    given = [name for name, value in accuracy.items() if value is not None]
    if not isinstance(function, str | Graph) and not callable(getattr(function, "graph", None)):
        raise OperandError(
            f"emit takes a function's name, a Graph, a fused function or a fit, not {type(function).__name__}"
        )
    if given and not isinstance(function, str):
        raise RequestError(f"{given[0]} applies to a function's name; a graph's accuracy was fixed when it was made")
    if isinstance(function, Graph):
        if fmt not in (None, _format_of(function)):
            raise RequestError(f"this graph is in {_format_of(function)}, not {fmt}; leave the format out")
        return _adapt(function, target, ops, without)
    if fmt is None:
        if getattr(function, "format", None) is None or isinstance(function, str):
            raise RequestError("emit needs a format after the function, such as float32")
        fmt = parse_format(function.format)
    ops = (ops or target.default_ops(fmt.part if isinstance(fmt, Complex) else fmt)).without(*without)
    if isinstance(function, str):
        return catalog.graph(function, fmt, ops=ops, **accuracy)
    graph = function.graph(fmt.name, ops=ops)
    if not isinstance(graph, Graph):
        raise OperandError(f"{type(function).__name__}.graph returned {type(graph).__name__}, not a Graph")
    return graph


def _adapt(graph: Graph, target: Target, ops: OpSet | None, without: Sequence[str]) -> Graph:
    """A graph keeps its bits. Only a fit is made anew, where the op set or the target would have to emulate it."""
    asked, fmt = (ops or graph.ops or OpSet.STANDARD).without(*without), _format_of(graph)
    # A target that is not even sure of int64 is a shader, which runs all that it leaves out in soft-float.
    emulated = target.optional if "int64" in target.optional and fmt not in (FLOAT64, COMPLEX128) else target.lacking
    able = asked if ops else asked.without(*emulated)
    if missing_features(graph, able):
        from nolibm._analysis.fit import refit

        if (refitted := refit(graph, able)) is not None:
            return refitted
    return legalize(graph, asked) if ops or without else graph
