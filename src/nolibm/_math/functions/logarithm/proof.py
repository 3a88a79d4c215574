"""The prover takes a logarithm by octaves."""

from flint import arb

from nolibm._math.enclosures.elementary import log, log1p, over
from nolibm._math.enclosures.layouts import Statement, all_octaves, octaves

STATEMENTS = {
    "log": Statement(log, all_octaves),
    "log2": Statement(over(log, arb(2).log), all_octaves),
    "log10": Statement(over(log, arb(10).log), all_octaves),
    "log1p": Statement(log1p, octaves(small=False)),
    "log2p1": Statement(over(log1p, arb(2).log), octaves(small=False)),
    "log10p1": Statement(over(log1p, arb(10).log), octaves(small=False)),
}
