"""asin and acos, in radians and in half turns."""

import math
from typing import TYPE_CHECKING, Any

from nolibm._math.functions.record import REALS, UNIT, Family, Function, Input, Output, late

if TYPE_CHECKING:
    from nolibm._math.functions.arcsine import kernels as _kernels
    from nolibm._math.functions.arcsine import rounded as _rounded
    from nolibm._math.functions.arcsine import truth as _truth
else:
    _kernels, _rounded, _truth = late(__name__, "kernels", "rounded", "truth")


def _slope(m: Any, x: Any, y: Any) -> Any:
    return m.rsqrt((1 - x) * (1 + x))


def _bend(m: Any, x: Any, y: Any, d: Any) -> Any:
    return x * d * d * d


def _bend_in_half_turns(m: Any, x: Any, y: Any, d: Any) -> Any:
    return math.pi**2 * _bend(m, x, y, d)


# In a range, a float64 multiple of pi lies below the true one, and rounds to every format as the true one does.
asin = Function(
    "asin",
    "The inverse sine, from -pi/2 to pi/2.",
    ([0.5, 2.0],),
    [Input((-1, 1), UNIT)],
    [Output(lambda: _truth.asin, _slope, (-math.pi / 2, math.pi / 2), _bend, monotonic=REALS, symmetry="odd")],
    [lambda s: _kernels.recipes(s, _kernels.asin)],
    reduced_by=None,
    formula=lambda: _rounded.asin,
    aliases=("arcsin",),
    tinygrad="always",
)
acos = Function(
    "acos",
    "The inverse cosine, from 0 to pi.",
    ([1.0, -1.0],),
    [Input((-1, 1), UNIT)],
    [Output(lambda: _truth.acos, lambda m, x, y: -_slope(m, x, y), (0.0, math.pi), _bend, REALS, cancels=True)],
    [lambda s: _kernels.recipes(s, _kernels.acos)],
    reduced_by=None,
    formula=lambda: _rounded.acos,
    aliases=("arccos",),
    tinygrad="always",
)
asinpi = Function(
    "asinpi",
    "asin(x) / pi, from -1/2 to 1/2.",
    ([0.5, 1.0],),
    [Input((-1, 1), UNIT)],
    [
        Output(
            lambda: _truth.asinpi,
            lambda m, x, y: _slope(m, x, y) / math.pi,
            (-0.5, 0.5),
            _bend_in_half_turns,
            REALS,
            "odd",
        )
    ],
    [lambda s: _kernels.half_turn_recipes(s, _kernels.asinpi, _kernels.asin)],
    reduced_by=None,
    formula=lambda: _rounded.asinpi,
)
acospi = Function(
    "acospi",
    "acos(x) / pi, from 0 to 1.",
    ([0.0, -1.0],),
    [Input((-1, 1), UNIT)],
    [
        Output(
            lambda: _truth.acospi,
            lambda m, x, y: -_slope(m, x, y) / math.pi,
            (0.0, 1.0),
            _bend_in_half_turns,
            REALS,
            cancels=True,
        )
    ],
    [lambda s: _kernels.half_turn_recipes(s, _kernels.acospi, _kernels.acos)],
    reduced_by=None,
    formula=lambda: _rounded.acospi,
)

FAMILY = Family("Inverse trigonometric", 30, [asin, acos, asinpi, acospi])
