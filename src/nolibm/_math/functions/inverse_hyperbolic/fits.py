"""2 atanh(s / 2) = s + s**3 p(s**2), and log(2) in two pieces."""

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._math.constants import Entries
from nolibm._math.constants.pieces import cut_at
from nolibm._math.constants.symmetric import fit_odd
from nolibm._math.functions.inverse_hyperbolic.kernels import Fits, LogOfRatio


def constants() -> Entries:
    near = 2.0001 * (3 - 2 * gmpy2.sqrt(2))  # s for a ratio of sqrt(2), with room for its low word
    for fmt, narrower, wider in ((FLOAT32, 3, 4), (FLOAT64, 7, 9)):
        count_bits = fmt.bits - fmt.precision  # k fits the width of the exponent field
        log_two = cut_at(gmpy2.log(2), fmt, [count_bits - fmt.precision])
        for stored, reach, terms in ((Fits.narrower, near, narrower), (Fits.wider, 0.5, wider)):
            polynomial = fit_odd(lambda s: 2 * gmpy2.atanh(s / 2), reach, terms, fmt)
            yield stored.entry(fmt, LogOfRatio(polynomial, log_two, fmt.round(gmpy2.sqrt(0.5))))
