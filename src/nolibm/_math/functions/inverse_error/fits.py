"""The rows of g(W) = erfinv(x) / x, where W = -log2(1 - x**2)."""

from functools import cache

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.blocks.rows import FIRST_ROW, Rows
from nolibm._math.constants import Entries
from nolibm._math.constants.minimax import Real
from nolibm._math.constants.piecewise import as_columns, fit_piece, row_ends, row_spans
from nolibm._math.functions.inverse_error.kernels import FAR, Fits
from nolibm._math.functions.inverse_error.truth import solve

_TOLERANCE, _LOOSE = 0.12, 1.5  # in u


def constants() -> Entries:
    root = gmpy2.sqrt(8)
    for fmt, terms, far_bits, far_terms in ((FLOAT32, 6, 1, 7), (FLOAT64, 13, 2, 17)):
        yield Fits.erfinv.entry(fmt, _rows(fmt, 1, 0, fmt.precision, 2, terms))
        for near, far, factor in ((Fits.ndtri, Fits.ndtri_far, root), (Fits.erfcinv, Fits.erfcinv_far, 1)):
            yield near.entry(fmt, _rows(fmt, factor, 0, FAR + 1, 2, terms))
            yield far.entry(fmt, _rows(fmt, factor, FAR - 1, fmt.precision - fmt.emin, far_bits, far_terms))
    yield Fits.erfinv_loose.entry(FLOAT32, _rows(FLOAT32, 1, 0, FLOAT32.precision, 1, 6, head=0.0))
    yield Fits.ndtri_loose.entry(FLOAT32, _rows(FLOAT32, root, 0, FAR + 1, 1, 6, head=0.0))


@cache
def _solved(w: Real) -> tuple[Real, Real]:
    """Returns erfinv x and x at this W. Two tables share each point."""
    size = gmpy2.sqrt(-gmpy2.expm1(-w * gmpy2.log(2)))
    rest = gmpy2.exp2(-w) / (1 + size)
    with gmpy2.context(precision=80):
        return solve(size, rest), size


def _rows(
    fmt: Format, factor: Real, first: int, last: int, split_bits: int, terms: int, head: float | None = None
) -> Rows:
    """Builds four binades of rows, against W - first."""
    count = 4 << split_bits
    slope = FLOAT32.round((row_ends(FIRST_ROW, split_bits, count)[-1] - FIRST_ROW) / (last - first))

    def g(w: Real) -> Real:
        z, size = _solved(w + first)
        return factor * z / size

    spans, tolerance = row_spans(fmt, FIRST_ROW, slope, split_bits, count), _TOLERANCE if head is None else _LOOSE
    pieces = [fit_piece(fmt, g, span, terms, tolerance, head=head) for span in spans]
    return Rows(slope, split_bits, float(last - first), *as_columns(pieces))
