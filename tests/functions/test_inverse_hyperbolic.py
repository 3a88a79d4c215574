import math

import numpy as np
import pytest
from array_checks import assert_same_bits
from functions.samples import around, array, assert_within, each_op_set, each_wide_format, uniform

import nolibm
from nolibm._core.formats import FORMATS

SEAMS = np.arange(0.5, 4) * math.log(2)  # the logarithms at which k changes


@each_wide_format
@each_op_set
@pytest.mark.parametrize(("function", "inverse"), [("asinh", np.sinh), ("acosh", np.cosh)])
def test_seams_small_results_and_the_square_s_overflow(function, inverse, fmt, ops):
    edges = [*inverse(SEAMS), *inverse([0.25, 0.5, 1]), 2.0**12, 2.0**26.5, 2.0**60, 2.0**64]
    results = np.concatenate([uniform(0, 1.2, fmt), np.exp2(-uniform(0, 60, fmt, 1000))]).astype(float)
    assert_within(0.9, function, fmt, np.concatenate([around(edges, fmt, 100), array(inverse(results), fmt)]), ops=ops)


@each_wide_format
@each_op_set
def test_atanh_at_its_seams_and_beside_the_pole(fmt, ops):
    x = [around([0.25, 0.5, *np.tanh(SEAMS / 2), 1], fmt, 200), uniform(0, 1, fmt), 1 - np.exp2(-uniform(1, 52, fmt))]
    assert_within(0.8, "atanh", fmt, np.concatenate(x), ops=ops)


@each_wide_format
@each_op_set
def test_the_ends_of_the_domains(fmt, ops):
    step, least, nan, inf = float(np.finfo(fmt).eps), FORMATS[fmt].smallest, math.nan, math.inf
    for function, x, right in (
        (nolibm.asinh, [-0.0, least, -3 * least, -inf], [-0.0, least, -3 * least, -inf]),
        (nolibm.acosh, [1, 1 - step, -0.0, -2, -inf, inf], [0.0, nan, nan, nan, nan, inf]),
        (nolibm.atanh, [-0.0, least, 1, -1, 1 + step, -inf], [-0.0, least, inf, -inf, nan, nan]),
    ):
        assert_same_bits(function(array(x, fmt), ops=ops), array(right, fmt))


def test_the_largest_float_does_not_overflow():
    assert nolibm.arcsinh(1.7976931348623157e308) == nolibm.arccosh(1.7976931348623157e308) == 710.475860073944
