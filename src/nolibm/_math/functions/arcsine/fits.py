"""asin s = s + s**3 p(s**2) for |s| <= 1/2."""

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.constants import Entries
from nolibm._math.constants.symmetric import fit_in_half_turns, fit_odd
from nolibm._math.functions.arcsine.kernels import ArcsineConstants, Fits


def constants() -> Entries:
    quarter_turn = gmpy2.const_pi() / 2
    for fmt, terms in ((FLOAT32, 5), (FLOAT64, 12)):
        rounded, polynomial = fmt.round(quarter_turn), fit_odd(gmpy2.asin, 0.5, terms, fmt)
        shortfall = fmt.round(quarter_turn / rounded - 1)
        yield Fits.arcsine.entry(fmt, record := ArcsineConstants(polynomial, rounded, shortfall, _mirror(fmt)))
        scaled = fit_in_half_turns(gmpy2.asin, lambda v: v**3 / gmpy2.asin(v), 0.5, terms, fmt)
        yield Fits.half_turns.entry(fmt, ArcsineConstants(scaled, 0.5, 0.0, 0.0))
        if fmt is FLOAT32:
            yield Fits.loose.entry(fmt, record._replace(polynomial=fit_odd(gmpy2.asin, 0.5, terms - 1, fmt)))


def _mirror(fmt: Format) -> float:
    """Returns the float whose bit pattern, less w's, is within 5.1% of 1 / (2 w) for every w from 0 to 1.

    With mantissa m, the product of w and that estimate runs from (1 + m) / 4 to (2 + m)**2 / 16. These lie equally far
    from 1/2 at m = sqrt(24) - 4.
    """
    return fmt.round((gmpy2.sqrt(24) - 3) * gmpy2.exp2(fmt.bias - 2))
