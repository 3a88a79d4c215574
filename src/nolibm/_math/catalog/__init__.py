"""From a request to a legal graph."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from nolibm._core.formats import FLOAT64, Complex, Format, Type, parse_number_type
from nolibm._core.ir import Accuracy, Graph, OpSet, parse_ops
from nolibm._core.locking import COMPILE_LOCK
from nolibm._math.catalog.complex import build_complex, build_on_reals, complex_function
from nolibm._math.catalog.integers import taking
from nolibm._math.catalog.selector import choose, first_stages, ladders
from nolibm._math.emulation import legalize
from nolibm._math.functions import FUNCTIONS, Function, parse_name
from nolibm._math.functions.recipe import ROUNDED, Setting, Ulps

__all__ = ["best_ulp", "build", "build_for", "graph", "suited"]


def graph(
    function: str,
    format: object,
    *,
    ulp: float | None = None,
    ops: str | OpSet = "standard",
    atol: float | None = None,
    rtol: float | None = None,
    domain: tuple[float, float] | None = None,
    rounding: str | None = None,
) -> Graph:
    """Returns the graph of primitive operations for a function in a format, under 1 ULP unless told otherwise.

    With `atol` or `rtol` in place of `ulp`, it is the cheapest whose error is within `atol + rtol * |true value|`.
    `domain=(low, high)` promises that every input lies there, and removes whatever only other inputs need.
    `rounding` is "up", "down", "zero" or "nearest", and implies correct rounding.
    In complex64 and complex128, the graph takes and gives each complex number as its real and its imaginary part.

    >>> nolibm.graph("exp2", "float32", ops="minimal").to_json()[:25]
    '{"format": "nolibm-graph"'
    """
    accuracy = Accuracy.parse(ulp, atol, rtol, domain, rounding)
    name, fmt = parse_name(function), parse_number_type(format)
    is_default = ulp is None and rounding is None and accuracy.ulp
    if name in FUNCTIONS and not isinstance(fmt, Complex):
        if is_default:
            accuracy = replace(accuracy, ulp=best_ulp(FUNCTIONS[name], fmt, 1.0))
        return build(FUNCTIONS[name], fmt, accuracy, parse_ops(ops))
    record = complex_function(name)
    if not isinstance(fmt, Complex):
        return build_on_reals(record, fmt, accuracy, parse_ops(ops))
    if is_default:
        accuracy = Accuracy.parse(record.bound, domain=domain)
    return build_complex(record, fmt, accuracy, parse_ops(ops))


def best_ulp(function: Function, fmt: Format, ulp: float) -> float:
    """Returns the bound asked for, or else the least that the function offers: its own, or 1."""
    if function.bound and fmt is FLOAT64:
        return max(ulp, function.bound)
    if ulp >= 1 or fmt.is_narrow:
        return ulp
    with COMPILE_LOCK:
        offered = ladders(function, Setting.of(fmt, OpSet.STANDARD))
        return ulp if any(recipe.bound == ROUNDED for ladder in offered for recipe in ladder) else 1.0


def suited(function: Function, fmt: Format, accuracy: Accuracy, ops: OpSet, processor: str) -> OpSet:
    """Returns the op set that gives a request's bits soonest on a kind of processor.

    That is `ops` itself, unless the result is correctly rounded and that kind may have a graph of its own: one with a
    first stage, or in a 16-bit format one that is tuned on every input.
    """
    if accuracy.ulp is None or accuracy.domain or ops != OpSet.STANDARD:
        return ops
    if fmt.is_narrow:
        return ops._on(processor) if fmt.bits == 16 and function.arity == 1 and not function.special else ops
    if accuracy.ulp != ROUNDED.ulp:
        return ops
    with COMPILE_LOCK:
        return ops._on(processor) if first_stages(function, Setting.of(fmt, ops._on(processor))) else ops


@lru_cache(maxsize=512)
def build(function: Function, fmt: Format, accuracy: Accuracy, ops: OpSet) -> Graph:
    """The modules for other requests are imported late, so that a default call does not wait for them."""
    with COMPILE_LOCK:
        if accuracy.ulp is None:
            from nolibm._math.catalog.tolerance import within_tolerance

            return legalize(within_tolerance(function, fmt, accuracy, ops), ops)
        if accuracy.rounding:
            from nolibm._math.catalog.directed import directed_graph

            traced, kept = directed_graph(function, Setting.of(fmt, ops), accuracy.rounding), accuracy
        else:
            choice = choose(function, Setting.of(fmt, ops), accuracy.ulp)
            assert isinstance(choice.recipe.bound, Ulps)
            traced, kept = choice.graph(), Accuracy(choice.recipe.bound.ulp, domain=accuracy.domain)
        if accuracy.domain:
            from nolibm._math.catalog.domain import restrict

            traced = restrict(traced, fmt, accuracy.domain)
        return legalize(replace(traced, accuracy=kept), ops)


def build_for(function: Function, fmt: Format, types: Sequence[Type], accuracy: Accuracy, ops: OpSet) -> Graph:
    """Returns the graph in a format, for operands of these types, of which some may be integers."""
    built = build(function, fmt, accuracy, ops)
    if tuple(types) == built.input_types:
        return built
    with COMPILE_LOCK:
        return taking(function, built, types)
