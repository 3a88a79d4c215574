"""The exact functions have NumPy's bits."""

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed
from functions.samples import STANDARD
from hypothesis import given, settings
from hypothesis import strategies as st

import nolibm
from nolibm._analysis.check.reference import correctly_rounded
from nolibm._core.formats import FORMATS
from nolibm._math.functions import FUNCTIONS

NAMES = ["floor", "ceil", "trunc", "rint", "copysign", "nextafter", "fmod", "remainder", "ldexp", "frexp", "modf"]
X = np.float32([0.75, 3.0, 1e-20, 6e30])


@pytest.mark.parametrize("ops", ["standard", "minimal"])
@pytest.mark.parametrize("fmt", ["float16", "float32", "float64"])
@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=4, derandomize=True, deadline=None)
@given(seed=st.integers(0, 2**30))
def test_the_same_as_numpy(name, fmt, ops, seed):
    x = [mixed(type.dtype, 2000, seed + k) for k, type in enumerate(FUNCTIONS[name].types(FORMATS[fmt])[0])]
    if name == "ldexp":
        x[1] >>= np.resize(np.int32([0, 20, 23, 26]), 2000)
    with np.errstate(all="ignore"):
        right = getattr(np, name)(*x)
    if name == "frexp":  # NumPy leaves the exponent of an infinity or NaN to the C library
        right = right[0], np.where(np.isfinite(x[0]), right[1], 0)
    if name == "nextafter":  # in float16, NumPy gives the first of two zeros
        right = np.where(x[0] == x[1], x[1], right)
    assert_same_bits(getattr(nolibm, name)(*x, ops=ops), right)


@pytest.mark.parametrize("ops", [STANDARD.without("fma"), STANDARD.without("fma", "float64")], ids=str)
@pytest.mark.parametrize("fmt", ["float32", "float64"])
def test_fma_without_fma_rounds_once(fmt, ops):
    if fmt == "float64" and "float64" not in ops:
        ops = nolibm.OpSet.MINIMAL
    format = FORMATS[fmt]
    step, least, most = 2.0**-format.mantissa_bits, format.smallest, format.largest
    cases = [
        (1 + step, 1 - step, -1),  # only the product's low word is left
        (1 + step, 1.5, least),  # a tie that the addend breaks
        (1 + step, 1.5, -least),
        (0.5 + step / 2, least, 2 * least),  # just past a subnormal tie
        (0.5 - step / 4, least, format.smallest_normal - least),
        (most, 2, -most),  # the product alone overflows
        (-least, least, 0.0),
        (least, -0.0, 0.0),
        (1, 1, -1),
        (most, most, -np.inf),
    ]
    a, b, c = np.array(cases, fmt).T
    assert_same_bits(nolibm.fma(a, b, c, ops=ops), correctly_rounded("fma", fmt, a, b, c))


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64", "uint32", "uint64"])
def test_an_exponent_of_any_integer_type_saturates(dtype):
    limits = np.iinfo(dtype)
    n = np.array([3, limits.min, limits.max, min(limits.max, 2**32 + 1)], dtype)
    with np.errstate(all="ignore"):
        right = np.ldexp(X, np.clip(n.astype(float), -999, 999).astype(np.int32))
    assert_same_bits(nolibm.ldexp(X, n), right)
    assert_same_bits(nolibm.fuse(lambda x, n: nolibm.ldexp(x, n))(X, n), right)


def test_an_exponent_takes_no_part_in_promotion():
    assert_same_bits(nolibm.ldexp(X, 2), X * 4)
    assert_same_bits(nolibm.ldexp(X, [1, 1, 1, 1], dtype="float64"), X.astype(float) * 2)
    assert nolibm.ldexp(1, -1074) == 5e-324
    for exponent in (X, 2.0):
        with pytest.raises(TypeError, match="ldexp takes integers as its operand x2"):
            nolibm.ldexp(X, exponent)


def test_an_integer_result_is_emitted_and_checked():
    assert "int32_t *y1" in nolibm.emit("frexp", "float32", to="c")
    assert nolibm.check("frexp", "float8_e5m2").passed
    assert not nolibm.check("frexp", of=lambda x: (np.frexp(x)[0], np.frexp(x)[1] + 1), inputs=X).passed
    with pytest.raises(ValueError, match=r"argument 2 must be an int32, and 1\.5 is none"):
        nolibm.check("ldexp", inputs=([1.0], [1.5]))
