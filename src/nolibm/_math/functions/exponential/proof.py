"""The prover takes an exponential by periods, in each of which it doubles."""

from flint import arb

from nolibm._math.enclosures.balls import ONE
from nolibm._math.enclosures.elementary import Truth, exp, expm1, log_two
from nolibm._math.enclosures.layouts import Statement, periods


def _in_base(truth: Truth, base: int) -> Statement:
    period = periods(lambda: ONE if base == 2 else arb(2).log() / arb(base).log())
    return Statement(lambda x: truth(x * arb(base).log()), period)


STATEMENTS = {
    "exp": Statement(exp, periods(log_two)),
    "exp2": _in_base(exp, 2),
    "exp10": _in_base(exp, 10),
    "expm1": Statement(expm1, periods(log_two)),
    "exp2m1": _in_base(expm1, 2),
    "exp10m1": _in_base(expm1, 10),
}
