import dataclasses
import os
import signal
import sys
import threading
import time
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed, run_python

import nolibm
from nolibm._runtime import plan, scheduler
from nolibm._runtime.scheduler import LARGE, default_threads, run_in_parts

SIZE = 2 * LARGE + 12


@pytest.fixture
def splits(monkeypatch):
    """The thread count of each call that was split."""
    counts = []
    monkeypatch.setattr(plan, "run_in_parts", lambda *args: counts.append(args[-1]) or run_in_parts(*args))
    return counts


CASES = {
    "contiguous": lambda x, **options: nolibm.sin(x, **options),
    "in place": lambda x, **options: nolibm.sin(x, out=x, **options),
    "reversed": lambda x, **options: nolibm.sin(x[::-1], **options),
    "two rows": lambda x, **options: nolibm.sin(x.reshape(2, -1)[:, 1:], **options),
    "transposed": lambda x, **options: nolibm.sin(x.reshape(4, -1).T, **options),
    "converted": lambda x, **options: nolibm.sin(x.view(">i2"), **options),
    "outer": lambda x, **options: nolibm.atan2(x[:1100, None], x[:1000], **options),
    "broadcast into out": lambda x, **options: nolibm.atan2(x[:4].copy(), 2, out=x.reshape(-1, 4), **options),
    "pair": lambda x, **options: nolibm.sincos(x, out=(x, None), **options),
}


@pytest.mark.parametrize("case", CASES)
def test_threads_change_no_bit_and_no_layout(case, splits):
    alone, shared = (CASES[case](mixed("float32", SIZE), threads=threads) for threads in (1, 3))
    assert splits[-1] == 3
    assert_same_bits(shared, alone)
    assert np.asarray(shared).strides == np.asarray(alone).strides


@pytest.mark.parametrize("length", [3, 64, 1000])
@pytest.mark.parametrize("threads", [1, 2])
def test_a_short_row_broadcast_over_many(length, threads):
    column, row = mixed("float32", SIZE // length)[:, None], mixed("float16", length, 1)
    expected = nolibm.atan2(*(x.ravel() for x in np.broadcast_arrays(column, row))).reshape(-1, length)
    assert_same_bits(nolibm.atan2(column, row, threads=threads), expected)
    out = np.zeros((column.size, length + 1), np.float32)[::-1, 1:]
    nolibm.atan2(column, row, out=out, where=row == row, threads=threads)
    assert_same_bits(out, np.where(row == row, expected, 0))


@pytest.mark.parametrize("overlap", [lambda x: (x[1:], x[:-1]), lambda x: (x[:-1], x[1:]), lambda x: (x, x[::-1])])
def test_an_input_that_overlaps_out_is_read_before_it_is_written(overlap):
    x, out = overlap(mixed("float32", SIZE))
    expected = nolibm.exp2(x, threads=1)
    assert_same_bits(nolibm.exp2(x, out=out, threads=4), expected)


@pytest.mark.parametrize("shape", [(1 << 26,), (2, 3, 1 << 23), (1 << 13, 1 << 13)])
@pytest.mark.parametrize("threads", [1, 2])
def test_an_interrupt_waits_for_no_more_than_a_short_part(shape, threads, monkeypatch):
    sizes = []

    def interrupt(self, arrays, outs):
        sizes.append(outs[0].size)
        raise KeyboardInterrupt

    out = np.empty(shape, np.float16)[..., 1:]  # never touched, so it takes no memory
    monkeypatch.setattr(plan.Plan, "_apply", interrupt)
    with pytest.raises(KeyboardInterrupt):
        nolibm.pow(np.float16(2), np.float16(3), out=out, threads=threads)
    assert 0 < max(sizes) < 1 << 22


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_an_interrupt_while_the_caller_waits_leaves_no_thread_writing():
    meeting, finished = threading.Barrier(2, timeout=60), []

    def task(parts):
        meeting.wait()
        if threading.current_thread() is not threading.main_thread():
            time.sleep(0.2)  # by now the caller has finished its part
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.2)
            finished.append(True)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run_in_parts(task, [np.zeros(LARGE, np.int8)], 1, 2)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert finished


def test_work_queued_for_a_thread_that_could_not_start_never_runs(monkeypatch):
    """The pool keeps such work for its next thread, which would run it on memory that has been freed."""
    queued = []

    def submit(*work):
        queued.append(partial(*work))
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(scheduler, "_pool", lambda: SimpleNamespace(submit=submit))
    runs = []
    scheduler._share(lambda: runs.append(True), 2)
    queued.pop()()
    assert len(runs) == 1


