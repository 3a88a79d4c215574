import gmpy2
import numpy as np
from functions.samples import around, array, assert_within, each_op_set, each_wide_format, uniform

from nolibm._core.formats import FORMATS
from nolibm._math.functions.inverse_error import truth


def test_the_reference_inverts_mpfrs_erf():
    with gmpy2.context(precision=200):
        for x in map(gmpy2.mpfr, (1e-300, 0.009, 0.011, -0.3, 0.499, 0.5, 0.9, 1 - 2**-53)):
            z = truth.erfinv.exact(x)
            assert abs(gmpy2.erf(z) / x - 1) < 2.0**-180 and abs(gmpy2.erfc(abs(z)) / (1 - abs(x)) - 1) < 2.0**-180
        for p in map(gmpy2.mpfr, (5e-324, 1e-301, 1e-20, 0.25, 0.5 + 2**-53, 0.975, 1 - 2**-53)):
            assert abs(gmpy2.erfc(-truth.ndtri.exact(p) / gmpy2.sqrt(2)) / 2 / p - 1) < 2.0**-180


@each_wide_format
@each_op_set
def test_erfinv_from_the_subnormals_to_beside_one(fmt, ops):
    bits = FORMATS[fmt].precision
    x = [around([FORMATS[fmt].smallest_normal, 1], fmt, 300), uniform(-1, 1, fmt), 1 - np.exp2(-uniform(1, bits, fmt))]
    assert_within(0.9, "erfinv", fmt, np.concatenate(x), ops=ops)


@each_wide_format
@each_op_set
def test_ndtri_in_both_tables_and_beside_a_half_and_one(fmt, ops):
    format = FORMATS[fmt]
    tails = np.exp2(uniform(format.emin - format.mantissa_bits, 0, "float64", 2000))
    p = [around([400 * format.smallest, 2.0**-30, 0.25, 0.5, 1], fmt, 400), uniform(0, 1, fmt), array(tails, fmt)]
    assert_within(0.92, "ndtri", fmt, np.concatenate(p), ops=ops)
