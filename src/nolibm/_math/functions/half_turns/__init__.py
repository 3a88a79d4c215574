"""sinpi, cospi and tanpi."""

import math
from typing import TYPE_CHECKING

from nolibm._math.functions.record import UNIT, Family, Function, Input, Output, late

if TYPE_CHECKING:
    from nolibm._math.functions.half_turns import kernels as _kernels
    from nolibm._math.functions.half_turns import rounded as _rounded
    from nolibm._math.functions.half_turns import tangent as _tangent
    from nolibm._math.functions.half_turns import truth as _truth
else:
    _kernels, _rounded, _tangent, _truth = late(__name__, "kernels", "rounded", "tangent", "truth")

sinpi = Function(
    "sinpi",
    "sin(pi * x), with no rounding of the product.",
    ([0.5, 1.0],),
    [Input((-100, 100))],
    [Output(lambda: _truth.sinpi, lambda m, x, y: math.pi * m.cospi(x), UNIT, symmetry="odd", cancels=True)],
    [lambda s: _kernels.recipes(s, _kernels.sinpi)],
    reduced_by="1",
    formula=lambda: _rounded.sinpi,
)
cospi = Function(
    "cospi",
    "cos(pi * x), with no rounding of the product.",
    ([0.5, 1.0],),
    [Input((-100, 100))],
    [Output(lambda: _truth.cospi, lambda m, x, y: -math.pi * m.sinpi(x), UNIT, symmetry="even", cancels=True)],
    [lambda s: _kernels.recipes(s, _kernels.cospi)],
    reduced_by="1",
    formula=lambda: _rounded.cospi,
    large_integers=lambda: _rounded.negated_if_odd,
    needs_every_digit=(0,),
)
tanpi = Function(
    "tanpi",
    "tan(pi * x), with no rounding of the product.",
    ([0.25, 0.5],),
    [Input((-100, 100))],
    [Output(lambda: _truth.tanpi, lambda m, x, y: math.pi * (1 + y * y), symmetry="odd", cancels=True)],
    [lambda s: _tangent.recipes(s)],
    reduced_by="1",
    formula=lambda: _rounded.tanpi,
    large_integers=lambda: _rounded.negated_if_odd,
    needs_every_digit=(0,),
)

FAMILY = Family("Trigonometric", 20, [sinpi, cospi, tanpi])
