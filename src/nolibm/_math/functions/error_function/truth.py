"""True values, from MPFR and from the C library in a wider type."""

from nolibm._math import oracle
from nolibm._math.oracle import Oracle, c_library

erf = Oracle(oracle.erf, lambda x: c_library("erf", x))
