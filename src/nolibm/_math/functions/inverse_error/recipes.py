"""The recipes of erfinv, ndtri and erfcinv. The narrow formats tune float32's."""

from nolibm._math.functions.inverse_error.kernels import Fits, erfcinv, erfinv, erfinv_plainly, ndtri
from nolibm._math.functions.recipe import F32, LOOSE, STRICT, WIDE, row

RECIPES = {
    "erfinv": [row(LOOSE, F32, "fma", erfinv_plainly, Fits.erfinv_loose), row(STRICT, WIDE, "", erfinv, Fits.erfinv)],
    "ndtri": [row(LOOSE, F32, "fma", ndtri, Fits.ndtri_loose, plainly=True), row(STRICT, WIDE, "", ndtri, Fits.ndtri)],
    "erfcinv": [row(STRICT, WIDE, "", erfcinv, Fits.erfcinv)],
}
