import math

import numpy as np
import pytest
from array_checks import assert_same_bits
from functions.samples import STANDARD, around, array, assert_within, each_op_set, each_wide_format, uniform

import nolibm
from nolibm._analysis.check.reference import correctly_rounded
from nolibm._core.formats import FORMATS
from nolibm._core.ir.interpreter import interpret
from nolibm._math import catalog

BUDGETS = {"float32": 0.9, "float64": 0.87}
HALF_STEPS = {"float32": 17 / 64, "float64": 3 / 256}


@each_wide_format
@each_op_set
def test_budget_holds_at_both_ends_of_every_row(fmt, ops):
    half = HALF_STEPS[fmt]
    seams = around(np.arange(half, 6.1, half), fmt, 100 if fmt == "float32" else 4)
    x, shorter = np.r_[seams, uniform(0, 8 * half, fmt)], fmt == "float32" and "fma" in ops
    assert_within(0.96 if shorter else BUDGETS[fmt], "erf", fmt, x, ops=ops)
    assert_within(3.5, "erf", fmt, x, ops=ops, ulp=3.5)


@each_wide_format
@each_op_set
def test_the_correction_may_underflow_before_the_result_does(fmt, ops):
    f = FORMATS[fmt]
    x = np.r_[uniform(0, 32 * f.smallest_normal, fmt, 2000), array(np.arange(40) * f.smallest, fmt)]
    assert_within(BUDGETS[fmt], "erf", fmt, x, ops=ops)


@each_wide_format
@each_op_set
def test_erf_is_odd_and_reaches_one_without_passing_it(fmt, ops):
    x = np.r_[uniform(0, 7, fmt, 50_000), array([0.0], fmt)]
    y = nolibm.erf(x, ops=ops)
    assert_same_bits(nolibm.erf(-x, ops=ops), -y)
    assert y.max() == 1
    far = array([6, 1e10, FORMATS[fmt].largest, math.inf], fmt)
    assert_same_bits(nolibm.erf(far, ops=ops), np.ones_like(far))


@pytest.mark.parametrize(
    ("fmt", "kind", "step"),
    [("float32", "avx2", 17 / 32), ("float32", "avx512", 33 / 128), ("float64", "avx2", 3 / 256)],
)
def test_a_first_stage_rounds_correctly_where_its_rows_meet_and_its_low_word_underflows(fmt, kind, step):
    f = FORMATS[fmt]
    tiny = f.smallest_normal * 1.1 ** np.arange(-100, 16 * f.precision)
    x = np.r_[around(np.arange(step / 2, 6.1, step), fmt, 2), array([*tiny, 0.0, f.largest, math.inf], fmt)]
    x = np.r_[x, -x]
    (y,) = interpret(catalog.graph("erf", f, ulp=0.5, ops=STANDARD._on(kind)), x)
    assert_same_bits(y, correctly_rounded("erf", f, x))
