"""Functions written for SciPy, fused."""

import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits, mixed
from hypothesis import given, settings
from hypothesis import strategies as st

import nolibm

scipy = pytest.importorskip("scipy")
special = pytest.importorskip("scipy.special")
from scipy.special import logsumexp  # noqa: E402

INF, NAN = np.inf, np.nan
ROWS = np.array([[0, -50, -60], [1e3, 1e3, 2], [-INF, 1, 2], [-INF, -INF, -INF], [INF, 1, INF], [NAN, 1, 2]])


@pytest.mark.parametrize("dtype", ["f4", "f8", "i4"])
def test_ufuncs_have_the_bits_of_the_switch(dtype):
    def body(x):
        return special.gammaln(x), special.expit(x), special.loggamma(x), special.xlogy(2, x), special.digamma(x)

    x = mixed(dtype)
    with nolibm.scipy.install():
        assert_same_bits(nolibm.fuse(body)(x), body(x))


def test_python_functions_of_numpy_and_scipy():
    x = mixed("f8")
    fused = nolibm.fuse(lambda x: (np.sinc(x), np.i0(x), special.polygamma(1, x), special.polygamma(0, x)))
    assert_same_bits(fused(x), (nolibm.sinc(x), nolibm.i0(x), nolibm.trigamma(x), nolibm.digamma(x)))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda x: special.struve(0, x), r"scipy\.special\.struve, since nolibm does not have it"),
        (lambda x: special.polygamma(2, x), "order 0 or 1"),
        (lambda x: special.loggamma(x * 1j), "complex"),
        (lambda x: special.softmax(x * 1j), "real numbers"),
        (lambda x: special.softmax(x, dim=0), "softmax got an unexpected"),
    ],
)
def test_what_is_missing_is_refused(body, message):
    with pytest.raises(TypeError, match=message):
        nolibm.fuse(body)(np.ones(3))


@pytest.mark.parametrize(
    "body",
    [
        lambda x: logsumexp(x, axis=-1),
        lambda x: scipy.special.logsumexp(x, 0, keepdims=True),
        lambda x: special.logsumexp(x),
        lambda x: special.softmax(x, axis=1),
        lambda x: special.log_softmax(x, axis=1),
    ],
)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_reductions_have_scipys_types_shapes_and_special_values(body, dtype):
    x = ROWS.astype(dtype)
    with np.errstate(all="ignore"):
        expected = body(x)
    found = nolibm.fuse(body)(x)
    np.testing.assert_allclose(found, expected, rtol=8 * np.finfo(dtype).eps, atol=1e-20, strict=True)


def test_weights_may_be_zero_or_negative():
    a, b = np.array([[1, 2, 3], [INF, 1, 2], [1, 1, 0]]), np.array([[1, 2, -3], [0, 1e-30, 1e-30], [1.0, -1, 0]])
    for signed in (True, False):
        fused = nolibm.fuse(lambda a, b, signed: special.logsumexp(a, 1, b, return_sign=signed))
        with np.errstate(all="ignore"):
            np.testing.assert_allclose(fused(a, b, signed), special.logsumexp(a, 1, b, return_sign=signed), rtol=1e-15)


@nolibm.fuse
def total(x):
    return logsumexp(x)


@settings(max_examples=30)
@given(st.lists(st.floats(-700, -1), min_size=1, max_size=9))
def test_logsumexp_keeps_a_small_rest(rest):
    with gmpy2.context(precision=200):
        right = float(gmpy2.log1p(sum(map(gmpy2.exp, rest))))
    assert abs(total(np.array([0.0, *rest])) - right) <= 4 * np.spacing(right)
