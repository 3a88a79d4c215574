"""First estimates of x**(-1/n)."""

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.blocks.estimates import Estimate, Fits
from nolibm._math.constants import Entries
from nolibm._math.constants.minimax import Real, fit_polynomial

_GRID = 192  # points per binade, and candidate offsets


def constants() -> Entries:
    terms = {(FLOAT32, 1): 3, (FLOAT64, 1): 3, (FLOAT32, 2): 2, (FLOAT64, 2): 4, (FLOAT32, 3): 3, (FLOAT64, 3): 6}
    yield from (Fits.estimate.entry(fmt, fit_estimate(fmt, n, count), str(n)) for (fmt, n), count in terms.items())
    yield Fits.one_step.entry(FLOAT32, _one_step(FLOAT32, 4))


def _closeness(n: int, offset: Real) -> tuple[Real, Real]:
    """Returns the range of x * y**n, where y's bit pattern is `offset` binades less x's over n, both counted from
    1's.
    """

    def value(binades: Real) -> Real:
        return gmpy2.exp2(gmpy2.floor(binades)) * (1 + binades - gmpy2.floor(binades))

    places = (gmpy2.mpfr(k) / _GRID for k in range(n * _GRID))
    products = [value(place) * value(offset - place / n) ** n for place in places]
    return min(products), max(products)


def fit_estimate(fmt: Format, n: int, terms: int, power: int = 1, gain: float = 1.0) -> Estimate:
    """Fits the factor that takes y**power to `gain` times x**(-power / n)."""
    ranges = {offset: _closeness(n, offset) for offset in (gmpy2.mpfr(-k) / _GRID for k in range(_GRID))}
    offset = min(ranges, key=lambda offset: ranges[offset][1] / ranges[offset][0])
    low, high = ranges[offset]
    interval = low * 0.9999, high * 1.0001  # for the bits that the seed drops
    fit = fit_polynomial(
        lambda c: gain / gmpy2.root(c, n) ** power, lambda c: gmpy2.root(c, n) ** power, interval, terms, fmt
    )
    return Estimate(_seed(fmt, n, offset), fmt.round(gmpy2.mpfr(-1) / n), fit.coefficients, fit.error)


def _seed(fmt: Format, n: int, offset: Real) -> int:
    return int(gmpy2.floor((offset + fmt.bias * (1 + gmpy2.mpfr(1) / n)) * 2**fmt.mantissa_bits))


def _one_step(fmt: Format, terms: int) -> Estimate:
    """The seed keeps x y**2 nearest to 1. Cutting y to half a word lowers that by up to 2**-10."""
    ranges = {offset: _closeness(2, offset) for offset in (gmpy2.mpfr(-k) / _GRID for k in range(_GRID // 4))}
    offset = min(ranges, key=lambda offset: max(abs(1 - end) for end in ranges[offset]))
    low, high = ranges[offset]
    interval = 1 - high * 1.0001, 1 - low * 0.9989
    fit = fit_polynomial(
        lambda e: (gmpy2.rec_sqrt(1 - e) - 1) / e, lambda e: e * gmpy2.sqrt(1 - e), interval, terms, fmt
    )
    return Estimate(_seed(fmt, 2, offset), -0.5, fit.coefficients, fit.error)
