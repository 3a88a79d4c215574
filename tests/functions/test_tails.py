import math

import numpy as np
import pytest
from array_checks import assert_same_bits
from functions.samples import array, assert_within, each_op_set, each_wide_format, uniform

import nolibm
from nolibm._core.formats import FORMATS
from nolibm._math.functions.tails.grid import Fits

# The argument at which each tail reaches the smallest normal number, in float32 and float64.
UNDERFLOW = {
    "erfc": (9.19, 26.54),
    "ndtr": (-12.95, -37.52),
    "gelu": (-13.14, -37.61),
    "softplus": (-87.3, -708.4),
    "silu": (-91.9, -715.0),
    "gelu_tanh": (-10.1, -21.2),
}
ACTIVATIONS = ["softplus", "silu", "gelu", "gelu_tanh"]


@each_wide_format
@pytest.mark.parametrize("ops", ["standard", "minimal"])
@pytest.mark.parametrize("function", UNDERFLOW)
def test_the_whole_tail_down_through_the_subnormals(function, fmt, ops):
    edge = UNDERFLOW[function][fmt == "float64"]
    x = np.concatenate([uniform(-1, 1, fmt), uniform(0, 1, fmt) * edge, uniform(0.98, 1.25, fmt) * edge])
    y = getattr(nolibm, function)(x, ops=ops)
    assert np.any((y != 0) & (abs(y) < FORMATS[fmt].smallest_normal)) and np.any(y == 0)
    assert_within(0.93, function, fmt, x, ops=ops)


@pytest.mark.parametrize(("function", "stored"), [("erfc", Fits.erfc_grid), ("ndtr", Fits.normal_grid)])
def test_where_the_rows_of_the_fine_grid_meet_and_where_it_ends(function, stored):
    grid = stored(FORMATS["float64"])
    ends = np.append((np.arange(len(grid.points)) + 0.5) / grid.density, grid.limit)
    x = np.concatenate([ends, np.nextafter(ends, 0), np.nextafter(ends, 99), grid.points])
    assert_within(0.93, function, "float64", np.append(x, -x))


@pytest.mark.parametrize("fmt", ["bfloat16", "float16", "float32", "float64"])
@pytest.mark.parametrize("options", [{}, {"ulp": 3.5}, {"atol": 1e-3, "rtol": 1e-2}], ids=str)
@pytest.mark.parametrize("function", ["silu", "gelu", "gelu_tanh"])
def test_a_gate_that_has_closed_gives_minus_zero(function, options, fmt):
    x, right = [-math.inf, -1000, -0.0, 0.0, 1000, math.inf], [-0.0, -0.0, -0.0, 0.0, 1000, math.inf]
    assert_same_bits(getattr(nolibm, function)(array(x, fmt), **options), array(right, fmt))


@pytest.mark.parametrize("function", [*ACTIVATIONS, "ndtr"])
def test_tolerances_are_kept_and_cost_less(function):
    strict = nolibm.graph(function, "float32").operations
    for bound in ({"atol": 1e-3}, {"atol": 1e-5}, {"rtol": 1e-3}):
        graph = nolibm.graph(function, "float32", **bound)
        assert nolibm.check(graph, samples=20_000, threads=1).passed
        assert graph.operations < strict or (function, *bound) == ("silu", "rtol")


@each_wide_format
@each_op_set
def test_logaddexp_where_the_sum_cancels(fmt, ops):
    limits = np.finfo(fmt)
    tiny = -np.exp2(uniform(limits.minexp - limits.nmant, 0, "float64", 2000))
    a = array(np.append(uniform(-0.7, 0, fmt, 2000), tiny), fmt).astype(float)
    b = np.log(-np.expm1(a)) + np.resize([0, 0, 0, 1e-12, -1e-8, 1e-6, 1e-4, -1e-2, 0.3, -0.6, 1], len(a))
    # The float32 pairs that cancel most, from a search of every greater argument.
    hardest = ["-0x1.44e756p-1 -0x1.82beccp-1", "-0x1.039ccap-8 -0x1.621f0cp+2", "-0x1.108a5ap-66 -0x1.6d7b18p+5"]
    a, b = np.column_stack([(a, b), *([float.fromhex(x) for x in pair.split()] for pair in hardest)])
    assert_within(0.95, "logaddexp", fmt, (array(a, fmt), array(b, fmt)), ops=ops)


def test_logaddexp_keeps_its_digits_beside_zero():
    assert nolibm.logaddexp(-0.5, -0.9327521295671886) == 4.964190929818499e-18


def test_logaddexp_at_the_ends():
    inf, big = math.inf, 1.7976931348623157e308
    a, b = np.array([[inf, inf], [-inf, -inf], [inf, -inf], [big, big], [-big, big], [5e-324, -inf], [math.nan, inf]]).T
    assert_same_bits(nolibm.logaddexp(a, b), np.array([inf, -inf, inf, big, big, 5e-324, math.nan]))


def test_no_option_price_is_negative():
    spot, strike, time, volatility = (
        np.random.default_rng(0).uniform([10, 10, 0.01, 0.05], [200, 200, 2, 0.6], (10**5, 4)).T
    )
    spread = volatility * np.sqrt(time)
    d = nolibm.log(spot / strike) / spread + spread / 2
    assert np.all(spot * nolibm.ndtr(d) - strike * nolibm.ndtr(d - spread) > -1e-300)
