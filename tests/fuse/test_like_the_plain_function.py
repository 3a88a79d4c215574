"""Places where a trace could differ from running the function, with no error to say so."""

import functools
import pickle
import types

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed

import nolibm

X = np.float32([1, 2, 3])
SCALE = 2.0
FROM_NUMPY_2_1 = pytest.mark.skipif(np.__version__.startswith("2.0."), reason="NumPy 2.0 refuses it")


def scaled(a):
    return a * SCALE


def aliased(a):
    c = a * 1
    d = c
    c *= 2
    return d


def accumulated(a, b):
    total = a * 1
    total += b
    return total


@pytest.mark.parametrize(
    ("body", "operands"),
    [
        (aliased, [X]),
        (aliased, [X[1]]),  # a scalar is replaced, not changed
        (accumulated, [X, np.float64([0.1, 0.2, 0.3])]),
        (accumulated, [X[0], np.float64(0.1)]),
        (lambda a, p, q: a * (p + q), [X, True, True]),
        (lambda a, p, q: a * (p + q), [X, np.True_, np.True_]),
        *((lambda a, p: a if np.isscalar(p) else -a, [X, p]) for p in (2.5, 2, True, X[0], X, np.array(1.0))),
        *((lambda a, p: a if isinstance(p, int) else -a, [X, p]) for p in (2.5, 2, True)),
        (lambda a, high: np.clip(a, 0.1, high), [np.float32([0]), np.float64([1])]),
        pytest.param(lambda a: np.clip(a, -1, 300), [np.uint8([0, 255])], marks=FROM_NUMPY_2_1),
        (lambda a: (a < 256, a >= -1, a == 256, 300 > a), [np.uint8([0, 255])]),  # noqa: SIM300
        *((lambda a, n: (a < n, a == n, n <= a), [np.uint8([0, 255]), n]) for n in (-1, 0, 255, 256, 2**70)),
        *((lambda a, p: a**p, [mixed("f4"), p]) for p in (2, 2.0, 0.5, -1)),
        (lambda a, n: a + n, [X, 2**60 + 2**36 + 1]),
        (lambda a, n: a * n**-1, [np.int8([1, 2]), 4]),
    ],
)
def test_the_plain_functions_bits_and_type(body, operands):
    with np.errstate(all="ignore"):
        assert_same_bits(nolibm.fuse(body)(*operands), body(*operands))


def test_what_cannot_be_answered_is_refused():
    with pytest.raises(TypeError, match="no attribute 'shape'"):
        nolibm.fuse(lambda a: a if hasattr(a, "shape") else -a)(X)
    with pytest.raises(TypeError, match="cannot put float64 into int64"):
        nolibm.fuse(accumulated)(np.arange(3), 0.5)


def test_arguments_are_never_written():
    def body(a):
        a *= 2
        return a

    x, inner = X.copy(), nolibm.fuse(body)
    assert_same_bits(nolibm.fuse(lambda a: (inner(a), a))(x), (2 * X, X))
    assert_same_bits((inner(x), x), (2 * X, X))


def test_a_parameter_hides_the_option_of_its_name():
    assert_same_bits(nolibm.fuse(lambda a, threads=1: a * threads)(X, threads=3), 3 * X)
    assert_same_bits(nolibm.fuse(lambda a, *, out=0.0, where=1: a + out * where)(X, out=X, where=2), 3 * X)
    out = np.empty_like(X)
    assert nolibm.fuse(lambda a, out=None: np.add(a, 1, out=out))(X, out=out) is out


def test_long_arithmetic_on_python_numbers():
    def newton(x, a):
        s = a
        for _ in range(200):  # evaluated as a tree, this would never end
            s = 0.5 * (s + a / s)
        return x * s

    assert_same_bits(nolibm.fuse(newton)(X, 2.0), newton(X, 2.0))
    assert_same_bits(nolibm.fuse(lambda x, a: sum([x] * 3000) + sum([a] * 3000))(X, 0.5), X * 3000 + 1500)


def every_path(fused):
    yield fused(X)
    yield fused(X, threads=1)
    yield fused(a=X)
    yield fused(X, ops="minimal")
    yield fused.graph("float32")(X)
    yield pickle.loads(pickle.dumps(fused))(X)


def test_captured_variables_are_read_once_at_the_first_call(monkeypatch):
    pytest.importorskip("cloudpickle")
    k = 0.0
    closure = nolibm.fuse(lambda a, shift=0: a * k + shift)
    helper, bound = nolibm.fuse(lambda a: scaled(a)), nolibm.fuse(functools.partial(scaled))
    k = 2.0
    for fused in (closure, helper, bound):
        fused(X)
    k = 3.0
    monkeypatch.setitem(globals(), "SCALE", 3.0)
    for y in (*every_path(closure), *every_path(helper), closure(X, shift=0)):
        assert_same_bits(y, 2 * X)
    for fused in (closure, helper, bound, pickle.loads(pickle.dumps(closure))):
        assert_same_bits(fused(X.astype("f8")), 2 * X.astype("f8"))
        assert_same_bits(nolibm.fuse(lambda a, inner=fused: inner(a))(X), 2 * X)


def test_what_an_object_holds_is_read_once_for_each_combination_of_types():
    pytest.importorskip("cloudpickle")
    settings = types.SimpleNamespace(k=2.0)
    fused = nolibm.fuse(lambda a: a * settings.k)
    fused(X)
    settings.k = 3.0
    for y in every_path(fused):
        assert_same_bits(y, 2 * X)


def test_a_failed_first_call_holds_nothing():
    k = "two"
    fused = nolibm.fuse(lambda a: a * k)
    with pytest.raises(TypeError):
        fused(X)
    k = 2
    assert_same_bits(fused(X), 2 * X)


def test_lazy_arrays_keep_the_values_of_their_call():
    da = pytest.importorskip("dask.array")
    lazy = [nolibm.fuse(lambda a: a * k)(da.ones(2)) for k in (2.0, 3.0, 4.0)]  # noqa: B023
    for arrays in (lazy, pickle.loads(pickle.dumps(lazy))):
        assert [y.compute()[0] for y in arrays] == [2, 3, 4]


def test_a_fit_inside_is_made_anew_for_a_target_without_fma():
    softplus = nolibm.fit("log1p(exp(x))", domain=(-4, 4), rtol=1e-5)
    mish = nolibm.fuse(lambda a: a * nolibm.tanh(softplus(a), rtol=1e-5))
    for target in ("c", "wasm", "wgsl"):
        assert nolibm.emit(mish, "float32", to=target)
    assert np.allclose(mish(X, ops="standard without fma"), X * np.tanh(np.log1p(np.exp(X))), rtol=3e-5)
