"""Sharing a large call among threads. Results do not depend on the split, since no lane depends on another.

Threads take parts of the call until none is left. They are those of one pool, unless a host lends its OpenMP team: that
spins for a while after each of the host's operations, so the pool would compete with it. A part is a view of NumPy
arrays (`run_in_parts`), or a range of bare addresses, for which no Python runs (`run_job` and `run_steps`). After such
a job the pool's threads watch for another for a moment, since waking them takes longer than many jobs do.
"""

from __future__ import annotations

import ctypes
import operator
import os
import struct
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from nolibm._codegen.llvm.jobs import BOARD, HEADER, job_module, watcher_module
from nolibm._codegen.llvm.machine import host
from nolibm._codegen.llvm.rows import scratch_size
from nolibm._core.errors import RequestError
from nolibm._core.formats import Array
from nolibm._core.locking import COMPILE_LOCK
from nolibm._runtime.kernels import Kernel
from nolibm._runtime.operands import overlap

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

MAX_THREADS = 1024
_SHARE = 1 << 18  # the fewest elements that repay waking a thread, for the quickest functions
TEAM_SHARE = 1 << 13  # the same for a thread of a host's team, which is awake already
LARGE = 2 * _SHARE
_PARTS_PER_THREAD = 4  # so that a thread which starts late, or meets rare inputs, holds nobody up
_PART_COST = 1 << 28  # operations in one part: some tens of milliseconds
# Products count their work in multiply-adds, of which a core does some tens in a nanosecond.
_LEAST_WORK = 1 << 19  # for one thread
LONGEST_WORK = 1 << 32  # for one thread, before Python may look for a Ctrl-C
_KEPT = 1 << 21  # the most bytes of scratch space that are kept for each thread of a job

if sys.platform == "win32":
    _PAUSE = ctypes.windll.kernel32.SwitchToThread
else:
    _PAUSE = ctypes.CDLL(None).sched_yield
_board = (ctypes.c_int64 * len(BOARD))(ctypes.cast(_PAUSE, ctypes.c_void_p).value or 0)
_WATCHERS = BOARD.index("watchers")


def parse_threads(threads: Any, source: str = "threads") -> int:
    with suppress(TypeError):
        if not isinstance(threads, bool) and 1 <= operator.index(threads) <= MAX_THREADS:
            return operator.index(threads)
    raise RequestError(f"{source} must be a whole number from 1 to {MAX_THREADS}, not {threads!r}")


def default_threads() -> int:
    """NOLIBM_THREADS, or else the number of processors that this process may run on."""
    if setting := os.environ.get("NOLIBM_THREADS", "").strip():
        return parse_threads(int(setting) if setting.isdecimal() and len(setting) < 9 else setting, "NOLIBM_THREADS")
    return usable_cores()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_overwritten(x: Array, outputs: Sequence[Array]) -> bool:
    """Whether one part could write what another has yet to read."""

    def in_place(out: Array) -> bool:
        return (x.ctypes.data, x.strides, x.itemsize) == (out.ctypes.data, out.strides, out.itemsize)

    return any(not in_place(out) and overlap(x, out) for out in outputs)


def is_one_to_one(array: Array) -> bool:
    """Whether no two elements share memory, so that parts may be written in any order."""
    span = array.itemsize
    for stride, length in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if length > 1 and stride < span:
            return False
        span += stride * (length - 1)
    return True


