"""For the prover, each function is an identity over exponentials."""

from nolibm._math.enclosures.elementary import exp, expm1, log_two, odd, quotient
from nolibm._math.enclosures.forms import Form
from nolibm._math.enclosures.layouts import DROPS_ONE, SlowPath, Statement, periods


@odd
def sinh(x: Form) -> Form:
    return (expm1(x) - expm1(-x)) * 0.5


def cosh(x: Form) -> Form:
    return (exp(x) + exp(-x)) * 0.5


@odd
def tanh(x: Form) -> Form:
    less_one = expm1(x * -2)
    return -less_one / (less_one + 2)


def sigmoid(x: Form) -> Form:
    small = exp(x if x.span[1] < 0 else -x)
    return quotient(small if x.span[1] < 0 else x.space.constant(1), small + 1)


STATEMENTS = {
    "sinh": Statement(sinh, periods(log_two, 40, *DROPS_ONE, 1009, 1010)),
    "cosh": Statement(cosh, periods(log_two)),
    "tanh": Statement(tanh, periods(lambda: log_two() / 2, ends=(2, 60))),
    "sigmoid": Statement(sigmoid, periods(log_two), slow=SlowPath(("exp", "inverse"))),
}
