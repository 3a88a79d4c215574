"""For the prover, a large argument's result is a logarithm, and a small one's a series."""

from flint import arb

from nolibm._math.enclosures.elementary import integral, log, monotonic, odd
from nolibm._math.enclosures.forms import Form
from nolibm._math.enclosures.layouts import Statement, octaves


@odd
def asinh(x: Form) -> Form:
    if x.bounds[0] >= 2:
        return log(x) + log((_inverse_square(x) + 1).sqrt() + 1)
    return monotonic(arb.asinh, integral(lambda s: (1 + s * s).rsqrt()))(x)


def acosh(x: Form) -> Form:
    if x.bounds[0] >= 2:
        return log(x) + log((1 - _inverse_square(x)).sqrt() + 1)
    return monotonic(arb.acosh, integral(lambda s: ((s - 1) * (s + 1)).rsqrt()))(x)


def _inverse_square(x: Form) -> Form:
    inverse = x.inverse_root(1)
    return (inverse * inverse).at_scale(0)


STATEMENTS = {
    "asinh": Statement(asinh, octaves(small=False, negative=True, fast_limit=500)),
    "acosh": Statement(acosh, octaves(small=False, fast_limit=500)),
    "atanh": Statement(monotonic(arb.atanh, integral(lambda s: ((1 - s) * (1 + s)).inv()))),
}