def run_in_parts(
    task: Callable[[Sequence[Array]], object], views: Sequence[Array], cost: int, threads: int, weight: int = 1
) -> None:
    """Call `task` on matching parts of views that have one shape. `cost` counts the operations for each element.
    An element of the views may stand for `weight` elements.

    The calling thread takes parts too. Python sees a Ctrl-C only between parts, so even one thread gets several.
    """
    size = views[0].size * weight
    for_threads = min(size // _SHARE, threads * _PARTS_PER_THREAD) if threads > 1 else 1
    count = max(for_threads, size * cost // _PART_COST, 1)
    waiting = deque(_parts(views[0].shape, count))

    def work() -> None:
        while waiting:
            try:
                part = waiting.popleft()
            except IndexError:
                return
            task([view[part] for view in views])

    _share(work, min(threads, len(waiting)), waiting.clear)


def run_job(loop: int, count: int, operands: Sequence[int], threads: int = 1, team: int = 0, length: int = 0) -> None:
    """Run a kernel's loop on `count` elements, or rows of a `length`. `operands` holds addresses and then strides.

    `team` is the address of a host's GOMP_parallel, if the threads are to be that host's.
    """
    pack, arity = _packer(len(operands)), len(operands) // 2
    if threads == 1 and not length:  # a small call, in which every line shows
        _job_runner()(pack(loop, arity, count, count, 0, 0, 0, 1, 0, 0, *operands))
        return
    part, room = count, scratch_size(length) if length else 0
    if threads > 1:
        threads = max(min(threads, count, count * (length or 1) // (TEAM_SHARE if team else _SHARE)), 1)
        unit = 1 if length else 256  # elements come in whole blocks and cache lines
        part = -(-count // (unit * threads)) * unit
    scratch = np.empty(threads * room, np.uint8) if room else None
    words = loop, arity, count, part, length, 0 if scratch is None else scratch.ctypes.data, room
    _job_runner()(pack(*words, *_sharing(threads, team), *operands))


def worthwhile_threads(work: int) -> int:
    """The most threads that so much work repays, where they are awake."""
    return max(work // _LEAST_WORK, 1)


def run_steps(loop: int, count: int, operands: Sequence[int], work: int, room: int, threads: int, team: int) -> None:
    """Like `run_job`, for elements so large that threads take them one by one, each in `room` bytes of scratch space.

    The loop's first operand is the number of an element, and the others are these, which are the same for all. `work`
    is that of all the elements, in multiply-adds.
    """
    size, memory, address = _scratch.space
    if size < threads * room:
        size, memory = threads * room, np.empty(threads * room, np.uint8)
        address = memory.ctypes.data
        if room <= _KEPT:
            _scratch.space = size, memory, address
    pack, run = _step_packer(arity := len(operands) + 1), _job_runner()
    if threads == 1 and work < LONGEST_WORK:  # a small call, in which every line shows
        run(pack(loop, arity, count, count, 0, address, room, 1, 0, 0, 0, *operands, 1))
        return
    batch = threads * max(count * LONGEST_WORK // work, 1)
    for first in range(0, count, batch):
        run(
            pack(
                loop,
                arity,
                min(batch, count - first),
                1,
                0,
                address,
                room,
                *_sharing(threads, team),
                first,
                *operands,
                1,
            )
        )


@cache
def _step_packer(arity: int) -> Callable[..., bytes]:
    """The strides after the first are 0."""
    return struct.Struct(f"{len(HEADER) + arity + 1}q{8 * (arity - 1)}x").pack


class _Scratch(threading.local):
    """Space that lasts as long as the calling thread, since fresh pages would cost more than a small job does."""

    space: tuple[int, Array | None, int] = 0, None, 0  # its size, its owner and its address


_scratch = _Scratch()


def _sharing(threads: int, team: int) -> tuple[int, int, int]:
    """The last words of a job's header. If the pool is to help, enough of its threads are set to watch the board."""
    if threads == 1 or team:
        return threads, 0 if threads == 1 else team, 0
    if (missing := threads - 1 - _board[_WATCHERS]) > 0:
        with suppress(RuntimeError):  # no thread can start, as when the interpreter exits: this one does it all
            for _ in range(missing):
                _pool().submit(_watcher(), _board, threads - 1)
    return threads, 0, ctypes.addressof(_board)


@cache
def _watcher() -> Callable[..., None]:
    return Kernel.of_text(watcher_module(host()), "watch").function(None, ctypes.c_void_p, ctypes.c_int64)


@cache
def _packer(operands: int) -> Callable[..., bytes]:
    return struct.Struct(f"{len(HEADER) + operands}q").pack


@cache
def _job_runner() -> Callable[[bytes], None]:
    return Kernel.of_text(job_module(host()), "run").function(None, ctypes.c_char_p)


def _share(work: Callable[[], None], threads: int, stop: Callable[[], None] = lambda: None) -> None:
    """Run `work` on the calling thread and on others of the pool. `stop` makes them take no further parts.

    However this ends, no thread works afterwards, since the memory may then be freed. Futures cannot ensure that:
    `submit` may queue the work and then raise. So each helper holds a lock while it works.
    """
    helpers, locks, is_over = [], [threading.Lock() for _ in range(threads - 1)], False

    def assist(lock: threading.Lock) -> None:
        with lock:
            if not is_over:
                work()

    try:
        with suppress(RuntimeError):  # no thread can start, as when the interpreter exits: this one does it all
            for lock in locks:
                helpers.append(_pool().submit(assist, lock))
        work()
    finally:
        is_over = True
        stop()
        _wait_for(locks)
    for helper in helpers:
        if not helper.cancel():
            helper.result()  # it raises what the helper did


def _wait_for(locks: Sequence[threading.Lock]) -> None:
    """Wait until each lock has been free. An interrupt is raised only after that."""
    try:
        for lock in locks:
            with lock:
                pass
    except BaseException:
        _wait_for(locks)
        raise


def _parts(shape: tuple[int, ...], count: int) -> list[tuple[slice, ...]]:
    """About `count` blocks that cover the shape, cut along as few of its first axes as will do."""
    if count <= 1 or not shape:
        return [()]
    step, inner = -(-shape[0] // count), _parts(shape[1:], -(-count // shape[0]))
    return [(slice(i, i + step), *rest) for i in range(0, shape[0], step) for rest in inner]


@cache
def _pool() -> ThreadPoolExecutor:
    with COMPILE_LOCK:
        from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(MAX_THREADS, "nolibm")  # it starts a thread only when none is idle


def _forget_threads() -> None:
    """A child has none of its parent's threads."""
    _pool.cache_clear()
    _board[_WATCHERS:] = [0] * (len(BOARD) - _WATCHERS)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)
