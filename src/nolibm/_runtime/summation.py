"""Sums of float32 or float64 numbers that lie in memory with any strides. Every sum over axes ends here."""

import math
import struct
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, TypeAlias

import numpy as np

from nolibm._codegen.llvm.axes import COLUMNS, MAPS, WORDS, axes_module
from nolibm._codegen.llvm.machine import host
from nolibm._codegen.llvm.sums import RUN
from nolibm._core.formats import FLOAT32, FLOAT64, Array, Type
from nolibm._runtime.kernels import Kernel, Source
from nolibm._runtime.scheduler import LARGE, default_threads, run_job

Digits: TypeAlias = list[tuple[int, int]]  # the length and stride of each axis, from the innermost out
_BETWEEN_INTERRUPTS = 1 << 27  # terms in one job: some tens of milliseconds


class Summation:
    """The sums over some axes of any array with this shape, which is not empty, and these strides in bytes.

    The results are in C order. They are divided by `divisor` before they are rounded to their format.
    """

    def __init__(
        self,
        shape: Sequence[int],
        strides: Sequence[int],
        axes: Sequence[int],
        types: tuple[Type, Type],
        divisor: int = 1,
        run: int = RUN,
    ) -> None:
        (terms, results), inward = types, range(len(shape) - 1, -1, -1)
        kept = _merged([(shape[k], strides[k]) for k in inward if k not in axes])
        reduced = _merged([(shape[k], strides[k]) for k in inward if k in axes])
        size, length, count = terms.bits // 8, _size(reduced), _size(kept)
        in_columns = bool(kept) and kept[0][1] == size and not (reduced and reduced[0][1] == size)
        columns = kept.pop(0)[0] if in_columns else 1
        segment, step = reduced.pop(0) if reduced and not in_columns else (1, size)
        runs, bands, groups = -(-length // run), -(-columns // COLUMNS), count // columns

        self._then: Summation | None = None  # it adds up the totals of the runs
        if runs > 1:
            self._totals = groups, runs, columns
            self._then = Summation(
                self._totals, (8 * runs * columns, 8 * columns, 8), [1], (FLOAT64, results), divisor, runs
            )
            results, divisor = FLOAT64, 1
        # The digits of an item's number are its band, its run, and its group of columns.
        maps = {
            "source": [(bands, COLUMNS * size), (runs, 0), *kept],
            "target": [(bands, COLUMNS), (runs * groups, columns)],
            "first": [(bands, 0), (runs, run), (groups, 0)],
            "column": [(bands, COLUMNS), (runs * groups, 0)],
            "segments": reduced,
        }
        words = {"length": length, "run": run, "columns": columns, "segment": segment, "step": step}
        words["divisor"] = struct.unpack("q", struct.pack("d", divisor))[0]
        self._layout = _layout([words[name] for name in WORDS], [maps[name] for name in MAPS])
        self._address, self._kernel = self._layout.ctypes.data, _kernel(terms, results, in_columns)
        self._items, weight = bands * runs * groups, min(length, run) * min(columns, COLUMNS)
        self._batch = max(_BETWEEN_INTERRUPTS // weight, 1)
        self._length = min(weight, LARGE) if in_columns else weight  # it sets the job's scratch space and its threads

    def __call__(self, terms: int, results: int, threads: int = 1, team: int = 0) -> None:
        """Sum from one address into another."""
        totals = np.empty(self._totals) if self._then else None
        target = results if totals is None else totals.ctypes.data
        for first in range(0, self._items, self._batch):
            operands = terms, target, self._address, first, 0, 0, 0, 1
            run_job(self._kernel.address, min(self._batch, self._items - first), operands, threads, team, self._length)
        if self._then:
            self._then(target, results)


summation = lru_cache(maxsize=256)(Summation)


def add_up(
    x: Array, axes: tuple[int, ...], dtype: np.dtype[Any], divisor: int = 1, threads: int | None = None, run: int = RUN
) -> Array:
    """The sums of a NumPy array, without the reduced axes."""
    results = np.empty([n for k, n in enumerate(x.shape) if k not in axes], dtype)
    types = (FLOAT32 if x.itemsize == 4 else FLOAT64), (FLOAT32 if results.itemsize == 4 else FLOAT64)
    threads = 1 if x.size < LARGE else threads or default_threads()
    summation(x.shape, x.strides, axes, types, divisor, run)(x.ctypes.data, results.ctypes.data, threads)
    return results


@cache
def _kernel(terms: Type, results: Type, in_columns: bool) -> Kernel:
    def write() -> Source:
        return Source(str(axes_module(terms, results, in_columns, host())), "sums")

    return Kernel.find(("sums", terms.name, results.name, in_columns), write)


def _size(digits: Digits) -> int:
    return math.prod(n for n, _ in digits)


def _merged(digits: Digits) -> Digits:
    """The same walk through memory with the fewest axes."""
    merged: Digits = []
    for n, stride in digits:
        if merged and stride == merged[-1][0] * merged[-1][1]:
            merged[-1] = merged[-1][0] * n, merged[-1][1]
        elif n > 1:
            merged.append((n, stride))
    return merged


def _layout(words: list[int], maps: list[Digits]) -> Array:
    places, digits = [], list[int]()
    for each in maps:
        *lower, (_, weight) = _merged(each) or [(1, 0)]
        places.append(len(words) + len(maps) + len(digits))
        digits += [*(word for pair in lower for word in pair), 0, weight]
    return np.array([*words, *places, *digits], np.int64)
