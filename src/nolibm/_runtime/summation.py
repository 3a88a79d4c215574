"""Sums of float32 or float64 numbers that lie in memory with any strides. Every sum over axes ends here."""

import math
import struct
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from nolibm._codegen.llvm.axes import COLUMNS, MAPS, WORDS, axes_module
from nolibm._codegen.llvm.machine import host
from nolibm._codegen.llvm.sums import RUN
from nolibm._core.formats import FLOAT32, FLOAT64, Array, Type
from nolibm._runtime.kernels import Kernel, Source
from nolibm._runtime.scheduler import LARGE, default_threads, run_job

Digits: TypeAlias = list[tuple[int, int]]  # the length and stride of each axis, from the innermost out
_MANY_ROWS = 1 << 10  # fewer do not repay a second job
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
        size, length = terms.bits // 8, _size(reduced)
        in_columns = bool(kept) and kept[0][1] == size and not (reduced and reduced[0][1] == size)
        columns = kept.pop(0)[0] if in_columns else 1
        segment, step = reduced.pop(0) if reduced and not in_columns else (1, size)
        # Narrow rows that follow each other are read several at a time, as one wide row. Folding by halves would add up
        # every so-many-th row first anyway, so the order stays.
        abreast = 1
        if in_columns and reduced == [(length, columns * size)] and length >= _MANY_ROWS:
            abreast = math.gcd(length, run, 1 << (COLUMNS // columns).bit_length() >> 1 or 1)
            length, run, columns = length // abreast, run // abreast, columns * abreast
            reduced = [(length, columns * size)]
        runs, bands, groups = -(-length // run), -(-columns // COLUMNS), _size(kept)

        # Further summations add up the rows that were abreast, and then the totals of the runs.
        self._later: list[tuple[int, Summation]] = []  # each with the number of its terms
        for outer, count in ((groups * runs, abreast), (groups, runs)):
            if count > 1:
                is_last, inner = outer == groups, columns // abreast
                ending = ((FLOAT64, results), divisor) if is_last else ((FLOAT64, FLOAT64), 1)
                later = Summation((outer, count, inner), (8 * count * inner, 8 * inner, 8), [1], *ending, count)
                self._later.append((outer * count * inner, later))
        if self._later:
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
        if self._items <= self._batch and not self._later:  # a small call, in which every line shows
            operands = terms, results, self._address, 0, 0, 0, 0, 1
            run_job(self._kernel.address, self._items, operands, threads, team, self._length)
            return
        totals = [np.empty(size) for size, _ in self._later]
        places = [*(each.ctypes.data for each in totals), results]
        for first in range(0, self._items, self._batch):
            operands = terms, places[0], self._address, first, 0, 0, 0, 1
            run_job(self._kernel.address, min(self._batch, self._items - first), operands, threads, team, self._length)
        for (_, later), (source, target) in zip(self._later, pairwise(places), strict=True):
            later(source, target)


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
