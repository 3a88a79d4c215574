"""The formula for correct rounding."""

from nolibm._core.ir import minimum
from nolibm._math.blocks import gauss
from nolibm._math.blocks.bits import sign_of
from nolibm._math.blocks.directed import levels_off
from nolibm._math.blocks.formula import Result, Rounding
from nolibm._math.blocks.precise.number import Precise
from nolibm._math.blocks.precise.pieces import by_pieces


def _erf(x: Precise) -> Result:
    return Result(by_pieces(x.of(minimum(gauss.FLAT, abs(x.hi))), gauss.Fits.erf), sign=sign_of(x.hi))


ROUNDINGS = {"erf": Rounding(_erf, near_zero="linear", flats=lambda x, y: [levels_off(x, gauss.FLAT, 1)])}
