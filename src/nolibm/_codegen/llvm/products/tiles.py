"""The way for large products: a tile of the result stays in registers for a whole run of terms.

Each run's part of b is packed into panels as wide as a tile, which stay in the second-level cache while every row of a
passes. The elements of a are broadcast from where they lie if its rows are contiguous, and from a packed strip if not.
Meanwhile each tile prefetches a few rows that later tiles or the next packing will read, so that memory and arithmetic
work at the same time.
"""

from functools import partial
from itertools import product

from nolibm._codegen.llvm.products.packing import Side, pack
from nolibm._codegen.llvm.products.plan import (
    BLOCK,
    RUN,
    Header,
    contiguous_length,
    inner_stride,
    list_offsets,
    read_header,
)
from nolibm._codegen.llvm.products.vectors import Vectors, prefetch
from nolibm._codegen.llvm.text import Builder, Module
from nolibm._codegen.llvm.words import (
    Word,
    both,
    carrying,
    choose,
    chunks,
    each,
    invoke,
    on_stack,
    procedure,
    stretches,
)

HEIGHT = 6  # rows of a tile
STRIP = 48  # rows of a that are packed at once: whole tiles, and whole vectors on every machine
MOST_COLUMNS = RUN  # of a part, since its offsets fill one table
_WRITE, _ADD, _CONTINUE = range(3)  # what a tile does with the totals so far
_FETCHED = 8  # the rows of RUN elements that a tile prefetches, two at a time
_STRETCH = 2 * RUN // _FETCHED  # the terms during which it prefetches two
_UNROLLED = 4  # terms in one turn of the full tile's loop


def tile_width(vectors: Vectors) -> int:
    """The columns of a tile. Its sums take three quarters of the registers."""
    return vectors.machine.registers // 8 * vectors.lanes


def tiles_room(vectors: Vectors, columns: int) -> int:
    """The bytes of scratch space for a part with so many columns, in whole tiles: a strip, and then the panels."""
    return _strip_room(vectors) + (columns * RUN + vectors.lanes * tile_width(vectors)) * vectors.size


def _strip_room(vectors: Vectors) -> int:
    """It includes the rows that packing may spill into."""
    return (STRIP + vectors.lanes) * RUN * vectors.size


def write_tiles(module: Module, vectors: Vectors) -> None:
    """Define `tiles`, which computes a block."""
    _write_any_tile(module, vectors)
    size, width = vectors.size, tile_width(vectors)
    with procedure(module, "tiles", BLOCK) as (code, words):
        plan, a, b, out, first_row, rows, first_column, columns, strip = words
        lefts, column_table, depth_table = (on_stack(code, 8 * n) for n in (STRIP + _FETCHED, MOST_COLUMNS, RUN))
        queue = _Queue(vectors, code)
        header, panels = read_header(plan), strip + _strip_room(vectors)
        is_packed = contiguous_length(header.a_depth, size) < header.depth
        is_packed = "true" if vectors.stored.is_narrow else is_packed
        later = choose(code, header.run.equals(RUN), _ADD, _CONTINUE)
        list_offsets(header.b_columns, first_column, columns, column_table)
        with chunks(header.depth, RUN) as (first, depth):
            mode = choose(code, first.equals(0), _WRITE, later)
            list_offsets(header.b_depth, first, depth, depth_table)
            terms = Side(depth_table, depth, header.b_depth, first)
            pack(panels, width, b, terms, Side(column_table, columns, header.b_columns, first_column))
            queue.fill(header, b, first + depth, first_column)
            with code.when(is_packed):
                list_offsets(header.a_depth, first, depth, depth_table)
            with chunks(rows, STRIP) as (top, height):
                list_offsets(header.a_rows, first_row + top, height + _FETCHED, lefts)
                with code.when(is_packed):
                    strip_rows = Side(lefts, height, header.a_rows, first_row + top)
                    pack(strip, RUN, a, strip_rows, terms._replace(axis=header.a_depth))
                with each(height + _FETCHED) as i:
                    lefts[i] = choose(code, is_packed, strip + i * (RUN * size), a + lefts[i] + first * size)
                lefts[height] = lefts[choose(code, (height & 1).equals(0), height, 0)]  # a tile's height is even
                with stretches(height, partial(_tile_height, height)) as (i, tall), chunks(columns, width) as (j, wide):
                    corner = out + (top + i) * header.out_row_stride + j * size
                    # The queue waits for the last strips, since the cache would not keep its rows for long.
                    queued = queue.take(both(code, j > 0, rows - top < 3 * STRIP + 1), depth)
                    ahead = choose(code, j > 0, queued, lefts + (i + tall) * 8)
                    operands = lefts + i * 8, panels + j * depth * size, ahead, depth, corner, header.out_row_stride
                    invoke(code, "tile", *operands, mode, tall, wide)


def _tile_height(rows: Word, done: Word) -> Word:
    """Eight rows are quicker as two tiles of four than as one of six and one of two."""
    return choose(rows.code, (rows - done).equals(8), 4, HEIGHT)


