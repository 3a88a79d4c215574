"""atan and atan2."""

import math
from typing import TYPE_CHECKING, Any

from nolibm._functions.record import REALS, Family, Function, Input, Output, late

if TYPE_CHECKING:
    from nolibm._functions.arctangent import kernels as _kernels
    from nolibm._functions.arctangent import truth as _truth
else:
    _kernels, _truth = late(__name__, "kernels", "truth")


def _slopes(m: Any, y: Any, x: Any, angle: Any) -> tuple[Any, Any]:
    """Scaled, so that the squares neither overflow nor vanish. At the origin and at infinity both are 0."""
    scale = m.held(m.where(abs(x) > abs(y), abs(x), abs(y)))
    u, v, flat = x / scale, y / scale, (scale == 0) | (scale == math.inf)
    return m.where(flat, 0, u / (u * u + v * v) / scale), m.where(flat, 0, -v / (u * u + v * v) / scale)


atan = Function(
    "atan",
    "The inverse tangent, from -pi/2 to pi/2.",
    ([1.0],),
    [Input((-10, 10))],
    [
        Output(
            lambda: _truth.atan,
            lambda m, x, y: 1 / (1 + x * x),
            (-math.pi / 2, math.pi / 2),
            lambda m, x, y, d: -2 * m.times(x, d) * d,
            monotonic=REALS,
            symmetry="odd",
        )
    ],
    [lambda s: _kernels.atan_recipes(s)],
    reduced_by=None,
    aliases=("arctan",),
)
atan2 = Function(
    "atan2",
    "The angle of the point (x2, x1), from -pi to pi.",
    ([0.0, -0.0], -1.0),
    [Input((-10, 10)), Input((-10, 10))],
    [Output(lambda: _truth.atan2, _slopes, (-math.pi, math.pi), symmetry="odd")],
    [lambda s: _kernels.atan2_recipes(s)],
    reduced_by=None,
    aliases=("arctan2",),
)

FAMILY = Family("Inverse trigonometric", 40, [atan, atan2])
