"""For the prover, erfc is e**(-x x) times a function that varies slowly."""

from collections.abc import Iterator

from flint import arb, arb_series

from nolibm._math.enclosures.boxes import Box, Region
from nolibm._math.enclosures.elementary import Exponential, by_ends, exp, log, magnitude, monotonic
from nolibm._math.enclosures.forms import Form
from nolibm._math.enclosures.layouts import Scope, Statement

_plain_erfc = monotonic(arb.erfc, arb_series.erfc)
_scaled_erfc = monotonic(lambda t: t.erfc() * (t * t).exp(), by_ends(lambda s: s.erfc() * (s * s).exp()))


def erfc(x: Form) -> Form:
    if not 2.0**-5 <= x.least <= x.size < 30 or x.scale:
        return _plain_erfc(x)
    tail = exp(-(x * x)) * _scaled_erfc(magnitude(x))
    return 2 - tail if x.span[0] < 0 else tail


def _erfc_exponential(x: Form) -> Exponential:
    t = magnitude(x)
    if t.least >= 28:
        exponent = x.space.between((-2 * t.size**2).lower(), (-(t.least**2)).upper())
    else:
        exponent = log(_plain_erfc(t)) if t.scale or t.size < 1 else log(_scaled_erfc(t)) - t * t
    return Exponential(exponent, -1, 2) if x.span[0] < 0 else Exponential(exponent)


def _by_power_of_two(scope: Scope, sign: int) -> Iterator[Box]:
    """Where e**(-x x) is a factor of the result, or is negligible, its power of two is m."""
    if scope.summarised:
        low, high, last = (2.0**-4, 26, 2) if sign > 0 else (-26, -8.5, -100)
        yield Box(Region("any power of two", scope.format), arb(low), arb(high), -980, last)


STATEMENTS = {"erfc": Statement(erfc, _by_power_of_two, exponential=_erfc_exponential)}
