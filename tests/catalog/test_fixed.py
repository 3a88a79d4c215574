"""Graphs with one constant argument."""

import gmpy2
import numpy as np
import pytest

import nolibm
from nolibm._core.formats import FORMATS
from nolibm._core.ir.interpreter import interpret
from nolibm._math.catalog.fixed import with_constant
from nolibm._math.functions.power.fixed import LONGEST

OP_SETS = ["standard", "standard without fma div sqrt float64 int64"]


def arguments(fmt, exponent):
    """Special values, random patterns, and the neighbours of where the power overflows or stops being normal."""
    with gmpy2.context(precision=200):
        limits = (fmt.largest, fmt.smallest_normal, fmt.smallest)
        edges = [float(gmpy2.mpfr(limit) ** (1 / gmpy2.mpfr(exponent))) for limit in limits]
    random, word = np.random.default_rng(0), f"u{fmt.bits // 8}"
    with np.errstate(all="ignore"):
        near = (np.array(edges, fmt.dtype).view(word)[:, None] + np.arange(-8, 9).astype(word)).view(fmt.dtype)
        plain = np.array([0, 1, 2, np.inf, np.nan, fmt.smallest, fmt.largest, *random.uniform(0, 4, 100)], fmt.dtype)
        x = np.concatenate([near.ravel(), plain, np.frombuffer(random.bytes(100 * fmt.bits // 8), fmt.dtype)])
        return np.concatenate([x, -x])


def ops_for(format, ops):
    return ops.removesuffix(" float64 int64") if format == "float64" else ops


@pytest.mark.parametrize("ops", OP_SETS)
@pytest.mark.parametrize("format", ["float32", "float64"])
def test_every_short_power_keeps_pows_contract(format, ops):
    general = nolibm.graph("pow", format, ops=ops_for(format, ops))
    exponents = {y for n in range(-LONGEST, LONGEST + 1) for y in (n, n / 2) if n}
    graphs = {y: with_constant(general, 1, y) for y in sorted(exponents)}
    assert max(graph.operations for graph in graphs.values()) < general.operations
    x = np.concatenate([arguments(FORMATS[format], y) for y in graphs])
    y = np.repeat(np.array(list(graphs), format), x.size // len(graphs))

    def power(x, y):
        result = np.empty_like(x)
        for each in np.unique(y):
            (result[y == each],) = interpret(graphs[float(each)], x[y == each])
        return result

    report = nolibm.check("pow", format, of=power, inputs=(x, y), threads=1)
    assert report.passed, report


@pytest.mark.parametrize(("format", "exponent"), [("float16", 3), ("float16", 4), ("bfloat16", 3), ("bfloat16", 6)])
def test_narrow_powers_are_correctly_rounded_on_every_input(format, exponent):
    x = np.arange(1 << 16, dtype=np.uint16).view(FORMATS[format].dtype)
    general = nolibm.graph("pow", format)
    graph = with_constant(general, 1, exponent)
    assert graph.operations < 16
    (result,), (expected,) = interpret(graph, x), interpret(general, x, exponent)
    with np.errstate(invalid="ignore"):
        assert ((result.view("u2") == expected.view("u2")) | (np.isnan(result) & np.isnan(expected))).all()


@pytest.mark.parametrize("ops", OP_SETS)
@pytest.mark.parametrize("format", ["float16", "float32", "float64"])
@pytest.mark.parametrize(("function", "position"), [("fmod", 1), ("remainder", 1), ("pow", 0)])
def test_other_constants_change_no_bit(function, position, format, ops):
    fmt, general = FORMATS[format], nolibm.graph(function, format, ops=ops_for(format, ops))
    for value in (3, fmt.round(-0.1), 0, fmt.smallest, fmt.largest, np.inf):
        with np.errstate(all="ignore"):
            x = np.concatenate([arguments(fmt, 3), np.arange(-99, 99, dtype=format) * fmt.dtype.type(value)])
        (result,) = interpret(with_constant(general, position, value), x)
        (expected,) = interpret(general, *((x, value) if position else (value, x)))
        np.testing.assert_array_equal(result, expected)
        assert (np.signbit(result) == np.signbit(expected))[~np.isnan(result)].all()


def test_a_correctly_rounded_power_stays_the_general_one():
    general = nolibm.graph("pow", "float32", ulp=0.5)
    assert with_constant(general, 1, 3).operations > 100
