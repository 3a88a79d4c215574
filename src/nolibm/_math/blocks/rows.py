"""A function in pieces: the leading bits of a float pick a row, which holds a polynomial around its centre.

Rows grow wider with the argument, as a logarithm's would. Sixteen of them cost one permute for each coefficient on
AVX-512.
"""

from collections.abc import Sequence
from typing import NamedTuple

from nolibm._core.ir import Value, lookup
from nolibm._math.blocks.doubleword import Double
from nolibm._math.blocks.polynomial import mul_add

FIRST_ROW = 2.0  # its biased exponent is a multiple of every table's length


class Rows(NamedTuple):
    """f(centre + d) = head + p(d). p is small beside the head, so that its roundings count little."""

    slope: float  # t's row is that of slope t + FIRST_ROW
    split_bits: int  # each binade holds 2**split_bits rows
    limit: float  # the greatest t
    centres: tuple[float, ...]
    heads: tuple[float, ...]
    columns: tuple[tuple[float, ...], ...]


def find_row(t: Value, slope: float, split_bits: int) -> Value:
    return mul_add(t, slope, FIRST_ROW).bits >> (t.format.mantissa_bits - split_bits)


def row_polynomial(d: Value, row: Value, columns: Sequence[Sequence[float]]) -> Value:
    """Evaluates a row by Horner's rule, and looks up each coefficient just as it is needed."""
    total = lookup(columns[-1], row, d.type)
    for column in reversed(columns[:-1]):
        total = mul_add(d, total, lookup(column, row, d.type))
    return total


def row_value(d: Value, row: Value, c: Rows) -> Double:
    """Returns the head and the rest. They are not normalised."""
    rest = row_polynomial(d, row, c.columns)
    return Double(lookup(c.heads, row, d.type), rest)


def by_rows(t: Value, c: Rows, low: Value | None = None) -> Double:
    """Computes f(t + low), for t from 0 to the limit."""
    row = find_row(t, c.slope, c.split_bits)
    d = t - lookup(c.centres, row, t.type)
    return row_value(d if low is None else d + low, row, c)
