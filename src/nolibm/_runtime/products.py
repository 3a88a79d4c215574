"""Planning and running matrix products on bare addresses. `_codegen/llvm/products` has their order of summation."""

from __future__ import annotations

import ctypes
import math
import struct
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

from nolibm._codegen.llvm.machine import host
from nolibm._codegen.llvm.products import ENTRY, product_module
from nolibm._codegen.llvm.products.few_rows import FEW, WIDEST, few_rows_room
from nolibm._codegen.llvm.products.plan import RUN, Header, Way
from nolibm._codegen.llvm.products.tiles import HEIGHT, MOST_COLUMNS, tile_width, tiles_room
from nolibm._codegen.llvm.products.vectors import CACHE_LINE, Vectors
from nolibm._core.formats import Format
from nolibm._runtime.kernels import Kernel, Source
from nolibm._runtime.mode import default_mode
from nolibm._runtime.scheduler import LONGEST_WORK, run_steps, worthwhile_threads

# The axes of an array that one index runs over, outermost first. Each has a length, and a stride in bytes.
Axis: TypeAlias = Sequence[tuple[int, int]]

# Work is counted in multiply-adds of a full tile.
_READING = 16  # the work of bringing an element from memory
_SETTING_UP = 1 << 12  # the work of starting on a matrix
_TALLEST = 1536  # rows of a part, which are enough to repay the packing of its columns
_NO_ADDEND = {4: ctypes.c_float(-0.0), 8: ctypes.c_double(-0.0)}


class Layout(NamedTuple):
    """Where the elements of a stack of matrices lie."""

    matrices: Axis
    rows: Axis
    columns: Axis

    @staticmethod
    def of(shape: Sequence[int], strides: Sequence[int]) -> Layout:
        """The layout of an array whose last two axes are the rows and the columns."""
        *stack, rows, columns = zip(shape, strides, strict=True)
        return Layout(stack, [rows], [columns])

    def transposed(self) -> Layout:
        return Layout(self.matrices, self.columns, self.rows)

    def merged(self) -> Layout:
        return Layout(*map(_merged, self))


def axis_length(axis: Axis) -> int:
    return math.prod([length for length, _ in axis])


def _merged(axis: Iterable[tuple[int, int]]) -> Axis:
    """The same axis with the fewest levels, which is at least one."""
    levels: list[tuple[int, int]] = []
    for length, stride in axis:
        if levels and levels[-1][1] == length * stride:
            levels[-1] = levels[-1][0] * length, stride
        elif length != 1:
            levels.append((length, stride))
    return levels or [(1, 0)]


def is_contiguous(axis: Axis, size: int) -> bool:
    """Whether a merged axis runs over neighbouring elements of this size."""
    return len(axis) == 1 and (axis[0][1] == size or axis[0][0] == 1)


@cache
def product_kernel(stored: Format) -> tuple[Kernel, Vectors]:
    vectors = Vectors(stored, host())
    with default_mode():
        return Kernel.find(("product", stored), lambda: Source(str(product_module(vectors)), ENTRY)), vectors


