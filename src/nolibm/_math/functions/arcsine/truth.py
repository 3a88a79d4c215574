"""True values, from MPFR and from NumPy in a wider type."""

import gmpy2
import numpy as np

from nolibm._math.oracle import Oracle, in_half_turns

asin = Oracle(gmpy2.asin, np.arcsin)
acos = Oracle(gmpy2.acos, np.arccos)
asinpi, acospi = in_half_turns(asin), in_half_turns(acos)
