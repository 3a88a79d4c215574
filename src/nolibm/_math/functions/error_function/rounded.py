"""The formula for correct rounding, and the first stages that go before it."""

from nolibm._core.ir import minimum
from nolibm._math.blocks import gauss
from nolibm._math.blocks.bits import is_outside, sign_of
from nolibm._math.blocks.directed import SMALL, levels_off
from nolibm._math.blocks.formula import Result, Rounding
from nolibm._math.blocks.precise.number import Precise
from nolibm._math.blocks.precise.pieces import by_pieces
from nolibm._math.functions.error_function.first_stages import Fits, by_polynomials, by_slopes
from nolibm._math.functions.recipe import F32, F64, ROUNDED, row


def _erf(x: Precise) -> Result:
    return Result(by_pieces(x.of(minimum(gauss.FLAT, abs(x.hi))), gauss.Fits.erf), sign=sign_of(x.hi))


ROUNDINGS = {
    "erf": Rounding(
        _erf,
        near_zero="linear",
        flats=lambda x, y: [levels_off(x, gauss.FLAT, 1)],
        nearest_only=lambda x: is_outside(abs(x), SMALL, gauss.FLAT),
    )
}
FIRST_STAGES = {
    "erf": [
        row(ROUNDED, F32, "avx512", by_polynomials, Fits.long_polynomials.pick("16")),
        row(ROUNDED, F32, "avx2", by_polynomials, Fits.long_polynomials.pick("8")),
        row(ROUNDED, F64, "avx2", by_slopes, Fits.long_slopes),
    ]
}
