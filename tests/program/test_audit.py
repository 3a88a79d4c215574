"""`nolibm.audit()`."""

import cmath
import math
import sys
import threading

import numpy as np
import pytest
from numpy.fft import rfft

import nolibm

X, M, TIES = np.linspace(0.1, 1, 40), np.eye(3) + 0.1, np.array([1, 2, 2, 1])
KIND = "stable"


def operations(action):
    with nolibm.audit() as outside:
        action()
    assert all((each.file, each.line) == (__file__, action.__code__.co_firstlineno) for each in outside)
    return [f"{each.library} {each.operation}" for each in outside]


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        (lambda: rfft(X), "numpy fft.rfft"),
        (lambda: np.linalg.pinv(M), "numpy linalg.pinv"),
        (lambda: np.einsum("ij,jk", M, M), "numpy einsum"),
        (lambda: np.vdot(X, X), "numpy vdot"),
        (lambda: M.dot(M), "numpy dot"),
        (lambda: M @ M, "numpy matmul of float64"),
        (lambda: np.sinh(X.astype(complex)), "numpy sinh of complex128"),
        (lambda: np.argsort(TIES), "numpy argsort with ties"),
        (lambda: np.array([np.nan, 0, np.nan]).argsort(), "numpy argsort with ties"),
        (lambda: np.argpartition(X, 3), "numpy argpartition"),
        (lambda: [math.exp(k) for k in range(3)], "math exp"),
        (lambda: cmath.exp(1j), "cmath exp"),
    ],
)
def test_it_names_the_operation_and_its_line(action, expected):
    assert operations(action) == [expected]


def test_exact_operations_and_nolibms_own_are_not_reported():
    with nolibm.numpy.install(), nolibm.audit() as outside:
        np.tanh(X) ** 1.5, np.sqrt(X).sum(), np.fft.fftshift(X), np.dot(TIES, TIES), math.sqrt(2), nolibm.erf(X)
        M @ M, M.dot(M), np.dot(M, M), np.cov(M)
        np.argsort(X), np.sort(TIES), np.median(X), np.unique(TIES, return_inverse=True)
        np.argsort(TIES, kind="stable"), np.argsort(TIES, stable=True), TIES.argsort(kind="mergesort")
        TIES.argsort(stable=True), TIES.argsort(kind=KIND)
    assert outside == []
    assert "0 findings" in str(outside) and "cannot see" in str(outside) and "np.random" in str(outside)


def test_a_ufunc_counts_only_while_it_is_numpys_and_keeps_its_bits():
    stock = np.tanh(X)
    assert operations(lambda: np.tanh(X)) == ["numpy tanh of float64"]
    with nolibm.numpy.install(exclude="tanh"):
        assert operations(lambda: np.tanh(np.sin(X))) == ["numpy tanh of float64"]
        assert operations(lambda: M.dot(M.astype(complex))) == ["numpy dot"]
    with nolibm.audit() as outside:
        assert np.array_equal(np.tanh(X), stock)
        with pytest.warns(RuntimeWarning, match="divide"):
            np.log(X * 0)
        switch = nolibm.numpy.install()
        np.sin(X)
    with switch:  # the end of the audit has left it on
        assert np.array_equal(np.tanh(X), nolibm.tanh(X))
    assert np.array_equal(np.tanh(X), stock)
    assert [each.operation for each in outside] == ["tanh of float64", "log of float64"]


def test_threads_nesting_errors_and_other_profilers():
    with pytest.raises(KeyError), nolibm.audit() as outer:
        with nolibm.audit() as inner:
            (thread := threading.Thread(target=lambda: rfft(X))).start()
            thread.join()
        np.linalg.det(M)
        raise KeyError
    np.linalg.inv(M), np.cos(X)
    assert [[each.operation for each in found] for found in (inner, outer)] == [
        ["fft.rfft"],
        ["fft.rfft", "linalg.det"],
    ]
    assert sys.getprofile() is threading.getprofile() is None
    sys.setprofile(lambda *_: None)
    try:
        with pytest.raises(ValueError, match="profiler"), nolibm.audit():
            pass
    finally:
        sys.setprofile(None)


def test_scipy():
    special, linalg = pytest.importorskip("scipy.special"), pytest.importorskip("scipy.linalg")
    assert operations(lambda: (special.zeta(X + 1, 2), linalg.expm(M)))[1:] == ["scipy linalg.expm"]
    assert operations(lambda: special.struve(1.0, X)) == ["scipy struve of float64"]


def test_pytorch():
    torch = pytest.importorskip("torch")
    assert operations(lambda: torch.fft.rfft(torch.ones(4) * 2)) == ["torch _fft_r2c"]


def test_jax():
    jax = pytest.importorskip("jax")
    x = jax.numpy.ones(13)
    assert operations(lambda: jax.numpy.tanh(x).reshape(1, 13)) == ["jax tanh by XLA"]
    assert operations(lambda: jax.jit(nolibm.tanh)(x)) == []


def test_numba():
    numba = pytest.importorskip("numba")
    quick, plain = numba.njit(fastmath=True)(lambda v: v + 1), numba.njit(lambda v: v + 1)
    with pytest.importorskip("nolibm.numba").install():
        assert operations(lambda: (quick(1.0), plain(1.0))) == ["numba <lambda>, with fastmath"]
    assert operations(lambda: plain(1)) == ["numba <lambda>, with no switch"]
