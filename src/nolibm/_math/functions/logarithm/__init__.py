"""log, log2 and log10, and each of 1 + x."""

import math
from typing import TYPE_CHECKING

from nolibm._math.functions.record import LN2, LN10, POSITIVE, REALS, Family, Function, Input, Output, late

if TYPE_CHECKING:
    from nolibm._math.functions.logarithm import kernels as _kernels
    from nolibm._math.functions.logarithm import rounded as _rounded
    from nolibm._math.functions.logarithm import tolerant as _tolerant
    from nolibm._math.functions.logarithm import truth as _truth
else:
    _kernels, _rounded, _tolerant, _truth = late(__name__, "kernels", "rounded", "tolerant", "truth")

_POSITIVE = [Input((-14, 14), POSITIVE, logarithmic=True)]
_ABOVE_MINUS_ONE = [Input((-14, 14), (-1.0, math.inf), logarithmic=True)]

log = Function(
    "log",
    "The natural logarithm.",
    ([1.0, 2.0],),
    _POSITIVE,
    [Output(lambda: _truth.log, lambda m, x, y: 1 / x, monotonic=REALS, cancels=True)],
    [lambda s: _kernels.recipes(s, "e"), lambda s: _rounded.recipes(s, "e"), lambda s: _tolerant.recipes(s, "e")],
    reduced_by=None,
    large_integers=lambda: _rounded.log_of_integers,
    called={"mkl": "Ln"},
    tinygrad="LOG2",
)
log2 = Function(
    "log2",
    "The logarithm to base 2.",
    (5e-324,),
    _POSITIVE,
    [Output(lambda: _truth.log2, lambda m, x, y: 1 / LN2 / x, monotonic=REALS, cancels=True)],
    [lambda s: _kernels.recipes(s, "2"), lambda s: _rounded.recipes(s, "2"), lambda s: _tolerant.recipes(s, "2")],
    reduced_by=None,
    large_integers=lambda: _rounded.log2_of_integers,
    tinygrad="LOG2",
)
log10 = Function(
    "log10",
    "The logarithm to base 10.",
    (1000.0,),
    _POSITIVE,
    [Output(lambda: _truth.log10, lambda m, x, y: 1 / LN10 / x, monotonic=REALS, cancels=True)],
    [lambda s: _kernels.recipes(s, "10"), lambda s: _tolerant.recipes(s, "10")],
    reduced_by=None,
    formula=lambda: _rounded.log10,
    large_integers=lambda: _rounded.log10_of_integers,
    tinygrad="LOG2",
)
log1p = Function(
    "log1p",
    "log(1 + x), accurate near zero.",
    ([1e-20],),
    _ABOVE_MINUS_ONE,
    [Output(lambda: _truth.log1p, lambda m, x, y: 1 / (1 + x), monotonic=REALS)],
    [lambda s: _kernels.recipes(s, "1+"), lambda s: _tolerant.recipes(s, "1+")],
    reduced_by=None,
    formula=lambda: _rounded.log1p,
    large_integers=lambda: _rounded.log1p_of_integers,
)
log2p1 = Function(
    "log2p1",
    "log2(1 + x), accurate near zero.",
    ([1e-20, 7.0],),
    _ABOVE_MINUS_ONE,
    [Output(lambda: _truth.log2p1, lambda m, x, y: 1 / LN2 / (1 + x), monotonic=REALS)],
    [lambda s: _kernels.one_plus_recipes(s, "2")],
    reduced_by=None,
    formula=lambda: _rounded.log2p1,
    large_integers=lambda: _rounded.log2p1_of_integers,
)
log10p1 = Function(
    "log10p1",
    "log10(1 + x), accurate near zero.",
    ([1e-20, 999.0],),
    _ABOVE_MINUS_ONE,
    [Output(lambda: _truth.log10p1, lambda m, x, y: 1 / LN10 / (1 + x), monotonic=REALS)],
    [lambda s: _kernels.one_plus_recipes(s, "10")],
    reduced_by=None,
    formula=lambda: _rounded.log10p1,
    large_integers=lambda: _rounded.log10p1_of_integers,
)

FAMILY = Family("Logarithmic", 60, [log, log2, log10, log1p, log2p1, log10p1])
