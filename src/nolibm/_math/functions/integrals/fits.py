"""The rows of Ei for each sign, and the rows and the factor of the logarithm of each elliptic integral."""

from collections.abc import Callable

from flint import arb

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._math.constants import Entries
from nolibm._math.functions.integrals.kernels import ELLIPTIC, Fits
from nolibm._math.functions.integrals.truth import ellipe_ball, ellipk_ball
from nolibm._math.functions.region_fits import Span, curve, fit_rows, near_infinity, near_zero, spans
from nolibm._math.functions.regions import GRID


def constants() -> Entries:
    for fmt in (FLOAT32, FLOAT64):
        yield Fits.rows.entry(fmt, fit_rows(fmt, [*_exponential_rows(-1), *_exponential_rows(1)]), "expi")
        for name, formula, logs in (
            ("ellipk", ellipk_ball, lambda t: -ellipk_ball(t) / arb.pi()),
            ("ellipe", ellipe_ball, lambda t: (ellipe_ball(t) - ellipk_ball(t)) / arb.pi()),
        ):
            yield Fits.rows.entry(fmt, fit_rows(fmt, _elliptic_rows(formula, logs)), name)
            yield Fits.logs.entry(fmt, fit_rows(fmt, [Span(near_zero(logs), 0, ELLIPTIC.first, 1 / 16)], 7), name)


def _exponential_rows(sign: int) -> list[Span]:
    def scaled(t: arb) -> arb:
        return (sign * t).ei() * (-sign * t).exp()

    first = Span(near_zero(lambda t: (sign * t).ei() - t.log()), 0, GRID.first)
    return [first, *spans(curve(scaled), GRID), Span(near_infinity(lambda t: t * scaled(t)), 0, 1 / GRID.last)]


def _elliptic_rows(formula: Callable[[arb], arb], logs: Callable[[arb], arb]) -> list[Span]:
    first = Span(near_zero(lambda t: formula(1 - t) - logs(t) * t.log()), 0, ELLIPTIC.first)
    return [first, *spans(curve(lambda t: formula(1 - t)), ELLIPTIC)]
