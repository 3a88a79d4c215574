"""For the prover, erfc is e**(-x x) times a function that varies slowly, and the others are their definitions."""

import itertools
from collections.abc import Iterator
from functools import partial

from flint import arb, arb_series

from nolibm._math.enclosures.boxes import Box, Region
from nolibm._math.enclosures.elementary import (
    Exponential,
    Truth,
    by_ends,
    exp,
    log,
    log1p,
    log_two,
    magnitude,
    monotonic,
)
from nolibm._math.enclosures.forms import Form
from nolibm._math.enclosures.layouts import Hug, Layout, Scope, SlowPath, Statement, periods
from nolibm._math.functions.hyperbolic.proof import sigmoid

_plain_erfc = monotonic(arb.erfc, arb_series.erfc)
_scaled_erfc = monotonic(lambda t: t.erfc() * (t * t).exp(), by_ends(lambda s: s.erfc() * (s * s).exp()))


def erfc(x: Form) -> Form:
    return _by_bell(x) if 2.0**-5 <= x.least <= x.size < 30 and not x.scale else _plain_erfc(x)


def _by_bell(x: Form) -> Form:
    tail = exp(-(x * x)) * _scaled_erfc(magnitude(x))
    return 2 - tail if x.span[0] < 0 else tail


def _erfc_exponential(x: Form) -> Exponential:
    t = magnitude(x)
    if t.least >= 28:
        exponent = x.space.between((-2 * t.size**2).lower(), (-(t.least**2)).upper())
    else:
        exponent = log(_plain_erfc(t)) if t.scale or t.size < 1 else log(_scaled_erfc(t)) - t * t
    return Exponential(exponent, -1, 2) if x.span[0] < 0 else Exponential(exponent)


def ndtr(x: Form, erfc: Truth = erfc) -> Form:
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


def _from_anchor(greater: Form, gap: Form) -> Form:
    """Both spellings are logaddexp. This takes the one whose exponentials the slow path has named."""
    if any(known.function == "exp" and known.argument.size.is_zero() for known in gap.space.applied):
        return greater + log(exp(gap) + 1)
    return log(exp(greater) + exp(greater + gap))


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


def _half(x: Form) -> Hug:
    """A gate is above 1/2 just where x is positive."""
    return Hug(x * 0.5, 1, 2.0**-55)


_BELL, _GATE = partial(SlowPath, ("exp",)), SlowPath(("exp", "inverse"), hugs=_half)
STATEMENTS = {
    "erfc": Statement(
        erfc,
        _by_power_of_two((2.0**-4, 26, 2), (-26, -8.5, -100)),
        exponential=_erfc_exponential,
        slow=_BELL(_by_bell),
    ),
    "ndtr": Statement(ndtr, _NORMAL, exponential=_ndtr_exponential, slow=_BELL(partial(ndtr, erfc=_by_bell))),
    "logaddexp": Statement(logaddexp, pairs=_rectangles, slow=_BELL(_from_anchor, floor=2.0**-40, by_gap=True)),
    "softplus": Statement(softplus, periods(log_two), slow=SlowPath(("exp",))),
    "silu": Statement(lambda x: x * sigmoid(x), periods(log_two), slow=_GATE),
    "gelu": Statement(lambda x: x * ndtr(x), _NORMAL, slow=_BELL(lambda x: x * ndtr(x, _by_bell), hugs=_half)),
    "gelu_tanh": Statement(gelu_tanh, _by_power_of_two((-19, -10, -80), (10, 19, -80)), slow=_GATE),
}
