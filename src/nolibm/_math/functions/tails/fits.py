"""The rows of h, the fine grids, the limits at which each tail vanishes, and ladders."""

import itertools
import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import partial

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.blocks.rows import FIRST_ROW, Rows
from nolibm._math.blocks.table_exp import grid_place
from nolibm._math.constants import Entries, Rungs
from nolibm._math.constants.ladders import free_terms, measure, stated
from nolibm._math.constants.least_squares import Powers, as_lines, fewest_terms
from nolibm._math.constants.minimax import Curve, Real, fit_polynomial, remez, round_coefficients, sample
from nolibm._math.constants.pieces import cut_at, expansion, leading_double_words, scaled
from nolibm._math.constants.piecewise import FittedPiece, as_columns, fit_piece, row_ends, row_spans
from nolibm._math.functions.tails import grid, kernels, logistic, sums
from nolibm._math.functions.tails.tolerant import RowRung, TolerantFits

_STRICT, _LOOSE = 0.09, 0.9  # the errors allowed in h, in u
_TOLERANT_ROWS = 8
_ERFC_NEAR, _NORMAL_NEAR = 8.0, 12.0  # float64 takes a rare path beyond these
_GRID_ROWS, _CHORD_TERMS, _BULGE_ERROR = 512, 8, 0.03  # the error is in u


def _erfc(t: Real) -> Real:
    """MPFR's erfc takes ten times as long at the generator's own precision."""
    return gmpy2.context(precision=96).erfc(t)


def _normal(t: Real) -> Real:
    return _erfc(t / gmpy2.sqrt(2)) / 2


def _softplus(t: Real) -> Real:
    return gmpy2.log1p(gmpy2.exp(-t))


def _logistic(v: Real) -> Real:
    return 1 / (1 + gmpy2.exp(v))


def _gelu_slopes() -> tuple[Real, Real]:
    linear = gmpy2.sqrt(8 / gmpy2.const_pi())
    return linear, linear * gmpy2.mpq(44715, 10**6)


def _cubic_gate(t: Real) -> Real:
    linear, cubic = _gelu_slopes()
    return _logistic(t * (linear + cubic * t * t))


def constants() -> Entries:
    for stored, loose, far, tail, rest, near in (
        (kernels.Fits.erfc, kernels.Fits.erfc_loose, kernels.Fits.erfc_far, _erfc, _erfc_rest, _ERFC_NEAR),
        (kernels.Fits.normal, kernels.Fits.normal_loose, kernels.Fits.normal_far, _normal, _normal_rest, _NORMAL_NEAR),
    ):
        yield loose.entry(FLOAT32, _rows(FLOAT32, rest, _limit(tail, FLOAT32), 8, 7, tolerance=_LOOSE))
        yield stored.entry(FLOAT32, _rows(FLOAT32, rest, _limit(tail, FLOAT32), 16, 7))
        yield stored.entry(FLOAT64, _rows(FLOAT64, rest, near, 16, 13))
        yield far.entry(FLOAT64, _rows(FLOAT64, partial(_beyond, rest, near), _limit(tail, FLOAT64) - near, 8, 14, 2))
    yield kernels.Fits.erfc_centred.entry(FLOAT32, _centred_rows(_erfc_rest, _limit(_erfc, FLOAT32), 7))
    yield kernels.Fits.normal_centred.entry(FLOAT32, _centred_rows(_normal_rest, _limit(_normal, FLOAT32), 7))
    yield grid.Fits.erfc_grid.entry(FLOAT64, _grid(_erfc, 1, _ERFC_NEAR))
    yield grid.Fits.normal_grid.entry(FLOAT64, _grid(_normal, 0.5, _NORMAL_NEAR))
    for fmt, terms in ((FLOAT32, 7), (FLOAT64, 15)):
        level = float(gmpy2.ceil((fmt.precision + 5) * gmpy2.log(2)))  # h is under 2**-6 u from there on
        yield sums.Fits.softplus.entry(fmt, _rows(fmt, _softplus_rest, level, 16, terms))
        if fmt is FLOAT32:
            yield sums.Fits.softplus_loose.entry(fmt, _rows(fmt, _softplus_rest, level, 8, 7, tolerance=_LOOSE))
        linear, cubic = _gelu_slopes()
        slopes = cut_at(linear, fmt, [grid_place(fmt)]), expansion(cubic, fmt, 2)
        silu, gelu = (
            (_limit(gate, fmt), _reach(gate, 2.0**16 * fmt.smallest_normal)) for gate in (_logistic, _cubic_gate)
        )
        yield logistic.Fits.logistic.entry(fmt, logistic.Logistic(silu, gelu, *slopes))
        yield from _ladders(fmt)
    yield sums.Fits.precise.entry(FLOAT32, _long_series())
    yield logistic.Fits.slopes.entry(FLOAT64, logistic.Slopes(*(expansion(c, FLOAT64, 3) for c in _gelu_slopes())))


