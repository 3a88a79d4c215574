"""The recipes of erf. The narrow formats tune float32's."""

from nolibm._math.functions.error_function import kernels
from nolibm._math.functions.recipe import F32, F64, LOOSE, STRICT, row

RECIPES = {
    "erf": [
        row(STRICT, F32, "", kernels.erf_by_polynomials, kernels.Fits.polynomials),
        row(LOOSE, F64, "fma", kernels.erf_plainly, kernels.Fits.slopes_loose),
        row(STRICT, F64, "", kernels.erf_by_slopes, kernels.Fits.slopes),
    ]
}
