"""For the prover, erfc is e**(-x x) times a function that varies slowly, and the others are their definitions."""

import itertools
from collections.abc import Iterator

from flint import arb, arb_series

from nolibm._math.enclosures.boxes import Box, Region
from nolibm._math.enclosures.elementary import Exponential, by_ends, exp, log, log1p, log_two, magnitude, monotonic
from nolibm._math.enclosures.forms import Form
from nolibm._math.enclosures.layouts import Layout, Scope, Statement, periods
from nolibm._math.functions.hyperbolic.proof import sigmoid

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


def ndtr(x: Form) -> Form:
    return erfc(x * -arb(2).rsqrt()) * 0.5


def _ndtr_exponential(x: Form) -> Exponential:
    exponent, sign, offset = _erfc_exponential(x * -arb(2).rsqrt())
    return Exponential(exponent - log_two(), sign, offset // 2)


def softplus(x: Form) -> Form:
    return log1p(exp(x)) if x.span[1] < 0 else x + log1p(exp(-x))


def gelu_tanh(x: Form) -> Form:
    return x * sigmoid(x * (x * x * (arb(44715) / 10**6) + 1) * (8 / arb.pi()).sqrt())


def logaddexp(a: Form, b: Form) -> Form:
    return a + log1p(exp(b - a))


def _by_power_of_two(*spans: tuple[float, float, int]) -> Layout:
    """Where an exponential is a factor of the result, or is negligible, its power of two is m.

    Each span has the ends of x, and the greatest m.
    """

    def boxes(scope: Scope, sign: int) -> Iterator[Box]:
        for low, high, last in spans:
            if scope.summarised and low * sign > 0:
                yield Box(Region("any power of two", scope.format), arb(low), arb(high), -980, last)

    return boxes


def _rectangles(scope: Scope) -> Iterator[Box]:
    """The margin is absolute, so all the pairs of the fast path fit in one box."""
    fmt = scope.format
    edges = [arb(edge) for edge in (-fmt.largest, -(2.0**33), 2.0**33, fmt.largest)]
    for x, y in itertools.product(itertools.pairwise(edges), repeat=2):
        yield Box(Region("pairs", fmt, other=y), *x)


_NORMAL = _by_power_of_two((-30, -(2.0**-3), 2), (12, 30, -100))
STATEMENTS = {
    "erfc": Statement(erfc, _by_power_of_two((2.0**-4, 26, 2), (-26, -8.5, -100)), exponential=_erfc_exponential),
    "ndtr": Statement(ndtr, _NORMAL, exponential=_ndtr_exponential),
    "logaddexp": Statement(logaddexp, pairs=_rectangles),
    "softplus": Statement(softplus, periods(log_two)),
    "silu": Statement(lambda x: x * sigmoid(x), periods(log_two)),
    "gelu": Statement(lambda x: x * ndtr(x), _NORMAL),
    "gelu_tanh": Statement(gelu_tanh, _by_power_of_two((-19, -10, -80), (10, 19, -80))),
}
