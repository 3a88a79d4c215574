"""These functions of integers that float64 does not hold. They have no formula for correct rounding."""

from nolibm._math.functions.integrals import kernels
from nolibm._math.functions.regions import as_power

# K falls as log(16 t) / sqrt(t), and that logarithm is about 40 here.
LARGE_INTEGERS = {"ellipk": as_power(kernels.ellipk, 1 / 40 - 1 / 2), "ellipe": as_power(kernels.ellipe, 1 / 2)}
