import math
from functools import cache
from itertools import product

import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits
from functions.samples import around, array, assert_within, each_op_set, each_tier, each_wide_format, uniform

import nolibm
from nolibm._core.formats import FORMATS


@cache
def nearest_to_quarter_turns(fmt):
    """In each binade, floats that lie nearest a multiple of pi/2: the denominators of the convergents of its ulp."""
    f, found = FORMATS[fmt], []
    with gmpy2.context(precision=1500):
        for exponent in range(-f.mantissa_bits, f.emax - f.mantissa_bits + 1):
            rest, before, denominator = gmpy2.exp2(exponent + 1) / gmpy2.const_pi(), 0, 1
            while not denominator >> f.precision:
                rest = 1 / gmpy2.frac(rest)
                before, denominator = denominator, int(gmpy2.floor(rest)) * denominator + before
            found.append(math.ldexp(before, exponent))
    return array(found, fmt)


@each_wide_format
@each_op_set
@each_tier
def test_tan_beside_its_poles_and_zeros(fmt, ops, ulp):
    x = np.concatenate([nearest_to_quarter_turns(fmt), around(np.arange(1, 500) * (math.pi / 2), fmt, 1)])
    assert_within(0.85 if ulp == 1 else 3.5, "tan", fmt, np.concatenate([x, -x]), ops=ops, ulp=ulp)


@each_wide_format
@each_op_set
def test_tan_keeps_its_error_budget_where_the_series_ends(fmt, ops):
    eighths = (2 * np.random.default_rng(1).integers(0, 1 << 14, 4000) + 1) * (math.pi / 4)
    x = np.concatenate([array(eighths, fmt) + uniform(-0.05, 0.05, fmt), uniform(0.73, 0.84, fmt)])
    assert_within(0.87, "tan", fmt, x, ops=ops)


@each_wide_format
@each_op_set
@each_tier
def test_tan_of_a_tiny_argument_is_that_argument(fmt, ops, ulp):
    f = FORMATS[fmt]
    tiny = array([0.0, f.smallest, 3 * f.smallest, f.smallest_normal, 1e-20], fmt)
    x = np.stack([tiny, np.full_like(tiny, 1e30), -tiny], axis=1)
    assert_same_bits(nolibm.tan(x, ops=ops, ulp=ulp)[:, ::2], x[:, ::2])


@pytest.mark.parametrize(
    ("fmt", "ops"),
    [*product(FORMATS, ["standard", "minimal"]), ("float32", "minimal without float64, int64")],
)
@each_tier
def test_sincos_has_the_bits_of_sin_and_cos(fmt, ops, ulp):
    f = FORMATS[fmt]
    if f.is_narrow:
        x = np.arange(1 << f.bits, dtype=f.unsigned.dtype).view(f.dtype)
    else:
        patterns = np.random.default_rng(0).integers(0, 1 << f.bits, 4000, f.unsigned.dtype).view(f.dtype)
        eighths = around(np.arange(1, 1000) * (math.pi / 4), fmt, 2)  # where two reductions could pick unlike n
        x = np.concatenate([patterns, eighths, uniform(-100, 100, fmt), array([0.0, -0.0, math.inf, math.nan], fmt)])
    sine, cosine = nolibm.sincos(x, ops=ops, ulp=ulp)
    assert_same_bits(sine, nolibm.sin(x, ops=ops, ulp=ulp))
    assert_same_bits(cosine, nolibm.cos(x, ops=ops, ulp=ulp))


@pytest.mark.parametrize("ops", ["standard", "minimal"])
def test_sincos_reduces_once(ops):
    sine, cosine, both = (nolibm.graph(name, "float64", ops=ops).operations for name in ("sin", "cos", "sincos"))
    assert both < 0.7 * (sine + cosine)
