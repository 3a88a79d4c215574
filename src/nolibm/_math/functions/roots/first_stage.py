"""The first stage of the correctly rounded cbrt, for processors with FMA. It works in the argument's own format."""

from typing import NamedTuple

from nolibm._core.formats import FLOAT32
from nolibm._core.ir import Value, fma
from nolibm._math.blocks.bits import flip_sign, sign_of
from nolibm._math.blocks.estimates import Estimate, from_pattern
from nolibm._math.blocks.polynomial import horner
from nolibm._math.blocks.ziv import Fast
from nolibm._math.constants import Stored
from nolibm._math.functions.roots.kernels import is_extreme


class Binomial(NamedTuple):
    series: tuple[float, ...]  # (1 - e)**(-1/3) = 1 + e series(e)
    error: float  # relative to the correction


class Fits:
    estimate = Stored(Estimate)  # of x**(-2/3), to 13 bits
    binomial = Stored(Binomial)


def cbrt(x: Value, c: Binomial) -> tuple[Fast, Value]:
    """With t cut to half a word, t**2 is exact, so e = 1 - t**3 / |x| has only relative errors.

    The root is t (1 - e)**(-1/3), and its error is in proportion to its correction.
    """
    fmt, size, estimate = x.format, abs(x), Fits.estimate(x)
    y = from_pattern(size, 3, estimate)
    rough = (size * y) * y
    t = ((rough * horner(rough * y, estimate.correction)).bits & -(1 << (fmt.precision + 1) // 2)).bitcast(fmt)
    e = fma(-t, t * t, size) / size
    correction = (t * e) * horner(e, c.series)
    # No proof of a margin could follow the correction through its zeros, so only float32, which is swept, does.
    error, scale = (c.error, correction) if fmt is FLOAT32 else (2 * c.error * estimate.error, t)
    return Fast(t, correction, error, scale, lambda root: flip_sign(root, sign_of(x))), is_extreme(size)
