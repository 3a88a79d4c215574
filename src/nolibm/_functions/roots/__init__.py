"""sqrt, rsqrt and cbrt."""

from typing import TYPE_CHECKING

from nolibm._functions.record import POSITIVE, REALS, Family, Function, Input, Output, late

if TYPE_CHECKING:
    from nolibm._functions.roots import kernels as _kernels
    from nolibm._functions.roots import truth as _truth
else:
    _kernels, _truth = late(__name__, "kernels", "truth")

_POSITIVE = [Input((-14, 14), POSITIVE, logarithmic=True)]

sqrt = Function(
    "sqrt",
    "The square root.",
    (2.25,),
    _POSITIVE,
    [Output(lambda: _truth.sqrt, lambda m, x, y: 0.5 / y, POSITIVE, monotonic=REALS)],
    [lambda s: _kernels.sqrt_recipes(s)],
    reduced_by=None,
    tinygrad="SQRT",
)
rsqrt = Function(
    "rsqrt",
    "1 / sqrt(x).",
    (16.0,),
    _POSITIVE,
    [Output(lambda: _truth.rsqrt, lambda m, x, y: -0.5 * y / x, monotonic=REALS)],
    [lambda s: _kernels.rsqrt_recipes(s)],
    reduced_by=None,
    called={"svml": "invsqrt"},
)
cbrt = Function(
    "cbrt",
    "The cube root.",
    (-27.0,),
    [Input((-14, 14), logarithmic=True)],
    [
        Output(
            lambda: _truth.cbrt,
            lambda m, x, y: 1 / (3 * y * y),
            second_derivative=lambda m, x, y, d: -2 / 3 * d / x,
            monotonic=REALS,
            symmetry="odd",
        )
    ],
    [lambda s: _kernels.cbrt_recipes(s)],
    reduced_by=None,
)

FAMILY = Family("Roots", 100, [sqrt, rsqrt, cbrt])
