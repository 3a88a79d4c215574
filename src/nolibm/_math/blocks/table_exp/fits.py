"""The steps, their powers, and e**r on half a step to each side."""

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.blocks.exponential.fits import excess
from nolibm._math.blocks.table_exp import Fits, TableExp, grid_place
from nolibm._math.constants import Entries
from nolibm._math.constants.minimax import fit_polynomial
from nolibm._math.constants.pieces import cut_at, scaled


def constants() -> Entries:
    for fmt, short, long in ((FLOAT32, 3, 5), (FLOAT64, 6, 10)):
        yield Fits.eighths.entry(fmt, _table(fmt, 3, short))
        yield Fits.wholes.entry(fmt, _table(fmt, 0, long))


def _table(fmt: Format, index_bits: int, terms: int) -> TableExp:
    step = scaled(gmpy2.log(2), -index_bits)
    reach = step / 2 + 2.0**-14  # for the roundings in an estimate
    powers = [fmt.round(gmpy2.exp(j * step)) for j in range(1 << index_bits)]
    patterns = tuple(
        fmt.unsigned.encode(fmt.encode(power) - fmt.encode(1 + j / len(powers))) for j, power in enumerate(powers)
    )
    offsets = tuple(fmt.round(j * step - gmpy2.log(power)) for j, power in enumerate(powers))
    fit = fit_polynomial(excess(2), lambda r: r**2 / gmpy2.exp(r), (-reach, reach), terms, fmt)
    return TableExp(fmt.round(1 / step), cut_at(step, fmt, [grid_place(fmt)]), patterns, offsets, fit.coefficients)
