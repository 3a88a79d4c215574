"""The first stages of the correctly rounded erf, for processors with FMA. Each works in the argument's own format.

They are the two ordinary kernels again, with a low word for the value and for the slope in each row.
"""

from typing import NamedTuple

from nolibm._core.ir import Value, fma, lookup
from nolibm._math.blocks.bits import flip_sign, is_outside, sign_of
from nolibm._math.blocks.doubleword import Double, add_product
from nolibm._math.blocks.rows import row_polynomial
from nolibm._math.blocks.ziv import Fast
from nolibm._math.constants import Stored
from nolibm._math.functions.error_function.kernels import bend, find_row


class LongPolynomials(NamedTuple):
    step: float
    limit: float
    columns: tuple[tuple[float, ...], ...]
    lows: tuple[tuple[float, ...], ...]  # of the first columns
    careful: int  # the number of Horner's last steps that keep their rounding errors
    error: float  # relative to half an ulp of the result


class LongSlopes(NamedTuple):
    step: float
    limit: float
    columns: tuple[tuple[float, ...], ...]  # erf and its slope at n step, and then the low word of each
    series: tuple[tuple[float, ...], ...]
    error: float  # relative to the result


class Fits:
    long_polynomials = Stored(LongPolynomials)  # for each number of rows
    long_slopes = Stored(LongSlopes)


def by_polynomials(x: Value, c: LongPolynomials) -> tuple[Fast, Value]:
    """Evaluates a row by compensated Horner. The rows are so few that a coefficient costs one permute."""
    size, (_, row), d = find_row(x, c)
    hi, lo = row_polynomial(d, row, c.columns[c.careful :]), None
    for k in reversed(range(c.careful)):
        hi, lost = add_product(lookup(c.columns[k], row, x.type), d, hi)
        if k < len(c.lows):
            lost = lost + lookup(c.lows[k], row, x.type)
        lo = lost if lo is None else fma(d, lo, lost)
    assert lo is not None
    return _signed(x, size, Double(hi, lo), c.error, lo)  # near a midpoint, the low word is half an ulp or more


def by_slopes(x: Value, c: LongSlopes) -> tuple[Fast, Value]:
    """erf(a + d) = erf a + erf' a * d * (1 + g). The rows are so many that g needs only one word."""
    size, (n, row), d = find_row(x, c)
    g = bend(n, d, c.series)
    height, slope, low_height, low_slope = (lookup(column, row, x.type) for column in c.columns)
    hi, lost = add_product(height, d, slope)
    return _signed(x, size, Double(hi, fma(d, fma(slope, g, low_slope), lost + low_height)), c.error, hi)


def _signed(x: Value, size: Value, y: Double, error: float, scale: Value) -> tuple[Fast, Value]:
    """The low word of a tiny result would underflow. Zero, which is common, passes."""
    fmt = x.format
    tiny = ~is_outside(size, fmt.smallest, fmt.smallest_normal * 4.0**fmt.precision)
    return Fast(*y, error, scale, lambda rounded: flip_sign(rounded, sign_of(x))), tiny
