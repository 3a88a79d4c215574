"""The constants of cbrt's first stage for correct rounding."""

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._math.blocks.estimates.fits import fit_estimate
from nolibm._math.constants import Entries
from nolibm._math.constants.minimax import fit_polynomial
from nolibm._math.functions.roots.first_stage import Binomial, Fits

_ROUNDINGS = 5  # of the remainder, its quotient, the series and two products


def constants() -> Entries:
    for fmt, terms in ((FLOAT32, 2), (FLOAT64, 4)):
        bias = 2.0 ** -(fmt.precision // 2)  # cutting t to half a word lowers it by up to twice this
        estimate = fit_estimate(fmt, 3, 3, power=2, gain=1 + bias)
        reach = 3.03 * (estimate.error + bias)
        fit = fit_polynomial(lambda e: (1 / gmpy2.cbrt(1 - e) - 1) / e, lambda e: 3, (-reach, reach), terms, fmt)
        yield Fits.estimate.entry(fmt, estimate)
        yield Fits.binomial.entry(fmt, Binomial(fit.coefficients, fit.error + _ROUNDINGS * 2.0**-fmt.precision))
