import math

import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits
from functions.samples import array, assert_within, each_wide_format

import nolibm
from nolibm._analysis.check.reference import correctly_rounded
from nolibm._core.formats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64
from nolibm._core.ir import OpSet

OP_SETS = [OpSet.STANDARD, OpSet.MINIMAL, OpSet.STANDARD.without("float64"), OpSet.MINIMAL.without("float64")]
# The float32 pairs whose powers are nearest to the threshold, from a search of every x, and two just beyond it.
NEAREST_TO_OVERFLOW = [
    *(
        tuple(map(float.fromhex, pair.split()))
        for pair in ["0x1.d31564p+89 0x1.6ca024p+0", "0x1.dbfdccp-53 -0x1.3a70d4p+1", "0x1.91e51cp+117 0x1.1684fap+0"]
    ),
    (1.5288429260253906, 209),
    (-1.5288429260253906, 209),
]


def requests(*formats):
    pairs = [(fmt, ops) for fmt in formats for ops in OP_SETS if fmt is not FLOAT64 or "float64" in ops]
    return pytest.mark.parametrize(("fmt", "ops"), pairs, ids=str)


@requests(FLOAT16, BFLOAT16, FLOAT32, FLOAT64)
def test_pow_follows_annex_f(fmt, ops):
    largest_odd = 2.0**fmt.precision - 1
    sizes = [0, fmt.smallest, 0.25, 0.5, 1, 2, 3, 4, largest_odd, largest_odd + 1, fmt.largest, math.inf, math.nan]
    values = np.array([*sizes, *(-float(size) for size in sizes)]).astype(fmt.dtype)
    x, y = (grid.ravel() for grid in np.meshgrid(values, values))
    right, result = correctly_rounded("pow", fmt, x, y), nolibm.pow(x, y, ops=ops)
    fixed = ~np.isfinite(right) | (right == 0) | (abs(right) == 1)
    assert_same_bits(result[fixed], right[fixed])
    report = nolibm.check("pow", fmt, ops=ops, inputs=(x, y))
    assert report.passed, report


@requests(FLOAT32, FLOAT64)
def test_pow_where_the_logarithm_s_error_is_magnified_most(fmt, ops):
    random = np.random.default_rng(0)
    x = (1 + random.choice([-1, 1], 20_000) * np.exp2(random.uniform(-11, -3, 20_000))).astype(fmt.dtype)
    y = (random.uniform(-1.05, 1.05, x.size) * fmt.emax / np.log2(x)).astype(fmt.dtype)
    report = nolibm.check("pow", fmt, ops=ops, inputs=(x, y))
    assert report.passed, report


@requests(FLOAT16, BFLOAT16)
def test_narrow_powers_on_a_midpoint_go_to_even(fmt, ops):
    bases = np.outer(np.arange(1, 256), np.exp2([-14.0, -12, -8, 0])).ravel()
    x, y = (grid.ravel().astype(fmt.dtype) for grid in np.meshgrid(bases, [1.5, 2, 2.5, 3, 4, 5, 7, -25, -134]))
    assert_same_bits(nolibm.pow(x, y, ops=ops), correctly_rounded("pow", fmt, x, y))


