"""True values, from MPFR and from NumPy in a wider type."""

import math

import gmpy2
import numpy as np

from nolibm._formats import Array
from nolibm._oracle import Oracle


def _erf(x: Array) -> Array:
    """NumPy has none. Python's is slow, so it gets only the values that are not 2x/sqrt(pi) or 1 to the last bit."""
    value = np.where(abs(x) < 1, x * (2 / math.sqrt(math.pi)), np.sign(x))
    between = (abs(x) > 2.0**-27) & (abs(x) < 6)
    value[between] = list(map(math.erf, x[between].tolist()))
    return value


erf = Oracle(gmpy2.erf, _erf, long_double=False)
