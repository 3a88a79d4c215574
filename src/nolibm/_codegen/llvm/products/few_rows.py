"""The ways for one row or a few. Each element of b is used so seldom that it is read where it lies, without packing.

Every axis but the stack's has one level here.
"""

from itertools import product

from nolibm._codegen.llvm.products.plan import BLOCK, RUN, inner_stride, read_header
from nolibm._codegen.llvm.products.vectors import CACHE_LINE, Vectors
from nolibm._codegen.llvm.text import Module, Register, splat
from nolibm._codegen.llvm.words import Word, both, carrying, choose, chunks, each, invoke, on_stack, procedure

FEW = 4  # the most rows
WIDEST = 16 * RUN  # the most columns of a part, and the most terms that are copied from a row of a at once
_TOGETHER = 8  # rows of b that are read side by side
_PREFETCH_DISTANCE = 512  # bytes


def few_rows_room(vectors: Vectors) -> int:
    """The bytes of scratch space for any part."""
    return FEW * _pitch(vectors)


def _pitch(vectors: Vectors) -> int:
    """The bytes between rows in the scratch space. The extra line keeps them from sharing a set of the cache."""
    return WIDEST * vectors.size + CACHE_LINE


def _height(rows: Word) -> Word:
    """The rows that are computed: one, or else FEW, of which the last are repeated."""
    return choose(rows.code, rows.equals(1), 1, FEW)


def _invoke_for(rows: Word, name: str, *arguments: Word) -> None:
    """Call the form of a function for that height."""
    with rows.code.either(rows.equals(1)) as otherwise:
        invoke(rows.code, f"{name}.1", *arguments)
        otherwise()
        invoke(rows.code, f"{name}.{FEW}", *arguments)


def _ahead(offset: Word, length: Word, jump: Word) -> Word:
    """The offset to prefetch in a row of this length. Near its end, that is in the row which lies `jump` further on."""
    ahead = offset + _PREFETCH_DISTANCE
    return choose(offset.code, ahead < length, ahead, ahead - length + jump)


def _deposit(vectors: Vectors, total: Register, at: Word, count: Word, adds: str) -> None:
    """Store a run's totals, or add them to those of the runs before."""
    code = at.code
    for is_whole in (True, False):
        with code.when(count.equals(vectors.lanes) if is_whole else count < vectors.lanes):
            lanes = None if is_whole else count
            added = code.binary("fadd", vectors.load(at, lanes), total)
            vectors.store(code.select(Register("i1", 0, adds), added, total), at, lanes)


def write_along_rows(module: Module, vectors: Vectors) -> None:
    """Define `along_rows`, which adds multiples of b's rows to a run's sums in the scratch space."""
    size, lanes = vectors.size, vectors.lanes
    for shape in product((1, FEW), (_TOGETHER, 1)):
        _write_add_rows(module, vectors, *shape)
    with procedure(module, "along_rows", BLOCK) as (_, words):
        plan, a, b, out, first_row, rows, first_column, columns, scratch = words
        header = read_header(plan)
        a, b = a + first_row * inner_stride(header.a_rows), b + first_column * vectors.stored_size

        def add_rows(count: int, k: Word) -> None:
            starts = a + k * inner_stride(header.a_depth), b + k * inner_stride(header.b_depth)
            _invoke_for(rows, f"add_rows.{count}", plan, *starts, scratch, rows, columns)

        with chunks(header.depth, header.run) as (first, depth):
            with each(_height(rows)) as i, each(columns, lanes) as j:
                vectors.store(vectors.zero, scratch + i * _pitch(vectors) + j * size)
            whole = depth & -_TOGETHER
            with each(whole, _TOGETHER) as k:
                add_rows(_TOGETHER, first + k)
            with each(depth - whole) as k:
                add_rows(1, first + whole + k)
            with each(rows) as i, chunks(columns, lanes) as (j, count):
                total = vectors.load(scratch + i * _pitch(vectors) + j * size)
                _deposit(vectors, total, out + i * header.out_row_stride + j * size, count, first > 0)


