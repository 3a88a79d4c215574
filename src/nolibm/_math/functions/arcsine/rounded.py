"""The formulas for correct rounding."""

import math
from functools import partial

from nolibm._math.blocks.bits import sign_of
from nolibm._math.blocks.directed import Flat, is_small, like_x
from nolibm._math.blocks.formula import Result, Rounding
from nolibm._math.blocks.precise.arcs import of_sine
from nolibm._math.blocks.precise.number import Precise
from nolibm._math.functions.arcsine import first_stage
from nolibm._math.functions.recipe import F32, ROUNDED, WIDE, row


def _asin(x: Precise, half_turns: bool) -> Result:
    return Result(of_sine(abs(x)).from_x_axis(half_turns=half_turns), sign=sign_of(x.hi))


def _acos(x: Precise, half_turns: bool) -> Result:
    return Result(of_sine(abs(x)).mirrored().from_x_axis(half_turns=half_turns, backward=x.hi < 0))


_UNIT = partial(Rounding, low=-1, high=1)
ROUNDINGS = {  # the float nearest to pi lies below it
    "asin": _UNIT(
        partial(_asin, half_turns=False),
        near_zero="x",
        flats=lambda x, y: [like_x(x, x), Flat(abs(x) == 1, x * (math.pi / 2), x)],
        nearest_only=is_small,
    ),
    "asinpi": _UNIT(partial(_asin, half_turns=True), near_zero="linear", flats=lambda x, y: []),
    "acos": _UNIT(partial(_acos, half_turns=False), flats=lambda x, y: [Flat(x == -1, math.pi, 1)]),
    "acospi": _UNIT(partial(_acos, half_turns=True), flats=lambda x, y: [Flat(abs(x) < 2.0**-54, 0.5, -x)]),
}
FIRST_STAGES = {
    "asin": [
        row(ROUNDED, F32, "avx512", first_stage.asin, first_stage.StageFits.rotations.pick("avx512")),
        row(ROUNDED, WIDE, "avx2", first_stage.asin, first_stage.StageFits.rotations),
    ]
}
