"""The recipes that keep a tolerance, and the functions that have any."""

from nolibm._core.formats import FLOAT32
from nolibm._core.ir import OpSet
from nolibm._math.catalog.selector import tolerant_ladders
from nolibm._math.functions import FUNCTIONS
from nolibm._math.functions.recipe import Setting


def rungs_of(name, fmt, ops):
    ladders = tolerant_ladders(FUNCTIONS[name], Setting(fmt, fmt, ops, tolerant=True))
    return [recipe for ladder in ladders for recipe in ladder if recipe.working is fmt]


WITH_LADDERS = [name for name in FUNCTIONS if rungs_of(name, FLOAT32, OpSet.STANDARD)]