@requests(FLOAT32, FLOAT64)
def test_exact_results_are_exact(fmt, ops):
    n = np.arange(1, 256).astype(fmt.dtype)
    assert_same_bits(nolibm.pow(-n, 3, ops=ops), -n * n * n)
    assert_same_bits(nolibm.pow(n * n, 1.5, ops=ops), n * n * n)
    assert_same_bits(nolibm.cbrt(-n * n * n, ops=ops), -n)
    assert_same_bits(nolibm.log10(np.array([10**k for k in range(11)], fmt.dtype), ops=ops), n[:11] - 1)
    k = np.arange((fmt.emin - fmt.mantissa_bits) // 2 + 1, fmt.emax // 2)
    assert_same_bits(nolibm.rsqrt(np.ldexp(n[0], 2 * k), ops=ops), np.ldexp(n[0], -k))


@pytest.mark.parametrize("ops", [OpSet.MINIMAL, OpSet.STANDARD.without("sqrt")], ids=str)
@pytest.mark.parametrize("fmt", [FLOAT32, FLOAT64], ids=str)
def test_sqrt_without_the_instruction_rounds_its_hardest_cases(fmt, ops):
    """Squares of midpoints that lie as near to a float as can be: odd m with m**2 = d modulo 2**(precision + 2)."""
    bits, squares = fmt.precision + 2, []
    for d in range(-799, 800, 8):
        m = 1
        for k in range(3, bits):  # Hensel's lifting
            m += ((m * m - d) >> k & 1) << (k - 1)
        squares += [root**2 - d for root in (m, (1 << (bits - 1)) - m)]
    x = np.array([float(square) for square in squares if square > 0], fmt.dtype)
    assert_same_bits(nolibm.sqrt(x, ops=ops), correctly_rounded("sqrt", fmt, x))


@requests(FLOAT32, FLOAT64)
def test_a_power_overflows_exactly_where_the_true_one_does(fmt, ops):
    """Bases whose power lies within a few ULP of overflow, one whose logarithm is small, and the largest float."""
    y = np.random.default_rng(0).uniform(1, 4, 3000).astype(fmt.dtype)
    with gmpy2.context(precision=100):
        x = np.array([float(gmpy2.exp2((fmt.emax + 1) / gmpy2.mpfr(float(v)))) for v in y], fmt.dtype)
    x = np.concatenate([x, np.nextafter(x, 0), np.array([0.7146982550621033, fmt.largest], fmt.dtype)])
    y = np.concatenate([y, y, np.array([-264.13873291015625, 1], fmt.dtype)])
    if fmt is FLOAT32:
        x, y = (np.append(*pair) for pair in zip((x, y), np.float32(NEAREST_TO_OVERFLOW).T, strict=True))
    overflows = np.isinf(correctly_rounded("pow", fmt, x, y))
    for ulp in (1, 3.5):
        assert np.array_equal(np.isinf(nolibm.pow(x, y, ops=ops, ulp=ulp)), overflows)
    report = nolibm.check("pow", fmt, ops=ops, inputs=(x, y))
    assert report.passed, report


@each_wide_format
@pytest.mark.parametrize("ops", ["standard", "minimal"])
def test_hypot_of_whole_triangles_and_beside_overflow(fmt, ops):
    m, n = np.random.default_rng(0).integers(1, 2 ** (np.finfo(fmt).nmant // 2), (2, 3000))
    for scale in (1, np.finfo(fmt).smallest_subnormal, np.finfo(fmt).max / 2 ** (np.finfo(fmt).nmant + 2)):
        scale = 2.0 ** np.floor(np.log2(float(scale)))
        a, b, c = (array(side * scale, fmt) for side in (m * m - n * n, 2 * m * n, m * m + n * n))
        assert_same_bits(nolibm.hypot(a, b, ops=ops), c)
    angle = np.linspace(0, 1.57, 3000)
    rim = tuple(array(side * float(np.finfo(fmt).max), fmt) for side in (np.cos(angle), np.sin(angle)))
    assert_within(1, "hypot", fmt, rim, ops=ops)


@requests(FLOAT32, FLOAT64)
def test_hypot_overflows_exactly_where_the_true_one_does(fmt, ops):
    """The other side is within a few floats of the one that would put the root on the threshold."""
    steps = np.repeat(np.append(np.arange(40), 2 ** np.arange(6, fmt.precision - 2)), 5)
    large = (fmt.encode(fmt.largest) - steps).astype(fmt.signed.dtype).view(fmt.dtype)
    with gmpy2.context(precision=200):
        threshold = gmpy2.mpfr(fmt.largest) + gmpy2.mpfr(2) ** (fmt.emax - fmt.precision)
        small = np.array([float(gmpy2.sqrt(threshold**2 - gmpy2.mpfr(float(x)) ** 2)) for x in large], fmt.dtype)
    small = (small.view(fmt.signed.dtype) + np.resize([-2, -1, 0, 1, 2], len(small)).astype(fmt.signed.dtype)).view(
        fmt.dtype
    )
    overflows = np.isinf(correctly_rounded("hypot", fmt, large, small))
    assert 0.3 < overflows.mean() < 0.7
    assert np.array_equal(np.isinf(nolibm.hypot(large, small, ops=ops)), overflows)
