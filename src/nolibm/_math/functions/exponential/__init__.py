"""exp, exp2 and exp10, and each less one."""

import math
from typing import TYPE_CHECKING

from nolibm._math.functions.record import LN2, LN10, POSITIVE, REALS, Family, Function, Input, Output, late

if TYPE_CHECKING:
    from nolibm._math.functions.exponential import kernels as _kernels
    from nolibm._math.functions.exponential import rounded as _rounded
    from nolibm._math.functions.exponential import tolerant as _tolerant
    from nolibm._math.functions.exponential import truth as _truth
else:
    _kernels, _rounded, _tolerant, _truth = late(__name__, "kernels", "rounded", "tolerant", "truth")

exp = Function(
    "exp",
    "e to the power x.",
    ([0.0, 1.0],),
    [Input((-10, 10))],
    [Output(lambda: _truth.exp, lambda m, x, y: y, POSITIVE, monotonic=REALS)],
    [lambda s: _kernels.recipes(s, "e"), lambda s: _rounded.recipes(s, "e"), lambda s: _tolerant.recipes(s, "e")],
    reduced_by="log(2)",
    outgrows_integers=True,
    tinygrad="EXP2",
)
exp2 = Function(
    "exp2",
    "2 to the power x.",
    ([-1.0, 3.0],),
    [Input((-14, 14))],
    [Output(lambda: _truth.exp2, lambda m, x, y: LN2 * y, POSITIVE, monotonic=REALS)],
    [lambda s: _kernels.exp2_recipes(s), lambda s: _rounded.recipes(s, "2"), lambda s: _tolerant.recipes(s, "2")],
    reduced_by=None,  # x - n is exact
    outgrows_integers=True,
    tinygrad="EXP2",
)
exp10 = Function(
    "exp10",
    "10 to the power x.",
    (22.0,),
    [Input((-4, 4))],
    [Output(lambda: _truth.exp10, lambda m, x, y: LN10 * y, POSITIVE, monotonic=REALS)],
    [lambda s: _kernels.recipes(s, "10"), lambda s: _tolerant.recipes(s, "10")],
    reduced_by="log10(2)",
    formula=lambda: _rounded.exp10,
    outgrows_integers=True,
)
expm1 = Function(
    "expm1",
    "exp(x) - 1, accurate near zero.",
    ([1e-20],),
    [Input((-10, 10))],
    [Output(lambda: _truth.expm1, lambda m, x, y: m.exp(x), (-1.0, math.inf), monotonic=REALS)],
    [lambda s: _kernels.less_one_recipes(s, "e"), lambda s: _tolerant.expm1_recipes(s)],
    reduced_by="log(2)",
    formula=lambda: _rounded.expm1,
    outgrows_integers=True,
)
exp2m1 = Function(
    "exp2m1",
    "2**x - 1, accurate near zero.",
    ([1e-20, 10.0],),
    [Input((-14, 14))],
    [Output(lambda: _truth.exp2m1, lambda m, x, y: LN2 * m.exp2(x), (-1.0, math.inf), monotonic=REALS)],
    [lambda s: _kernels.less_one_recipes(s, "2")],
    reduced_by=None,
    formula=lambda: _rounded.exp2m1,
    outgrows_integers=True,
)
exp10m1 = Function(
    "exp10m1",
    "10**x - 1, accurate near zero.",
    ([1e-20, 3.0],),
    [Input((-4, 4))],
    [Output(lambda: _truth.exp10m1, lambda m, x, y: LN10 * m.exp10(x), (-1.0, math.inf), monotonic=REALS)],
    [lambda s: _kernels.less_one_recipes(s, "10")],
    reduced_by="log10(2)",
    formula=lambda: _rounded.exp10m1,
    outgrows_integers=True,
)

FAMILY = Family("Exponential", 50, [exp, exp2, exp10, expm1, exp2m1, exp10m1])
