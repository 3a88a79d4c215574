"""The record of erf."""

from nolibm._math.functions.record import REALS, UNIT, Function, Input, Output, family
from nolibm._math.functions.standard import Standard

_SLOPE = 1.1283791670955126  # 2 / sqrt(pi)

erf = Function(
    "erf",
    "The error function.",
    ([1.0],),
    [Input((-4, 4))],
    [
        Output(
            lambda m, x, y: _SLOPE * m.exp(-x * x),
            UNIT,
            lambda m, x, y, d: -2 * m.times(x, d),
            monotonic=REALS,
            symmetry="odd",
        )
    ],
    reduced_by=None,
    libm=Standard(tiny="zero"),
    proofs=("standard",),
    tinygrad="always",
)

FAMILY = family(__name__, "Hyperbolic and related", 90, [erf])
