"""For the prover, lgamma is Arb's series or Stirling's, and tgamma is its exponential."""

from collections.abc import Iterator
from functools import partial

from flint import arb, arb_series

from nolibm._math.enclosures.balls import ZERO, two_to
from nolibm._math.enclosures.boxes import Box, UndecidedError
from nolibm._math.enclosures.elementary import (
    BeyondError,
    Exponential,
    Truth,
    UndefinedError,
    by_ends,
    exp,
    is_negative,
    log,
    log_sine,
    magnitude,
    sinpi,
    sinpi_size,
    wholeness,
)
from nolibm._math.enclosures.forms import Form, horner
from nolibm._math.enclosures.layouts import Scope, SlowPath, Statement, octaves


def _stirling(t: Form) -> Form:
    """The series errs by less than its first omitted term."""
    inverse, terms = t.inverse_root(1), list[arb]()
    while True:
        k = len(terms) + 1
        terms.append(arb.bernoulli(2 * k) / (2 * k * (2 * k - 1)))
        if (omitted := abs(terms[-1]) * inverse.bounds[1] ** (2 * k - 1)) < two_to(
            -max(100, t.space.truncation.bits - 15)
        ):
            break
    series = inverse * horner(inverse * inverse, [*terms[:-1], ZERO])
    constant = t.space.constant((2 * arb.pi()).log() / 2)
    return (t - 0.5) * log(t) - t + (constant + series).at_scale(0).widened(omitted)


def _is_pole(x: Form) -> bool:
    return bool(x.span[0] < 0 and wholeness(x))


def lgamma(x: Form, stirling_from: float = 28) -> Form:
    """Encloses log |Gamma(x)|. Gamma(x) = Gamma(1 + x) / x, and Gamma(-t) = -pi / (t sin(pi t) Gamma(t))."""
    t = magnitude(x)
    if _is_pole(x):
        raise BeyondError
    if x.point is not None and x.point in (1, 2):
        return x.space.constant(0)
    if x.span[0] < 0 and any(known.function == "log sine" for known in x.space.applied):
        return -(lgamma(t, stirling_from) + log(t) + log_sine(x))
    if x.span[0] < 0 and any(known.function == "|sinpi|" for known in x.space.applied):
        return -(lgamma(t, stirling_from) + log(sinpi_size(x) * t * (1 / arb.pi())))
    if x.bounds[0] >= stirling_from:
        return _stirling(t)
    if not x.span[0] > -0.5 or t.bounds[1] > 2 * stirling_from:
        raise UndecidedError("the true value has no useful enclosure")
    return (x + 1).composed(arb.lgamma, by_ends(arb_series.lgamma)) - log(t)


def _exponential(x: Form, lgamma: Truth = lgamma) -> Exponential:
    negative = x.span[0] < 0 and (x.size <= two_to(-200) or is_negative(sinpi(x)))
    return Exponential(lgamma(x), -1 if negative else 1)


def tgamma(x: Form, lgamma: Truth = lgamma) -> Form:
    if _is_pole(x):
        raise UndefinedError
    exponent, sign, _ = _exponential(x, lgamma)
    return exp(exponent) * sign


def _octaves(scope: Scope, sign: int) -> Iterator[Box]:
    """Cuts each octave in four, so that the logarithm's series is short. lgamma overflows a little beyond 2**1010."""
    for box in octaves(small=False, fast_limit=1010)(scope, sign) if scope.ordinary else ():
        yield from (quarter for half in box.halves() for quarter in half.halves())


_in_steps = partial(lgamma, stirling_from=29)  # where the slow path changes its formula
_GAMMA = partial(Statement, layout=_octaves, smooth=False, bits=105)
STATEMENTS = {
    "lgamma": _GAMMA(lgamma, slow=SlowPath(truth=_in_steps, floor=1)),
    "tgamma": _GAMMA(
        tgamma,
        leaves_power=True,
        exponential=_exponential,
        slow=SlowPath(("exp",), partial(tgamma, lgamma=_in_steps), lost_bits=6),
    ),
}
