import math

import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits
from functions.samples import around, array, assert_within, each_op_set, each_tier, each_wide_format

import nolibm
from nolibm._core.formats import FORMATS
from nolibm._core.ir import trace
from nolibm._core.ir.interpreter import interpret
from nolibm._math.blocks.doubleword import Double
from nolibm._math.blocks.exponential import exponential_of_double

STEPS = {"exp2": 1.0, "exp": math.log(2), "exp10": math.log10(2), "expm1": math.log(2)}
BUDGETS = {"exp2": 0.98, "exp": 0.95, "exp10": 0.95, "expm1": 0.9}
each_function = pytest.mark.parametrize("function", STEPS)


@each_function
@each_wide_format
@each_op_set
def test_budget_holds_where_the_reduced_argument_is_largest(function, fmt, ops):
    f = FORMATS[fmt]
    every = np.arange(f.emin - f.precision, f.emax + 1, f.bias // 127) + 0.5
    near_zero = np.arange(-f.precision - 3, f.precision + 3) + 0.5  # where expm1 cancels, or 1 - 2**-n rounds
    seams = np.r_[around(every * STEPS[function], fmt, 3), around(near_zero * STEPS[function], fmt, 12)]
    assert_within(BUDGETS[function], function, fmt, seams, ops=ops)


@each_function
@each_wide_format
@each_tier
@each_op_set
def test_overflow_underflow_and_the_switch_to_the_rare_path(function, fmt, ulp, ops):
    f, step = FORMATS[fmt], STEPS[function]
    edges = np.array([f.emax + 1, f.emax + 1.25, f.emax + 0.5, f.emin, f.emin - f.mantissa_bits, f.emin - f.precision])
    limits = np.array([math.floor(-f.emin * step), math.ceil((f.bias + f.precision) * step)])
    subnormal = array(np.linspace(f.emin - f.precision, f.emin, 300) * step, fmt)
    x = np.r_[around(np.r_[edges * step, limits, -limits], fmt, 20), subnormal]
    assert_within(ulp, function, fmt, x, ulp=ulp, ops=ops)


@each_wide_format
@each_tier
@each_op_set
def test_whole_powers_are_exact(fmt, ulp, ops):
    f = FORMATS[fmt]
    k = np.arange(f.emin - f.mantissa_bits, f.emax + 1)
    assert_same_bits(nolibm.exp2(array(k, fmt), ulp=ulp, ops=ops), array(np.ldexp(1.0, k), fmt))
    tens = [k for k in range(30) if 5**k < 2**f.precision]
    assert_same_bits(nolibm.exp10(array(tens, fmt), ulp=ulp, ops=ops), array([float(10**k) for k in tens], fmt))


@each_wide_format
@each_tier
@each_op_set
def test_expm1_returns_a_tiny_argument_and_saturates_at_minus_one(fmt, ulp, ops):
    f = FORMATS[fmt]
    sizes = [0.0, f.smallest, 3 * f.smallest, f.smallest_normal - f.smallest, f.smallest_normal, 1.5 * 2.0**-60]
    tiny = array([sign * size for size in sizes for sign in (1, -1)], fmt)
    assert_same_bits(nolibm.expm1(tiny, ulp=ulp, ops=ops), tiny)
    far = array([-0.7 * (f.precision + 2), -100, -1e5, -f.largest, -math.inf], fmt)
    assert_same_bits(nolibm.expm1(far, ulp=ulp, ops=ops), np.full_like(far, -1))


@pytest.mark.parametrize(("fmt", "most"), [("float32", 40), ("float64", 60)])
def test_minimal_exp2_is_small(fmt, most):
    assert nolibm.graph("exp2", fmt, ops="minimal").operations <= most


@pytest.mark.parametrize("base", ["2", "e"])
@each_wide_format
@pytest.mark.parametrize("ops", [nolibm.OpSet.STANDARD, nolibm.OpSet.MINIMAL], ids=str)
def test_a_double_word_exponent_counts_in_full(base, fmt, ops):
    f, rng = FORMATS[fmt], np.random.default_rng(0)
    graph = trace("power", lambda hi, lo: exponential_of_double(Double(hi, lo), base), [f, f], ops)
    hi = array(rng.uniform(f.emin + 1, f.emax, 2000) * (1 if base == "2" else math.log(2)), fmt)
    lo = array(rng.uniform(-1, 1, hi.size) * 2.0 ** (11 - f.precision), fmt)
    (result,) = interpret(graph, hi, lo)
    with gmpy2.context(precision=200):
        for a, b, y in zip(hi.tolist(), lo.tolist(), result.tolist(), strict=True):
            right = (gmpy2.exp2 if base == "2" else gmpy2.exp)(gmpy2.mpfr(a) + b)
            assert abs(y - right) < 0.8 * gmpy2.exp2(gmpy2.get_exp(right) - f.precision), (a, b)
    (far,) = interpret(graph, array([math.inf, -math.inf, 1e9, -1e9], fmt), array([math.nan] * 4, fmt))
    assert_same_bits(far, array([math.inf, 0, math.inf, 0], fmt))


@each_function
@each_tier
def test_both_ends_of_every_eighth(function, ulp):
    ends = (np.arange(-40, 40) + 0.5) / 8 * STEPS[function]
    assert_within(0.8 if ulp == 1 else ulp, function, "float64", around(ends, "float64", 30), ulp=ulp)
    assert_within(BUDGETS[function] if ulp == 1 else ulp, function, "float32", around(ends, "float32", 30), ulp=ulp)
