"""Rows of polynomials whose leading coefficients have two words, so that a row's value is a double-word.

A row around a zero of its function is centred on the float nearest to that zero. The distance from the centre is exact,
and the constant term is the tiny value at the centre, so the result keeps its relative accuracy however near it comes.
"""

from collections.abc import Sequence
from typing import NamedTuple

from nolibm._core.ir import Value, lookup, maximum, minimum
from nolibm._math.blocks.doubleword import Double, fast_two_sum, multiply, two_sum
from nolibm._math.blocks.multiword import Words, constant_words, horner_words
from nolibm._math.blocks.polynomial import horner_by_length, mul_add


class LongRows(NamedTuple):
    """A row holds f(centre + d) as a polynomial in d."""

    centres: tuple[float, ...]
    terms: tuple[tuple[tuple[float, ...], ...], ...]  # by power of d, by word, and by row

    def first(self, count: int) -> "LongRows":
        return LongRows(self.centres[:count], tuple(tuple(word[:count] for word in term) for term in self.terms))


class Grid(NamedTuple):
    """Row 0 ends at `first`. Then each binade holds 2**split_bits rows, and a last row starts at `last`."""

    first: float
    last: float
    split_bits: int = 1

    def row(self, t: Value) -> Value:
        fmt = t.format
        shift = fmt.mantissa_bits - self.split_bits
        start = fmt.encode(self.first) - (1 << shift)
        return (maximum(fmt.decode(start), minimum(self.last, t)).bits - start) >> shift


def evaluate(c: LongRows, t: Value | Double, row: Value | None = None) -> Double:
    """Computes a row's polynomial at t, as a normalised double-word. A table of one row needs no index."""
    high = t.hi if isinstance(t, Double) else t

    def entry(column: Sequence[float]) -> Value:
        if row is None:
            return high.const(column[0])
        return lookup([*column, *[column[-1]] * (-len(column) % (1 << (len(column) - 1).bit_length()))], row, high.type)

    offset = high - entry(c.centres) if any(c.centres) else high
    d = fast_two_sum(offset, t.lo) if isinstance(t, Double) else (offset,)
    *lower, (top_high, top_low) = (term for term in c.terms if len(term) == 2)
    tail = horner_by_length(d[0], [entry(term[0]) for term in c.terms if len(term) == 1], 1)
    total = Double(entry(top_high), mul_add(d[0], tail, entry(top_low)))
    for first, second in reversed(lower):
        product = multiply(total, d)
        head = two_sum(entry(first), product.hi)
        total = Double(head.hi, product.lo + (head.lo + entry(second)))
    return fast_two_sum(*total)


def evaluate_in_words(c: LongRows, t: Words) -> Words:
    """Computes the polynomial of a table of one row, centred on 0, in as many words as its constant term has."""
    return horner_words(t, [constant_words(t[0], [word for (word,) in term]) for term in c.terms])
