"""These functions of integers that float64 does not hold. They have no formula for correct rounding."""

from nolibm._core.formats import FLOAT64
from nolibm._math.functions.modified_bessel import kernels
from nolibm._math.functions.regions import as_power

LARGE_INTEGERS = {
    "i0e": as_power(kernels.i0, -1 / 2, scaled=True),
    "i1e": as_power(kernels.i1, -1 / 2, scaled=True, stored=FLOAT64),
    "k0e": as_power(kernels.k0, -1 / 2, scaled=True),
    "k1e": as_power(kernels.k1, -1 / 2, scaled=True),
}
