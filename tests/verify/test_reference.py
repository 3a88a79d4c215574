import math

import gmpy2
import numpy as np
import pytest

from nolibm._analysis.check.reference import correctly_rounded
from nolibm._analysis.check.runs import CHUNK, every_value, float32_values, pair_values
from nolibm._analysis.check.samples import Space, landmarks, nearest_multiples, random_batch
from nolibm._analysis.check.screen import MARGIN
from nolibm._analysis.check.wide import REFERENCES, Reference
from nolibm._core.formats import FLOAT16, FLOAT32, FLOAT64, FORMATS
from nolibm._math.functions import FUNCTIONS

inf, nan = math.inf, math.nan
SINGLE = [references[0] for references in REFERENCES.values() if len(references) == 1 and references[0].wide]


@pytest.mark.parametrize(
    ("function", "fmt", "arguments", "right"),
    [
        ("sin", "float64", [1e22], -0.8522008497671888),
        ("sin", "float64", [1.2853022199154463e174], -4.970732575237069e-18),
        ("rsqrt", "float32", [-0.0], -inf),
        ("sinpi", "float32", [-3.0], -0.0),
        ("sinpi", "float32", [1.0], 0.0),
        ("cospi", "float64", [-1.5], 0.0),
        ("cospi", "float64", [2.0**52 + 1], -1.0),
        ("sigmoid", "float64", [-1e300], 0.0),
        ("sigmoid", "float64", [-745.0], 5e-324),
        ("sigmoid", "float64", [2.0**-52], 0.5),  # 2**-160 under a tie
        ("sigmoid", "float64", [3 * 2.0**-52], 0.5 + 2.0**-53),  # under a tie whose even side is above
        ("exp2", "float32", [-150.0], 0.0),  # a tie, to even
        ("exp2", "float32", [-149.99998474121094], 2.0**-149),
        ("atan2", "float64", [3 * 5e-324, 2.0], 5e-324),  # 2**-2147 under a tie
        ("exp", "float8_e4m3fn", [6.0], 416.0),
        ("exp", "float8_e4m3fn", [6.5], nan),
        ("log", "float8_e4m3fn", [0.0], nan),
        ("exp", "float8_e5m2", [12.0], inf),
        ("pow", "float16", [-0.0, 7.0], -0.0),
        ("pow", "float32", [nan, 0.0], 1.0),
        ("pow", "float64", [-1.0, -inf], 1.0),
        ("pow", "float16", [3.0, 7.0], 2188.0),  # 2187 is a tie
    ],
)
def test_known_values(function, fmt, arguments, right):
    assert repr(float(correctly_rounded(function, fmt, *arguments))) == repr(right)


def test_every_function_has_a_reference():
    for name, function in FUNCTIONS.items():
        assert (REFERENCES[name][0].arity, len(REFERENCES[name])) == (function.arity, len(function.outputs))


@pytest.mark.parametrize("fmt", [FLOAT16, FLOAT32, FLOAT64], ids=str)
def test_rounding_agrees_with_mpfr_at_the_formats_own_precision(fmt):
    x = np.linspace(fmt.emin - fmt.precision - 1, fmt.emin + 2, 500).astype(fmt.dtype)
    with gmpy2.ieee(fmt.bits):
        right = [float(gmpy2.exp2(float(value))) for value in x]
    assert correctly_rounded("exp2", fmt, x).tolist() == right


def test_the_ulp_is_that_of_the_true_value():
    truth = REFERENCES["cos"][0].settle(FLOAT32, [np.float32([0, 1e-40])])
    assert truth.right.tolist() == [1, 1]
    assert truth.ulp.tolist() == [2.0**-23, 2.0**-24]
    assert truth.offset[0] == 0 > truth.offset[1]


