"""True values, from MPFR and from NumPy in a wider type."""

import gmpy2
import numpy as np

from nolibm._oracle import Oracle

asin = Oracle(gmpy2.asin, np.arcsin)
acos = Oracle(gmpy2.acos, np.arccos)
