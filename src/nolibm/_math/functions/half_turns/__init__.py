"""The records of sinpi, cospi and tanpi."""

import math
from functools import partial

from nolibm._core.ir import rint
from nolibm._math.functions.record import UNIT, Function, Input, Output, family
from nolibm._math.functions.standard import ANGLES, Standard

_of_half_turns = partial(Function, inputs=[Input((-100, 100))], reduced_by="1", proofs=("standard",))

sinpi = _of_half_turns(
    "sinpi",
    "sin(pi * x), with no rounding of the product.",
    ([0.5, 1.0],),
    outputs=[Output(lambda m, x, y: math.pi * m.cospi(x), UNIT, symmetry="odd", cancels=True)],
    libm=Standard(ANGLES, "zero", ("EXACT_ZEROS",)),
    called={"torch": ""},
)
cospi = _of_half_turns(
    "cospi",
    "cos(pi * x), with no rounding of the product.",
    ([0.5, 1.0],),
    outputs=[Output(lambda m, x, y: -math.pi * m.sinpi(x), UNIT, symmetry="even", cancels=True)],
    libm=Standard(ANGLES, traits=("EXACT_ZEROS",)),
    large_integers=True,
    needs_every_digit=(0,),
    called={"torch": ""},
)
tanpi = _of_half_turns(
    "tanpi",
    "tan(pi * x), with no rounding of the product.",
    ([0.25, 0.5],),
    outputs=[Output(lambda m, x, y: math.pi * (1 + y * y), symmetry="odd", cancels=True)],
    libm=Standard(ANGLES, "zero", ("POLES", "EXACT_ZEROS"), unless=lambda x: rint(x + x) == x + x),
    large_integers=True,
    needs_every_digit=(0,),
    called={"torch": ""},
)

FAMILY = family(__name__, "Trigonometric", 20, [sinpi, cospi, tanpi])
