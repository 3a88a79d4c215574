"""True values, from MPFR and from NumPy in a wider type."""

import gmpy2
import numpy as np

from nolibm._oracle import Oracle

sqrt = Oracle(gmpy2.sqrt, np.sqrt)
# IEEE 754 gives rsqrt(-0) = -inf, where MPFR gives +inf.
rsqrt = Oracle(lambda x: 1 / x if x == 0 else gmpy2.rec_sqrt(x), lambda x: 1 / np.sqrt(x))
cbrt = Oracle(gmpy2.cbrt, np.cbrt)
