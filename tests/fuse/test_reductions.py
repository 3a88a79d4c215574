import math
from fractions import Fraction
from statistics import pstdev, stdev, variance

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


def documented_sums(x, axes, keepdims=False, mean=False):
    """The manual's order, for all the sums at once."""
    terms = np.moveaxis(x.astype("f8"), sorted(k % x.ndim for k in axes), range(len(axes)))
    terms = terms.reshape(-1, *terms.shape[len(axes) :])
    totals = folded(np.array([folded(terms[i : i + RUN]) for i in range(0, len(terms), RUN)])) + 0.0
    totals = (totals / len(terms) if mean else totals).astype(x.dtype)
    return np.expand_dims(totals, axes) if keepdims else totals


@st.composite
def arrays_and_axes(draw):
    """Any shape, with at most one long axis, laid out in any order and with any steps."""
    shape = draw(st.lists(st.integers(1, 5), min_size=1, max_size=4))
    longest = 300_000 // math.prod(shape)
    shape[draw(st.integers(0, len(shape) - 1))] = min(
        draw(st.sampled_from([1, 8, 9, 17, 70, 513, 1100, 70001])), longest
    )
    order, steps = draw(st.permutations(range(len(shape)))), [draw(st.sampled_from([1, 1, 1, 2, -1])) for _ in shape]
    order = order if draw(st.booleans()) else sorted(order)
    x = spread([shape[k] * abs(steps[k]) for k in order], draw(st.sampled_from(["f4", "f8", "f8"])))
    x = x.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]
    x = np.broadcast_to(x[..., :1], shape) if draw(st.integers(0, 9)) == 0 else x
    axes = draw(st.lists(st.integers(0, len(shape) - 1), unique=True))
    return x, tuple(k - len(shape) * draw(st.booleans()) for k in axes)


@settings(max_examples=300)
@given(arrays_and_axes(), st.booleans())
def test_sum_and_mean_have_that_order_over_any_axes(case, keepdims):
    x, axes = case
    assert_same_bits(nolibm.sum(x, axes, keepdims=keepdims), documented_sums(x, axes, keepdims))
    assert_same_bits(nolibm.mean(x, axes, keepdims=keepdims), documented_sums(x, axes, keepdims, mean=True))


OVER_AXES = nolibm.fuse(lambda x, y, *axes: ((x * y).sum(axes), nolibm.mean(x, axes), (x * y).max(axes)))


@settings(max_examples=60)
@given(arrays_and_axes())
def test_a_fused_function_has_it_too(case):
    x, axes = case
    y = spread(x.shape[-1], x.dtype, seed=1)
    right = documented_sums(x * y, axes), documented_sums(x, axes, mean=True), (x * y).max(axes)
    assert_same_bits(OVER_AXES(x, y, *axes), right)


@pytest.mark.parametrize(
    ("shape", "axes"), [((70001, 17), (0,)), ((1100, 1100), (0,)), ((3, 70001, 5), (0, 1)), ((90, 3, 5000), (0, 2))]
)
def test_threads_share_the_runs_and_the_columns(shape, axes):
    x = spread(shape, "f8")
    right = documented_sums(x, axes)
    for threads in (1, 3):
        assert_same_bits(nolibm.sum(x, axes, threads=threads), right)
        assert_same_bits(OVER_AXES(x, np.ones(1), *axes, threads=threads)[0], right)


def test_the_mean_of_many_ones_is_one():
    ones = np.broadcast_to(np.ones(2, "f4"), (20_000_000, 2))
    assert_same_bits(nolibm.mean(ones, axis=0), np.ones(2, "f4"))


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "f2", ">f4"])
def test_sum_and_mean_have_numpys_types(dtype):
    x = (np.arange(24).reshape(3, 2, 4) % 5).astype(dtype)
    for ours, theirs in ((nolibm.sum, np.sum), (nolibm.mean, np.mean)):
        for operand, axis in ((x, None), (x, (0, -1)), (x[0, 0, 1], None), (x[:0], 1), (x.tolist(), np.int64(1))):
            assert_same_bits(ours(operand, axis), theirs(operand, axis))
            assert type(ours(operand, axis)) is type(theirs(operand, axis))


def test_sums_of_special_values_down_columns():
    x = np.float32([[-0.0, np.nan, np.inf, np.inf, 3e38, 1e-45], [-0.0, 1, -np.inf, 1, 3e38, 1e-45]])
    assert_same_bits(nolibm.sum(x, 0), np.float32([0, np.nan, np.nan, np.inf, np.inf, 3e-45]))
    assert_same_bits(nolibm.mean(x, 0), np.float32([0, np.nan, np.nan, np.inf, 3e38, 1e-45]))
    zeros = np.float32([[0.0, -0.0, -0.0], [-0.0, 0.0, -0.0]])
    assert_same_bits(nolibm.fuse(lambda x: x.max(0))(zeros), np.float32([0, 0, -0.0]))


@pytest.mark.parametrize(
    ("x", "options", "error", "message"),
    [
        (np.ones((2, 2)), {"axis": 2}, ValueError, "no such axis"),
        (np.ones((2, 2)), {"axis": (0, -2)}, ValueError, "same axis twice"),
        (np.ones((2, 2)), {"axis": 1.0}, TypeError, "axis must be"),
        (np.ones(2), {"threads": 0}, ValueError, "threads"),
        (np.array(["1"]), {}, TypeError, "text"),
        (np.ma.masked_less([1.0, 2.0], 2), {}, TypeError, "mask"),
    ],
)
def test_a_wrong_sum_is_refused(x, options, error, message):
    with pytest.raises(error, match=message):
        nolibm.sum(x, **options)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i2"])
def test_variances_keep_their_digits_beside_a_large_mean(dtype):
    x = (spread((300, 4), "f8") * 20 + 3000).astype(dtype)
    spreads = nolibm.fuse(lambda x, ddof: (x.var(0, ddof=ddof), np.std(x, axis=0, ddof=ddof), x.std(keepdims=True)))
    columns = [list(map(Fraction, column)) for column in x.T.tolist()]
    right = [*map(variance, columns)], [*map(stdev, columns)], [[pstdev(map(Fraction, x.ravel().tolist()))]]
    for result, exact in zip(spreads(x, 1), right, strict=True):
        assert (result.dtype, result.shape) == (np.mean(x).dtype, np.shape(exact))
        assert (abs(result - np.float64(exact)) <= np.spacing(result) * (3 if result.itemsize == 8 else 0.501)).all()
    with pytest.warns(RuntimeWarning, match="ddof=300"):
        assert np.isinf(spreads(x, 300)[0]).all()
