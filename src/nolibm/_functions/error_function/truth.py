"""True values, from MPFR and from the C library in a wider type."""

from nolibm import _oracle
from nolibm._oracle import Oracle, c_library

erf = Oracle(_oracle.erf, lambda x: c_library("erf", x))