def test_parts_run_at_once_and_cover_everything_once():
    meeting, counts = threading.Barrier(2, timeout=60), np.zeros(LARGE, np.int8)

    def task(parts):
        meeting.wait()
        parts[0] += 1

    run_in_parts(task, [counts], 1, 2)
    assert (counts == 1).all()


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_kernel_releases_the_gil(dtype):
    x, seen, outcome = np.ones(LARGE // 2, dtype), [], []
    nolibm.sin(x)

    def work():
        outcome.append(any(nolibm.sin(x, out=x) is x and seen for _ in range(20_000)))

    worker, interval = threading.Thread(target=work), sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that this thread runs again only if the worker lets it
    try:
        worker.start()
        seen.append(True)
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert outcome == [True]


def test_the_default_follows_the_environment(monkeypatch, splits):
    x = np.ones(SIZE, np.float32)
    for setting in ("1", "5"):
        monkeypatch.setenv("NOLIBM_THREADS", setting)
        nolibm.exp2(x), nolibm.exp2(x[:1000])
    assert splits == [1, 5]
    monkeypatch.setenv("NOLIBM_THREADS", "many")
    with pytest.raises(ValueError, match="NOLIBM_THREADS must be a whole number"):
        nolibm.exp2(x, out=x)
    assert (x == 1).all()


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_the_default_follows_affinity(monkeypatch):
    monkeypatch.delenv("NOLIBM_THREADS", raising=False)
    allowed = os.sched_getaffinity(0)
    assert default_threads() == len(allowed)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert default_threads() == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_first_calls_from_many_threads_then_fork_then_exit():
    printed = run_python("""
        import atexit, os, sys, threading
        from concurrent.futures import ThreadPoolExecutor
        import numpy as np, nolibm

        sys.setswitchinterval(1e-5)
        x, start = np.full(1 << 20, 4, np.float32), threading.Barrier(8)
        cases = [(nolibm.exp2, 16), (nolibm.log2, 2), (nolibm.sqrt, 2), (nolibm.sinpi, 0)] * 2

        def first_call(case):
            start.wait()
            return (case[0](x, threads=2) == case[1]).all()

        print(all(ThreadPoolExecutor(8).map(first_call, cases)), flush=True)
        if hasattr(os, "fork"):
            if not os.fork():
                right = (nolibm.cospi(x, threads=2) == 1).all()
                os._exit(0 if right and threading.active_count() > 1 else 1)
            assert os.wait()[1] == 0
        atexit.register(lambda: print((nolibm.exp2(x, threads=2) == 16).all()))
    """)
    assert printed.split() == ["True", "True"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
def test_a_fork_while_another_thread_makes_first_calls_leaves_the_child_free_to_make_them():
    code = """
        import os, signal, sys, threading, warnings, numpy as np, nolibm
        warnings.simplefilter("ignore")
        sys.setswitchinterval(1e-4)
        names, x, children = ["sin", "log", "erf", "atan", "cbrt", "sinh"], np.ones(3, "f4"), []

        def call(name):
            getattr(nolibm, name)(x), nolibm.fuse(lambda a: getattr(nolibm, name)(a) + 1)(x)

        for name in names:
            thread = threading.Thread(target=call, args=[name])
            thread.start()
            for _ in range(3):
                thread.join(0.01)
                if not (child := os.fork()):
                    signal.alarm(60)
                    call(name)
                    os._exit(0)
                children.append(child)
            thread.join()
        print(*{os.waitpid(child, 0)[1] for child in children})
    """
    assert run_python(code).split() == ["0"]


def test_no_lock_is_held_while_a_graph_works_out_a_property():
    """Such a lock, held by another thread, would be held for ever in a forked child."""
    inside, go_on = threading.Event(), threading.Event()

    class Waiting(tuple):
        def __iter__(self):
            inside.set()
            go_on.wait(60)
            return super().__iter__()

    graph = nolibm.graph("sqrt", "float32")
    thread = threading.Thread(target=lambda: dataclasses.replace(graph, nodes=Waiting(graph.nodes)).digest)
    thread.start()
    inside.wait(60)
    assert dataclasses.replace(graph).digest and thread.is_alive()
    go_on.set()
    thread.join()
