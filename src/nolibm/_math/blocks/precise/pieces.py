"""Any smooth function, in rows of polynomials. The rows are laid out as in `_math/blocks/rows.py`."""

from typing import NamedTuple

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import lookup
from nolibm._math.blocks.multiword import horner_words
from nolibm._math.blocks.precise.number import Precise
from nolibm._math.blocks.rows import find_row, row_polynomial
from nolibm._math.constants import Stored


class Pieces(NamedTuple):
    """The first row's centre is 0, and each row is exact at its centre."""

    split_bits: int
    centres: tuple[float, ...]
    long: tuple[tuple[tuple[float, ...], ...], ...]  # for each of the first coefficients, a column for each word
    short: tuple[tuple[float, ...], ...]  # the others
    error: float


def by_pieces(t: Precise, stored: Stored[Pieces]) -> Precise:
    """Evaluates the function at t, from 0 to the end of the last row."""
    t = t.tidy()
    c = stored(t.hi, "" if t.is_fast else "slow")
    row = find_row(t.hi, 1.0, c.split_bits)
    d = Precise([t.hi - lookup(c.centres, row, FLOAT64), *t.words[1:]], t.depth, loose=len(t.words) > 1).tidy()
    top = [[row_polynomial(d.hi, row, c.short)]] if c.short else []
    coefficients = [[lookup(column, row, FLOAT64) for column in words] for words in c.long]
    return Precise(horner_words(d.words, coefficients + top), t.depth, c.error)
