"""True values, from MPFR and from NumPy in a wider type."""

import gmpy2
import numpy as np

from nolibm._oracle import Oracle

exp = Oracle(gmpy2.exp, np.exp)
exp2 = Oracle(gmpy2.exp2, np.exp2)
exp10 = Oracle(gmpy2.exp10, lambda x: np.power(10, x))
expm1 = Oracle(gmpy2.expm1, np.expm1)
