import math

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed, run_python
from hypothesis import given, settings
from hypothesis import strategies as st

import nolibm

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

X = mixed("float32", 600).reshape(20, 30)
wave = nolibm.fuse(lambda x, y, a: (a * nolibm.sin(x) + y, x < y))


def refuse(*args, **options):
    raise AssertionError("computed")


def test_nothing_is_computed_until_asked():
    x = da.from_array(X, (7, 11))
    with dask.config.set(scheduler=refuse):
        results = nolibm.log2(x, ulp=3.5), nolibm.pow(1.7, x), *wave(x, X[0], 0.3), *nolibm.sincos(x, dtype="f8")
    expected = nolibm.log2(X, ulp=3.5), nolibm.pow(1.7, X), *wave(X, X[0], 0.3), *nolibm.sincos(X, dtype="f8")
    assert [(y.dtype, y.chunks) for y in results] == [(y.dtype, x.chunks) for y in expected]
    assert_same_bits(dask.compute(*results), expected)


def test_unlike_calls_are_unlike_tasks():
    x = da.from_array(X, 10)
    calls = nolibm.sin(x), nolibm.sin(x, ulp=3.5), nolibm.pow(x, 2), nolibm.pow(x, 3), nolibm.pow(2, x)
    fused = [nolibm.fuse(lambda a, k=k: a * k)(x) for k in (1, 2)]
    assert len({y.name for y in (*calls, *fused)}) == 7


def test_out_where_masks_and_unknown_sizes():
    x, out = da.from_array(X, 10), da.ones(X.shape, dtype="f4", chunks=10)
    assert nolibm.sin(x, out=out, where=x > 0) is out
    assert_same_bits(out.compute(), np.where(X > 0, nolibm.sin(X), 1))
    assert_same_bits(nolibm.exp2(3.0, where=x > 0).compute(), np.where(X > 0, 8.0, 0))
    assert_same_bits(nolibm.sin(x[0][x[0] > 0]).compute(), nolibm.sin(X[0][X[0] > 0]))
    assert (nolibm.sin(da.ma.masked_greater(x, 1)).compute().mask == (X > 1)).all()


def test_errors_come_at_once():
    x = da.from_array(X, 10)
    for call, message in [
        (lambda: nolibm.erf(x.astype(complex)), "complex"),
        (lambda: nolibm.sin(x, out=np.empty_like(X)), "Dask array too"),
        (lambda: nolibm.sin(x, out=x.astype("f2")), "cannot hold"),
        (lambda: nolibm.pow(x, x.T), "cannot broadcast"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()


def spread_out(shape, dtype="f8"):
    """Terms of unlike size and sign, whose sum depends on its order."""
    random = np.random.default_rng(0)
    return (random.normal(size=shape) * 2.0 ** random.integers(-20, 20, shape)).astype(dtype)


@st.composite
def chunked_sums(draw):
    shape = draw(st.sampled_from([(), (100_001,), (3, 70_000), (40_000, 2), (7, 101, 53), (5, 1, 4)]))
    cuts = [sorted(draw(st.sets(st.integers(1, n), max_size=3)) | {0, n}) for n in shape]
    axes = draw(st.none() | st.sets(st.sampled_from(range(len(shape)))).map(tuple)) if shape else None
    return shape, tuple(tuple(np.diff(each).tolist()) for each in cuts), axes


@settings(max_examples=40)
@given(chunked_sums(), st.sampled_from(["f8", "f8", "f4", "i4"]), st.sampled_from(["sum", "mean"]), st.booleans())
def test_a_sum_has_the_bits_of_one_machine_for_any_chunks(case, dtype, how, keepdims):
    shape, chunks, axes = case
    x, reduce = spread_out(shape, dtype), getattr(nolibm, how)
    with dask.config.set(scheduler=refuse):
        lazy = reduce(da.from_array(x, chunks), axes, keepdims=keepdims)
    expected = reduce(x, axes, keepdims=keepdims)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert_same_bits(lazy.compute(scheduler="sync"), expected)


@nolibm.fuse
def statistics(x, weights, scale):
    top = x.max(axis=-1, keepdims=True)
    terms = weights * np.exp((x - top) / 2**20)
    level = math.sqrt(abs(x.mean())) * scale  # Python computes this from a sum
    return terms / terms.sum(axis=-1, keepdims=True), x.std(axis=0, ddof=1) + level, (x * 0).min(), weights.sum()


def test_a_fused_function_that_reduces_has_them_too():
    x, weights = spread_out((3, 70_000)), spread_out(70_000, "f4")
    expected = statistics(x, weights, 0.3)
    assert len({da.from_array(x, chunks).sum().compute() for chunks in (9000, 50_000, (1, 33_000))}) > 1
    for chunks in (9000, (1, 33_000)):
        with dask.config.set(scheduler=refuse):
            lazy = statistics(da.from_array(x, chunks), weights, 0.3)
        assert_same_bits(dask.compute(*lazy), expected)


def test_reductions_with_out_no_elements_masks_and_unknown_sizes():
    x, out = da.from_array(spread_out((6, 4)), 3), da.zeros(4)
    total = nolibm.fuse(lambda x, a: (x * a).sum(axis=0))
    assert total(x, 2, out=out) is out
    assert_same_bits(out.compute(), total(x.compute(), 2))
    assert_same_bits(total(x[:0], 2).compute(), np.zeros(4))
    for call, message in [
        (lambda: total(x, 2, out=da.zeros(5)), "shape"),
        (lambda: nolibm.sum(x, 2), "no such axis"),
        (lambda: nolibm.sum(x[x > 0]), "compute_chunk_sizes"),
        (lambda: nolibm.sum(da.ma.masked_less(x, 0)), "mask"),
        (lambda: nolibm.fuse(lambda x: x.max())(x[:0]), "no elements"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()


def test_workers_in_other_processes_compile_for_themselves():
    pytest.importorskip("distributed")
    run_python("""
        import os, sys
        import dask.array as da, numpy as np, nolibm
        from distributed import Client, LocalCluster

        @nolibm.fuse
        def wave(x, rate):
            return nolibm.exp2(-rate * x) * nolibm.sin(x)

        def kernels():
            return os.getpid(), len(getattr(sys.modules.get("nolibm._runtime.kernels"), "_alive", ()))

        x = np.linspace(0, 50, 4000, dtype=np.float32)
        local = dict(host="127.0.0.1", dashboard_address=None, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"})
        with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
            assert not any(count for _, count in client.run(kernels).values())
            lazy = nolibm.cos(wave(da.from_array(x, 500), 0.1), ulp=3.5).compute()
            total = nolibm.sum(wave(da.from_array(x.astype(float), 700), 0.1)).compute()
            jobs = [(function, worker) for worker in client.nthreads() for function in (wave, nolibm.pow)]
            mapped = client.gather([client.submit(f, x, 2, workers=[worker], pure=False) for f, worker in jobs])
            assert kernels()[1] == 0
            assert all(pid != os.getpid() and count for pid, count in client.run(kernels).values())
        assert lazy.tobytes() == nolibm.cos(wave(x, 0.1), ulp=3.5).tobytes()
        assert total == nolibm.sum(wave(x.astype(float), 0.1))
        assert np.array_equal(mapped, [wave(x, 2), nolibm.pow(x, 2)] * 2)
    """)
