import numpy as np
import pytest
from array_checks import assert_same_bits, mixed, run_python

import nolibm

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

X = mixed("float32", 600).reshape(20, 30)
wave = nolibm.fuse(lambda x, y, a: (a * nolibm.sin(x) + y, x < y))


def test_nothing_is_computed_until_asked():
    def refuse(*args, **options):
        raise AssertionError("computed")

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
        (lambda: nolibm.sin(x.astype(complex)), "complex"),
        (lambda: nolibm.sin(x, out=np.empty_like(X)), "Dask array too"),
        (lambda: nolibm.sin(x, out=x.astype("f2")), "cannot hold"),
        (lambda: nolibm.pow(x, x.T), "cannot broadcast"),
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
            jobs = [(function, worker) for worker in client.nthreads() for function in (wave, nolibm.pow)]
            mapped = client.gather([client.submit(f, x, 2, workers=[worker], pure=False) for f, worker in jobs])
            assert kernels()[1] == 0
            assert all(pid != os.getpid() and count for pid, count in client.run(kernels).values())
        assert lazy.tobytes() == nolibm.cos(wave(x, 0.1), ulp=3.5).tobytes()
        assert np.array_equal(mapped, [wave(x, 2), nolibm.pow(x, 2)] * 2)
    """)