def _beyond(h: Curve, start: float, t: Real) -> Real:
    return h(start + t)


def _erfc_rest(t: Real) -> Real:
    return gmpy2.log(_erfc(t)) + t * t


def _normal_rest(t: Real) -> Real:
    return gmpy2.log(_normal(t)) + t * t / 2


def _softplus_rest(t: Real) -> Real:
    return gmpy2.log(_softplus(t)) + t


def _reach(tail: Curve, size: Real) -> float:
    """Returns the least multiple of 1/64 above 1 from which the tail, even times t, is under this size."""
    return bisect_left(range(64 * 1024), True, lo=65, key=lambda k: k / 64 * tail(gmpy2.mpfr(k) / 64) < size) / 64


def _limit(tail: Curve, fmt: Format) -> float:
    return _reach(tail, gmpy2.mpfr(fmt.smallest) / 4)


def _slope(limit: float, split_bits: int, count: int) -> float:
    """The slope puts the limit just inside the last row."""
    return FLOAT32.round((row_ends(FIRST_ROW, split_bits, count)[-1] - FIRST_ROW) / limit * (1 - 2.0**-16))


def _rows(
    fmt: Format, h: Curve, limit: float, count: int, terms: int, binades: int = 4, tolerance: float = _STRICT
) -> Rows:
    """The heads lie on the exponential's grid."""
    split_bits, place = (count // binades).bit_length() - 1, grid_place(fmt)
    slope = _slope(limit, split_bits, count)

    def on_grid(value: Real) -> float:
        return float(scaled(gmpy2.rint(scaled(value, -place)), place))

    spans = row_spans(fmt, FIRST_ROW, slope, split_bits, count)
    pieces = [fit_piece(fmt, h, span, terms, tolerance, head_of=on_grid) for span in spans]
    return Rows(slope, split_bits, limit, *as_columns(pieces))


def _centred_rows(h: Curve, limit: float, terms: int) -> Rows:
    """Builds eight float32 rows, each around a point at which h is within u / 64 of the exponential's grid (Gal)."""
    slope, unit = _slope(limit, 1, 8), 2.0 ** grid_place(FLOAT32)

    def piece(low: Real, high: Real) -> FittedPiece:
        """The head lies midway in the row's values of h, which keeps what is left of the exponent smallest."""
        centre, head = (low + high) / 2, float(gmpy2.rint((h(low) + h(high)) / 2 / unit)) * unit
        rise = (h(high) - h(low)) / (high - low)
        while abs(h(centre) - head) > 2.0**-FLOAT32.precision / 64:
            head += unit
            for _ in range(4):
                centre = gmpy2.mpfr(FLOAT32.round(centre + (head - h(centre)) / rise))
        at_centre = h(centre)
        samples = sample(lambda d: (h(centre + d) - at_centre) / d, abs, (low - centre, high - centre), 12 * terms)
        return FittedPiece(float(centre), head, round_coefficients(remez(samples, terms), samples, FLOAT32))

    spans = row_spans(FLOAT32, FIRST_ROW, slope, 1, 8)
    return Rows(slope, 1, limit, *as_columns([piece(*map(gmpy2.mpfr, span)) for span in spans]))


def _grid(tail: Curve, rate: float, limit: float) -> grid.Grid:
    """Builds the grid of a tail whose slope is a multiple of exp(-rate t**2)."""
    density = FLOAT32.round((_GRID_ROWS - 0.625) / limit)
    reach = 0.501 / density

    def slope(t: Real) -> Real:
        return -2 * tail(0) * gmpy2.sqrt(rate / gmpy2.const_pi()) * gmpy2.exp(-rate * t * t)

    def row(near: float) -> tuple[float, float, float]:
        """Steps up from a point until the tail is within 1/64 ulp of a float (Gal). A line is exact enough so near."""
        height, rise, stride = tail(near), slope(gmpy2.mpfr(near)), math.ulp(limit)
        for k in itertools.count():
            if abs((value := height + rise * k * stride) - float(value)) < math.ulp(value) / 64:
                break
        return near + k * stride, float(value), float(slope(gmpy2.mpfr(near + k * stride)))

    def mean(u: Real) -> Real:
        """This would be 1 + g, if the bell's exponent followed its chord."""
        return -gmpy2.expm1(-rate * u) / (rate * u)

    rows = [row(FLOAT32.round(n / density)) for n in range(_GRID_ROWS)]
    widest = 2 * limit * reach
    chord = fit_polynomial(lambda u: (mean(u) - 1) / u, lambda u: u * u, (-widest, widest), _CHORD_TERMS, FLOAT64)
    basis: dict[Powers, list[Real]] = {(i, j): [] for j in range(3) for i in range(4 - j)}
    target = []
    for a in (gmpy2.mpfr(limit) * k / 16 for k in range(17)):
        for t, true, _ in sample(tail, lambda t: 1, (a - reach, a + reach), 12):
            d, u = t - a, t * t - a * a
            line = slope(a) * d * mean(u)
            target.append((true - tail(a) - line) / true)
            for (i, j), values in basis.items():
                values.append(line / true * u ** (2 * i) * d ** (2 * j + 2))
    bulge = fewest_terms(basis, target, _BULGE_ERROR * 2.0**-FLOAT64.precision)
    points, heights, slopes = zip(*rows, strict=True)
    return grid.Grid(density, limit, points, heights, slopes, chord.coefficients, as_lines(bulge, FLOAT64))


def _long_series() -> sums.LongSeries:
    exp = leading_double_words((1 / gmpy2.factorial(k) for k in range(13)), FLOAT32, 7)
    atanh = leading_double_words((gmpy2.mpfr(2) / (2 * k + 1) for k in range(15)), FLOAT32, 7)
    return sums.LongSeries(cut_at(gmpy2.log(2), FLOAT32, [-16, -32]), exp, atanh)


def _ladders(fmt: Format) -> Entries:
    """`gated` says whether the tail is multiplied by t. A long tail has one row to a binade, and a short one two."""
    sizes = range(2, 7 if fmt is FLOAT32 else 14)
    for name, tail, gated, split_bits in (
        ("ndtr", _normal, False, 1),
        ("softplus", _softplus, False, 0),
        ("silu", _logistic, True, 0),
        ("gelu", _normal, True, 1),
        ("gelu_tanh", _cubic_gate, True, 1),
    ):
        absolute = (_absolute_rung(fmt, tail, gated, split_bits + 2, terms) for terms in sizes)
        yield TolerantFits.absolute.entry(fmt, _rising(absolute), name)
        limit = _limit(tail, fmt)
        logarithm = (_logarithm_rung(fmt, tail, limit, split_bits, terms) for terms in sizes[1:7])
        yield TolerantFits.logarithm.entry(fmt, _rising(logarithm), name)


def _rising(steps: Iterable[RowRung]) -> Rungs:
    """Keeps the steps that gain on the one before, and are not too crude for their bounds' derivation."""
    kept: list[RowRung] = []
    for step in steps:
        if step.errors[1] < (kept[-1].errors[1] / 2 if kept else 0.05):
            kept.append(step)
    return Rungs(tuple(kept))


def _fit_rows(
    fmt: Format, target: Curve, weight: Curve, spans: list[tuple[float, float]], terms: int
) -> tuple[list[Sequence[float]], tuple[float, float]]:
    fits = []
    for span in spans:
        points = sample(target, weight, span, 16 * (terms + 1))
        fits.append(measure(free_terms(points[::2], terms, fmt), (), points, fmt, squared=False))
    fused, unfused = (stated(max(fit.errors[k] for fit in fits) * 1.02) for k in (0, 1))  # the points are few
    return [fit.numerator for fit in fits], (fused, unfused)


def _absolute_rung(fmt: Format, tail: Curve, gated: bool, split_bits: int, terms: int) -> RowRung:
    """The last row starts where the tail is about as small as the others' errors, each term gaining some 14 times."""
    dropped = 0.5 / 14.0**terms
    slope = _slope(_reach(tail, dropped), split_bits, _TOLERANT_ROWS - 1)
    *spans, (start, _) = row_spans(fmt, FIRST_ROW, slope, split_bits, _TOLERANT_ROWS)
    rows, errors = _fit_rows(fmt, tail, (lambda t: t + 0.125) if gated else (lambda t: 1), spans, terms)
    fused, unfused = (max(error, stated(dropped)) for error in errors)
    columns = tuple(zip(*rows, (0.0,) * terms, strict=True))
    return RowRung(slope, split_bits, FLOAT32.round(start * (1 + 2.0**-10)), columns, (fused, unfused))


def _logarithm_rung(fmt: Format, tail: Curve, limit: float, split_bits: int, terms: int) -> RowRung:
    slope = _slope(limit, split_bits, _TOLERANT_ROWS)
    spans = row_spans(fmt, FIRST_ROW, slope, split_bits, _TOLERANT_ROWS)
    rows, errors = _fit_rows(fmt, lambda t: gmpy2.log2(tail(t)), lambda t: 1, spans, terms)
    return RowRung(slope, split_bits, limit, tuple(zip(*rows, strict=True)), errors)
