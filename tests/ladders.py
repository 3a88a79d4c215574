"""The recipes that keep a tolerance, and the functions that have any."""

from nolibm._core.formats import FLOAT32
from nolibm._core.ir import OpSet
from nolibm._math.functions import FUNCTIONS
from nolibm._math.functions.recipe import Setting, Ulps


def rungs_of(name, fmt, ops):
    ladders = FUNCTIONS[name].ladders(Setting(fmt, fmt, ops, tolerant=True))
    return [
        recipe
        for ladder in ladders
        for recipe in ladder
        if not isinstance(recipe.bound, Ulps) and recipe.working is fmt
    ]


WITH_LADDERS = [name for name in FUNCTIONS if rungs_of(name, FLOAT32, OpSet.STANDARD)]
