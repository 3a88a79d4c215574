"""The recipes of lgamma and tgamma. The narrow formats tune float32's."""

from nolibm._math.functions.gamma.kernels import Fits, lgamma, tgamma
from nolibm._math.functions.recipe import STRICT, WIDE, row

RECIPES = {"lgamma": [row(STRICT, WIDE, "", lgamma, Fits.rows)], "tgamma": [row(STRICT, WIDE, "", tgamma, Fits.rows)]}
