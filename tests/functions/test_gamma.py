import math

import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits
from functions.samples import around, array, assert_within, each_wide_format, uniform

import nolibm

each_main_op_set = pytest.mark.parametrize("ops", ["standard", "minimal"])


def negative_zeros():
    """By bisection between each pole and the middle of its interval."""
    with gmpy2.context(precision=100):
        for k in range(36):
            near, far = gmpy2.mpfr(-2 - (k + 1) // 2), gmpy2.mpfr(-2.5 - k // 2)
            for _ in range(90):
                middle = (near + far) / 2
                near, far = (middle, far) if gmpy2.lgamma(middle)[0] > 0 else (near, middle)
            yield float(near)


@each_wide_format
@each_main_op_set
def test_lgamma_at_every_zero_and_at_the_edges_of_their_windows(fmt, ops):
    zeros = np.array([1, 2, *negative_zeros()])
    windows = zeros[:, None] + (zeros - np.rint(zeros))[:, None] * np.linspace(-0.1, 0.1, 150)
    x = [
        around(zeros, fmt, 30),
        array(windows.ravel(), fmt),
        uniform(-4, 7, fmt),
        around([0.625, 2.375, 5.875], fmt, 30),
    ]
    assert_within(0.9, "lgamma", fmt, np.concatenate(x), ops=ops)


@each_wide_format
@each_main_op_set
def test_tgamma_by_its_poles_and_to_overflow_and_underflow(fmt, ops):
    last = 35.04 if fmt == "float32" else 171.62
    x = [around(-np.arange(1, 1.2 * last // 1), fmt, 3), uniform(-1.1 * last, last + 1, fmt), around([last], fmt, 50)]
    assert_within(0.9, "tgamma", fmt, np.concatenate(x), ops=ops)


@each_main_op_set
def test_factorials_are_exact(ops):
    assert nolibm.tgamma(np.arange(1.0, 24), ops=ops).tolist() == [math.factorial(n) for n in range(23)]


@each_wide_format
def test_poles(fmt):
    inf, nan = math.inf, math.nan
    x = array([0.0, -0.0, -1, -(2.0**60), inf, -inf], fmt)
    assert_same_bits(nolibm.lgamma(x), array([inf] * 6, fmt))
    assert_same_bits(nolibm.tgamma(x), array([inf, -inf, nan, nan, inf, nan], fmt))
