"""NumPy's products under nolibm.numpy.install()."""

import signal
from random import Random

import numpy as np
import pytest
from array_checks import assert_same_bits
from numpy import dot as imported_earlier
from products import pinned

import nolibm
from nolibm._codegen.llvm.machine import host
from nolibm._frontends.numpy import products
from nolibm.numpy import install


class Ranked(np.ndarray):
    __array_priority__ = 5


@pytest.mark.parametrize("name", ["float16", "float32", "float64"])
def test_every_spelling_has_nolibms_bits(name):
    a, b = pinned.numbers(name, 9, 700), pinned.numbers(name, 700, 11)
    right = nolibm.matmul(a, b)
    with install():
        pinned.check([name], np.matmul)
        results = [a @ b, imported_earlier(a, b), a.dot(b), np.inner(a, b.T), np.tensordot(a, b, 1)]
        results += [np.vecdot(a[:, None], b.T), np.dot(a, b[None])[:, 0], np.dot(a.view(Ranked), b)]
        results += [np.dot(a, b, out=np.empty_like(right)), np.matmul(a, b, out=np.empty_like(right, order="F"))]
        results += [np.array([[np.vdot(row, column) for column in b.T] for row in a])]
        if hasattr(np, "matvec"):
            results += [np.matvec(a, b.T).T, np.vecmat(a, b)]
    for result in results:
        assert_same_bits(result, right)


def test_only_a_large_product_enters_python(monkeypatch):
    calls, multiply = [], products.multiply
    monkeypatch.setattr(products, "multiply", lambda *arguments: calls.append(True) or multiply(*arguments))
    a = pinned.numbers("float32", 300, 300)
    with install():
        small = a[:20] @ a
        assert calls == [True] * (not host().has_fma)
        assert_same_bits((a @ a)[:20], small)
    assert calls


def test_an_interrupt_inside_a_large_product_is_raised(monkeypatch):
    monkeypatch.setattr(products, "multiply", lambda *arguments: signal.default_int_handler(signal.SIGINT, None))
    with install(), pytest.raises(KeyboardInterrupt):
        np.ones((2, 1, 300, 300)) @ np.ones((3, 300, 300))


def test_excluding_and_uninstalling_give_numpy_its_own_back():
    def bits():
        return [y.tobytes() for y in (a @ a, np.dot(a, a), a.dot(a), np.inner(a, a), np.vdot(a, a), np.vecdot(a, a))]

    a = pinned.numbers("float32", 700, 700)
    own, method = bits(), np.ndarray.dot
    with install():
        assert bits() != own
        with install(exclude=["matmul"]):
            assert bits() == own
    assert bits() == own and np.ndarray.dot is method


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("size", [1, 5, 260])
def test_exceptions_follow_from_the_operands_and_the_result(dtype, size):
    def flags(left, right):
        seen, a, b = set(), np.ones((size, size), dtype), np.ones((size, size), dtype)
        a[-1, -1], b[-1, -1] = left, right
        with np.errstate(all="call", call=lambda kind, _: seen.add(kind)):
            a @ b
        return seen

    largest = np.finfo(dtype).max
    with install():
        assert [flags(largest, 2), flags(np.inf, 0)] == [{"overflow"}, {"invalid value"}]
        assert flags(np.inf, 1) == flags(np.nan, 0) == flags(1, 1) == set()


def operand(random):
    shape = random.choice([(), (3,), (3,), (2,), (2, 3), (3, 3), (3, 3), (2, 3, 3), (0, 3), (3, 0), (0,)])
    x = (np.arange(np.prod(shape, dtype=int)) % 5).reshape(shape)
    x = np.asarray(x, random.choice(["f8", "f8", "f4", "f2", ">f4", "i1", "i8", "?", "c8", "g", "O"]))
    return random.choice([x, x, x, x.T, x.tolist(), x.view(Ranked), np.ma.masked_array(x)])


def test_types_shapes_and_errors_stay_numpys():
    def describe(function, *arguments):
        try:
            y = function(*arguments)
        except (ValueError, TypeError) as error:
            return repr(error)
        return type(y), np.asarray(y).dtype, np.shape(y), np.asarray(y).tolist(), np.isfortran(np.asarray(y))

    random, functions = Random(0), (np.dot, np.matmul, np.inner, np.vdot, np.vecdot)
    calls = [(random.choice(functions), operand(random), operand(random)) for _ in range(5000)]
    outs = np.zeros((3, 3)), np.zeros((3, 3), "f4"), np.zeros((3, 3)).T, np.zeros(3), np.zeros(())
    calls += [(np.dot, operand(random), operand(random), random.choice(outs)) for _ in range(2000)]
    stock = [describe(*call) for call in calls]
    with install():
        for call, right in zip(calls, stock, strict=True):
            assert describe(*call) == right, call
