"""Copying a block of an operand into panels, which tiles read at full speed whatever the operand's layout.

Element (i, j) of the block lies at source + outer[i] + inner[j], where those are tables of offsets. A panel holds
`width` values of j for each i, row after row, and the panels follow one another. The lanes after the last j hold zeros
or copies, since an arbitrary bit pattern might be a subnormal number, on which arithmetic is slow.
"""

from typing import NamedTuple

from nolibm._codegen.llvm.products.plan import RUN, contiguous_length
from nolibm._codegen.llvm.products.vectors import CACHE_LINE, Vectors
from nolibm._codegen.llvm.text import Module
from nolibm._codegen.llvm.words import Word, both, choose, chunks, each, invoke, on_stack, procedure, stretches

_SHORTEST = 4  # the fewest contiguous elements that repay a vector's load


class Side(NamedTuple):
    """One side of a block: a table of up to RUN offsets, how many it has, their axis, and the first's place."""

    table: Word
    size: Word
    axis: Word
    first: Word


def pack(panels: Word, width: int, source: Word, outer: Side, inner: Side) -> None:
    """The width is a power of two. Up to a vector's lanes of rows after the last panel may be overwritten too."""
    invoke(panels.code, "pack", panels, width, source, *outer, *inner)


def write_pack(module: Module, vectors: Vectors) -> None:
    parameters = "panels width source outer outers outer_axis outer_first inner inners inner_axis inner_first"
    with procedure(module, "pack", parameters) as (code, (panels, width, source, *sides)):
        block = _Block(vectors, panels, width, source, Side(*sides[:4]), Side(*sides[4:]))
        outer, inner = (contiguous_length(side.axis, vectors.stored_size) for side in (block.outer, block.inner))
        with code.when(
            both(code, outer > _SHORTEST - 1, outer > inner.at_most(vectors.lanes // 2) * 2 - 1, inner < vectors.lanes)
        ):
            block.transpose()
            code.give("void")
        block.clear_last_vectors()
        with code.either(inner > _SHORTEST - 1) as otherwise:
            block.copy_vectors()
            otherwise()
            block.copy_numbers()


class _Block:
    def __init__(self, vectors: Vectors, panels: Word, width: Word, source: Word, outer: Side, inner: Side) -> None:
        self.vectors, self.code, self.panels, self.width, self.source = vectors, panels.code, panels, width, source
        self.outer, self.inner, self.pitch = outer, inner, width * vectors.size
        self.starts, self.places = (on_stack(self.code, 8 * (RUN + 1)) for _ in range(2))
        self.count, self.left = on_stack(self.code, 8), on_stack(self.code, 8)  # of pieces, and in a level

    def place(self, j: Word) -> Word:
        """The address of element (0, j) in its panel."""
        within = j & (self.width - 1)
        return self.panels + ((j - within) * self.outer.size + within) * self.vectors.size

    def cut(self, side: Side, boundary: Word) -> Word:
        """Cut a side whose innermost level is contiguous into pieces that stay inside that level, fit a vector and
        cross no multiple of a power of two.

        It returns their number. `starts` gets the first index of each, and then the side's size.
        """
        starts, count, left, length = self.starts, self.count, self.left, side.axis[1]
        count[0], left[0] = 0, length - side.first % length

        def longest(j: Word) -> Word:
            return left[0].at_most(self.vectors.lanes).at_most(boundary - (j & (boundary - 1)))

        with stretches(side.size, longest) as (j, size):
            starts[count[0]], count[0] = j, count[0] + 1
            left[0] = choose(self.code, size.equals(left[0]), length, left[0] - size)
        starts[count[0]] = side.size
        return count[0]

    def clear_last_vectors(self) -> None:
        vectors = self.vectors
        with self.code.when((self.inner.size % vectors.lanes).differs(0)):
            last = self.place(self.inner.size & -vectors.lanes)
            with each(self.outer.size) as i:
                vectors.store(vectors.zero, last + i * self.pitch)

    def copy_vectors(self) -> None:
        """The source is read row by row, in the order that the processor's prefetcher follows."""
        vectors, starts, pieces = self.vectors, self.starts, self.cut(self.inner, self.width)
        with each(pieces) as piece:
            self.places[piece] = self.place(starts[piece])
        with each(self.outer.size) as i:
            row, down = self.source + self.outer.table[i], i * self.pitch
            with each(pieces) as piece:
                j = starts[piece]
                at, to, count = row + self.inner.table[j], self.places[piece] + down, starts[piece + 1] - j
                with self.code.either(count.equals(vectors.lanes)) as otherwise:
                    vectors.store(vectors.read(at), to)
                    otherwise()
                    vectors.store(vectors.read(at, count), to, count)

    def copy_numbers(self) -> None:
        vectors = self.vectors
        with chunks(self.inner.size, self.width) as (first, count):
            panel, table = self.place(first), self.inner.table + first * 8
            with each(self.outer.size) as i:
                row, to = self.source + self.outer.table[i], panel + i * self.pitch
                with each(count) as j:
                    vectors.store(vectors.read_number(row + table[j]), to + j * vectors.size)

    def transpose(self) -> None:
        """A short piece spills into the rows after its own, which are written later."""
        vectors, starts, pieces = self.vectors, self.starts, self.cut(self.outer, Word(self.code, RUN))
        with each(self.inner.size, vectors.lanes) as j:
            for lane in range(vectors.lanes):
                self.places[lane] = self.source + self.inner.table[(j + lane).at_most(self.inner.size - 1)]
            top = self.place(j)
            with each(pieces) as piece:
                i = starts[piece]
                offset, to = self.outer.table[i], top + i * self.pitch
                places = [self.places.reload(lane) + offset for lane in range(vectors.lanes)]
                rows = vectors.transpose(self.code, vectors.read_several(places, starts[piece + 1] - i))
                for row, at in zip(rows, places, strict=True):
                    vectors.store(row, to)
                    self.code.prefetch((at + 2 * CACHE_LINE).pointer)
                    to += self.pitch
