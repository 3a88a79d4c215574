"""The rows of g(W) = erfinv(x) / x, where W = -log2(1 - x**2)."""

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.blocks.rows import FIRST_ROW, Rows
from nolibm._math.constants import Entries
from nolibm._math.constants.minimax import Real
from nolibm._math.constants.pieces import expansion
from nolibm._math.constants.piecewise import as_columns, fit_piece, row_ends, row_spans
from nolibm._math.functions.inverse_error.kernels import FAR, Factor, Fits
from nolibm._math.functions.inverse_error.truth import solve

_TOLERANCE, _LOOSE = 0.12, 1.5  # in u


def constants() -> Entries:
    for fmt, terms, far_bits, far_terms in ((FLOAT32, 6, 1, 7), (FLOAT64, 13, 2, 17)):
        root = gmpy2.sqrt(8)
        yield Fits.root_eighth.entry(fmt, Factor(expansion(1 / root, fmt, 2)))
        yield Fits.erfinv.entry(fmt, _rows(fmt, 1, 0, fmt.precision, 2, terms))
        yield Fits.ndtri.entry(fmt, _rows(fmt, root, 0, FAR + 1, 2, terms))
        yield Fits.ndtri_far.entry(fmt, _rows(fmt, root, FAR - 1, fmt.precision - fmt.emin, far_bits, far_terms))
    yield Fits.erfinv_loose.entry(FLOAT32, _rows(FLOAT32, 1, 0, FLOAT32.precision, 1, 6, head=0.0))
    yield Fits.ndtri_loose.entry(FLOAT32, _rows(FLOAT32, root, 0, FAR + 1, 1, 6, head=0.0))


def _rows(
    fmt: Format, factor: Real, first: int, last: int, split_bits: int, terms: int, head: float | None = None
) -> Rows:
    """Builds four binades of rows, against W - first."""
    count = 4 << split_bits
    slope = FLOAT32.round((row_ends(FIRST_ROW, split_bits, count)[-1] - FIRST_ROW) / (last - first))

    def g(w: Real) -> Real:
        size = gmpy2.sqrt(-gmpy2.expm1(-(w + first) * gmpy2.log(2)))
        rest = gmpy2.exp2(-(w + first)) / (1 + size)
        with gmpy2.context(precision=80):
            z = solve(size, rest)
        return factor * z / size

    spans, tolerance = row_spans(fmt, FIRST_ROW, slope, split_bits, count), _TOLERANCE if head is None else _LOOSE
    pieces = [fit_piece(fmt, g, span, terms, tolerance, head=head) for span in spans]
    return Rows(slope, split_bits, float(last - first), *as_columns(pieces))
