"""erfinv, ndtri and erfcinv. With W = -log2(1 - x**2),

    erfinv x = x g(W),

where rows give g, which grows like sqrt(W). ndtri p is the same for x = 2 p - 1, where 1 - x**2 = 4 p (1 - p).
"""

import math

from nolibm._core.ir import Value, fma, lookup, minimum, rare, where
from nolibm._math.blocks.bits import copy_sign, estimate_quotient, frexp_normal
from nolibm._math.blocks.division import remainder
from nolibm._math.blocks.doubleword import Double, product_plus
from nolibm._math.blocks.polynomial import mul_add
from nolibm._math.blocks.rows import Rows, find_row, row_polynomial, row_value
from nolibm._math.constants import Stored
from nolibm._math.functions.logarithm import kernels as logarithm

FAR = 28  # the W from which ndtri takes its second table


class Fits:
    erfinv = Stored(Rows)
    ndtri = Stored(Rows)  # ndtri p / (p - 1/2)
    ndtri_far = Stored(Rows)  # the same, against W - FAR + 1
    erfcinv = Stored(Rows)  # erfcinv x / (1 - x)
    erfcinv_far = Stored(Rows)
    erfinv_loose = Stored(Rows)  # these two have 8 rows and no heads
    ndtri_loose = Stored(Rows)


def erfinv(x: Value, c: Rows) -> Value:
    """x is lifted for the last product, so that a subnormal result keeps its low word."""
    size, up = abs(x), 4.0**x.format.precision
    g, lifted = _slope(x.const(1), size, size, 0, c), size * up
    usual = product_plus(lifted, g.hi, lifted * g.lo) * (1 / up)
    return copy_sign(rare(size >= 1, usual, lambda: where(size == 1, math.inf, math.nan, x.type)), x)


def erfinv_plainly(x: Value, c: Rows) -> Value:
    usual = x * _slope_plainly(fma(-x, x, 1), 0, c)
    return rare(~(abs(x) < 1), usual, lambda: where(abs(x) == 1, x * math.inf, math.nan))


def ndtri(p: Value, c: Rows, *, plainly: bool = False) -> Value:
    return _quantile(p, 1, c, Fits.ndtri_far(p), plainly)


def erfcinv(x: Value, c: Rows) -> Value:
    """This is ndtri(x / 2) / -sqrt(2), with neither quotient rounded. As in SciPy, 1 gives -0."""
    return -_quantile(x, 2, c, Fits.erfcinv_far(x))


def _quantile(x: Value, whole: int, c: Rows, far_rows: Rows, plainly: bool = False) -> Value:
    """Computes (x - whole / 2) g, for the probability x / whole. That difference is a double-word.

    Of x and whole - x, the smaller is exact.
    """
    fmt, least, hi = x.format, minimum(whole - x, x), x - whole / 2
    lo, q = x - (hi + whole / 2), least if whole == 1 else least * (1 / whole)

    def times(g: Double) -> Value:
        return product_plus(hi, g.hi, mul_add(hi, g.lo, lo * (g.hi + g.lo)))

    def far() -> Value:
        lifted = least * (4.0**fmt.precision / whole)
        usual = times(_slope(lifted, lifted, q, 2 * fmt.precision - 2 - (FAR - 1), far_rows))
        return where(least > 0, usual, where(least == 0, hi * math.inf, math.nan))

    usual = hi * _slope_plainly(fma(-x, x, x), -2, c) if plainly else times(_slope(q, q, q, -2, c))
    return rare(~(q > 2.0 ** -(FAR + 2)), usual, far)


def _slope_plainly(total: Value, shift: int, c: Rows) -> Value:
    """Computes g at shift - log2(total)."""
    log = logarithm.Fits.loose(total, "2")
    m, k = frexp_normal(total, log.lowest)
    return row_polynomial(*_place(m - 1, k, shift, logarithm.loose, log, c), c.columns)


def _slope(start: Value, a: Value, b: Value, shift: int, c: Rows) -> Double:
    """Computes g at shift - log2(start - a b).

    With 2**k near that difference, f = (start - a b) / 2**k - 1 has one rounding.
    """
    (series, log), total = logarithm.strict_series(a, "2"), remainder(start, a, b)
    m, k = frexp_normal(total, log.lowest)
    scale = estimate_quotient(m, total)
    return row_value(*_place(remainder(mul_add(start, scale, -1), a * scale, b), k, shift, series, log, c), c)


def _place(
    f: Value, k: Value, shift: int, series: logarithm.Series, log: logarithm.LogConstants, c: Rows
) -> tuple[Value, Value]:
    """Returns the distance of W = shift - k - log2(1 + f) from its row's centre, and that row."""
    k = k - shift if shift else k
    row = find_row(series(f, k, log), -c.slope, c.split_bits)
    return -series(f, k + lookup(c.centres, row, f.type), log), row
