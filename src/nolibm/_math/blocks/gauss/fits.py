"""The rows of erf, and of erfc without its bell."""

import gmpy2

from nolibm._math.blocks.gauss import Fits
from nolibm._math.blocks.precise.fits import piece_entries
from nolibm._math.constants import Entries
from nolibm._math.constants.minimax import Real


def constants() -> Entries:
    yield from piece_entries(Fits.erf, gmpy2.erf, binades=2)
    yield from piece_entries(Fits.scaled_erfc, _scaled_erfc, binades=4)


def _scaled_erfc(t: Real) -> Real:
    """Computes erfc(t) exp(t**2). Far out it takes Laplace's continued fraction, which is 100 times as fast as MPFR."""
    if t < 6:
        return gmpy2.erfc(t) * gmpy2.exp(t * t)
    below = t
    for k in range(int(60 + 6000 / t**2), 0, -1):
        below = t + k / (2 * below)
    return 1 / (below * gmpy2.sqrt(gmpy2.const_pi()))
