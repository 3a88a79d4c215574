"""The prover takes an angle in half turns by whole turns."""

from nolibm._math.enclosures.elementary import cospi, quotient, sinpi
from nolibm._math.enclosures.layouts import Statement, half_turns

STATEMENTS = {
    "sinpi": Statement(sinpi, half_turns, only_rounded=True),
    "cospi": Statement(cospi, half_turns, only_rounded=True),
    "tanpi": Statement(lambda x: quotient(sinpi(x), cospi(x)), half_turns, only_rounded=True),
}
