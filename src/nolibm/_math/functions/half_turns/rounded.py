"""The formulas for correct rounding. At the multiples of 1/2 the ordinary kernels are exact."""

from functools import partial

from nolibm._core.ir import Value, where
from nolibm._math.blocks.bits import is_whole
from nolibm._math.blocks.directed import Flat
from nolibm._math.blocks.formula import Result, Rounding, is_odd
from nolibm._math.blocks.precise.number import Precise
from nolibm._math.blocks.precise.sines import of_half_turns


def _sine(x: Precise, phase: int) -> Result:
    angle = of_half_turns(x, phase)
    exact = angle.r.hi == 0
    return Result(angle.value(), sign=angle.sign(), doubt=exact, settled=exact)


def _tangent(x: Precise) -> Result:
    angle = of_half_turns(x)
    exact = angle.r.hi == 0
    return Result(angle.tangent(), doubt=exact, settled=exact)


def _negated_if_odd(ordinary: Value, x: Precise) -> Value:
    """Computes cospi or tanpi of a large integer, from that of the nearest float, which is even."""
    return where(is_odd(x), -ordinary, ordinary)


ROUNDINGS = {
    "sinpi": Rounding(partial(_sine, phase=0), near_zero="linear", flats=lambda x, y: []),
    "cospi": Rounding(partial(_sine, phase=1), flats=lambda x, y: [Flat(abs(x) < 2.0**-29, 1, -abs(x))]),
    "tanpi": Rounding(_tangent, near_zero="linear", flats=lambda x, y: [], exact=lambda x, y: is_whole(x * 4)),
}
LARGE_INTEGERS = {"cospi": _negated_if_odd, "tanpi": _negated_if_odd}
