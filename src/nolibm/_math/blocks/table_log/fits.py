"""The logarithm's tables, and the error that each leaves."""

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.blocks.table_log import Fits, TableLog
from nolibm._math.constants import Entries
from nolibm._math.constants.minimax import fit_polynomial
from nolibm._math.constants.pieces import cut_at, expansion, scaled

_ROUNDINGS = 12  # in the cubic term and in what its users then do with the low word


def constants() -> Entries:
    yield Fits.table.entry(FLOAT32, _table(FLOAT32, index_bits=5, terms=4))
    yield Fits.table.entry(FLOAT64, _table(FLOAT64, index_bits=8, terms=5))
    # An op set without FMA mostly lacks lookup too, and then a table costs one selection for each entry.
    yield Fits.table.entry(FLOAT64, _table(FLOAT64, index_bits=6, terms=7), fused=False)


def _table(fmt: Format, index_bits: int, terms: int) -> TableLog:
    """Builds cells for m from about sqrt(1/2), each with an inverse c so short that m c - 1 is exact.

    Around 1, c is 1.
    """
    cell = 1 << (fmt.mantissa_bits - index_bits)
    start = fmt.encode(fmt.round(gmpy2.sqrt(0.5))) // cell * cell - cell // 2
    width = 2 * fmt.precision - fmt.bits  # so that the product with any exponent is exact
    rows, reach, cubic, stretch = [], 0, 0, 0
    for first in range(start, start + (cell << index_bits), cell):
        low, high = gmpy2.mpfr(fmt.decode(first)), gmpy2.mpfr(fmt.decode(first + cell))
        beside_one = 1 - scaled(1, -index_bits) < low < 1  # where a c just above 1 would leave r larger than log m
        inverse = +gmpy2.mpfr(1 if beside_one else 2 / (low + high), index_bits + 1)
        head = cut_at(0 - gmpy2.log(inverse), fmt, [-width])[0]
        rows.append([float(inverse), head, *expansion(0 - gmpy2.log(inverse) - head, fmt, 2)])
        for m in (low, high):
            reach = max(reach, abs(m * inverse - 1))
            stretch = max(stretch, abs((m * inverse - 1) / gmpy2.log(m)))
            cubic = max(cubic, abs((m * inverse - 1) ** 3 / 3 / gmpy2.log(m)))
    if scaled(reach, index_bits) >= 1:
        raise ArithmeticError("m c - 1 would not be exact")
    fit = fit_polynomial(lambda r: (gmpy2.log1p(r) - r + r**2 / 2) / r**3, lambda r: r**2, (-reach, reach), terms, fmt)
    log_two = cut_at(gmpy2.log(2), fmt, [-width, -2 * width, -3 * width])
    # The other low words round at 2**-(width + precision), beside a half cell.
    error = stretch * fit.error + scaled(_ROUNDINGS * cubic + scaled(4, index_bits + 2 - width), -fmt.precision)
    # In base 2 the first term grows by half. Eight roundings touch the low word of the table, and of k log 2.
    near = 1.5 * (reach * fit.error + scaled(_ROUNDINGS * reach**3 / 3 + scaled(8, -width), -fmt.precision))
    growth = scaled(16 * sum(log_two[1:]) + scaled(32, -fmt.precision), -fmt.precision)
    far_errors = fmt.round(near), fmt.round(growth)
    columns = tuple(zip(*rows, strict=True))
    return TableLog(fmt.decode(start), columns, log_two, fit.coefficients, float(reach), float(error), far_errors)
