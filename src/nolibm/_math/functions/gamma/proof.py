"""For the prover, lgamma is Arb's series or Stirling's, and tgamma is its exponential."""

from flint import arb, arb_series

from nolibm._math.enclosures.balls import ZERO, two_to
from nolibm._math.enclosures.boxes import UndecidedError
from nolibm._math.enclosures.elementary import by_ends, exp, is_negative, log, magnitude, sinpi, sinpi_size
from nolibm._math.enclosures.forms import Form, horner
from nolibm._math.enclosures.layouts import Statement

_STIRLING_FROM = 28


def _stirling(t: Form) -> Form:
    """The series errs by less than its first omitted term."""
    inverse, terms = t.inverse_root(1), list[arb]()
    while True:
        k = len(terms) + 1
        terms.append(arb.bernoulli(2 * k) / (2 * k * (2 * k - 1)))
        if (omitted := abs(terms[-1]) * inverse.size ** (2 * k - 1)) < two_to(-100):
            break
    series = inverse * horner(inverse * inverse, [*terms[:-1], ZERO])
    constant = t.space.constant((2 * arb.pi()).log() / 2)
    return ((t - 0.5) * log(t) - t + constant + series).widened(omitted)


def lgamma(x: Form) -> Form:
    """Encloses log |Gamma(x)|. Gamma(x) = Gamma(1 + x) / x, and Gamma(-t) = -pi / (t sin(pi t) Gamma(t))."""
    t = magnitude(x)
    if x.span[0] < 0 and any(known.function == "|sinpi|" for known in x.space.applied):
        return -(lgamma(t) + log(sinpi_size(x) * t * (1 / arb.pi())))
    if x.span[0] >= _STIRLING_FROM:
        return _stirling(t)
    if not x.span[0] > -0.5 or t.size > 2 * _STIRLING_FROM:
        raise UndecidedError("the true value has no useful enclosure")
    return (x + 1).composed(arb.lgamma, by_ends(arb_series.lgamma)) - log(t)


def tgamma(x: Form) -> Form:
    size = exp(lgamma(x))
    return -size if x.span[0] < 0 and (x.size <= two_to(-200) or is_negative(sinpi(x))) else size


STATEMENTS = {
    "lgamma": Statement(lgamma, smooth=False, bits=105, only_rounded=True),
    "tgamma": Statement(tgamma, smooth=False, bits=105, leaves_power=True, only_rounded=True),
}
