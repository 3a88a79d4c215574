"""An integer operand counts with all its digits, and its result does not overflow for want of a wider format."""

import itertools
import math

import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits, mixed

import nolibm
from nolibm._core.formats import FLOAT64
from nolibm._math.functions import FUNCTIONS

# Numerators of convergents of pi / 2, whose sines or cosines are tiny.
NEAR_MULTIPLES = [2646693125139304345, 6134899525417045, 17969367914570629, 430010946591069243, 9978066541]
EDGES = [2**53 + 1, 2**53 - 1, 2**54 + 2, 2**54 + 6, 2**61 - 1, 2**63 - 1, 3**39, 10**18 + 1, 2097151**3, 0, 1, 2, 7]
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, -3.0, 0.1, 1 + 2.0**-52, 1 - 2.0**-53, 15.9, 2.0**53, -(2.0**63), 1e25]
FLOATS += [1e300, -FLOAT64.largest, 1e-300, 5e-324, math.inf, -math.inf, math.nan]
# These read a float's own bits, so an integer can only stand for its nearest float.
CHECKED = [f for f in FUNCTIONS.values() if not f.integers and f.name not in ("nextafter", "frexp", "copysign")]
CHECKED = [f for f in CHECKED if f.arity == 1 or not f.special]  # the others refuse an integer that float64 rounds


def integers(dtype, count, seed=0):
    random = np.random.default_rng(seed)
    chosen = np.array(NEAR_MULTIPLES + EDGES, dtype)
    drawn = mixed(dtype, count, seed) >> random.integers(0, 12, count).astype(dtype)
    return np.concatenate([chosen, -chosen, drawn])


def assert_right(function, *operands, **options):
    """Under 1 ULP from MPFR's value, with its special values and its sign."""
    results = getattr(nolibm, function.name)(*operands, **options)
    for output, values in zip(function.outputs, results if isinstance(results, tuple) else [results], strict=True):
        oracle = output.truth()
        for y, *point in zip(values.tolist(), *(x.tolist() for x in operands), strict=True):
            with gmpy2.context(precision=300):
                true = oracle.exact(*map(gmpy2.mpfr, point), **({"fmt": FLOAT64} if oracle.takes_format else {}))
                nearest = float(true)
                if y != nearest and math.isfinite(nearest):
                    assert abs(y - true) < math.ulp(nearest) * (options.get("ulp") != 0.5), point
                else:
                    assert repr(y) == repr(nearest), point


@pytest.mark.parametrize("function", [f for f in CHECKED if f.arity == 1], ids=lambda f: f.name)
def test_integers_beyond_the_53_bits_of_float64(function):
    assert_right(function, integers("i8", 100))


@pytest.mark.parametrize("function", [f for f in CHECKED if f.arity > 1], ids=lambda f: f.name)
def test_beside_integers_and_floats(function):
    pools = {"i": integers("i8", 8), "u": integers("u8", 8, seed=1), "f": np.array(FLOATS)}
    for kinds in ("iu", "if", "fi") if function.arity == 2 else ("ifi", "uif"):
        step = 1 if function.arity == 2 else 3
        assert_right(function, *(x.ravel() for x in np.meshgrid(*(pools[kind][::step] for kind in kinds))))


@pytest.mark.parametrize("options", [{"ulp": 0.5}, {"ops": "minimal"}], ids=str)
def test_other_bounds_and_op_sets(options):
    n = integers("u8", 100)
    assert_right(FUNCTIONS["sin"], n, **options)
    assert_right(FUNCTIONS["remainder"], n, integers("i8", 100)[::-1], **options)


def test_a_product_that_the_addend_cancels():
    n = integers("i8", 50)
    assert_right(FUNCTIONS["fma"], n, n[::-1], -(n * 1.0) * n[::-1])


def test_python_integers():
    assert nolibm.fmod(np.array([2**53 + 1]), 2).tolist() == [1]
    assert (nolibm.fmod(2**64 - 1, 10), nolibm.pow(-1.0, 2**53 + 1), nolibm.cospi(-(2**60) - 1)) == (5, -1, -1)
    assert nolibm.remainder(np.int8([-1]), 2051).tolist() == [2050]
    assert nolibm.hypot(np.uint8([0]), 100_001).tolist() == [100_001]
    assert nolibm.hypot(np.float32([0]), 2**53 + 1).dtype == np.float32
    assert (nolibm.log2(2**100 + 1), nolibm.sin(2**100)) == (100, nolibm.sin(2.0**100))
    fused = nolibm.fuse(lambda a, n: nolibm.fmod(a, n))
    assert fused(np.array([2**53 + 1]), 2).tolist() == [1]
    for call in (lambda: nolibm.sin(10**30), lambda: nolibm.fmod([10**30], 7), lambda: fused(np.ones(1), 2**53 + 1)):
        with pytest.raises(TypeError, match="every digit"):
            call()


@pytest.mark.parametrize("dtype", ["u1", "i1", "i2"])
def test_no_small_integer_overflows_where_float64_would_not(dtype):
    limits = np.iinfo(dtype)
    values = np.array([limits.min, 0, 3, 20, 100, limits.max], dtype)
    assert nolibm.pow(np.array([100], dtype), 3).tolist() == [10**6]
    for function in FUNCTIONS.values():
        operands = np.array(list(itertools.product(values, repeat=function.arity))).T
        if function.outgrows_integers:
            wide = [x if k in function.integers else x.astype(float) for k, x in enumerate(operands)]
            assert_same_bits(getattr(nolibm, function.name)(*operands), getattr(nolibm, function.name)(*wide))
        elif len(function.outputs) == 1 and dtype == "u1" and function.outputs[0].truth().wide:
            with np.errstate(all="ignore"):
                true = function.outputs[0].truth().wide if function.name != "nextafter" else np.nextafter
                assert not np.any(abs(y := true(*operands.astype(float)))[np.isfinite(y)] > 65504), function.name
