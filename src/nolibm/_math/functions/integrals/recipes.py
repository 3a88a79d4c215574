"""The recipes of the exponential and the elliptic integrals."""

from nolibm._math.functions.integrals import kernels
from nolibm._math.functions.regions import recipes

RECIPES = {name: recipes(getattr(kernels, name)) for name in ("exp1", "expi", "ellipk", "ellipe")}
