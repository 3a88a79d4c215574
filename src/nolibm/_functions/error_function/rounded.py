"""The formula for correct rounding."""

from nolibm._blocks import gauss
from nolibm._blocks.bits import sign_of
from nolibm._blocks.formula import Result, Rounding
from nolibm._blocks.precise.number import Precise
from nolibm._blocks.precise.pieces import by_pieces
from nolibm._ir import minimum


def _erf(x: Precise) -> Result:
    return Result(by_pieces(x.of(minimum(gauss.FLAT, abs(x.hi))), gauss.Fits.erf), sign=sign_of(x.hi))


erf = Rounding(_erf, near_zero="linear")
