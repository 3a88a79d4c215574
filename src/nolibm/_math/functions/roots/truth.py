"""True values, from MPFR and from NumPy in a wider type."""

import gmpy2
import numpy as np

from nolibm._math.oracle import Oracle

sqrt = Oracle(gmpy2.sqrt, np.sqrt)
# IEEE 754 gives rsqrt(-0) = -inf, where MPFR gives +inf.
rsqrt = Oracle(lambda x: 1 / x if x == 0 else gmpy2.rec_sqrt(x), lambda x: 1 / np.sqrt(x))
cbrt = Oracle(gmpy2.cbrt, np.cbrt)
# Adding -0 quiets a signalling NaN, for which C's hypot(inf, NaN) is not inf.
hypot = Oracle(
    gmpy2.hypot, lambda x, y: np.hypot(x + -0.0, y + -0.0), mirrors=(lambda root, y: root, lambda root: root)
)
