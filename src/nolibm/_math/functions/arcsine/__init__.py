"""The records of asin and acos, in radians and in half turns."""

import math
from functools import partial
from typing import Any

from nolibm._math.functions.record import REALS, UNIT, Function, Input, Output, family
from nolibm._math.functions.standard import Standard, up_to


def _slope(m: Any, x: Any, y: Any) -> Any:
    return m.rsqrt((1 - x) * (1 + x))


def _curvature(m: Any, x: Any, y: Any, d: Any) -> Any:
    return x * d * d * d


def _curvature_in_half_turns(m: Any, x: Any, y: Any, d: Any) -> Any:
    return math.pi**2 * _curvature(m, x, y, d)


_arcsine = partial(Function, inputs=[Input((-1, 1), UNIT)], reduced_by=None, proofs=("standard",))

# In a range, a float64 multiple of pi lies below the true one, and rounds to every format as the true one does.
asin = _arcsine(
    "asin",
    "The inverse sine, from -pi/2 to pi/2.",
    ([0.5, 2.0],),
    outputs=[Output(_slope, (-math.pi / 2, math.pi / 2), _curvature, monotonic=REALS, symmetry="odd")],
    libm=Standard(up_to(1, 1), "x"),
    aliases=("arcsin",),
    tinygrad="always",
)
acos = _arcsine(
    "acos",
    "The inverse cosine, from 0 to pi.",
    ([1.0, -1.0],),
    outputs=[Output(lambda m, x, y: -_slope(m, x, y), (0.0, math.pi), _curvature, REALS, cancels=True)],
    libm=Standard(up_to(1, 1), traits=("EXACT_ZEROS",)),
    aliases=("arccos",),
    tinygrad="always",
)
asinpi = _arcsine(
    "asinpi",
    "asin(x) / pi, from -1/2 to 1/2.",
    ([0.5, 1.0],),
    outputs=[Output(lambda m, x, y: _slope(m, x, y) / math.pi, (-0.5, 0.5), _curvature_in_half_turns, REALS, "odd")],
    libm=Standard(up_to(1, 1), "zero"),
    called={"torch": ""},
)
acospi = _arcsine(
    "acospi",
    "acos(x) / pi, from 0 to 1.",
    ([0.0, -1.0],),
    outputs=[
        Output(lambda m, x, y: -_slope(m, x, y) / math.pi, (0.0, 1.0), _curvature_in_half_turns, REALS, cancels=True)
    ],
    libm=Standard(up_to(1, 1), traits=("EXACT_ZEROS",)),
    called={"torch": ""},
)

FAMILY = family(__name__, "Inverse trigonometric", 30, [asin, acos, asinpi, acospi])
