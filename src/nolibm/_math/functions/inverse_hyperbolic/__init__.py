"""asinh, acosh and atanh."""

import math
from typing import TYPE_CHECKING, Any

from nolibm._math.functions.record import POSITIVE, REALS, UNIT, Family, Function, Input, Output, late

if TYPE_CHECKING:
    from nolibm._math.functions.inverse_hyperbolic import kernels as _kernels
    from nolibm._math.functions.inverse_hyperbolic import rounded as _rounded
    from nolibm._math.functions.inverse_hyperbolic import truth as _truth
else:
    _kernels, _rounded, _truth = late(__name__, "kernels", "rounded", "truth")


def _asinh_slope(m: Any, x: Any, y: Any) -> Any:
    """From 2**27 on, the 1 is lost even in float64, and x**2 might overflow."""
    return m.where(abs(x) < 2.0**27, m.rsqrt(1 + x * x), 1 / abs(x))


def _bend(m: Any, x: Any, y: Any, d: Any) -> Any:
    """Of asinh and acosh alike."""
    return -m.times(x, d) * d * d


asinh = Function(
    "asinh",
    "The inverse hyperbolic sine.",
    ([1e-20, 1e300],),
    [Input((-100, 100))],
    [Output(lambda: _truth.asinh, _asinh_slope, second_derivative=_bend, monotonic=REALS, symmetry="odd")],
    [lambda s: _kernels.recipes(s, _kernels.asinh, _kernels.Fits.narrower)],
    reduced_by=None,
    formula=lambda: _rounded.asinh,
    large_integers=lambda: _rounded.asinh_of_integers,
    aliases=("arcsinh",),
    tinygrad="LOG2",
)
acosh = Function(
    "acosh",
    "The inverse hyperbolic cosine, for x from 1 up.",
    ([1.0, 2.0],),
    [Input((1, 100), (1.0, math.inf))],
    [
        Output(
            lambda: _truth.acosh,
            lambda m, x, y: m.rsqrt(x - 1) * m.rsqrt(x + 1),
            POSITIVE,
            second_derivative=_bend,
            monotonic=REALS,
            cancels=True,
        )
    ],
    [lambda s: _kernels.recipes(s, _kernels.acosh, _kernels.Fits.narrower, _kernels.acosh_plainly)],
    reduced_by=None,
    formula=lambda: _rounded.acosh,
    large_integers=lambda: _rounded.acosh_of_integers,
    aliases=("arccosh",),
    tinygrad="LOG2",
)
atanh = Function(
    "atanh",
    "The inverse hyperbolic tangent, for x from -1 to 1.",
    ([0.5, -1.0],),
    [Input((-0.999, 0.999), UNIT)],
    [
        Output(
            lambda: _truth.atanh,
            lambda m, x, y: 1 / ((1 - x) * (1 + x)),
            second_derivative=lambda m, x, y, d: 2 * x * d * d,
            monotonic=REALS,
            symmetry="odd",
        )
    ],
    [lambda s: _kernels.recipes(s, _kernels.atanh, _kernels.Fits.wider, _kernels.atanh_plainly)],
    reduced_by=None,
    formula=lambda: _rounded.atanh,
    aliases=("arctanh",),
    tinygrad="LOG2",
)

FAMILY = Family("Inverse hyperbolic", 85, [asinh, acosh, atanh])
