import math
from fractions import Fraction

import numpy as np
import pytest
from array_checks import assert_same_bits
from functions.samples import around, array, assert_within, each_op_set, each_tier, each_wide_format, uniform

import nolibm
from nolibm._core.formats import FORMATS

each_function = pytest.mark.parametrize("function", ["sinpi", "cospi"])
with_and_without_fma = pytest.mark.parametrize("ops", ["standard", "minimal"])


def halves(fmt):
    """Counts of halves that the format holds: small ones, and some on each side of each power of two."""
    f = FORMATS[fmt]
    counts = {*range(12)}
    for exponent in range(f.emax + 2):
        step = 1 << max(exponent - f.precision, 0)
        counts |= {(1 << exponent) + k * step for k in range(-3, 7)}
    return sorted(k for k in counts if 0 <= k <= 2 * int(f.largest) and 2 * Fraction(f.round(Fraction(k, 2))) == k)


@pytest.mark.parametrize("fmt", FORMATS)
@with_and_without_fma
@each_tier
def test_every_multiple_of_a_half_is_exact(fmt, ops, ulp):
    """C23: sinpi(+-n) is +-0, and cospi(n + 1/2) is +0."""
    counts = halves(fmt)
    x = array([k / 2 for k in counts], fmt)
    sine, cosine = (array([(0, 1, 0, -1)[(k + phase) % 4] for k in counts], fmt) for phase in (0, 1))
    assert_same_bits(nolibm.sinpi(x, ops=ops, ulp=ulp), sine)
    assert_same_bits(nolibm.sinpi(-x, ops=ops, ulp=ulp), -sine)
    assert_same_bits(nolibm.cospi(x, ops=ops, ulp=ulp), cosine)
    assert_same_bits(nolibm.cospi(-x, ops=ops, ulp=ulp), cosine)


@each_function
@pytest.mark.parametrize("fmt", FORMATS)
@with_and_without_fma
def test_infinities_give_nan(function, fmt, ops):
    x = array([math.inf, -math.inf, math.nan], fmt)
    assert_same_bits(getattr(nolibm, function)(x, ops=ops), array([math.nan] * 3, fmt))


@each_function
@each_wide_format
@with_and_without_fma
@each_tier
def test_the_error_budget_holds_at_the_peaks(function, fmt, ops, ulp):
    """The roundings are largest there, and must not carry the result past 1."""
    peak = 0.5 if function == "sinpi" else 0
    x = np.concatenate([around([0.25, 0.5, 1], fmt, 300), peak + uniform(-0.26, 0.26, fmt), uniform(-3e-4, 3e-4, fmt)])
    assert_within(0.92 if ulp == 1 else 3.3, function, fmt, x, ops=ops, ulp=ulp)


@each_wide_format
@each_op_set
def test_sinpi_where_the_low_word_underflows(fmt, ops):
    x = np.exp2(uniform(-FORMATS[fmt].precision, 8, fmt)) * array(FORMATS[fmt].smallest_normal, fmt)
    assert_within(0.97, "sinpi", fmt, np.concatenate([x, -x]), ops=ops)


@each_wide_format
@each_op_set
def test_tanpi_has_c23s_signs_and_is_exact_at_the_quarters(fmt, ops):
    odd, inf = 2.0 ** np.finfo(fmt).nmant + 1, np.inf
    x = array([0, 0.25, 0.5, 0.75, 1, 1.5, 2, odd, 2 * odd, 1e30], fmt)
    right = array([0.0, 1, inf, -1, -0.0, -inf, 0.0, -0.0, 0.0, 0.0], fmt)
    assert_same_bits(nolibm.tanpi(np.concatenate([x, -x]), ops=ops), np.concatenate([right, -right]))
