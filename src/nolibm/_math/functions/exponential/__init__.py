"""The records of exp, exp2 and exp10, and each less one."""

import math

from nolibm._math.functions.record import LN2, LN10, POSITIVE, REALS, Function, Input, Output, family
from nolibm._math.functions.standard import EXPONENTS, Standard, up_to

_BINARY, _DECIMAL = up_to(120, 1008), up_to(36, 304)  # the power stays a few binades inside the range

exp = Function(
    "exp",
    "e to the power x.",
    ([0.0, 1.0],),
    [Input((-10, 10))],
    [Output(lambda m, x, y: y, POSITIVE, monotonic=REALS)],
    reduced_by="log(2)",
    libm=Standard(EXPONENTS, "1"),
    proofs=("standard", "slow path"),
    outgrows_integers=True,
    tinygrad="EXP2",
)
exp2 = Function(
    "exp2",
    "2 to the power x.",
    ([-1.0, 3.0],),
    [Input((-14, 14))],
    [Output(lambda m, x, y: LN2 * y, POSITIVE, monotonic=REALS)],
    reduced_by=None,  # x - n is exact
    libm=Standard(_BINARY, "1"),
    proofs=("standard", "minimal", "slow path"),
    outgrows_integers=True,
    tinygrad="EXP2",
)
exp10 = Function(
    "exp10",
    "10 to the power x.",
    (22.0,),
    [Input((-4, 4))],
    [Output(lambda m, x, y: LN10 * y, POSITIVE, monotonic=REALS)],
    reduced_by="log10(2)",
    libm=Standard(_DECIMAL, "1"),
    proofs=("standard",),
    outgrows_integers=True,
)
expm1 = Function(
    "expm1",
    "exp(x) - 1, accurate near zero.",
    ([1e-20],),
    [Input((-10, 10))],
    [Output(lambda m, x, y: m.exp(x), (-1.0, math.inf), monotonic=REALS)],
    reduced_by="log(2)",
    libm=Standard(EXPONENTS, "x"),
    proofs=("standard",),
    outgrows_integers=True,
)
exp2m1 = Function(
    "exp2m1",
    "2**x - 1, accurate near zero.",
    ([1e-20, 10.0],),
    [Input((-14, 14))],
    [Output(lambda m, x, y: LN2 * m.exp2(x), (-1.0, math.inf), monotonic=REALS)],
    reduced_by=None,
    libm=Standard(_BINARY, "zero"),
    proofs=("standard",),
    outgrows_integers=True,
)
exp10m1 = Function(
    "exp10m1",
    "10**x - 1, accurate near zero.",
    ([1e-20, 3.0],),
    [Input((-4, 4))],
    [Output(lambda m, x, y: LN10 * m.exp10(x), (-1.0, math.inf), monotonic=REALS)],
    reduced_by="log10(2)",
    libm=Standard(_DECIMAL, "zero"),
    outgrows_integers=True,
)

FAMILY = family(__name__, "Exponential", 50, [exp, exp2, exp10, expm1, exp2m1, exp10m1])