def _write_add_rows(module: Module, vectors: Vectors, height: int, count: int) -> None:
    """Define the function for so many rows of a, and so many of b."""
    with procedure(module, f"add_rows.{count}.{height}", "plan a b sums rows columns") as (code, words):
        plan, a, b, sums, rows, columns = words
        header, lanes = read_header(plan), vectors.lanes
        a_row, a_step, b_step = map(inner_stride, (header.a_rows, header.a_depth, header.b_depth))
        lefts = [a + (rows - 1).at_most(i) * a_row for i in range(height)]
        factors = [[code.spread(vectors.read_number(row + a_step * k), lanes) for k in range(count)] for row in lefts]
        rights, whole = [b + b_step * k for k in range(count)], columns & -lanes

        def add(j: Word, some: Word | None) -> None:
            offset = j * vectors.stored_size
            ahead = _ahead(offset, columns * vectors.stored_size, b_step * count)
            for row in rights:
                code.prefetch((row + ahead).pointer)
            terms = [vectors.read(row + offset, some) for row in rights]
            for i in range(height):
                at = sums + j * vectors.size + i * _pitch(vectors)
                total = vectors.load(at)
                for factor, term in zip(factors[i], terms, strict=True):
                    total = vectors.fma(code, factor, term, total)
                vectors.store(total, at)

        with each(whole, lanes) as j:
            add(j, None)
        with code.when(whole < columns):
            add(whole, columns - whole)


def write_along_columns(module: Module, vectors: Vectors) -> None:
    """Define `along_columns`, which transposes squares of b in registers, so that vectors lie across its columns."""
    size, lanes = vectors.size, vectors.lanes
    for height in (1, FEW):
        _write_columns(module, vectors, height)
    with procedure(module, "along_columns", BLOCK) as (_, words):
        plan, a, b, out, first_row, rows, first_column, columns, scratch = words
        header = read_header(plan)
        a_row, a_step, b_column = map(inner_stride, (header.a_rows, header.a_depth, header.b_columns))
        with chunks(header.depth, WIDEST) as (first, depth):
            with each(_height(rows)) as i:
                row = a + (first_row + i.at_most(rows - 1)) * a_row + first * a_step
                copy = scratch + i * _pitch(vectors)
                with each(depth) as k:
                    vectors.store(vectors.read_number(row + k * a_step), copy + k * size)
                # A short square is filled with +0, and -0 times that changes no sum.
                vectors.store(splat(vectors.element, lanes, "-0.0"), copy + depth * size)
            with chunks(columns, lanes) as (j, count):
                start = b + (first_column + j) * b_column + first * vectors.stored_size
                _invoke_for(rows, "columns", plan, scratch, start, first, depth, out + j * size, rows, count)


def _write_columns(module: Module, vectors: Vectors, height: int) -> None:
    """Define the function for so many rows of a, and up to a vector's lanes of b's columns."""
    with procedure(module, f"columns.{height}", "plan a b done depth out rows columns") as (code, words):
        plan, a, b, done, depth, out, rows, columns = words
        lanes, starts, header = vectors.lanes, on_stack(code, 8 * vectors.lanes), read_header(plan)
        b_column, is_one_chain = inner_stride(header.b_columns), header.run.differs(RUN)
        outs = [out + (rows - 1).at_most(i) * header.out_row_stride for i in range(height)]
        for lane in range(lanes):
            starts[lane] = b + (columns - 1).at_most(lane) * b_column

        def add_square(k: Word, count: Word | None = None) -> None:
            offset, factors = k * vectors.stored_size, a + k * vectors.size
            ahead = _ahead(offset, depth * vectors.stored_size, b_column * lanes)
            square = [vectors.read(starts.reload(lane) + offset, count) for lane in range(lanes)]
            for term, row in enumerate(vectors.transpose(code, square)):
                code.prefetch((starts.reload(term) + ahead).pointer)
                for i in range(height):
                    factor = vectors.broadcast(factors + (i * _pitch(vectors) + term * vectors.size))
                    sums[i] = vectors.fma(code, factor, row, sums[i])

        with chunks(depth, RUN) as (first, length):
            is_later, whole = done + first > 0, length & -lanes
            continued = choose(code, both(code, is_later, is_one_chain), columns, 0)
            sums = [vectors.load(at, continued) for at in outs]
            with carrying(whole, lanes, sums) as k:
                add_square(first + k)
            with carrying(length - whole, lanes, sums):
                add_square(first + whole, length - whole)
            for i, total in enumerate(sums):
                with code.when(rows > i):
                    _deposit(vectors, total, outs[i], columns, both(code, is_later, header.run.equals(RUN)))
