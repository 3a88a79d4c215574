"""A natural logarithm with bits to spare: log x = k log 2 - log c + log(1 + r), where r = m c - 1 is exact."""

from typing import NamedTuple

from nolibm._core.ir import Value, fma, lookup, rare
from nolibm._math.blocks.bits import frexp_normal, is_not_positive_normal, scale_subnormal
from nolibm._math.blocks.doubleword import Double, add_product, fast_two_sum, split
from nolibm._math.blocks.polynomial import horner_by_length, mul_add
from nolibm._math.constants import Stored


class TableLog(NamedTuple):
    lowest: float
    columns: tuple[tuple[float, ...], ...]  # c, and three words of -log c
    log_two: tuple[float, ...]  # k times any piece but the last is exact, and so is the first one's sum with -log c
    polynomial: tuple[float, ...]
    reach: float  # of r
    error: float  # of `add_logs`, relative
    far_errors: tuple[float, ...]  # another bound: the first of these, plus the second times the result


class Fits:
    table = Stored(TableLog)


class Cell(NamedTuple):
    k: Value
    r: Value
    log: tuple[Value, ...]  # -log c
    m: Value
    inverse: Value  # c


def find_cell(x: Value, c: TableLog) -> Cell:
    """Finds the cell of a positive normal x. The leading bits of its mantissa m pick c."""
    fmt = x.format
    m, k = frexp_normal(x, c.lowest)
    index = (m.bits - fmt.encode(c.lowest)) >> (fmt.precision - len(c.columns[0]).bit_length())
    inverse, *log = (lookup(column, index, fmt) for column in c.columns)
    r = fma(m, inverse, -1) if x.can("fma") else (split(m).hi * inverse - 1) + split(m).lo * inverse
    return Cell(k, r, tuple(log), m, inverse)


def find_any_cell(x: Value, c: TableLog) -> Cell:
    """Finds the cell of a positive finite x."""
    usual = x, x.const(-0.0)
    normal, shift = rare(is_not_positive_normal(x), usual, lambda: (scale_subnormal(x), x.const(x.format.emin)))
    cell = find_cell(normal, c)
    return cell._replace(k=cell.k + shift)


def add_logs(cell: Cell, c: TableLog) -> Double:
    """Computes k log 2 - log c + r - r**2 / 2 + r**3 p(r). The last term, a plain float, is left in the low word."""
    k, r, (high, low, _), *_ = cell
    high, low = mul_add(k, c.log_two[0], high), mul_add(k, k.format.round(sum(c.log_two[1:])), low)
    linear = fast_two_sum(high, r)
    head = add_product(linear.hi, r, r * -0.5)
    p = horner_by_length(r, c.polynomial, 1, longest=5)
    return Double(head.hi, mul_add(r * (r * r), p, (low + linear.lo) + head.lo))
