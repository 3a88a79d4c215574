"""The recipes of asinh, acosh and atanh. The narrow formats tune float32's."""

from nolibm._math.functions.inverse_hyperbolic.kernels import Fits, acosh, acosh_plainly, asinh, atanh, atanh_plainly
from nolibm._math.functions.recipe import F32, LOOSE, STRICT, WIDE, row

RECIPES = {
    "asinh": [row(STRICT, WIDE, "", asinh, Fits.narrower)],
    "acosh": [row(LOOSE, F32, "fma sqrt", acosh_plainly), row(STRICT, WIDE, "", acosh, Fits.narrower)],
    "atanh": [row(LOOSE, F32, "fma div", atanh_plainly), row(STRICT, WIDE, "", atanh, Fits.wider)],
}