class _Queue:
    """The addresses of the rows of b that will be packed next."""

    def __init__(self, vectors: Vectors, code: Builder) -> None:
        self.vectors, self.code = vectors, code
        self.rows, self.idle = on_stack(code, 8 * (RUN + _FETCHED)), on_stack(code, 8 * _FETCHED)
        self.count, self.taken = on_stack(code, 8), on_stack(code, 8)
        for k in range(_FETCHED):
            self.idle[k] = self.rows

    def fill(self, header: Header[Word], b: Word, term: Word, column: Word) -> None:
        """Queue the block that starts at this term and column, or after the last term the next part's first block."""
        code, is_over = self.code, term.equals(header.depth)
        term, column = choose(code, is_over, 0, term), choose(code, is_over, column + header.lookahead, column)
        terms, columns = (header.depth - term).at_most(RUN), (header.columns - column).at_most(header.part_columns)
        self.count[0] = self.taken[0] = 0
        term_step, column_step = inner_stride(header.b_depth), inner_stride(header.b_columns)
        corner = b + term * term_step + column * column_step
        for axis, count, step in ((header.b_columns, terms, term_step), (header.b_depth, columns, column_step)):
            is_long = contiguous_length(axis, self.vectors.stored_size) > RUN // 2
            with code.when(both(code, is_long, columns > 0, (header.b_depth[0] * header.b_columns[0]).equals(1))):
                with each(count + _FETCHED) as k:
                    self.rows[k] = corner + k.at_most(count - 1) * step
                self.count[0] = count

    def take(self, is_wanted: str, depth: Word) -> Word:
        """A table of rows for a tile of this depth to prefetch."""
        taken = self.taken[0]
        takes = both(self.code, is_wanted, taken < self.count[0])
        self.taken[0] = choose(self.code, takes, taken + depth // _STRETCH * 2, taken)
        return choose(self.code, takes, self.rows + taken * 8, self.idle)


def _write_any_tile(module: Module, vectors: Vectors) -> None:
    """Define `tile`. One that does not fill its registers is computed in a buffer."""
    lanes, width = vectors.lanes, tile_width(vectors)
    shapes = list(product(range(HEIGHT, 0, -2), range(width // lanes, 0, -1)))
    for shape in shapes:
        _write_tile(module, vectors, *shape)
    with procedure(module, "tile", "lefts panel ahead depth out stride mode rows columns") as (code, words):
        lefts, panel, ahead, depth, out, stride, mode, rows, columns = words
        pitch = width * vectors.size
        buffer = on_stack(code, HEIGHT * pitch)
        height, across = (rows + 1) & -2, (columns + (lanes - 1)) // lanes
        is_ragged = (height * across * lanes).differs(rows * columns)
        reads = both(code, is_ragged, mode.differs(_WRITE))
        with code.when(reads), each(height) as i, chunks(columns, lanes) as (j, count):
            found = vectors.load(out + i.at_most(rows - 1) * stride + j * vectors.size, count)
            vectors.store(found, buffer + i * pitch + j * vectors.size)
        target = choose(code, is_ragged, buffer, out), choose(code, is_ragged, pitch, stride)
        computed = code.fresh("computed")
        for shape in shapes:
            with code.either(both(code, height.equals(shape[0]), across.equals(shape[1]))) as otherwise:
                invoke(code, "tile.{}x{}".format(*shape), lefts, panel, ahead, depth, *target, mode)
                code.require("false", computed)
                otherwise()
        code.enter(computed)
        with code.when(is_ragged), each(rows) as i, chunks(columns, lanes) as (j, count):
            found = vectors.load(buffer + i * pitch + j * vectors.size)
            vectors.store(found, out + i * stride + j * vectors.size, count)


def _write_tile(module: Module, vectors: Vectors, height: int, across: int) -> None:
    """Define the tile of so many rows and vectors. `lefts` holds the address of each of its rows of a."""
    with procedure(module, f"tile.{height}x{across}", "lefts panel ahead depth out stride mode") as (code, words):
        lefts, panel, ahead, depth, out, stride, mode = words
        rows, width = [lefts[i] for i in range(height)], tile_width(vectors)

        def places(corner: Word, pitch: Word) -> list[Word]:
            starts = [corner + pitch * i for i in range(height)]
            return [start + j * vectors.bytes for start in starts for j in range(across)]

        table = module.table(vectors.element, ["0.0"] * width)
        zeros, continues = Word(code, code.let(f"ptrtoint ptr {table} to i64")), mode.equals(_CONTINUE)
        first = places(choose(code, continues, out, zeros), choose(code, continues, stride, 0))
        for at in places(out, stride):
            code.prefetch(at.pointer)
        sums, size = [vectors.load(at) for at in first], vectors.size

        def add_term(offset: Word, later: int = 0) -> None:
            line = panel + offset * width + later * width
            rights = [vectors.load(line + j * vectors.bytes) for j in range(across)]
            for i, row in enumerate(rows):
                left = vectors.broadcast(row + offset + later)
                for j, right in enumerate(rights):
                    sums[i * across + j] = vectors.fma(code, left, right, sums[i * across + j])

        whole = (depth & -_STRETCH) * size
        unrolled = _UNROLLED if (height, across * vectors.lanes) == (HEIGHT, width) else 1
        with carrying(whole, _STRETCH * size, sums) as start:
            fetched = [ahead[start // (_STRETCH * size) * 2 + k] for k in range(2)]
            with carrying(Word(code, _STRETCH * size), unrolled * size, sums) as k:
                offset = start + k
                for row in fetched:
                    prefetch(row + k * (RUN // _STRETCH))
                for later in range(unrolled):
                    add_term(offset, later * size)
        with carrying(depth * size - whole, size, sums) as k:
            add_term(whole + k)
        with code.when(mode.equals(_ADD)):
            for total, at in zip(sums, places(out, stride), strict=True):
                vectors.store(code.binary("fadd", vectors.load(at), total), at)
            code.give("void")
        for total, at in zip(sums, places(out, stride), strict=True):
            vectors.store(total, at)
