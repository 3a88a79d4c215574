"""What the kernel is told about a product: its sizes, how it is cut into parts, and where its operands' elements lie.

A plan is an array of 64-bit words. It starts with a `Header`, which gives the place of each axis further on. An axis
is the number of its levels, and then each level's length and stride in bytes, innermost first. Several levels let one
index run over several axes of an array, which is how a convolution becomes a product without being unfolded.
"""

from enum import IntEnum
from typing import Generic, NamedTuple, TypeVar

from nolibm._codegen.llvm.text import Module
from nolibm._codegen.llvm.words import Word, choose, each, invoke, on_stack, procedure, stretches

RUN = 256  # the terms of one chain of multiply-adds. It is part of the order of summation, so it never changes.
MOST_LEVELS = 64  # NumPy's limit on the axes of an array
_T = TypeVar("_T")


class Way(IntEnum):
    """How the work is scheduled. Every way gives the same bits."""

    TILES = 0
    ALONG_ROWS = 1  # a few rows, times a matrix whose rows are contiguous
    ALONG_COLUMNS = 2  # a few rows, times a matrix whose columns are contiguous
    DOTS = 3  # one row times one column


class Header(NamedTuple, Generic[_T]):
    """The product is a stack of matrices: out = scale * (a @ b) + addend. The rows of `out` are contiguous."""

    way: _T
    matrices: _T
    rows: _T
    columns: _T
    depth: _T
    part_matrices: _T
    part_rows: _T
    part_columns: _T
    lookahead: _T  # the columns from a part to the next that the same thread is likely to take
    run: _T  # RUN, or more than the depth if one chain is to take every term
    scale: _T  # the bits of a float64, which is rounded to the working format
    finishes: _T  # 1 if the scale and the addend are used
    out_row_stride: _T
    addend_row_stride: _T
    addend_column_stride: _T  # 0, or the size of an element
    # These are the places of the axes, in bytes from the start of the plan.
    a_matrices: _T
    a_rows: _T
    a_depth: _T
    b_matrices: _T
    b_depth: _T
    b_columns: _T
    out_matrices: _T
    addend_matrices: _T


FIRST_AXIS = Header._fields.index("a_matrices")
# The parameters of a way's function, which computes a block of one matrix. `out` points at the block's corner.
BLOCK = "plan a b out first_row rows first_column columns scratch"


def read_header(plan: Word) -> Header[Word]:
    """The header's words, with the address of each axis in place of its offset."""
    words = [plan[k] for k in range(len(Header._fields))]
    return Header(*words[:FIRST_AXIS], *(plan + offset for offset in words[FIRST_AXIS:]))


def inner_stride(axis: Word) -> Word:
    return axis[2]


def contiguous_length(axis: Word, size: int) -> Word:
    """How many neighbours along the axis are neighbours in memory, for elements of this size."""
    return choose(axis.code, inner_stride(axis).equals(size), axis[1], 1)


def list_offsets(axis: Word, first: Word, count: Word | int, table: Word) -> None:
    """Fill a table with the offsets in bytes of so many places along an axis."""
    invoke(axis.code, "offsets", axis, first, count, table)


def write_offsets(module: Module) -> None:
    """Define `offsets`. It counts as an odometer does, so only the first place needs divisions."""
    with procedure(module, "offsets", "axis first count table") as (code, (axis, first, count, table)):
        digits, offset, rest = (on_stack(code, 8 * words) for words in (MOST_LEVELS, 1, 1))
        levels, stride = axis[0], inner_stride(axis)
        with code.when(levels.equals(1)):
            with each(count) as i:
                table[i] = (first + i) * stride
            code.give("void")
        offset[0], rest[0] = 0, first
        with each(levels) as level:
            length, left = axis[level * 2 + 1], rest[0]
            digits[level], rest[0] = left % length, left // length
            offset[0] = offset[0] + digits[level] * axis[level * 2 + 2]
        with stretches(count, lambda _: axis[1] - digits[0]) as (start, some):
            base, counted = offset[0], code.fresh("counted")
            with each(some) as i:
                table[start + i] = base + i * stride
            offset[0], digits[0] = base - digits[0] * stride, 0
            with each(levels - 1) as below:
                level = below + 1
                length, step, digit = axis[level * 2 + 1], axis[level * 2 + 2], digits[level] + 1
                digits[level], offset[0] = digit, offset[0] + step
                code.require(digit.equals(length), counted)
                digits[level], offset[0] = 0, offset[0] - length * step
            code.enter(counted)
