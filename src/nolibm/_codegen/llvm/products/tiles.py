"""The way for large products: a tile of the result stays in registers for a whole run of terms.

Each run's part of b is packed into panels as wide as a tile, which stay in the second-level cache while every row of a
passes. The elements of a are broadcast from where they lie if its rows are contiguous, and from a packed strip if not.
"""

from itertools import product

from nolibm._codegen.llvm.products.packing import Side, pack
from nolibm._codegen.llvm.products.plan import BLOCK, RUN, contiguous_length, list_offsets, read_header
from nolibm._codegen.llvm.products.vectors import Vectors
from nolibm._codegen.llvm.text import Module
from nolibm._codegen.llvm.words import Word, both, carrying, choose, chunks, each, invoke, on_stack, procedure

HEIGHT = 6  # rows of a tile
STRIP = 48  # rows of a that are packed at once: whole tiles, and whole vectors on every machine
MOST_COLUMNS = RUN  # of a part, since its offsets fill one table
_WRITE, _ADD, _CONTINUE = range(3)  # what a tile does with the totals so far


def tile_width(vectors: Vectors) -> int:
    """The columns of a tile. Its sums take three quarters of the registers."""
    return vectors.machine.registers // 8 * vectors.lanes


def tiles_room(vectors: Vectors, columns: int) -> int:
    """The bytes of scratch space for a part with so many columns, in whole tiles: a strip, and then the panels."""
    return ((STRIP + columns) * RUN + vectors.lanes * tile_width(vectors)) * vectors.size


def write_tiles(module: Module, vectors: Vectors) -> None:
    """Define `tiles`, which computes a block."""
    _write_any_tile(module, vectors)
    size, width = vectors.size, tile_width(vectors)
    with procedure(module, "tiles", BLOCK) as (code, words):
        plan, a, b, out, first_row, rows, first_column, columns, strip = words
        lefts, column_table, depth_table = (on_stack(code, 8 * n) for n in (STRIP + 1, MOST_COLUMNS, RUN))
        header, panels = read_header(plan), strip + STRIP * RUN * size
        is_packed = contiguous_length(header.a_depth, size) < header.depth
        is_packed = "true" if vectors.stored.is_narrow else is_packed
        later = choose(code, header.run.equals(RUN), _ADD, _CONTINUE)
        list_offsets(header.b_columns, first_column, columns, column_table)
        with chunks(header.depth, RUN) as (first, depth):
            mode = choose(code, first.equals(0), _WRITE, later)
            list_offsets(header.b_depth, first, depth, depth_table)
            sides = Side(depth_table, depth, header.b_depth), Side(column_table, columns, header.b_columns)
            pack(panels, width, b, *sides)
            with code.when(is_packed):
                list_offsets(header.a_depth, first, depth, depth_table)
            with chunks(rows, STRIP) as (top, height):
                list_offsets(header.a_rows, first_row + top, height, lefts)
                with code.when(is_packed):
                    pack(strip, RUN, a, Side(lefts, height, header.a_rows), Side(depth_table, depth, header.a_depth))
                with each(height) as i:
                    lefts[i] = choose(code, is_packed, strip + i * (RUN * size), a + lefts[i] + first * size)
                lefts[height] = lefts[0]  # a tile's height is even
                with chunks(height, HEIGHT) as (i, tall), chunks(columns, width) as (j, wide):
                    corner = out + (top + i) * header.out_row_stride + j * size
                    operands = lefts + i * 8, panels + j * depth * size, depth, corner, header.out_row_stride, mode
                    invoke(code, "tile", *operands, tall, wide)


def _write_any_tile(module: Module, vectors: Vectors) -> None:
    """Define `tile`. One that does not fill its registers is computed in a buffer."""
    lanes, width = vectors.lanes, tile_width(vectors)
    shapes = list(product(range(HEIGHT, 0, -2), range(width // lanes, 0, -1)))
    for shape in shapes:
        _write_tile(module, vectors, *shape)
    with procedure(module, "tile", "lefts panel depth out stride mode rows columns") as (code, words):
        lefts, panel, depth, out, stride, mode, rows, columns = words
        pitch = width * vectors.size
        buffer = on_stack(code, HEIGHT * pitch)
        height, across = (rows + 1) & -2, (columns + (lanes - 1)) // lanes
        is_ragged = (height * across * lanes).differs(rows * columns)
        with code.when(both(code, is_ragged, mode.differs(_WRITE))):
            with each(height) as i, chunks(columns, lanes) as (j, count):
                found = vectors.load(out + i.at_most(rows - 1) * stride + j * vectors.size, count)
                vectors.store(found, buffer + i * pitch + j * vectors.size)
        target = choose(code, is_ragged, buffer, out), choose(code, is_ragged, pitch, stride)
        computed = code.fresh("computed")
        for shape in shapes:
            with code.either(both(code, height.equals(shape[0]), across.equals(shape[1]))) as otherwise:
                invoke(code, "tile.{}x{}".format(*shape), lefts, panel, depth, *target, mode)
                code.require("false", computed)
                otherwise()
        code.enter(computed)
        with code.when(is_ragged), each(rows) as i, chunks(columns, lanes) as (j, count):
            found = vectors.load(buffer + i * pitch + j * vectors.size)
            vectors.store(found, out + i * stride + j * vectors.size, count)


def _write_tile(module: Module, vectors: Vectors, height: int, across: int) -> None:
    """Define the tile of so many rows and vectors. `lefts` holds the address of each of its rows of a."""
    with procedure(module, f"tile.{height}x{across}", "lefts panel depth out stride mode") as (code, words):
        lefts, panel, depth, out, stride, mode = words
        rows, width = [lefts[i] for i in range(height)], tile_width(vectors)

        def places(corner: Word, pitch: Word) -> list[Word]:
            starts = [corner + pitch * i for i in range(height)]
            return [start + j * vectors.bytes for start in starts for j in range(across)]

        table = module.table(vectors.element, ["0.0"] * width)
        zeros, continues = Word(code, code.let(f"ptrtoint ptr {table} to i64")), mode.equals(_CONTINUE)
        first = places(choose(code, continues, out, zeros), choose(code, continues, stride, 0))
        for at in places(out, stride):
            code.prefetch(at.pointer)
        with carrying(depth * vectors.size, vectors.size, [vectors.load(at) for at in first]) as (k, sums):
            line = panel + k * width
            rights = [vectors.load(line + j * vectors.bytes) for j in range(across)]
            for i, row in enumerate(rows):
                left = vectors.broadcast(row + k)
                for j, right in enumerate(rights):
                    sums[i * across + j] = vectors.fma(code, left, right, sums[i * across + j])
        with code.when(mode.equals(_ADD)):
            for total, at in zip(sums, places(out, stride), strict=True):
                vectors.store(code.binary("fadd", vectors.load(at), total), at)
            code.give("void")
        for total, at in zip(sums, places(out, stride), strict=True):
            vectors.store(total, at)
