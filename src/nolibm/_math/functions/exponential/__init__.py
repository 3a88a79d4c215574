"""The records of exp, exp2 and exp10, and each less one."""

import math
from functools import partial

from nolibm._math.functions.record import LN2, LN10, POSITIVE, REALS, Function, Input, Output, family
from nolibm._math.functions.standard import EXPONENTS, Standard, up_to

_BINARY, _DECIMAL = up_to(120, 1008), up_to(36, 304)  # the power stays a few binades inside the range

_natural = partial(Function, inputs=[Input((-10, 10))], reduced_by="log(2)", outgrows_integers=True)
_binary = partial(Function, inputs=[Input((-14, 14))], reduced_by=None, outgrows_integers=True)  # x - n is exact
_decimal = partial(Function, inputs=[Input((-4, 4))], reduced_by="log10(2)", outgrows_integers=True)

exp = _natural(
    "exp",
    "e to the power x.",
    ([0.0, 1.0],),
    outputs=[Output(lambda m, x, y: y, POSITIVE, monotonic=REALS)],
    libm=Standard(EXPONENTS, "1"),
    proofs=("standard",),
    tinygrad="EXP2",
)
exp2 = _binary(
    "exp2",
    "2 to the power x.",
    ([-1.0, 3.0],),
    outputs=[Output(lambda m, x, y: LN2 * y, POSITIVE, monotonic=REALS)],
    libm=Standard(_BINARY, "1"),
    proofs=("standard", "minimal"),
    tinygrad="EXP2",
)
exp10 = _decimal(
    "exp10",
    "10 to the power x.",
    (22.0,),
    outputs=[Output(lambda m, x, y: LN10 * y, POSITIVE, monotonic=REALS)],
    libm=Standard(_DECIMAL, "1"),
    proofs=("standard",),
    called={"torch": ""},
)
expm1 = _natural(
    "expm1",
    "exp(x) - 1, accurate near zero.",
    ([1e-20],),
    outputs=[Output(lambda m, x, y: m.exp(x), (-1.0, math.inf), monotonic=REALS)],
    libm=Standard(EXPONENTS, "x"),
    proofs=("standard",),
)
exp2m1 = _binary(
    "exp2m1",
    "2**x - 1, accurate near zero.",
    ([1e-20, 10.0],),
    outputs=[Output(lambda m, x, y: LN2 * m.exp2(x), (-1.0, math.inf), monotonic=REALS)],
    libm=Standard(_BINARY, "zero"),
    proofs=("standard",),
    called={"torch": ""},
)
exp10m1 = _decimal(
    "exp10m1",
    "10**x - 1, accurate near zero.",
    ([1e-20, 3.0],),
    outputs=[Output(lambda m, x, y: LN10 * m.exp10(x), (-1.0, math.inf), monotonic=REALS)],
    libm=Standard(_DECIMAL, "zero"),
    proofs=("standard",),
    called={"torch": ""},
)

FAMILY = family(__name__, "Exponential", 50, [exp, exp2, exp10, expm1, exp2m1, exp10m1])
