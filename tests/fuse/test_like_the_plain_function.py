"""Places where a trace could differ from running the function, with no error to say so."""

import enum

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed

import nolibm

X = np.float32([1, 2, 3])
FROM_NUMPY_2_1 = pytest.mark.skipif(np.__version__.startswith("2.0."), reason="NumPy 2.0 refuses it")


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


def test_a_failed_first_call_holds_nothing():
    k = "two"
    fused = nolibm.fuse(lambda a: a * k)
    with pytest.raises(TypeError):
        fused(X)
    k = 2
    assert_same_bits(fused(X), 2 * X)


@pytest.mark.parametrize("s", [2.0, -1, True])
def test_a_condition_on_a_number_inside_a_reduction(s):
    def body(a, s):
        return np.where(s > 0, a, -a).sum(), (a * (s > 0)).max()

    assert_same_bits(nolibm.fuse(body)(X, s), body(X, s))


def test_equal_members_of_two_enums_are_traced_apart():
    left, right = enum.IntEnum("Left", "ONE"), enum.IntEnum("Right", "ONE")
    fused = nolibm.fuse(lambda a, member: a if member is left.ONE else -a)
    assert_same_bits((fused(X, left.ONE), fused(X, right.ONE), fused(X, True)), (X, -X, -X))


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_what_a_subclass_redefines_is_refused():
    m = np.matrix([[1.0, 2], [3, 4]])
    for body in (lambda a: a * a, lambda a: (a + 1) ** 2, lambda a: a.sum(axis=-1)):
        fused = nolibm.fuse(body)
        fused(np.asarray(m))
        with pytest.raises(TypeError, match="matrix gives a meaning of its own"):
            fused(m)
    y = nolibm.fuse(lambda a: 2 * np.multiply(a, a) - a)(m)
    assert type(y) is np.matrix and y.tolist() == [[1, 6], [15, 28]]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_powers_follow_the_rule_of_the_switch(dtype):
    def body(a, p, q):
        return a**0.5, np.power(a, 0.5), a**p, np.power(a, p), a**q, np.power(a, 2), np.power(a, -1.0)

    x = mixed(dtype)
    exponents = np.resize(np.array([0.5, 2, -1, 1.7, 0], dtype), len(x))
    with nolibm.numpy.install(), np.errstate(all="ignore"):
        assert_same_bits(nolibm.fuse(body)(x, 0.5, exponents), body(x, 0.5, exponents))


def test_a_fit_inside_is_made_anew_for_a_target_without_fma():
    softplus = nolibm.fit("log1p(exp(x))", domain=(-4, 4), rtol=1e-5)
    mish = nolibm.fuse(lambda a: a * nolibm.tanh(softplus(a), rtol=1e-5))
    for target in ("c", "wasm", "wgsl"):
        assert nolibm.emit(mish, "float32", to=target)
    assert np.allclose(mish(X, ops="standard without fma"), X * np.tanh(np.log1p(np.exp(X))), rtol=3e-5)
