"""The records of atan and atan2, in radians and in half turns."""

import math
from functools import partial
from typing import Any

from nolibm._math.functions.record import REALS, UNIT, Function, Input, Output, family
from nolibm._math.functions.standard import Reach, Standard

_COORDINATE = Input((-10, 10))
# The ratio of the two arguments is cubed, and at 3.5 ULP raised to the fourth power.
_SIDE, _SHORT_SIDE = (Reach((2.0**-bits, 2.0**-120), (2.0**bits, 2.0**120)) for bits in (20, 14))
_OF_TWO_SIDES = Standard((_SIDE, _SIDE), loose_reaches=(_SHORT_SIDE, _SHORT_SIDE))


def _slopes(m: Any, y: Any, x: Any, angle: Any) -> tuple[Any, Any]:
    """The coordinates are scaled, so that their squares neither overflow nor vanish.

    At the origin and at infinity both are 0.
    """
    scale = m.held(m.where(abs(x) > abs(y), abs(x), abs(y)))
    u, v, flat = x / scale, y / scale, (scale == 0) | (scale == math.inf)
    return m.where(flat, 0, u / (u * u + v * v) / scale), m.where(flat, 0, -v / (u * u + v * v) / scale)


_of_slope = partial(Function, inputs=[_COORDINATE], reduced_by=None, proofs=("standard",))
_of_point = partial(_of_slope, inputs=[_COORDINATE, _COORDINATE], libm=_OF_TWO_SIDES, large_integers=True)

atan = _of_slope(
    "atan",
    "The inverse tangent, from -pi/2 to pi/2.",
    ([1.0],),
    outputs=[
        Output(
            lambda m, x, y: 1 / (1 + x * x),
            (-math.pi / 2, math.pi / 2),
            lambda m, x, y, d: -2 * m.times(x, d) * d,
            monotonic=REALS,
            symmetry="odd",
        )
    ],
    libm=Standard(tiny="x"),
    aliases=("arctan",),
    tinygrad="always",
)
atan2 = _of_point(
    "atan2",
    "The angle of the point (x2, x1), from -pi to pi.",
    ([0.0, -0.0], -1.0),
    outputs=[Output(_slopes, (-math.pi, math.pi), symmetry="odd")],
    aliases=("arctan2",),
)
atanpi = _of_slope(
    "atanpi",
    "atan(x) / pi, from -1/2 to 1/2.",
    ([1.0],),
    outputs=[
        Output(
            lambda m, x, y: 1 / math.pi / (1 + x * x),
            (-0.5, 0.5),
            lambda m, x, y, d: -math.tau * m.times(x, d) * d,
            monotonic=REALS,
            symmetry="odd",
        )
    ],
    libm=Standard(tiny="zero"),
    called={"torch": ""},
)
atan2pi = _of_point(
    "atan2pi",
    "atan2(x1, x2) / pi, from -1 to 1.",
    ([1.0, -0.0], -1.0),
    outputs=[Output(lambda *values: tuple(d / math.pi for d in _slopes(*values)), UNIT, symmetry="odd")],
    called={"torch": ""},
)

FAMILY = family(__name__, "Inverse trigonometric", 40, [atan, atan2, atanpi, atan2pi])
