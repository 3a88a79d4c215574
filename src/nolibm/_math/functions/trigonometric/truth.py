"""True values, from MPFR and from NumPy in a wider type."""

import gmpy2
import numpy as np

from nolibm._math.oracle import Oracle

sin = Oracle(gmpy2.sin, np.sin, from_angle=lambda sine, cosine: sine())
cos = Oracle(gmpy2.cos, np.cos, from_angle=lambda sine, cosine: cosine())
tan = Oracle(gmpy2.tan, np.tan, from_angle=lambda sine, cosine: sine() / cosine())
