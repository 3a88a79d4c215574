"""True values, from MPFR and from NumPy in a wider type."""

import math

import gmpy2
import numpy as np

from nolibm._math.oracle import Oracle, in_half_turns

atan = Oracle(gmpy2.atan, np.arctan)
atan2 = Oracle(gmpy2.atan2, np.arctan2, mirrors=(lambda angle, x: -angle, lambda angle: math.pi - angle))
atanpi = in_half_turns(atan)
atan2pi = in_half_turns(atan2)._replace(mirrors=(lambda angle, x: -angle, lambda angle: 1 - angle))
