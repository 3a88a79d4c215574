"""For the prover, a large argument's result is a logarithm, and a small one's a series."""

from flint import arb

from nolibm._math.enclosures.balls import floor_log2, two_to
from nolibm._math.enclosures.elementary import Truth, integral, log, log1p, monotonic, odd, quotient, root
from nolibm._math.enclosures.forms import Form
from nolibm._math.enclosures.layouts import SlowPath, Statement, octaves

_FAR = 100  # the exponent to which the slow path lowers a larger argument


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


def _in_steps(excess: Truth) -> SlowPath:
    """The function is log(1 + excess). From 2**100 up, asinh and acosh are within 2**-201 of log 2x, on one side."""

    @odd
    def truth(x: Form) -> Form:
        if x.bounds[0] < two_to(_FAR):
            return log1p(excess(x))
        start = floor_log2(x.least) - _FAR
        doublings: Form = x.space.linear(x.scale, start) * arb.const_log2()
        return (log1p(excess(x.times_power(-x.scale) * two_to(-start))) + doublings).widened(two_to(-2 * _FAR))

    return SlowPath(("inverse", "root"), truth)


_ASINH = _in_steps(lambda x: x + quotient(x * x, root(x * x + 1) + 1))
_ACOSH = _in_steps(lambda x: x - 1 + root(x * x - 1))
_ATANH = SlowPath(("inverse",), odd(lambda x: log1p(quotient(x * 2, 1 - x)) * 0.5))
STATEMENTS = {
    "asinh": Statement(asinh, octaves(small=False, negative=True, fast_limit=500), slow=_ASINH),
    "acosh": Statement(acosh, octaves(small=False, fast_limit=500), slow=_ACOSH),
    "atanh": Statement(monotonic(arb.atanh, integral(lambda s: ((1 - s) * (1 + s)).inv())), slow=_ATANH),
}
