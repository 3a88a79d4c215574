"""The prover takes a point by the ratio of its coordinates."""

from flint import arb, arb_series

from nolibm._math.enclosures.elementary import magnitude, monotonic, over, quotient
from nolibm._math.enclosures.forms import Form
from nolibm._math.enclosures.layouts import Statement, ratios

atan = monotonic(arb.atan, arb_series.atan)


def atan2(y: Form, x: Form) -> Form:
    rise, run = magnitude(y), magnitude(x)
    angle = atan(quotient(rise, run)) if rise.size <= run.size else arb.pi() / 2 - atan(quotient(run, rise))
    angle = arb.pi() - angle if x.span[0] < 0 else angle
    return -angle if y.span[0] < 0 else angle


STATEMENTS = {
    "atan": Statement(atan),
    "atanpi": Statement(over(atan, arb.pi)),
    "atan2": Statement(atan2, pairs=ratios, only_rounded=True),
    "atan2pi": Statement(over(atan2, arb.pi), pairs=ratios, only_rounded=True),
}
