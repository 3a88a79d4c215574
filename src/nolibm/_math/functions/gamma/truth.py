"""True values, from MPFR and from the C library in a wider type."""

import gmpy2

from nolibm._math.oracle import Oracle, c_library

lgamma = Oracle(lambda x: gmpy2.lgamma(x)[0], lambda x: c_library("lgamma", x))
tgamma = Oracle(gmpy2.gamma, lambda x: c_library("tgamma", x))
