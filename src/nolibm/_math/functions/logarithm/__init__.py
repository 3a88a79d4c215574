"""The records of log, log2 and log10, and each of 1 + x."""

import math

from nolibm._math.functions.record import LN2, LN10, POSITIVE, REALS, Function, Input, Output, family
from nolibm._math.functions.standard import POSITIVE_NORMALS, Reach, Standard

_LOGARITHM = Standard((POSITIVE_NORMALS,), traits=("POLES", "EXACT_ZEROS"))

_POSITIVE = [Input((-14, 14), POSITIVE, logarithmic=True)]
_ABOVE_MINUS_ONE = [Input((-14, 14), (-1.0, math.inf), logarithmic=True)]

log = Function(
    "log",
    "The natural logarithm.",
    ([1.0, 2.0],),
    _POSITIVE,
    [Output(lambda m, x, y: 1 / x, monotonic=REALS, cancels=True)],
    reduced_by=None,
    libm=_LOGARITHM,
    proofs=("standard", "slow path"),
    large_integers=True,
    called={"mkl": "Ln"},
    tinygrad="LOG2",
)
log2 = Function(
    "log2",
    "The logarithm to base 2.",
    (5e-324,),
    _POSITIVE,
    [Output(lambda m, x, y: 1 / LN2 / x, monotonic=REALS, cancels=True)],
    reduced_by=None,
    libm=_LOGARITHM,
    proofs=("standard", "minimal", "slow path"),
    large_integers=True,
    tinygrad="LOG2",
)
log10 = Function(
    "log10",
    "The logarithm to base 10.",
    (1000.0,),
    _POSITIVE,
    [Output(lambda m, x, y: 1 / LN10 / x, monotonic=REALS, cancels=True)],
    reduced_by=None,
    libm=_LOGARITHM,
    proofs=("standard",),
    large_integers=True,
    tinygrad="LOG2",
)
log1p = Function(
    "log1p",
    "log(1 + x), accurate near zero.",
    ([1e-20],),
    _ABOVE_MINUS_ONE,
    [Output(lambda m, x, y: 1 / (1 + x), monotonic=REALS)],
    reduced_by=None,
    libm=Standard((Reach(floor=-1),), "x", ("POLES",)),
    proofs=("standard",),
    large_integers=True,
)
log2p1 = Function(
    "log2p1",
    "log2(1 + x), accurate near zero.",
    ([1e-20, 7.0],),
    _ABOVE_MINUS_ONE,
    [Output(lambda m, x, y: 1 / LN2 / (1 + x), monotonic=REALS)],
    reduced_by=None,
    libm=Standard((Reach(floor=-1),), "zero", ("POLES",)),
    proofs=("standard",),
    large_integers=True,
)
log10p1 = Function(
    "log10p1",
    "log10(1 + x), accurate near zero.",
    ([1e-20, 999.0],),
    _ABOVE_MINUS_ONE,
    [Output(lambda m, x, y: 1 / LN10 / (1 + x), monotonic=REALS)],
    reduced_by=None,
    libm=Standard((Reach(floor=-1),), "zero", ("POLES",)),
    proofs=("standard",),
    large_integers=True,
)

FAMILY = family(__name__, "Logarithmic", 60, [log, log2, log10, log1p, log2p1, log10p1])
