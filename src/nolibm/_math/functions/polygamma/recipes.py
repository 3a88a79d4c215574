"""The recipes of digamma and trigamma."""

from nolibm._math.functions.polygamma import kernels
from nolibm._math.functions.regions import recipes

RECIPES = {"digamma": recipes(kernels.digamma), "trigamma": recipes(kernels.trigamma)}
