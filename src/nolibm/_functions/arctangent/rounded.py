"""The formulas for correct rounding. With two arguments the hardest cases are harder, and take four words."""

from functools import partial

from nolibm._blocks.bits import is_outside, sign_of, two_to, unpack
from nolibm._blocks.formula import Result, Rounding
from nolibm._blocks.precise.arcs import of_point
from nolibm._blocks.precise.number import Precise
from nolibm._formats import FLOAT64
from nolibm._ir import maximum, minimum, where

_STEEPEST = 200  # doublings; beyond, the angle is a right one
_QUICK = 2.0**-400, 2.0**400


def _atan(x: Precise, half_turns: bool) -> Result:
    size = x.of(minimum(2.0**_STEEPEST, abs(x.hi)))
    return Result(of_point(size, x.of(1)).from_x_axis(half_turns=half_turns), sign=sign_of(x.hi))


def _atan2(y: Precise, x: Precise, half_turns: bool) -> Result:
    """The slow path raises a tiny quotient, and scales the angle back.

    In radians the quotient may be a subnormal midpoint, so it is raised until its cube shows. No other comes as near.
    """
    rise, run, backward, field = abs(y.hi), abs(x.hi), x.hi < 0, None
    doubt = is_outside(rise, *_QUICK) | is_outside(run, *_QUICK)
    settled = is_outside(rise, FLOAT64.smallest, FLOAT64.largest) | is_outside(run, FLOAT64.smallest, FLOAT64.largest)
    if not y.is_fast:
        (rise, up), (run, along) = unpack(rise), unpack(run)
        raised = maximum(-110 if half_turns else -70, up - along)
        rise = rise * two_to(minimum(_STEEPEST, raised), FLOAT64)
        field = where(backward, 0, maximum(-1200, up - along - raised).bits << FLOAT64.mantissa_bits)
    angle = of_point(y.of(rise), y.of(run)).from_x_axis(half_turns=half_turns, backward=backward)
    return Result(angle, field, sign_of(y.hi), doubt=doubt, settled=settled)


atan = Rounding(partial(_atan, half_turns=False), near_zero="x")
atanpi = Rounding(partial(_atan, half_turns=True), near_zero="linear")
atan2 = Rounding(partial(_atan2, half_turns=False), depth=4)
atan2pi = Rounding(partial(_atan2, half_turns=True), depth=4)
