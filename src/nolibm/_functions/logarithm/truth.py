"""True values, from MPFR and from NumPy in a wider type."""

import gmpy2
import numpy as np

from nolibm._oracle import Oracle

log = Oracle(gmpy2.log, np.log)
log2 = Oracle(gmpy2.log2, np.log2)
log10 = Oracle(gmpy2.log10, np.log10)
log1p = Oracle(gmpy2.log1p, np.log1p)
