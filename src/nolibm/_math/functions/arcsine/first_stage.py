"""The first stage of correctly rounded asin, in two words of the argument's own format."""

from typing import NamedTuple

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, fma, lookup, sqrt
from nolibm._math.blocks.bits import flip_sign, round_to_step, sign_of
from nolibm._math.blocks.polynomial import horner
from nolibm._math.blocks.ziv import Fast
from nolibm._math.constants import Stored


class Rotations(NamedTuple):
    """Each row is a point (cosine, sine) very near the unit circle, and its angle in two words. The first is (1, 0)."""

    tilt: float
    density: float  # the row of sin a is the integer nearest to density (tilt sin a - cos a)
    columns: tuple[tuple[float, ...], ...]
    polynomial: tuple[float, ...]  # asin t = t + t**3 p(t**2)
    error: float  # relative to the low word


class StageFits:
    rotations = Stored(Rotations)


def asin(x: Value, c: Rotations) -> tuple[Fast, Value | None]:
    """asin s = angle + asin t, with t = s cosine - w sine and w = sqrt(1 - s**2).

    Both products join the angle at once, and a second FMA finds the error of each sum. From 1 up, the low word is NaN.
    """
    fmt, size = x.format, abs(x)
    root, rough = sqrt(fma(-size, size, 1)), 1 - size * size  # unlike the first difference, 1 - rough is exact
    root_lo = (fma(-root, root, rough) + fma(-size, size, 1 - rough)) / (root + root)
    row = round_to_step(fma(size, c.tilt, -root), times=c.density).counter
    cosine, sine, angle, angle_lo = (lookup(column, row, fmt) for column in c.columns)
    middle = fma(size, cosine, angle)
    hi = fma(-root, sine, middle)
    t_lo = fma(-root_lo, sine, fma(size, cosine, angle - middle) + fma(-root, sine, middle - hi))
    t = (hi - angle) + t_lo
    z = t * t
    lo = fma(t * z, horner(z, c.polynomial), angle_lo + t_lo)
    outside = ~(size < 1) if fmt is FLOAT64 else None  # the prover does not follow a NaN through the test
    return Fast(hi, lo, c.error, lo, lambda y: flip_sign(y, sign_of(x))), outside
