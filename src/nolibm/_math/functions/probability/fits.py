"""The rows of erfcx, log_ndtr and logit."""

from flint import arb

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._math.blocks.long_rows import Grid
from nolibm._math.constants import Entries
from nolibm._math.constants.minimax import Curve
from nolibm._math.functions.probability.kernels import NORMAL, ODDS, Fits
from nolibm._math.functions.probability.truth import erfcx_ball, log_ndtr_ball
from nolibm._math.functions.region_fits import Span, curve, fit_rows, near_infinity, spans
from nolibm._math.functions.regions import GRID


def constants() -> Entries:
    far = Span(near_infinity(lambda t: t * erfcx_ball(t)), 0, 1 / GRID.last)
    upper = curve(lambda t: log_ndtr_ball(t) * (t * t / 2).exp())
    odds = curve(lambda t: (2 - 2 * t).log())
    tables = {
        "erfcx": [*_from_zero(curve(erfcx_ball), GRID), far],
        "log_ndtr": [*_from_zero(curve(_lower), NORMAL), *_from_zero(upper, NORMAL)],
        "logit": [*_from_zero(odds, ODDS), Span(odds, ODDS.last - 1 / 64, ODDS.last + 1 / 64)],
    }
    far_tail = Span(near_infinity(lambda t: _lower(t) + t.log(), 2), 0, (NORMAL.last - 1) ** -2)
    for fmt in (FLOAT32, FLOAT64):
        for name, rows in tables.items():
            yield Fits.rows.entry(fmt, fit_rows(fmt, rows), name)
        yield Fits.far_tail.entry(fmt, fit_rows(fmt, [far_tail], 1))


def _lower(t: arb) -> arb:
    return (erfcx_ball(t / arb(2).sqrt()) / 2).log()


def _from_zero(function: Curve, grid: Grid) -> list[Span]:
    return [Span(function, 0, grid.first), *spans(function, grid)]
