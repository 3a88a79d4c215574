"""The recipes of the functions of probabilities."""

from nolibm._math.functions.probability import kernels
from nolibm._math.functions.recipe import STRICT, WIDE, row
from nolibm._math.functions.regions import recipes

RECIPES = {name: recipes(getattr(kernels, name)) for name in ("erfcx", "log_ndtr", "logit")}
RECIPES["log_expit"] = [row(STRICT, WIDE, "", kernels.log_expit)]
