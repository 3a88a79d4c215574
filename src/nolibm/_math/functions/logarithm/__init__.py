"""The records of log, log2 and log10, and each of 1 + x."""

import math
from functools import partial

from nolibm._math.functions.record import LN2, LN10, POSITIVE, REALS, Function, Input, Output, family
from nolibm._math.functions.standard import POSITIVE_NORMALS, Reach, Standard

_LOGARITHM = Standard((POSITIVE_NORMALS,), traits=("POLES", "EXACT_ZEROS"))

_POSITIVE = [Input((-14, 14), POSITIVE, logarithmic=True)]
_ABOVE_MINUS_ONE = [Input((-14, 14), (-1.0, math.inf), logarithmic=True)]

_of_positive = partial(
    Function, inputs=_POSITIVE, reduced_by=None, libm=_LOGARITHM, large_integers=True, tinygrad="LOG2"
)
_of_one_plus = partial(Function, inputs=_ABOVE_MINUS_ONE, reduced_by=None, proofs=("standard",), large_integers=True)

log = _of_positive(
    "log",
    "The natural logarithm.",
    ([1.0, 2.0],),
    outputs=[Output(lambda m, x, y: 1 / x, monotonic=REALS, cancels=True)],
    proofs=("standard",),
    called={"mkl": "Ln"},
)
log2 = _of_positive(
    "log2",
    "The logarithm to base 2.",
    (5e-324,),
    outputs=[Output(lambda m, x, y: 1 / LN2 / x, monotonic=REALS, cancels=True)],
    proofs=("standard", "minimal"),
)
log10 = _of_positive(
    "log10",
    "The logarithm to base 10.",
    (1000.0,),
    outputs=[Output(lambda m, x, y: 1 / LN10 / x, monotonic=REALS, cancels=True)],
    proofs=("standard",),
)
log1p = _of_one_plus(
    "log1p",
    "log(1 + x), accurate near zero.",
    ([1e-20],),
    outputs=[Output(lambda m, x, y: 1 / (1 + x), monotonic=REALS)],
    libm=Standard((Reach(floor=-1),), "x", ("POLES",)),
)
log2p1 = _of_one_plus(
    "log2p1",
    "log2(1 + x), accurate near zero.",
    ([1e-20, 7.0],),
    outputs=[Output(lambda m, x, y: 1 / LN2 / (1 + x), monotonic=REALS)],
    libm=Standard((Reach(floor=-1),), "zero", ("POLES",)),
    called={"torch": ""},
)
log10p1 = _of_one_plus(
    "log10p1",
    "log10(1 + x), accurate near zero.",
    ([1e-20, 999.0],),
    outputs=[Output(lambda m, x, y: 1 / LN10 / (1 + x), monotonic=REALS)],
    libm=Standard((Reach(floor=-1),), "zero", ("POLES",)),
    called={"torch": ""},
)

FAMILY = family(__name__, "Logarithmic", 60, [log, log2, log10, log1p, log2p1, log10p1])
