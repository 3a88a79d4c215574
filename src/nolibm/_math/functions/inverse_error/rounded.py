"""The formulas for correct rounding, which refine the ordinary float64 result y. The README derives them."""

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, minimum
from nolibm._math.blocks import gauss
from nolibm._math.blocks.bits import scale_by, sign_of
from nolibm._math.blocks.division import divide, reciprocal
from nolibm._math.blocks.formula import Result, Rounding
from nolibm._math.blocks.polynomial import mul_add
from nolibm._math.blocks.precise.number import FAST, Precise, select
from nolibm._math.blocks.precise.pieces import by_pieces
from nolibm._math.blocks.precise.powers import decay, exp
from nolibm._math.blocks.precise.tables import numbers

_STEEP = 1 - 2.0**-13  # beyond it, the slope magnifies the error of the fast erf to about an ulp
_FAR = 2.0**-30  # below it, the ordinary ndtri takes a rare path too


def _newton(y: Precise, missing: Precise, exponent: Precise, factor: float) -> tuple[Precise, Value]:
    """Takes the fast path's step, where the slope is exp(-exponent) / factor. Returns 1 over that slope too."""
    top, bell = missing.tidy().hi * factor, decay(exponent).hi
    return Precise((y.hi, divide(top, bell)), FAST, missing.error), reciprocal(bell) * factor


def _solve(z: Precise, size: Value, rest: Value) -> Precise:
    """Finds where erf is size = 1 - rest, from a z within a few ulps. Only the smaller of the two need be exact.

    With Newton's step u, the inverse function's series is z + u + z u**2 + (1 + 4 z**2) u**3 / 3.
    """
    grown = exp(z * z)
    n = grown.field.signed_bits >> FLOAT64.mantissa_bits
    central = (z.of(size) - by_pieces(z, gauss.Fits.erf)) * grown.value
    outer = by_pieces(z, gauss.Fits.scaled_erfc) - grown.value * scale_by(rest, n)
    u = select(size < 0.5, central, outer) * numbers().half_root_pi  # n is 0 in the centre
    bend = u.hi * u.hi * mul_add(u.hi, mul_add(z.hi * z.hi, 4 / 3, 1 / 3), z.hi)
    return Precise([z.hi, u.hi, u.words[1] + bend], z.depth)


def _erfinv(x: Precise, y: Precise) -> Result:
    if not x.is_fast:
        return Result(_solve(abs(y), abs(x.hi), 1 - abs(x.hi)), sign=sign_of(x.hi))
    missing = abs(x) - by_pieces(abs(y), gauss.Fits.erf)
    z, growth = _newton(abs(y), missing, y * y, numbers().half_root_pi[0])
    return Result(z, sign=sign_of(x.hi), estimate=(z.error, abs(x.hi) * growth))


def _ndtri(p: Precise, y: Precise) -> Result:
    c = numbers()
    if not p.is_fast:
        rest = 2 * minimum(1 - p.hi, p.hi)
        z = _solve(p.of(abs(y.hi) * c.root_half[0]), 1 - rest, rest)
        return Result((z * c.root_half).scaled(2), sign=sign_of(y.hi))
    root_two_pi = 4 * c.half_root_pi[0] * c.root_half[0]
    z, growth = _newton(y, p - gauss.ndtr(y).value, (y * y).scaled(0.5), root_two_pi)
    tail = minimum(1 - p.hi, p.hi)
    return Result(z, doubt=~(tail > _FAR), settled=p.hi == 0.5, estimate=(z.error, tail * growth))


ROUNDINGS = {
    "erfinv": Rounding(_erfinv, -1, 1, fast_limit=_STEEP, near_zero="linear", refines=True, flats=lambda x, y: []),
    "ndtri": Rounding(_ndtri, 0, 1, refines=True, flats=lambda p, y: []),
}
