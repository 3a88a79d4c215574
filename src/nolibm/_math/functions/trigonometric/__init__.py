"""sin, cos, tan and sincos."""

from typing import TYPE_CHECKING

from nolibm._math.functions.record import UNIT, Family, Function, Input, Output, late

if TYPE_CHECKING:
    from nolibm._math.functions.trigonometric import kernels as _kernels
    from nolibm._math.functions.trigonometric import rounded as _rounded
    from nolibm._math.functions.trigonometric import tangent as _tangent
    from nolibm._math.functions.trigonometric import tolerant as _tolerant
    from nolibm._math.functions.trigonometric import truth as _truth
else:
    _kernels, _rounded, _tangent, _tolerant, _truth = late(
        __name__, "kernels", "rounded", "tangent", "tolerant", "truth"
    )

_ANGLE = [Input((-100, 100))]
_NEAR_QUARTER = 1.57  # just under pi/2

sin = Function(
    "sin",
    "The sine of an angle in radians.",
    (1e22,),
    _ANGLE,
    [
        Output(
            lambda: _truth.sin,
            lambda m, x, y: m.cos(x),
            UNIT,
            monotonic=(-_NEAR_QUARTER, _NEAR_QUARTER),
            symmetry="odd",
            cancels=True,
        )
    ],
    [lambda s: _kernels.recipes(s, 0), lambda s: _rounded.recipes(s, 0), lambda s: _tolerant.recipes(s, 0)],
    reduced_by="pi",
    large_integers=lambda: _rounded.sin_of_integers,
    needs_every_digit=(0,),
    tinygrad="SIN",
)
cos = Function(
    "cos",
    "The cosine of an angle in radians.",
    ([0.0, 1e8],),
    _ANGLE,
    [
        Output(
            lambda: _truth.cos,
            lambda m, x, y: -m.sin(x),
            UNIT,
            monotonic=(-_NEAR_QUARTER, 0.0, _NEAR_QUARTER),
            symmetry="even",
            cancels=True,
        )
    ],
    [lambda s: _kernels.recipes(s, 1), lambda s: _rounded.recipes(s, 1), lambda s: _tolerant.recipes(s, 1)],
    reduced_by="pi",
    large_integers=lambda: _rounded.cos_of_integers,
    needs_every_digit=(0,),
    tinygrad="SIN",
)
tan = Function(
    "tan",
    "The tangent of an angle in radians.",
    ([0.0, 1.0],),
    _ANGLE,
    [Output(lambda: _truth.tan, lambda m, x, y: 1 + y * y, symmetry="odd", cancels=True)],
    [lambda s: _tangent.recipes(s)],
    reduced_by="pi",
    formula=lambda: _rounded.tan,
    large_integers=lambda: _rounded.tan_of_integers,
    needs_every_digit=(0,),
    tinygrad="SIN",
)
sincos = Function(
    "sincos",
    "The pair of sine and cosine, from one range reduction.",
    (0.0,),
    _ANGLE,
    [*sin.outputs, *cos.outputs],
    [lambda s: _kernels.pair_recipes(s), lambda s: _rounded.pair_recipes(s)],
    reduced_by="pi",
    large_integers=lambda: _rounded.sincos_of_integers,
    needs_every_digit=(0,),
    called={"mkl": "SinCos"},
)

FAMILY = Family("Trigonometric", 10, [sin, cos, tan, sincos])
