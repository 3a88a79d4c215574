"""For the prover, the series of asin and acos are the integrals of their derivatives."""

from flint import arb

from nolibm._math.enclosures.elementary import integral, monotonic, over
from nolibm._math.enclosures.layouts import Statement

_asin = monotonic(arb.asin, integral(lambda s: ((1 - s) * (1 + s)).rsqrt()))
_acos = monotonic(arb.acos, integral(lambda s: -((1 - s) * (1 + s)).rsqrt()))

STATEMENTS = {
    "asin": Statement(_asin),
    "acos": Statement(_acos),
    "asinpi": Statement(over(_asin, arb.pi)),
    "acospi": Statement(over(_acos, arb.pi)),
}
