"""NumPy's switch on complex arrays, and whole programs."""

import warnings
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
from array_checks import run_python
from complex.points import assert_same, hard, ordinary
from hypothesis import given
from hypothesis import strategies as st
from selection import slow

import nolibm
import nolibm.numpy
from nolibm._frontends.numpy.complex import complex_slots

M = np.finfo(float).max


@pytest.fixture
def switched():
    with nolibm.numpy.install(), np.errstate(all="ignore"):
        yield


def test_every_inexact_complex_loop_is_taken_over():
    from nolibm._frontends.program.loops import numpys

    inexact = {(ufunc, types[0]) for ufunc, types in numpys() if types[0] in "FD" and not ufunc.signature}
    assert {(slot.ufunc, slot.type.dtype.char) for slot in complex_slots()} == inexact


@pytest.mark.parametrize(
    ("name", "dtype"), [("sqrt", "c8"), ("divide", "c16"), ("absolute", "c16"), ("multiply", "c8")]
)
def test_a_loop_has_the_functions_bits(name, dtype, switched):
    operands = hard(name, dtype)
    assert_same(getattr(np, name)(*operands), getattr(nolibm, name)(*operands))
    assert_same(getattr(np, name)(*(x[::-100] for x in operands)), getattr(nolibm, name)(*operands)[::-100])


@slow
@pytest.mark.parametrize("exponent", [3, -2])
def test_a_scalar_exponent_changes_no_bit(exponent, switched):
    (z,) = hard("exp", "c8")
    assert_same(z**exponent, np.power(z, np.full(len(z), exponent, "c8")))


@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_products_have_the_functions_bits_in_every_layout(dtype):
    @given(st.integers(0, 90), st.tuples(*[st.sampled_from([1, 1, 0, -2])] * 2), st.integers(0, 150), st.booleans())
    def compare(count, steps, huge, in_place):
        z, w = ordinary(dtype, 2, 200)
        z[huge] = complex(np.inf, np.inf)
        z, w = (x[::step][:count] if step else x[0] for x, step in zip((z, w), steps, strict=True))
        expected = nolibm.multiply(z, w), nolibm.multiply(z, z)
        with nolibm.numpy.install(), np.errstate(all="ignore"):
            assert_same(np.square(z), expected[1])
            assert_same(np.multiply(z, w, z if in_place and steps[0] else None), expected[0])

    compare()


def test_products_along_an_axis_take_each_step_in_turn(switched):
    z = ordinary("c8", 60)
    assert_same(z.prod(), reduce(nolibm.multiply, z))
    assert_same(z.cumprod()[1:], nolibm.multiply(z.cumprod()[:-1], z[1:]))


def test_excluding_and_uninstalling():
    z, w = np.full(9, complex(M, -M)), 2 + 2j
    with np.errstate(all="ignore"):
        with nolibm.numpy.install():
            assert (z / w == -8.988465674311579e307j).all()
        with nolibm.numpy.install(exclude="divide"):
            assert not np.isfinite(z / w).any()
        assert not np.isfinite(z / w).any()


@pytest.mark.parametrize("size", [1, 99])
@pytest.mark.parametrize(
    ("ufunc", "operands", "expected"),
    [
        (np.multiply, (1e30j, 1e30), {"overflow"}),
        (np.multiply, (3e38 + 3e38j, 1), set()),
        (np.multiply, (np.inf, 0), {"invalid"}),
        (np.multiply, (np.nan, 1j), set()),
        (np.divide, (1 + 1j, 0), {"divide"}),
        (np.divide, (0, 0), {"invalid"}),
    ],
)
def test_exceptions_are_signalled(ufunc, operands, expected, size):
    dtype = "c8" if ufunc is np.multiply else "c16"
    with nolibm.numpy.install(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        ufunc(*(np.full(size, x, dtype) for x in operands))
    assert {str(each.message).split()[0] for each in caught} == expected


@slow
def test_the_programs_keep_their_bits_on_a_poorer_machine():
    code = "import sys; sys.path.append(sys.argv.pop(1)); import compare; compare.main()"
    folder = Path(__file__).parents[2] / "examples" / "programs"
    poorer = {
        "NPY_DISABLE_CPU_FEATURES": " ".join(np._core._multiarray_umath.__cpu_dispatch__),
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA",
        "NOLIBM_ISA": "avx2",
    }
    words = folder, "beam_pattern", "reflectance", "--size", 5000, "--rounds", 1, "--digests"
    first, second = (
        [row.split("|")[3:5] for row in run_python(code, *words, **env).splitlines()[2:]] for env in ({}, poorer)
    )
    assert len(first) == 2
    assert first == second
