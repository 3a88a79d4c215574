"""For the prover, erfinv is Arb's, and its series solves the equation y' = sqrt(pi) / 2 e**(y y)."""

from flint import arb, arb_series

from nolibm._math.enclosures.elementary import known_result, monotonic
from nolibm._math.enclosures.layouts import Inverse, SlowPath, Statement
from nolibm._math.functions.tails.proof import erfc, ndtr


def _series(x: arb_series) -> arb_series:
    """Each of Picard's steps gives one more term. The argument is a point or a ball, plus the variable."""
    start = x[0].erfinv()
    y = arb_series([start], prec=1)
    while y.prec < x.prec:
        y = ((y * y).exp() * (arb.pi().sqrt() / 2)).integral() + start
    return y


_erfinv = monotonic(arb.erfinv, _series)
_ERF = Inverse(arb.erfinv, lambda z: 1 - erfc(z))
_NDTR = Inverse(lambda p: -(2 * p).erfcinv() * arb(2).sqrt(), ndtr)

STATEMENTS = {
    "erfinv": Statement(lambda x: known_result(x) or _erfinv(x), slow=SlowPath(inverse=_ERF)),
    "ndtri": Statement(lambda p: known_result(p) or _erfinv(p * 2 - 1) * arb(2).sqrt(), slow=SlowPath(inverse=_NDTR)),
}
