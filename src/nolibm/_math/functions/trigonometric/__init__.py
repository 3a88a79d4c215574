"""The records of sin, cos, tan and sincos."""

from functools import partial

from nolibm._math.functions.record import UNIT, Function, Input, Output, family
from nolibm._math.functions.standard import ANGLES, Standard

_NEAR_QUARTER = 1.57  # just under pi/2

_of_angle = partial(Function, inputs=[Input((-100, 100))], reduced_by="pi", large_integers=True, needs_every_digit=(0,))

sin = _of_angle(
    "sin",
    "The sine of an angle in radians.",
    (1e22,),
    outputs=[
        Output(lambda m, x, y: m.cos(x), UNIT, monotonic=(-_NEAR_QUARTER, _NEAR_QUARTER), symmetry="odd", cancels=True)
    ],
    libm=Standard(ANGLES, "x"),
    proofs=("standard", "minimal"),
    tinygrad="SIN",
)
cos = _of_angle(
    "cos",
    "The cosine of an angle in radians.",
    ([0.0, 1e8],),
    outputs=[
        Output(
            lambda m, x, y: -m.sin(x),
            UNIT,
            monotonic=(-_NEAR_QUARTER, 0.0, _NEAR_QUARTER),
            symmetry="even",
            cancels=True,
        )
    ],
    libm=Standard(ANGLES, "1"),
    proofs=("standard",),
    tinygrad="SIN",
)
tan = _of_angle(
    "tan",
    "The tangent of an angle in radians.",
    ([0.0, 1.0],),
    outputs=[Output(lambda m, x, y: 1 + y * y, symmetry="odd", cancels=True)],
    libm=Standard(ANGLES, "x"),
    proofs=("standard",),
    tinygrad="SIN",
)
sincos = _of_angle(
    "sincos",
    "The pair of sine and cosine, from one range reduction.",
    (0.0,),
    outputs=[sin.outputs[0]._replace(name="sin"), cos.outputs[0]._replace(name="cos")],
    libm=Standard(ANGLES),
    proofs=("standard",),
    called={"mkl": "SinCos", "torch": ""},
)

FAMILY = family(__name__, "Trigonometric", 10, [sin, cos, tan, sincos])
