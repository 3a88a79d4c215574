import math

import numpy as np
import pytest
from array_checks import assert_same_bits
from functions.samples import around, array, assert_within, each_op_set, each_tier, each_wide_format, uniform

import nolibm
from nolibm._core.formats import FORMATS
from nolibm._math.functions.arcsine.kernels import Fits

each_function = pytest.mark.parametrize("function", ["asin", "acos"])


@each_function
@each_wide_format
@each_op_set
def test_the_error_budget_holds_where_it_is_tightest(function, fmt, ops):
    """At the seam between the two series, where a result leaves its binade, and beside the branch points."""
    edges = [0.5, math.sin(0.5), math.sin(1), math.cos(1), math.cos(2), 1]
    x = np.concatenate([around(edges, fmt, 200), uniform(0.45, 0.55, fmt), 1 - np.exp2(-uniform(1, 52, fmt, 500))])
    assert_within(0.85, function, fmt, np.concatenate([x, -x]), ops=ops)


@each_wide_format
@each_op_set
@each_tier
def test_the_ends_of_the_domain(fmt, ops, ulp):
    past_one = 1 + float(np.finfo(fmt).eps)
    outside = [past_one, -past_one, 2, FORMATS[fmt].largest, -FORMATS[fmt].largest, math.inf, -math.inf, math.nan]
    x, nans = array([1, -1, 0.0, -0.0, *outside], fmt), [math.nan] * len(outside)
    right = math.pi / 2
    assert_same_bits(nolibm.asin(x, ops=ops, ulp=ulp), array([right, -right, 0.0, -0.0, *nans], fmt))
    assert_same_bits(nolibm.acos(x, ops=ops, ulp=ulp), array([0.0, math.pi, right, right, *nans], fmt))


@each_wide_format
def test_the_rough_inverse_of_the_root_is_within_its_bound(fmt):
    w = np.exp2(-uniform(0, 30, fmt))
    mirror = array([Fits.arcsine(FORMATS[fmt]).mirror], fmt)
    unsigned = f"u{w.itemsize}"
    estimate = (mirror.view(unsigned) - w.view(unsigned)).view(fmt)
    assert abs(2 * w * estimate - 1).max() < 0.051
