import math

import numpy as np
import pytest
from array_checks import assert_same_bits
from functions.samples import around, array, assert_within, each_op_set, each_tier, each_wide_format, uniform

import nolibm
from nolibm._core.formats import FORMATS

BUDGETS = {"sinh": 0.87, "cosh": 0.75, "tanh": 0.58, "sigmoid": 0.87}
FUSED_FLOAT32 = {"tanh": 0.83}  # by rows
LN2 = math.log(2)


@pytest.mark.parametrize("function", BUDGETS)
@each_wide_format
@each_tier
@each_op_set
def test_budget_holds_for_every_n_at_which_both_exponentials_count(function, fmt, ulp, ops):
    """That takes in the cancellation at n = 1, and the few n for which 1 + t is rounded."""
    reach, step = FORMATS[fmt].precision + 4, LN2 / 2 if function == "tanh" else LN2
    seams = around((np.arange(-reach, reach) + 0.5) * step, fmt, 6)
    x = np.r_[seams, uniform(-reach * step, reach * step, fmt, 2000), uniform(step / 2, step, fmt, 500)]
    budgets = BUDGETS | (FUSED_FLOAT32 if fmt == "float32" and "fma" in ops else {})
    assert_within(budgets[function] if ulp == 1 else ulp, function, fmt, x, ulp=ulp, ops=ops)


@each_wide_format
def test_sigmoid_at_both_ends_of_every_eighth_its_clamp_and_its_rare_path(fmt):
    f = FORMATS[fmt]
    seams = [*(np.arange(-40, 40) + 0.5) / 8 * LN2, 0.75 * f.precision, 2 - math.floor(-f.emin * LN2)]
    assert_within(BUDGETS["sigmoid"], "sigmoid", fmt, around(seams, fmt, 20))


def test_tanh_at_both_ends_of_every_row():
    ends = (np.array([3, 4, 6, 8, 12, 16, 24]) - 2) / 3
    assert_within(FUSED_FLOAT32["tanh"], "tanh", "float32", around([*ends, 9.875], "float32", 500))


@pytest.mark.parametrize("function", ["sinh", "cosh"])
@each_wide_format
@each_tier
def test_the_switch_to_lowered_powers(function, fmt, ulp):
    edges = (FORMATS[fmt].bias - np.array([3.5, 3, 2.5])) * LN2
    assert_within(ulp, function, fmt, around(np.r_[edges, -edges], fmt, 40), ulp=ulp)


@pytest.mark.parametrize("function", ["sinh", "cosh"])
@each_wide_format
@each_tier
@each_op_set
def test_results_stay_finite_after_the_exponential_overflows(function, fmt, ulp, ops):
    edges = (FORMATS[fmt].emax + np.array([0.5, 1, 1.5, 2, 2.25, 3])) * LN2
    assert_within(ulp, function, fmt, around(np.r_[edges, -edges], fmt, 20), ulp=ulp, ops=ops)


@each_wide_format
@each_tier
@each_op_set
def test_sigmoid_underflows_gradually(fmt, ulp, ops):
    f = FORMATS[fmt]
    x = uniform((f.emin - f.precision - 3) * LN2, (f.emin + 2) * LN2, fmt, 1000)
    assert_within(ulp, "sigmoid", fmt, x, ulp=ulp, ops=ops)


@each_wide_format
@each_tier
@each_op_set
def test_symmetry_tiny_arguments_and_limits(fmt, ulp, ops):
    def evaluate(function, x):
        return getattr(nolibm, function)(x, ulp=ulp, ops=ops)

    f, x = FORMATS[fmt], uniform(-30, 30, fmt)
    tiny = array([0.0, -0.0, f.smallest, -3 * f.smallest, f.smallest_normal - f.smallest, -1.5 * 2.0**-60], fmt)
    for odd in ("sinh", "tanh"):
        assert_same_bits(evaluate(odd, -x), -evaluate(odd, x))
        assert_same_bits(evaluate(odd, tiny), tiny)
    assert_same_bits(evaluate("cosh", -x), evaluate("cosh", x))
    assert_same_bits(evaluate("cosh", tiny), np.ones_like(tiny))
    assert_same_bits(evaluate("sigmoid", tiny), np.full_like(tiny, 0.5))
    far = array([800, -800, f.largest, -f.largest, math.inf, -math.inf], fmt)
    assert_same_bits(evaluate("tanh", far), array([1, -1] * 3, fmt))
    assert_same_bits(evaluate("sigmoid", far), array([1, 0] * 3, fmt))
