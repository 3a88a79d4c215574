"""These functions of integers that float64 does not hold. They have no formula for correct rounding."""

from nolibm._math.functions.polygamma import kernels
from nolibm._math.functions.regions import as_power

LARGE_INTEGERS = {"trigamma": as_power(kernels.trigamma, -1)}
