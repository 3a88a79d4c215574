"""These functions of integers that float64 does not hold. They have no formula for correct rounding."""

from nolibm._math.functions.probability import kernels
from nolibm._math.functions.regions import as_power

LARGE_INTEGERS = {"erfcx": as_power(kernels.erfcx, -1), "log_ndtr": as_power(kernels.log_ndtr, 2)}
