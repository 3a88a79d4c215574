"""True values, from MPFR and from the C library in a wider type."""

import gmpy2

from nolibm._oracle import Oracle, c_library

erf = Oracle(gmpy2.erf, lambda x: c_library("erf", x))
