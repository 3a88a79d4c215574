"""erf."""

from typing import TYPE_CHECKING

from nolibm._math.functions.record import REALS, UNIT, Family, Function, Input, Output, late

if TYPE_CHECKING:
    from nolibm._math.functions.error_function import kernels as _kernels
    from nolibm._math.functions.error_function import rounded as _rounded
    from nolibm._math.functions.error_function import truth as _truth
else:
    _kernels, _rounded, _truth = late(__name__, "kernels", "rounded", "truth")

_SLOPE = 1.1283791670955126  # 2 / sqrt(pi)

erf = Function(
    "erf",
    "The error function.",
    ([1.0],),
    [Input((-4, 4))],
    [
        Output(
            lambda: _truth.erf,
            lambda m, x, y: _SLOPE * m.exp(-x * x),
            UNIT,
            lambda m, x, y, d: -2 * m.times(x, d),
            monotonic=REALS,
            symmetry="odd",
        )
    ],
    [lambda s: _kernels.recipes(s), lambda s: _kernels.tolerant_recipes(s)],
    reduced_by=None,
    formula=lambda: _rounded.erf,
    tinygrad="always",
)

FAMILY = Family("Hyperbolic and related", 90, [erf])
