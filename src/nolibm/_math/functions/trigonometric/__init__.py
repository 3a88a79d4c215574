"""The records of sin, cos, tan and sincos."""

from nolibm._math.functions.record import UNIT, Function, Input, Output, family
from nolibm._math.functions.standard import ANGLES, Standard

_ANGLE = [Input((-100, 100))]
_NEAR_QUARTER = 1.57  # just under pi/2

sin = Function(
    "sin",
    "The sine of an angle in radians.",
    (1e22,),
    _ANGLE,
    [Output(lambda m, x, y: m.cos(x), UNIT, monotonic=(-_NEAR_QUARTER, _NEAR_QUARTER), symmetry="odd", cancels=True)],
    reduced_by="pi",
    libm=Standard(ANGLES, "x"),
    proofs=("standard", "minimal", "slow path"),
    large_integers=True,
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
            lambda m, x, y: -m.sin(x),
            UNIT,
            monotonic=(-_NEAR_QUARTER, 0.0, _NEAR_QUARTER),
            symmetry="even",
            cancels=True,
        )
    ],
    reduced_by="pi",
    libm=Standard(ANGLES, "1"),
    proofs=("standard", "slow path"),
    large_integers=True,
    needs_every_digit=(0,),
    tinygrad="SIN",
)
tan = Function(
    "tan",
    "The tangent of an angle in radians.",
    ([0.0, 1.0],),
    _ANGLE,
    [Output(lambda m, x, y: 1 + y * y, symmetry="odd", cancels=True)],
    reduced_by="pi",
    libm=Standard(ANGLES, "x"),
    large_integers=True,
    needs_every_digit=(0,),
    tinygrad="SIN",
)
sincos = Function(
    "sincos",
    "The pair of sine and cosine, from one range reduction.",
    (0.0,),
    _ANGLE,
    [sin.outputs[0]._replace(name="sin"), cos.outputs[0]._replace(name="cos")],
    reduced_by="pi",
    libm=Standard(ANGLES),
    proofs=("standard",),
    large_integers=True,
    needs_every_digit=(0,),
    called={"mkl": "SinCos"},
)

FAMILY = family(__name__, "Trigonometric", 10, [sin, cos, tan, sincos])
