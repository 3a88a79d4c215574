"""atan and atan2, in radians and in half turns."""

import math
from typing import TYPE_CHECKING, Any

from nolibm._math.functions.record import REALS, UNIT, Family, Function, Input, Output, late

if TYPE_CHECKING:
    from nolibm._math.functions.arctangent import half_turns as _half_turns
    from nolibm._math.functions.arctangent import kernels as _kernels
    from nolibm._math.functions.arctangent import rounded as _rounded
    from nolibm._math.functions.arctangent import truth as _truth
else:
    _half_turns, _kernels, _rounded, _truth = late(__name__, "half_turns", "kernels", "rounded", "truth")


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
    formula=lambda: _rounded.atan,
    aliases=("arctan",),
    tinygrad="always",
)
atan2 = Function(
    "atan2",
    "The angle of the point (x2, x1), from -pi to pi.",
    ([0.0, -0.0], -1.0),
    [Input((-10, 10)), Input((-10, 10))],
    [Output(lambda: _truth.atan2, _slopes, (-math.pi, math.pi), symmetry="odd")],
    [lambda s: _kernels.atan2_recipes(s)],
    reduced_by=None,
    formula=lambda: _rounded.atan2,
    large_integers=lambda: _rounded.atan2_of_integers,
    aliases=("arctan2",),
)
atanpi = Function(
    "atanpi",
    "atan(x) / pi, from -1/2 to 1/2.",
    ([1.0],),
    [Input((-10, 10))],
    [
        Output(
            lambda: _truth.atanpi,
            lambda m, x, y: 1 / math.pi / (1 + x * x),
            (-0.5, 0.5),
            lambda m, x, y, d: -math.tau * m.times(x, d) * d,
            monotonic=REALS,
            symmetry="odd",
        )
    ],
    [lambda s: _half_turns.recipes(s, _kernels.atan)],
    reduced_by=None,
    formula=lambda: _rounded.atanpi,
)
atan2pi = Function(
    "atan2pi",
    "atan2(x1, x2) / pi, from -1 to 1.",
    ([1.0, -0.0], -1.0),
    [Input((-10, 10)), Input((-10, 10))],
    [
        Output(
            lambda: _truth.atan2pi, lambda *values: tuple(d / math.pi for d in _slopes(*values)), UNIT, symmetry="odd"
        )
    ],
    [lambda s: _half_turns.recipes(s, _kernels.atan2)],
    reduced_by=None,
    formula=lambda: _rounded.atan2pi,
    large_integers=lambda: _rounded.atan2pi_of_integers,
)

FAMILY = Family("Inverse trigonometric", 40, [atan, atan2, atanpi, atan2pi])
