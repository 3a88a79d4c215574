"""The recipes of the modified Bessel functions."""

from nolibm._math.functions.modified_bessel import kernels
from nolibm._math.functions.recipe import STORED
from nolibm._math.functions.regions import recipes

RECIPES = {
    "i0": recipes(kernels.i0, scaled=False),
    "i1": recipes(kernels.i1, scaled=False, stored=STORED),
    "i0e": recipes(kernels.i0, scaled=True),
    "i1e": recipes(kernels.i1, scaled=True, stored=STORED),
    "k0": recipes(kernels.k0, scaled=False),
    "k1": recipes(kernels.k1, scaled=False),
    "k0e": recipes(kernels.k0, scaled=True),
    "k1e": recipes(kernels.k1, scaled=True),
}
