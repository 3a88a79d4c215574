import math

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed
from hypothesis import given, settings
from hypothesis import strategies as st

import nolibm

RUN = 2**15
SUM = nolibm.fuse(lambda x: (x * 3).sum())
ROWS = nolibm.fuse(lambda x: np.sum(x * 3, axis=-1))


def folded(values):
    values = values.copy()
    while len(values) > 1:
        kept = 1 << (len(values) - 1).bit_length() - 1  # the greatest power of two below the length
        values[: len(values) - kept] += values[kept:]
        values = values[:kept]
    return values[0]


def documented_sum(x):
    wide = x.astype("f8").ravel()
    return x.dtype.type(folded(np.array([folded(wide[i : i + RUN]) for i in range(0, wide.size, RUN)])))


def spread(shape, dtype, seed=0):
    random = np.random.default_rng(seed)
    return (random.standard_normal(shape) * 2.0 ** random.integers(-8, 4, shape)).astype(dtype)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@settings(max_examples=25)
@given(rows=st.integers(1, 5), length=st.integers(1, 70) | st.integers(RUN - 2, 3 * RUN), threads=st.integers(1, 3))
def test_the_order_depends_on_the_shape_alone(dtype, rows, length, threads):
    x = spread((rows, length), dtype)
    for layout in (x, np.asfortranarray(x), np.repeat(x, 2, axis=1)[:, ::2], x[::-1, ::-1].copy()[::-1, ::-1]):
        assert_same_bits(SUM(layout, threads=threads), documented_sum(x * 3))
        assert_same_bits(ROWS(layout, threads=threads), np.array([documented_sum(row * 3) for row in x]))


def test_the_order_holds_at_every_length_where_the_code_changes_its_way():
    for length in sorted({vectors * 16 + k for vectors in (*range(1, 18), 32, 33, 64, 256, 512) for k in (-1, 0, 1)}):
        x = spread((2, length), "f8", length)
        assert_same_bits(ROWS(x), np.array([documented_sum(row * 3) for row in x]))


def test_many_short_rows_and_many_threads():
    x = spread((300_001, 7), "f8")
    first, second = x[:, :4] * 3, np.pad(x[:, 4:] * 3, ((0, 0), (0, 1)))
    pairs = first + second
    for threads in (1, 4):
        assert_same_bits(ROWS(x, threads=threads), (pairs[:, 0] + pairs[:, 2]) + (pairs[:, 1] + pairs[:, 3]))
        assert_same_bits(SUM(x, threads=threads), documented_sum(x * 3))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_sums_are_as_accurate_as_numpys(dtype):
    x = abs(spread((200, 20_000), dtype))
    exact = np.array([math.fsum(row) for row in (x * 3).tolist()])
    assert np.linalg.norm(ROWS(x) - exact) <= np.linalg.norm((x * 3).sum(axis=-1) - exact)


def statistics(x):
    return x.max(), np.min(x, axis=-1), np.maximum.reduce(x, -1, keepdims=True), x.sum(), (x > 0).mean(axis=-1)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f2", "f4"])
def test_types_and_shapes_are_numpys(dtype):
    x = (np.arange(60).reshape(3, 4, 5) * 7 % 11 - 3).astype(dtype)
    results, expected = nolibm.fuse(statistics)(x), statistics(x)
    assert_same_bits(results, expected)
    assert [type(y) for y in results] == [type(y) for y in expected]


def test_special_values():
    extremes = nolibm.fuse(lambda x: (x.max(axis=-1), x.min(axis=-1), x.sum(axis=-1)))
    x = np.float32([[0.0, -0.0], [-0.0, 0.0], [-0.0, -0.0], [np.nan, 1], [np.inf, -np.inf]])
    nan, inf = np.nan, np.inf
    expected = [0, 0, -0.0, nan, inf], [-0.0, -0.0, -0.0, nan, -inf], [0, 0, 0, nan, nan]
    assert_same_bits(extremes(x), tuple(np.float32(y) for y in expected))


def test_no_elements():
    assert_same_bits(SUM(np.ones(0, "f4")), np.float32(0))
    assert_same_bits(ROWS(np.ones((0, 3))), np.ones(0))
    with pytest.warns(RuntimeWarning, match="no elements"):
        assert np.isnan(nolibm.fuse(lambda x: x.mean())(np.ones(0)))
    with pytest.raises(ValueError, match="no elements"):
        nolibm.fuse(lambda x: x.max())(np.ones(0))


def softmax(x, scale):
    e = nolibm.exp(x * scale - (x * scale).max(axis=-1, keepdims=True))
    return e / e.sum(axis=-1, keepdims=True)


def test_a_reduction_feeds_further_steps():
    x, fused = spread((50, 2), "f8"), nolibm.fuse(softmax)  # a sum of two has only one order
    expected = softmax(x, 0.5)
    assert fused(x, 0.5, out=x) is x
    assert_same_bits(x, expected)


def test_out_is_checked_before_anything_is_written():
    both, x = nolibm.fuse(lambda a: (a + 1, a.sum(axis=-1))), np.ones((2, 3))
    first = np.zeros((2, 3))
    with pytest.raises(ValueError, match="shape"):
        both(x, out=(first, np.zeros(3)))
    assert not first.any()
    assert_same_bits(both(x, out=(x, None)), (np.full((2, 3), 2.0), np.full(2, 3.0)))


def test_no_temporary_array():
    tracemalloc = pytest.importorskip("tracemalloc")
    row, column, fused = mixed("f4", 4000), mixed("f4", 4000)[:, None], nolibm.fuse(lambda a, b: (a * b > 0).mean())
    fused(row, column)
    tracemalloc.start()
    try:
        fused(row, column, threads=1)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


def test_what_needs_a_single_graph_refuses():
    with pytest.raises(TypeError, match="takes a sum, mean, max or min"):
        nolibm.emit(SUM, "float32", to="c")
    with pytest.raises(TypeError, match="takes a sum, mean, max or min"):
        SUM(np.ma.masked_less([1.0, 2.0], 2))
    with pytest.raises(ValueError, match="not axis 0"):
        nolibm.fuse(lambda x: x.sum(axis=0))(np.ones((2, 2)))
