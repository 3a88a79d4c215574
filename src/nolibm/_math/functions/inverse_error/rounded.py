"""The formulas for correct rounding in float32: one of Newton's steps from the ordinary float64 result."""

from nolibm._math.blocks import gauss
from nolibm._math.blocks.bits import sign_of
from nolibm._math.blocks.division import divide
from nolibm._math.blocks.formula import Result, Rounding
from nolibm._math.blocks.precise.number import FAST, Precise
from nolibm._math.blocks.precise.pieces import by_pieces
from nolibm._math.blocks.precise.powers import decay
from nolibm._math.blocks.precise.tables import numbers


def _step(y: Precise, missing: Precise, exponent: Precise, factor: float) -> Precise:
    """The slope is exp(-exponent) / factor."""
    return Precise((y.hi, divide(missing.tidy().hi * factor, decay(exponent).hi)), FAST)


def _erfinv(x: Precise, y: Precise) -> Result:
    missing = abs(x) - by_pieces(abs(y), gauss.Fits.erf)
    return Result(_step(abs(y), missing, y * y, numbers().half_root_pi[0]), sign=sign_of(x.hi))


def _ndtri(p: Precise, y: Precise) -> Result:
    root_two_pi = 4 * numbers().half_root_pi[0] * numbers().root_half[0]
    return Result(_step(y, p - gauss.ndtr(y), (y * y).scaled(0.5), root_two_pi))


ROUNDINGS = {
    "erfinv": Rounding(_erfinv, depth=FAST, refines=True),
    "ndtri": Rounding(_ndtri, depth=FAST, refines=True),
}
