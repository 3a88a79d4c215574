"""The formulas for correct rounding. With two arguments the hardest cases are harder, and take four words."""

import math
from functools import partial

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, maximum, minimum, where
from nolibm._math.blocks.bits import copy_sign, is_outside, sign_of, two_to, unpack
from nolibm._math.blocks.directed import Flat, is_small, levels_off, like_x
from nolibm._math.blocks.division import divide
from nolibm._math.blocks.formula import Result, Rounding, unless_settled
from nolibm._math.blocks.precise.arcs import of_point
from nolibm._math.blocks.precise.number import Precise
from nolibm._math.blocks.precise.tables import numbers
from nolibm._math.functions.arctangent import first_stage
from nolibm._math.functions.recipe import ROUNDED, WIDE, row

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
    if len(y.words) + len(x.words) > 2:  # the low word of a large integer turns the point a little
        turn = divide(rise * run, rise * rise + run * run) * (_low_share(y) - _low_share(x))
        angle += where(backward, -turn, turn) * (numbers().inverse_pi[0] if half_turns else 1)
    return Result(angle, field, sign_of(y.hi), doubt=doubt, settled=settled)


def _low_share(x: Precise) -> Value:
    return divide(x.words[1], x.hi) if len(x.words) > 1 else x.hi.const(0)


def _of_integers(ordinary: Value, y: Precise, x: Precise, half_turns: bool) -> Value:
    return unless_settled(ordinary, _atan2(y, x, half_turns))


def _atan_flats(x: Value, y: Value) -> list[Flat]:
    """The float nearest to pi / 2 lies 2**-53.9 below it."""
    return [like_x(x, -x), Flat(abs(x) > 2.0**55, copy_sign(x.const(math.pi / 2), x), x)]


def _atan2_flats(y: Value, x: Value, angle: Value) -> list[Flat]:
    """Special arguments give a multiple of pi / 4. Unless that is 0, its nearest float lies nearer 0."""
    special = is_outside(abs(y), FLOAT64.smallest, FLOAT64.largest) | is_outside(
        abs(x), FLOAT64.smallest, FLOAT64.largest
    )
    return [Flat(special, angle, angle)]


ROUNDINGS = {
    "atan": Rounding(partial(_atan, half_turns=False), near_zero="x", flats=_atan_flats, nearest_only=is_small),
    "atanpi": Rounding(
        partial(_atan, half_turns=True),
        near_zero="linear",
        flats=lambda x, y: [levels_off(x, 2.0**54, 0.5), Flat(abs(x) == 1, x * 0.25, 0)],
    ),
    "atan2": Rounding(partial(_atan2, half_turns=False), depth=4, flats=_atan2_flats),
    "atan2pi": Rounding(
        partial(_atan2, half_turns=True), depth=4, flats=lambda y, x, angle: [Flat(abs(y) == abs(x), angle, 0)]
    ),
}
FIRST_STAGES = {
    "atan": [
        row(ROUNDED, WIDE, "avx512", first_stage.atan, first_stage.StageFits.directions.pick("avx512")),
        row(ROUNDED, WIDE, "avx2", first_stage.atan, first_stage.StageFits.directions),
    ]
}
LARGE_INTEGERS = {"atan2": partial(_of_integers, half_turns=False), "atan2pi": partial(_of_integers, half_turns=True)}
