"""For the prover, erfinv is Arb's, and its series solves the equation y' = sqrt(pi) / 2 e**(y y)."""

from flint import arb, arb_series

from nolibm._math.enclosures.elementary import monotonic
from nolibm._math.enclosures.layouts import Statement


def _series(x: arb_series) -> arb_series:
    """Each of Picard's steps gives one more term. The argument is a point or a ball, plus the variable."""
    start = x[0].erfinv()
    y = arb_series([start], prec=1)
    while y.prec < x.prec:
        y = ((y * y).exp() * (arb.pi().sqrt() / 2)).integral() + start
    return y


erfinv = monotonic(arb.erfinv, _series)

STATEMENTS = {
    "erfinv": Statement(erfinv),
    "ndtri": Statement(lambda p: erfinv(p * 2 - 1) * arb(2).sqrt()),
}
