"""The formulas for correct rounding."""

from functools import partial

from nolibm._math.blocks.bits import sign_of
from nolibm._math.blocks.formula import Result, Rounding
from nolibm._math.blocks.precise.arcs import of_sine
from nolibm._math.blocks.precise.number import Precise


def _asin(x: Precise, half_turns: bool) -> Result:
    return Result(of_sine(abs(x)).from_x_axis(half_turns=half_turns), sign=sign_of(x.hi))


def _acos(x: Precise, half_turns: bool) -> Result:
    return Result(of_sine(abs(x)).mirrored().from_x_axis(half_turns=half_turns, backward=x.hi < 0))


ROUNDINGS = {
    "asin": Rounding(partial(_asin, half_turns=False), -1, 1, near_zero="x"),
    "asinpi": Rounding(partial(_asin, half_turns=True), -1, 1, near_zero="linear"),
    "acos": Rounding(partial(_acos, half_turns=False), -1, 1),
    "acospi": Rounding(partial(_acos, half_turns=True), -1, 1),
}