@pytest.mark.parametrize("fmt", ["float8_e4m3fn", "bfloat16", "float32", "float64"])
@pytest.mark.parametrize("reference", SINGLE, ids=lambda reference: reference.name)
def test_the_wide_reference_is_as_good_as_it_claims(reference, fmt):
    space, rng = Space.of(reference, FORMATS[fmt]), np.random.default_rng(0)
    batch = random_batch(space, landmarks(space, []), 600, rng)
    wide, exact = reference.truth(space.fmt, batch), reference.settle(space.fmt, batch)
    assert list(map(repr, wide.right)) == list(map(repr, exact.right))
    alike = wide.ulp == exact.ulp
    assert np.all(abs(wide.offset - exact.offset)[alike] <= wide.doubt[alike])
    assert np.any(wide.doubt > 0) == reference.is_fast(space.fmt)


def test_a_wide_function_that_is_off_is_not_believed():
    sloppy = Reference("sin", gmpy2.sin, lambda x: np.sin(x) * (1 + 1e-8))
    x = np.linspace(1, 2, 1000, dtype=np.float32)
    assert sloppy.truth(FLOAT32, [x]).right.tolist() == correctly_rounded("sin", FLOAT32, x).tolist()


def assert_good_enough_for_the_screen(values, exact, fmt, trusted=(0, inf)):
    finite = np.isfinite(exact.right)
    assert np.array_equal(np.isnan(values), np.isnan(exact.right))
    assert np.all(abs(values[np.isinf(exact.right)]) > fmt.largest)
    assert np.array_equal(np.signbit(values[finite]), np.signbit(exact.right[finite]))
    used = finite & (abs(values) >= trusted[0]) & (abs(values) <= trusted[1])
    assert np.all(abs((values[used] - exact.right[used]) / exact.ulp[used] - exact.offset[used]) < MARGIN)


@pytest.mark.parametrize("reference", [r for r in SINGLE if r.arity == 1], ids=lambda reference: reference.name)
def test_values_over_runs_of_float32(reference):
    values, index = np.empty(CHUNK), np.arange(0, CHUNK, 997)
    for x in (0.0, -0.0, 1e-9, 0.3, 0.999, -0.999, 1, 1.57, 3.14, 9.4, 88.7, -103, 3e4, 2.0**22, 2.0**23, -1e30, inf):
        start = int(np.float32(x).view(np.uint32)) // CHUNK * CHUNK
        fill, trusted = float32_values(reference, start, CHUNK)
        with np.errstate(all="ignore"):
            fill(0, values)
        exact = reference.settle(FLOAT32, [(start + index).astype(np.uint32).view(np.float32)])
        assert_good_enough_for_the_screen(values[index], exact, FLOAT32, trusted)


@pytest.mark.parametrize("fmt", [FORMATS["float16"], FORMATS["bfloat16"]], ids=str)
@pytest.mark.parametrize("function", [r.name for r in SINGLE if r.arity == 2 and not r.integers])
def test_values_over_rows_of_pairs(function, fmt):
    (reference,), values = REFERENCES[function], np.empty(CHUNK)
    magnitudes = np.array([0, fmt.smallest, 0.3, 1, 7, fmt.largest, inf, nan]).astype(fmt.dtype)
    index = np.r_[0:CHUNK:256, 3:CHUNK:509, fmt.overflow_bits, fmt.overflow_bits + fmt.sign_bit]
    fill = pair_values(reference, fmt, magnitudes)
    for chunk in range(2 * len(magnitudes)):
        with np.errstate(all="ignore"):
            fill(chunk, values)
        first = np.full(len(index), float(magnitudes[chunk // 2]) * (-1) ** chunk)
        assert_good_enough_for_the_screen(values[index], reference.settle(fmt, [first, every_value(fmt)[index]]), fmt)


def test_continued_fractions_find_the_published_worst_cases():
    assert 6381956970095103 * 2.0**797 in nearest_multiples(FLOAT64, "pi")
    assert 16367173 * 2.0**72 in nearest_multiples(FLOAT32, "pi")


def test_landmarks_hold_both_sides_of_overflow_and_underflow():
    (marks,) = landmarks(Space(FLOAT64, 1), REFERENCES["exp"])
    for last in (709.782712893384, -745.1332191019411):
        assert {last, math.nextafter(last, last * 2)} <= set(marks.tolist())