class Product:
    """The plan for out = scale * (a @ b) + addend, on operands of one format and of these layouts.

    The result and the addend have the working format. Their rows and columns have one level each, the result's rows
    are contiguous, and the addend's are contiguous or constant. No axis is empty. With `one_chain`, a sum is not cut
    into runs, so it does not matter where terms that are 0 stand among the others.
    """

    def __init__(
        self,
        stored: Format,
        a: Layout,
        b: Layout,
        out: Layout,
        addend: Layout | None = None,
        scale: float = 1,
        *,
        one_chain: bool = False,
    ) -> None:
        kernel, self.vectors = product_kernel(stored)
        self.loop, size = kernel.address, self.vectors.size
        self.finishes = addend is not None or scale != 1
        self.no_addend = ctypes.addressof(_NO_ADDEND[size]) if addend is None else 0  # -0 changes no sum
        a, b, out, addend = a.merged(), b.merged(), out.merged(), (addend or Layout((), (), ())).merged()
        # A matrix times a column is quicker as a row times a matrix.
        self.swaps = axis_length(out.columns) == 1 and is_contiguous(out.rows, size) and addend.rows[0][1] in (0, size)
        if self.swaps:
            a, b, out, addend = b.transposed(), a.transposed(), out.transposed(), addend.transposed()
        elif b.matrices[0][1] == 0 and len(b.matrices) == 1 and not self.finishes:
            a, out = _as_one_matrix(a, out)
        assert is_contiguous(out.columns, size) and len(out.rows) == 1 and addend.columns[0][1] in (0, size)
        self.sizes = matrices, rows, columns, depth = [*map(axis_length, (*out, a.columns))]
        self.way = self._choose_way(a, b, one_chain)
        self.work = matrices * (depth * (rows * columns + _READING * (rows + columns)) + _SETTING_UP)
        self.most_threads = worthwhile_threads(self.work)
        self._cuts: dict[int, Cut] = {}
        (bits,) = struct.unpack("q", struct.pack("d", scale))
        strides = out.rows[0][1], addend.rows[0][1], addend.columns[0][1]
        axes = _plan_end((*a, *b, out.matrices, addend.matrices))
        self._last_words = depth + RUN if one_chain else RUN, bits, self.finishes, *strides, *axes

    def _choose_way(self, a: Layout, b: Layout, one_chain: bool) -> Way:
        _, rows, columns, _ = self.sizes
        if rows > FEW or len(a.rows) * len(a.columns) * len(b.rows) * len(b.columns) > 1:
            return Way.TILES
        if rows == columns == 1 and not (self.finishes or one_chain):
            return Way.DOTS
        if is_contiguous(b.columns, self.vectors.stored_size):
            return Way.ALONG_ROWS
        return Way.ALONG_COLUMNS if is_contiguous(b.rows, self.vectors.stored_size) else Way.TILES

    def run(
        self, a: int, b: int, out: int, addend: int = 0, threads: int = 1, team: int = 0, suspicion: int = 0
    ) -> None:
        """Compute the product at these addresses. `team` is as for `run_job`, and `suspicion` as for the kernel."""
        _, plan, parts, room, threads = self._cuts.get(threads) or self.cut(threads)
        if self.swaps:
            a, b = b, a
        run_steps(
            self.loop, parts, (plan, a, b, out, addend or self.no_addend, suspicion), self.work, room, threads, team
        )

    def cut(self, offered: int) -> Cut:
        """Cut the product into parts that fit the caches, and that so many threads can share evenly."""
        (matrices, rows, columns, _), vectors = self.sizes, self.vectors
        threads = min(offered, self.most_threads)
        if self.way is Way.TILES:
            unit, widest = tile_width(vectors), min(MOST_COLUMNS, 16 * tile_width(vectors))
        else:
            unit, widest = vectors.lanes, WIDEST
        wanted = max(threads, self.work // LONGEST_WORK)
        across, down = -(-columns // widest), -(-rows // _TALLEST)
        if matrices * across * down < 4 * wanted:  # the parts are so few that a last, lone one would show
            if self.way is Way.TILES and rows > 2 * columns // across:
                down = _even_count(down, matrices * across, wanted)
            else:
                across = _even_count(across, matrices * down, wanted)
        part_rows, part_columns = _part_size(rows, down, HEIGHT), _part_size(columns, across, unit)
        blocks = -(-rows // part_rows) * -(-columns // part_columns)
        part_matrices = _part_size(matrices, 4 * wanted if wanted > 1 else 1, 1)
        parts = blocks * -(-matrices // part_matrices)
        words = self.way, *self.sizes, part_matrices, part_rows, part_columns, threads * part_columns, *self._last_words
        plan = ctypes.create_string_buffer(struct.pack(f"{len(words)}q", *words))
        room = (tiles_room(vectors, part_columns) if self.way is Way.TILES else few_rows_room(vectors)) + CACHE_LINE
        cut = Cut(plan, ctypes.addressof(plan), parts, room, min(threads, parts))
        return self._cuts.setdefault(offered, cut)


class Cut(NamedTuple):
    plan: object
    address: int
    parts: int
    room: int
    threads: int


def _as_one_matrix(a: Layout, out: Layout) -> tuple[Layout, Layout]:
    """Join a stack's rows into one matrix, if the result allows it, so that a shared b is read only once."""
    rows = _merged([*out.matrices, *out.rows])
    if len(rows) > 1:
        return a, out
    return Layout([(1, 0)], _merged([*a.matrices, *a.rows]), a.columns), Layout([(1, 0)], rows, out.columns)


def _even_count(count: int, others: int, threads: int) -> int:
    """The least count, from this one up, that gives each thread the same number of parts."""
    step = threads // math.gcd(others, threads)
    return -(-count // step) * step


def _part_size(size: int, parts: int, unit: int) -> int:
    return -(-size // (parts * unit)) * unit


def axis_words(axis: Axis) -> list[int]:
    words = [len(axis)]
    for level in reversed(axis):
        words += level
    return words


def _plan_end(axes: Sequence[Axis]) -> list[int]:
    """The place of each axis, and then the axes."""
    places: list[int] = []
    words: list[int] = []
    for axis in axes:
        places.append(8 * (len(Header._fields) + len(words)))
        words += axis_words(axis)
    return places + words
