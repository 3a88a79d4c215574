"""The recipes of the Bessel functions and of sinc."""

from nolibm._math.functions.bessel import kernels
from nolibm._math.functions.recipe import STORED
from nolibm._math.functions.regions import recipes

RECIPES = {
    "j0": recipes(kernels.j0),
    "j1": recipes(kernels.j1, stored=STORED),
    "y0": recipes(kernels.y0),
    "y1": recipes(kernels.y1),
    "sinc": recipes(kernels.sinc),
}
