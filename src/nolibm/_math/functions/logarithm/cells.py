"""The logarithms with FMA, from a short table: x = 2**k m, and the leading bits of m pick a c near 1 / m. Then

    log x = k log 2 - log c + log(1 + r),    r = m c - 1.

Around m = 1, c is 1. A search sets the table's length, and with no table at all r is m - 1.
"""

from collections.abc import Callable
from typing import NamedTuple

from nolibm._core.formats import FLOAT32, Format
from nolibm._core.ir import Value, fma, lookup, rare
from nolibm._math.blocks.bits import copy_sign, frexp_normal, is_not_positive_normal, is_outside, normalised_bits
from nolibm._math.blocks.polynomial import by_scheme, horner
from nolibm._math.blocks.ziv import Fast
from nolibm._math.constants import Stored

# In float64 a first stage's margin is in proportion to r**2 plus this share of the result. 2**-32 would hold the low
# words' roundings. This much fails on only 0.02% more inputs, and the proof need not close in on each r = 0.
_SMALL_TERMS = 2.0**-15
_NEAREST_POLE = 2.0**-8  # of 1 + x in log1p's first stage, since each binade below costs a proof of its own


class Cells(NamedTuple):
    lowest: float  # of m
    inverses: tuple[float, ...]  # c
    logs: tuple[tuple[float, ...], ...]  # a column for each word of -log c
    log_two: tuple[float, ...]
    slope: float  # of log(1 + r) at 0, rounded
    polynomial: tuple[float, ...]
    split_from: int
    error: float  # of a first stage, beside the bend of log(1 + r)


class CellFits:
    """Each is for the function of its name, and for some of the LogNames."""

    plainly = Stored(Cells)
    carefully = Stored(Cells)
    first_stage = Stored(Cells)  # for a LogName and a kind of processor


class Cell(NamedTuple):
    k: Value  # in the units of `_unit`
    r: Value
    row: Value  # of the table

    def logs(self, c: Cells) -> list[Value]:
        return [lookup(column, self.row, self.r.type) for column in c.logs]

    def add_k(self, factor: float, total: Value) -> Value:
        """Returns k * factor + total, rounded once."""
        factor /= _unit(total.format)
        return self.k + total if factor == 1 else fma(self.k, factor, total)


def _unit(fmt: Format) -> float:
    """In float32 the exponent field is converted where it lies, which saves a shift."""
    return 2.0**fmt.mantissa_bits if fmt is FLOAT32 else 1.0


def _bias(fmt: Format) -> int:
    """In float64 the exponent field keeps its bias, as `frexp_normal` wants it."""
    return 0 if fmt is FLOAT32 else fmt.encode(1.0)


def _split(x: Value, c: Cells) -> tuple[Value, Value, Value, Value]:
    """Returns m, k, the field that holds k, and the index of m's cell, for a positive normal x."""
    fmt = x.format
    offset = x.bits + (_bias(fmt) - fmt.encode(c.lowest))
    field, index = offset & -(1 << fmt.mantissa_bits), offset >> (fmt.precision - len(c.inverses).bit_length())
    if fmt is FLOAT32:
        return (x.bits - field).bitcast(fmt), field.signed_bits.cast(fmt), field, index
    return *frexp_normal(x, c.lowest), field, index


def _find_cell(x: Value, c: Cells) -> Cell:
    m, k, _, index = _split(x, c)
    return Cell(k, fma(m, lookup(c.inverses, index, x.type), -1) if c.logs else m - 1, index)


def _find_any_cell(x: Value, c: Cells) -> Cell:
    """Unless x is positive and finite, k carries the result."""
    bits, shift = normalised_bits(x)
    cell = _find_cell(bits.bitcast(x.type), c)
    return cell._replace(k=cell.k + shift * _unit(x.format))


def _find_scale(total: Value, c: Cells) -> tuple[Value, Value, Value]:
    """Returns k, c / 2**k and the index. That quotient must be normal."""
    fmt, (_, k, field, index) = total.format, _split(total, c)
    patterns = [fmt.encode(inverse) + _bias(fmt) for inverse in c.inverses]
    pattern = lookup(patterns, index, fmt.unsigned) if c.logs else patterns[0]
    return k, (pattern - field).bitcast(fmt), index


