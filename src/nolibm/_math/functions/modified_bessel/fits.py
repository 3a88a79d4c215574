"""The rows of the four scaled functions, and the factors of the logarithm in those of the second kind."""

from collections.abc import Callable
from functools import partial

from flint import arb

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._math.constants import Entries
from nolibm._math.functions.modified_bessel.kernels import Fits
from nolibm._math.functions.modified_bessel.truth import first_kind, second_kind
from nolibm._math.functions.region_fits import Span, curve, fit_rows, near_infinity, near_zero, spans
from nolibm._math.functions.regions import GRID


def constants() -> Entries:
    for fmt in (FLOAT32, FLOAT64):
        for order in (0, 1):
            first, second = partial(first_kind, order), partial(second_kind, order)
            regular = Span(near_zero(partial(_regular_part, order)), 0, GRID.first, 1)
            logs = Span(curve(partial(_logs, order)), 0, GRID.first, 1)
            yield Fits.rows.entry(fmt, fit_rows(fmt, _rows(first, Span(curve(first), 0, GRID.first))), f"i{order}e")
            yield Fits.rows.entry(fmt, fit_rows(fmt, _rows(second, regular)), f"k{order}e")
            yield Fits.logs.entry(fmt, fit_rows(fmt, [logs], 5), f"k{order}e")


def _rows(formula: Callable[[arb], arb], first: Span) -> list[Span]:
    far = Span(near_infinity(lambda t: formula(t) * t.sqrt()), 0, 1 / GRID.last)
    return [first, *spans(curve(formula), GRID), far]


def _logs(order: int, t: arb) -> arb:
    return (2 * order - 1) * t.exp() * t.bessel_i(order)


def _regular_part(order: int, t: arb) -> arb:
    return second_kind(order, t) - _logs(order, t) * t.log() - order / t
