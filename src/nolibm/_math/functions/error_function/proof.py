"""For the prover, erf is Arb's own series."""

from flint import arb, arb_series

from nolibm._math.enclosures.elementary import monotonic
from nolibm._math.enclosures.layouts import Statement

STATEMENTS = {"erf": Statement(monotonic(arb.erf, arb_series.erf))}
