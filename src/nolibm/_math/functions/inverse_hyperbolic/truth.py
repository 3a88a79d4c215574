"""True values, from MPFR and from NumPy in a wider type."""

import gmpy2
import numpy as np

from nolibm._math.oracle import Oracle

asinh = Oracle(gmpy2.asinh, np.arcsinh)
acosh = Oracle(gmpy2.acosh, np.arccosh)
atanh = Oracle(gmpy2.atanh, np.arctanh)
