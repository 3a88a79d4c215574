"""From a request to a legal graph."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from nolibm._catalog.selector import within_ulp
from nolibm._formats import Format, Type, parse_format
from nolibm._functions import Function, parse_function
from nolibm._functions.recipe import Setting
from nolibm._ir import Accuracy, Graph, OpSet, Value, maximum, minimum, parse_ops, trace
from nolibm._legalize import legalize

__all__ = ["build", "graph", "taking"]


def graph(
    function: str,
    format: object,
    *,
    ulp: float | None = None,
    ops: str | OpSet = "standard",
    atol: float | None = None,
    rtol: float | None = None,
    domain: tuple[float, float] | None = None,
) -> Graph:
    """The graph of primitive operations that computes a function in a format, under 1 ULP unless told otherwise.

    With `atol` or `rtol` in place of `ulp`, it is the cheapest whose error is within `atol + rtol * |true value|`.
    `domain=(low, high)` promises that every input lies there, and removes whatever only other inputs need.

    >>> nolibm.graph("exp2", "float32", ops="minimal").to_json()[:25]
    '{"format": "nolibm-graph"'
    """
    accuracy = Accuracy.parse(ulp, atol, rtol, domain)
    return build(parse_function(function), parse_format(format), accuracy, parse_ops(ops))


@lru_cache(maxsize=512)
def build(function: Function, fmt: Format, accuracy: Accuracy, ops: OpSet) -> Graph:
    """The modules for tolerances and domains are imported late, so that a default call does not wait for them."""
    if accuracy.ulp is None:
        from nolibm._catalog.tolerance import within_tolerance

        return legalize(within_tolerance(function, fmt, accuracy, ops), ops)
    traced = within_ulp(function, Setting.of(fmt, ops), accuracy.ulp)
    if accuracy.domain and traced.accuracy:
        from nolibm._catalog.domain import restrict

        stated = replace(traced.accuracy, domain=accuracy.domain)
        traced = replace(restrict(traced, fmt, accuracy.domain), accuracy=stated)
    return legalize(traced, ops)


def taking(built: Graph, types: Sequence[Type]) -> Graph:
    """A function's graph, for integer arguments that may be wider than its own. They saturate, and never wrap."""
    if tuple(types) == built.input_types:
        return built

    def saturated(n: Value, type: Type) -> Value:
        if n.type is type:
            return n
        below = minimum(type.sign_bit - 1, n)
        return (maximum(-type.sign_bit, below) if n.type.kind == "int" else below).cast(type)

    def body(*inputs: Value) -> tuple[Value, ...]:
        return inputs[0].tracer.inline(built, list(map(saturated, inputs, built.input_types)))

    return legalize(replace(trace(built.function, body, types), accuracy=built.accuracy), built.ops or OpSet.STANDARD)
