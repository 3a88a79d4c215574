"""Planning a product in machine code, for callers whose products take less time than Python would to plan them."""

from typing import NamedTuple

from nolibm._codegen.llvm.products.few_rows import FEW, WIDEST, few_rows_room
from nolibm._codegen.llvm.products.plan import FIRST_AXIS, RUN, Header, Way
from nolibm._codegen.llvm.products.tiles import tile_width, tiles_room
from nolibm._codegen.llvm.products.vectors import CACHE_LINE, Vectors
from nolibm._codegen.llvm.text import Builder, foreign_call
from nolibm._codegen.llvm.words import Word, both, choose, on_stack

_AXES = len(Header._fields) - FIRST_AXIS


class Sizes(NamedTuple):
    matrices: Word
    rows: Word
    depth: Word
    columns: Word


class Stack(NamedTuple):
    """The address of a stack of matrices, and its strides."""

    start: Word
    matrices: Word
    rows: Word
    columns: Word

    def transposed(self) -> "Stack":
        return Stack(self.start, self.matrices, self.columns, self.rows)


class SmallProduct:
    """It takes space on the stack, so it must be made before the function's first branch."""

    def __init__(self, code: Builder, vectors: Vectors) -> None:
        self.code, self.vectors = code, vectors
        self.room = max(tiles_room(vectors, tile_width(vectors)), few_rows_room(vectors)) + CACHE_LINE
        self.plan, self.arguments = on_stack(code, 8 * (len(Header._fields) + 3 * _AXES)), on_stack(code, 8 * 11)

    def run(self, loop: str, sizes: Sizes, a: Stack, b: Stack, out: Stack, scratch: Word) -> Word:
        """Run the kernel's loop with `room` bytes of scratch space, and return its word of suspicion.

        No size is 0, and the rows of `out` are contiguous.
        """
        code, vectors = self.code, self.vectors
        swaps = both(code, sizes.columns.equals(1), out.rows.equals(vectors.size))

        def either(swapped: tuple[Word, ...], plain: tuple[Word, ...]) -> list[Word]:
            return [choose(code, swaps, x, y) for x, y in zip(swapped, plain, strict=True)]

        a, b = Stack(*either(b.transposed(), a)), Stack(*either(a.transposed(), b))
        matrices, depth = sizes.matrices, sizes.depth
        rows, columns = either((sizes.columns, sizes.rows), (sizes.rows, sizes.columns))
        way = choose(code, b.rows.equals(vectors.size), Way.ALONG_COLUMNS.value, Way.TILES.value)
        way = choose(code, b.columns.equals(vectors.size), Way.ALONG_ROWS.value, way)
        way = choose(code, (rows * columns).equals(1), Way.DOTS.value, choose(code, rows > FEW, Way.TILES.value, way))
        width = choose(code, way.equals(Way.TILES.value), tile_width(vectors), WIDEST)
        axes = [(matrices, a.matrices), (rows, a.rows), (depth, a.columns)]
        axes += [(matrices, b.matrices), (depth, b.rows), (columns, b.columns), *[(matrices, out.matrices)] * 2]
        places = [8 * (len(Header._fields) + 3 * k) for k in range(_AXES)]
        sizes_and_parts = matrices, rows, columns, depth, matrices, rows, width, width
        header = Header[Word | int](way, *sizes_and_parts, RUN, 0, 0, out.rows, 0, 0, *places)
        words: list[Word | int] = [*header]
        for axis in axes:
            words += [1, *axis]
        for k, word in enumerate(words):
            self.plan[k] = word
        pointers, count, data, suspicion = (self.arguments + 8 * k for k in (0, 7, 8, 10))
        words = [0, self.plan, a.start, b.start, out.start, 0, suspicion]
        for k, word in enumerate(words):
            pointers[k] = word
        count[0], data[1], suspicion[0] = (columns + width - 1) // width, scratch, 0
        foreign_call(
            code, loop, "void", f"ptr {pointers.pointer}", f"ptr {count.pointer}", "ptr null", f"ptr {data.pointer}"
        )
        return suspicion[0]
