import math
from fractions import Fraction

import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits
from hypothesis import given, settings
from hypothesis import strategies as st

from nolibm._core.formats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, FORMATS, NARROW_FORMATS, parse_format


@pytest.mark.parametrize("fmt", NARROW_FORMATS, ids=str)
def test_every_narrow_pattern_decodes_as_numpy_does(fmt):
    patterns = np.arange(1 << fmt.bits, dtype=fmt.unsigned.dtype)
    with np.errstate(invalid="ignore"):
        expected = patterns.view(fmt.dtype).astype(np.float64)
    assert_same_bits(np.array([fmt.decode(int(bits)) for bits in patterns]), expected)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.sampled_from([FLOAT16, FLOAT32, FLOAT64]), st.integers(-(2**56), 2**56), st.floats(-1.1, 1.0))
def test_rounding_is_mpfr_s(fmt, mantissa, place):
    value = mantissa * Fraction(2) ** (round(place * (fmt.emax + fmt.precision)) - mantissa.bit_length())
    with gmpy2.ieee(fmt.bits):
        expected = float(gmpy2.mpfr(gmpy2.mpq(value)))
    assert_same_bits(fmt.round(value), expected)


def test_ties_go_to_even_and_overflow_follows_the_format():
    assert [FLOAT16.round(v) for v in (2049, 2051, 65519, 65520, 2.0**-25)] == [2048, 2052, 65504, math.inf, 0]
    assert FORMATS["float8_e4m3fn"].round(464) == 448
    assert math.isnan(FORMATS["float8_e4m3fn"].round(465))


@pytest.mark.parametrize(
    ("spec", "fmt"), [("F32", FLOAT32), ("half", FLOAT16), ("BF16", BFLOAT16), (float, FLOAT64), (np.float32, FLOAT32)]
)
def test_names(spec, fmt):
    assert parse_format(spec) is fmt


@pytest.mark.parametrize("spec", ["float128", "int32", np.clongdouble, 32, None])
def test_an_unknown_format_is_refused_with_the_choices(spec):
    with pytest.raises(ValueError, match=r"unknown format.*bfloat16, float32, float64"):
        parse_format(spec)
