import math
from functools import cache

import numpy as np
import pytest
from array_checks import assert_same_bits
from functions.samples import STANDARD, around, array, assert_within, each_op_set, each_tier, each_wide_format, uniform

import nolibm
from nolibm._analysis.check.reference import correctly_rounded
from nolibm._core.formats import FORMATS
from nolibm._math.functions.arctangent import by_rows

INF, NAN, PI = math.inf, math.nan, math.pi


def annex_f(fmt):
    """Rows of y, x and atan2(y, x) for y >= +0, with every class of finite number where the standard allows any."""
    f = FORMATS[fmt]
    rows = [(0.0, -0.0, PI), (0.0, 0.0, 0.0), (NAN, NAN, NAN), (NAN, 0.0, NAN), (NAN, -0.0, NAN), (0.0, NAN, NAN)]
    for v in (f.smallest, f.smallest_normal, 1.0, 3.0, f.largest):
        rows += [(0.0, -v, PI), (0.0, v, 0.0), (v, 0.0, PI / 2), (v, -0.0, PI / 2)]
        rows += [(v, -INF, PI), (v, INF, 0.0), (INF, v, PI / 2), (INF, -v, PI / 2)]
        rows += [(v, NAN, NAN), (NAN, v, NAN), (NAN, -v, NAN), (v, v, PI / 4), (v, -v, 3 * PI / 4)]
    rows += [(0.0, -INF, PI), (0.0, INF, 0.0), (INF, 0.0, PI / 2), (INF, -0.0, PI / 2)]
    rows += [(INF, -INF, 3 * PI / 4), (INF, INF, PI / 4), (INF, NAN, NAN), (NAN, INF, NAN), (NAN, -INF, NAN)]
    return [row for row in rows if f.has_infinity or INF not in map(abs, row)]


@pytest.mark.parametrize("fmt", FORMATS)
@each_op_set
def test_atan2_follows_annex_f(fmt, ops):
    y, x, right = (array(column, fmt) for column in zip(*annex_f(fmt), strict=True))
    assert_same_bits(nolibm.atan2(y, x, ops=ops), right)
    assert_same_bits(nolibm.atan2(-y, x, ops=ops), -right)


@each_wide_format
def test_the_loose_atan2_follows_annex_f(fmt):
    rows = [(y, x, angle) for y, x, angle in annex_f(fmt) if not 0 < y == abs(x) < INF]  # the others are not in it
    y, x, right = (array(column, fmt) for column in zip(*rows, strict=True))
    assert_same_bits(nolibm.atan2(y, x, ulp=3.5), right)
    assert_same_bits(nolibm.atan2(-y, x, ulp=3.5), -right)


@each_wide_format
@each_op_set
def test_atan_keeps_its_error_budget_at_the_seams(fmt, ops):
    x = np.concatenate([around([0.25, 0.5, 1, 2, 4, math.tan(0.25)], fmt, 200), uniform(0.24, 0.26, fmt)])
    assert_within(0.93 if ops == STANDARD else 0.62, "atan", fmt, np.concatenate([x, -x]), ops=ops)


@each_wide_format
@each_tier
def test_atan_at_both_ends_of_every_row(fmt, ulp):
    ends = (np.array([3, 4, 6, 8, 12, 16, 24]) - by_rows.START) / by_rows.STRETCH
    far = 2.0 ** (2 * FORMATS[fmt].precision)
    x = np.r_[around([*ends, 0.125, far], fmt, 300), np.tan(uniform(0, PI / 2, fmt)), uniform(0.12, 0.3, fmt)]
    assert_within(0.93 if ulp == 1 else ulp, "atan", fmt, np.r_[x, -x], ulp=ulp)


@each_wide_format
@each_op_set
@each_tier
def test_atan2_at_every_scale(fmt, ops, ulp):
    """The sum of the arguments may overflow and their remainder may underflow, in each quadrant."""
    f, rng = FORMATS[fmt], np.random.default_rng(0)
    exponents = np.resize(np.r_[f.emin - f.mantissa_bits : f.emax + 1, [f.emax] * 50], 5000)
    mantissas = rng.uniform(1, 1.99, (2, 5000)) * rng.choice([-1, 1], (2, 5000))
    y, x = array(np.ldexp(mantissas, exponents - rng.integers(0, 3, (2, 5000))), fmt)
    assert_within(0.62 if ulp == 1 else 3.5, "atan2", fmt, (y, x), ops=ops, ulp=ulp)


@each_wide_format
@each_op_set
def test_atan2_where_the_result_underflows(fmt, ops):
    f, rng = FORMATS[fmt], np.random.default_rng(0)
    exponents = rng.integers(-f.precision, f.emax, 6000)
    x = np.ldexp(rng.uniform(1, 2, 6000), exponents)
    y = np.ldexp(rng.uniform(1, 2, 6000), exponents + f.emin + rng.integers(-f.precision - 2, f.precision, 6000))
    assert_within(0.85, "atan2", fmt, (array(y, fmt), array(x, fmt)), ops=ops)


@each_wide_format
@pytest.mark.parametrize("ops", [STANDARD.without("fma"), STANDARD.without("div"), nolibm.OpSet.MINIMAL], ids=str)
def test_without_its_table_atan_is_atan2_of_one(fmt, ops):
    x = np.exp2(uniform(-30, 30, fmt)) * np.resize(array([1, -1, 1], fmt), 4000)
    assert_same_bits(nolibm.atan(x, ops=ops), nolibm.atan2(x, np.ones_like(x), ops=ops))


@cache
def hardest_pairs(fmt):
    """Of all pairs of mantissas at slopes from 1/16 to 16, those whose angles lie nearest a midpoint."""
    f = FORMATS[fmt]
    mantissas = 1 + np.arange(1 << f.mantissa_bits) / (1 << f.mantissa_bits)
    y, x = (grid.ravel() for grid in np.meshgrid(mantissas, mantissas))
    pairs = []
    for scale in (s * 2.0**k for k in range(-3, 4) for s in (1, -1)):
        distance = abs(np.ldexp(np.frexp(np.arctan2(y, x * scale))[0], f.precision) % 1 - 0.5)
        nearest = np.argpartition(distance, 100)[:100]
        pairs.append([y[nearest], x[nearest] * scale])
    y, x = array(np.concatenate(pairs, axis=1), fmt)
    return y, x, correctly_rounded("atan2", fmt, y, x)


@pytest.mark.parametrize("fmt", ["float16", "bfloat16"])
@each_op_set
def test_narrow_atan2_rounds_the_hardest_pairs(fmt, ops):
    y, x, right = hardest_pairs(fmt)
    assert_same_bits(nolibm.atan2(y, x, ops=ops), right)


@pytest.mark.parametrize("fmt", ["float16", "bfloat16"])
@each_op_set
def test_narrow_atan2_rounds_down_from_a_slope_on_a_subnormal_midpoint(fmt, ops):
    """The slope is k + 1/2 of the smallest number, and the angle a little less, so no tie goes to even."""
    f = FORMATS[fmt]
    k, factor = np.meshgrid(np.arange(1 << (f.precision - 4)), [1, 3, 5, 7])
    y, x = array((2 * k + 1) * factor * f.smallest * 4, fmt), array(factor * 8, fmt)
    assert_same_bits(nolibm.atan2(y, x, ops=ops), array(k * f.smallest, fmt))
