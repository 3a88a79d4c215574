"""Canaries: tiny graphs whose results change when a host compiler takes a liberty that nolibm's graphs forbid."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from nolibm._core import ir
from nolibm._core.errors import OperandError, RequestError
from nolibm._core.formats import FLOAT32, FLOAT64, INT32, UINT32, Format, parse_format
from nolibm._core.ir import OpSet, Value, fma, parse_ops, sqrt, trace, where
from nolibm._core.ir.interpreter import interpret
from nolibm._core.legalize import missing_features
from nolibm._frontends.api.graphs import Graph
from nolibm._math.emulation import legalize

_LANES = 64  # enough for a host's vectorised loop to run


class _Canary(NamedTuple):
    fault: str
    formula: str
    body: Callable[[Value, Value, Value], Value]
    inputs: tuple[float, float, float] | None = None  # None: values in [1, 2), whose roundings all differ


def canary(run: Callable[..., Any], format: object = "float32", *, ops: str | OpSet = "minimal") -> dict[str, str]:
    """The forbidden optimisations that a host compiler applies: each one's name, and an example. Empty if none.

    `run(graph, a, b, c)` must compile the graph as the host compiles any other, apply it to three equally long NumPy
    arrays of `format`, and return the results as an array. Every graph stays within `ops`.

    >>> flushing = lambda graph, *arrays: np.where(abs(y := graph(*arrays)) < 2.0**-126, 0 * y, y)
    >>> list(nolibm.canary(flushing))
    ['subnormals']
    """
    fmt, op_set = parse_format(format), parse_ops(ops)
    if fmt not in (FLOAT32, FLOAT64):
        raise RequestError(f"{fmt} is computed in float32; the formats with canaries are float32 and float64")
    if not callable(run):
        raise OperandError(f"canary needs a function run(graph, a, b, c), not {type(run).__name__}")
    if fmt is FLOAT64 and "float64" not in op_set:
        raise RequestError(f"the op set {op_set} has no float64")
    faults: dict[str, str] = {}
    for probe in _canaries(fmt):
        traced = trace("canary", probe.body, [fmt] * 3)
        if probe.fault in faults or missing_features(traced, op_set):
            continue
        if example := _difference(run, legalize(traced, op_set), _inputs(probe, fmt)):
            faults[probe.fault] = f"{probe.formula} {example}"
    return faults


def _canaries(fmt: Format) -> Iterator[_Canary]:
    whole, tiny, nan, inf = 2.0**fmt.mantissa_bits, fmt.smallest, math.nan, math.inf
    third, fifth = fmt.round(1 / 3), fmt.round(1 / 5)

    def test(condition: Callable[[Value], Value]) -> Callable[[Value, Value, Value], Value]:
        return lambda a, b, c: where(condition(a), b, c)

    yield _Canary("contraction", "a * b - c", lambda a, b, c: a * b - c)
    yield _Canary("reassociation", "(a + M) - M", lambda a, b, c: (a + whole) - whole)
    yield _Canary("reassociation", "b - ((a + b) - a)", lambda a, b, c: b - ((a + b) - a))
    yield _Canary("reassociation", "a + (b + c)", lambda a, b, c: a + (b + c))
    yield _Canary("reassociation", "(a + b) + (c + a)", lambda a, b, c: (a + b) + (c + a))
    yield _Canary("reassociation", "a * (b * c)", lambda a, b, c: a * (b * c))
    yield _Canary("reassociation", "(a * K) * L", lambda a, b, c: (a * third) * fifth)
    rounded = (third, fifth, fmt.round(third * fifth))
    yield _Canary("excess precision", "where(a * b != c, a, b)", lambda a, b, c: where(a * b != c, a, b), rounded)
    yield _Canary("signed zeros", "a + 0", lambda a, b, c: a + 0.0, (-0.0, 1.0, 1.0))
    yield _Canary("signed zeros", "a * 0", lambda a, b, c: a * 0.0, (-1.0, 1.0, 1.0))
    yield _Canary("signed zeros", "-a", lambda a, b, c: -a, (0.0, 1.0, 1.0))
    yield _Canary("finite math", "a * 0", lambda a, b, c: a * 0.0, (inf, 1.0, 1.0))
    yield _Canary("finite math", "a - a", lambda a, b, c: a - a, (inf, 1.0, 1.0))
    yield _Canary("finite math", "where(a != a, b, c)", test(lambda a: a != a), (nan, 1.0, 2.0))
    yield _Canary("finite math", "where(not a < 1, b, c)", test(lambda a: ~(a < 1)), (nan, 1.0, 2.0))
    yield _Canary("finite math", "where(a < inf, b, c)", test(lambda a: a < inf), (inf, 1.0, 2.0))
    yield _Canary("subnormals", "a * b", lambda a, b, c: a * b, (fmt.smallest_normal, 0.25, 1.0))
    yield _Canary("subnormals", "a * b", lambda a, b, c: a * b, (tiny, 2 * whole, 1.0))
    yield _Canary("subnormals", "where(0 < a, b, c)", test(lambda a: a > 0), (tiny, 1.0, 2.0))
    yield _Canary("integers", "where(i < i + 2**30, b, c) for i = int32(a)", test(_rises), (2.0**30, 1.0, 2.0))
    yield _Canary("integers", "int32(a) idiv 4", lambda a, b, c: a.cast(INT32).idiv(4).cast(fmt), (-5.5, 1.0, 1.0))
    unsigned = test(lambda a: a.cast(INT32).bitcast(UINT32) < 1)
    yield _Canary("integers", "where(uint32(int32(a)) < 1, b, c)", unsigned, (-1.0, 1.0, 2.0))
    yield _Canary("unfused fma", "fma(a, b, -c)", lambda a, b, c: fma(a, b, -c))
    yield _Canary("approximation", "a / b", lambda a, b, c: a / b)
    yield _Canary("approximation", "a / 3", lambda a, b, c: a / 3)
    yield _Canary("approximation", "sqrt(a)", lambda a, b, c: sqrt(a))


def _rises(a: Value) -> Value:
    """The test is false where the sum wraps; a host that takes signed overflow to be impossible folds it to true."""
    i = a.cast(INT32)
    return i < i + (1 << 30)


def _inputs(probe: _Canary, fmt: Format) -> np.ndarray[Any, Any]:
    if probe.inputs:
        return np.repeat(np.array(probe.inputs, fmt.dtype)[:, None], _LANES, axis=1)
    return np.asarray(1 + np.sqrt(np.arange(3 * _LANES) + 0.3) % 1, fmt.dtype).reshape(3, _LANES)


def _difference(run: Callable[..., Any], graph: ir.Graph, inputs: np.ndarray[Any, Any]) -> str | None:
    (expected,) = interpret(graph, *inputs)
    got = np.asarray(run(Graph.of(graph), *inputs.copy()))
    if got.shape != expected.shape or got.dtype != expected.dtype:
        raise OperandError(f"run must return {_LANES} values of {expected.dtype}, not shape {got.shape} of {got.dtype}")
    for right, found, abc in zip(expected.tolist(), got.tolist(), inputs.T.tolist(), strict=True):
        if repr(found) != repr(right):  # tells the zeros apart, and takes all NaNs as one
            return f"gave {found!r} in place of {right!r}, for a, b, c = {', '.join(map(repr, abc))}"
    return None