def logarithm(x: Value, c: Cells, add_up: Callable[[Cell, Cells], Value]) -> Value:
    return add_up(_find_any_cell(x, c), c)


def log1p(x: Value, c: Cells, add_up: Callable[[Cell, Cells], Value]) -> Value:
    """The rounded 1 + x only picks the cell, and r comes from x itself, unless the 1 no longer counts."""
    fmt, total = x.format, 1 + x
    k, scale, index = _find_scale(total, c)
    no_scale = is_outside(total, fmt.smallest_normal, 2.0 ** (fmt.emax - 3))
    cell = rare(no_scale, Cell(k, fma(x, scale, scale - 1), index), lambda: _find_any_cell(total, c))
    return copy_sign(add_up(cell, c), x)  # for -0.0


def plainly(cell: Cell, c: Cells) -> Value:
    """log(1 + r) = r p(r), with all of p's roundings."""
    p = by_scheme(cell.r, c.polynomial, c.split_from)
    return cell.add_k(c.log_two[0], fma(cell.r, p, *cell.logs(c)) if c.logs else cell.r * p)


def carefully(cell: Cell, c: Cells) -> Value:
    """ln(1 + r) = r + r**2 p(r). The float32 nearest ln 2 is so near that it costs only 0.07 ULP."""
    r, logs = cell.r, cell.logs(c)
    bend = r * by_scheme(r, c.polynomial, c.split_from)
    series = r + fma(r, bend, logs[1]) if logs[1:] else fma(r, bend, r)
    return cell.add_k(c.log_two[0], logs[0] + series if logs else series)


def first_stage(x: Value, c: Cells) -> tuple[Fast, Value]:
    """This is the first stage of correct rounding. Here c is so short that r is exact."""
    cell = _find_cell(x, c)
    return _in_two_words(cell, c, lambda rest: _add_slope(cell.r, c, rest)), is_not_positive_normal(x)


def first_stage_of_log1p(x: Value, c: Cells) -> tuple[Fast, Value]:
    """The rounded 1 + x gives an exact part of r. The rest comes from what that sum lost, while the 1 counts."""
    fmt, total = x.format, 1 + x
    (k, scale, index), lost = _find_scale(total, c), x - (total - 1)
    part = fma(total, scale, -1)
    cell = Cell(k, fma(lost, scale, part), index)
    first = _in_two_words(cell, c, lambda rest: fma(lost, scale, rest + part))
    doubt = is_outside(total, _NEAREST_POLE, 2.0**fmt.mantissa_bits)
    return first._replace(finish=lambda y: copy_sign(y, x)), doubt


def _add_slope(r: Value, c: Cells, total: Value) -> Value:
    return total + r if c.slope == 1 else fma(r, c.slope, total)


def _in_two_words(cell: Cell, c: Cells, add_exact_slope: Callable[[Value], Value]) -> Fast:
    """The high word is k log 2 - log c + slope r, rounded. Taking it from the first two terms is exact, and adding the
    last term then gives what it lost.
    """
    r, (high, low) = cell.r, cell.logs(c)
    if r.type is FLOAT32:  # a piece of log 2 with exact multiples would leave too large a second piece
        hi = cell.add_k(c.log_two[0], _add_slope(r, c, high))
        rest = cell.add_k(c.log_two[0], -hi) + high
    else:
        start = cell.add_k(c.log_two[0], high)
        hi = _add_slope(r, c, start)
        rest = start - hi
    small = (cell.add_k(c.log_two[1], low) if c.log_two[1:] else low) + add_exact_slope(rest)
    p = horner(r, c.polynomial)
    lo = fma(r * r, p, small) if c.slope == 1 else fma(r, p, small)  # in another base, p starts with the slope's rest
    # Near a midpoint lo is at least a quarter of an ulp, so in float32 a share of it holds the small terms' errors too.
    return Fast(hi, lo, c.error, lo if r.type is FLOAT32 else fma(abs(hi), _SMALL_TERMS, r * r))
