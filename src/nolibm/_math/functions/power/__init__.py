"""The record of pow."""

from typing import Any

from nolibm._math.functions.record import Function, Input, Output, family
from nolibm._math.functions.standard import POSITIVE_NORMALS, Reach, Standard


def _slopes(m: Any, a: Any, b: Any, y: Any) -> tuple[Any, Any]:
    return m.times(b, m.pow(a, b - 1)), m.where((a == 0) & (b == 0), 0, m.times(y, m.log(a)))


pow = Function(
    "pow",
    "x1 to the power x2. Integers give floats.",
    ([-2.0, 3.0], 3),
    [Input((-4, 4), logarithmic=True), Input((-3.5, 3.5))],
    [Output(_slopes)],
    reduced_by=None,
    libm=Standard((POSITIVE_NORMALS, Reach()), traits=("POLE_AT_ZERO",), leaves_range=True),
    proofs=("standard",),
    large_integers=True,
    needs_every_digit=(1,),
    outgrows_integers=True,
    aliases=("power",),
    tinygrad="EXP2",
)

FAMILY = family(__name__, "Exponential", 70, [pow])
