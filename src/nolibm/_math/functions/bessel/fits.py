"""The rows of each Bessel function, the modulus and the phase of each order, and the polynomial of sinc."""

from functools import partial

import gmpy2
from flint import arb

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.constants import Entries
from nolibm._math.constants.pieces import cut_at, expansion
from nolibm._math.functions.bessel.kernels import COSINES, FAR, LAGS, NEAR, Circle, Fits
from nolibm._math.functions.bessel.truth import hankel
from nolibm._math.functions.region_fits import Span, curve, fit_rows, near_infinity, near_zero, spans

_REACH = 0.8  # of the angle: pi / 4, and the phase


def constants() -> Entries:
    for fmt in (FLOAT32, FLOAT64):
        yield Fits.circle.entry(fmt, _circle(fmt))
        yield Fits.sinc.entry(fmt, fit_rows(fmt, [Span(curve(lambda z: z.sqrt().sinc_pi()), 0, 1 / 4)]))
        for name in LAGS:
            yield Fits.rows.entry(fmt, fit_rows(fmt, _rows(name)), name)
        for order in (0, 1):
            logs = Span(curve(partial(_logs, order)), 0, NEAR.first, 1)
            yield Fits.logs.entry(fmt, fit_rows(fmt, [logs]), f"y{order}")
            for stored, formula, spare_bits in (
                (Fits.modulus, _modulus, 6),
                (Fits.phase, _phase, 10),
                (Fits.long_phase, lambda order, t: _phase(order, t) / (2 * arb.pi()), fmt.precision),
            ):
                span = Span(near_infinity(partial(formula, order), 2), 0, FAR**-2)
                yield stored.entry(fmt, fit_rows(fmt, [span], spare_bits), str(order))


def _circle(fmt: Format) -> Circle:
    quarter, half = gmpy2.const_pi() / 2, fmt.precision // 2
    head = cut_at(quarter, fmt, [2 - half])[0]
    return Circle(2.0**half, expansion(1 / quarter, fmt, 2), (head, *expansion(quarter - head, fmt, 2)))


def _logs(order: int, t: arb) -> arb:
    return 2 / arb.pi() * t.bessel_j(order)


def _modulus(order: int, t: arb) -> arb:
    return abs(hankel(order, t))


def _phase(order: int, t: arb) -> arb:
    return t * (hankel(order, t).arg() + arb.pi() * (2 * order + 1) / 4)


def _rows(name: str) -> list[Span]:
    function, order, quarter = getattr(gmpy2, name), int(name[1]), gmpy2.const_pi() / 2

    def regular_part(t: arb) -> arb:
        return t.bessel_y(order) - _logs(order, t) * t.log() + order * 2 / (arb.pi() * t)

    first = Span(function, 0, NEAR.first) if name[0] == "j" else Span(near_zero(regular_part), 0, NEAR.first, 1)
    between = [Span(function, max(n * quarter, NEAR.last), (n + 1) * quarter) for n in range(2, COSINES - 7)]
    cosines = gmpy2.cos, lambda r: -gmpy2.sin(r), lambda r: -gmpy2.cos(r), gmpy2.sin
    return [first, *spans(function, NEAR), *between, *(Span(cosine, -_REACH, _REACH) for cosine in cosines)]
