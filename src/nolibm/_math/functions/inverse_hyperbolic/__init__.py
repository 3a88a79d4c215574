"""The records of asinh, acosh and atanh."""

import math
from functools import partial
from typing import Any

from nolibm._math.functions.record import POSITIVE, REALS, UNIT, Function, Input, Output, family
from nolibm._math.functions.standard import Reach, Standard, up_to


def _asinh_slope(m: Any, x: Any, y: Any) -> Any:
    """From 2**27 on, the 1 is lost even in float64, and x**2 might overflow."""
    return m.where(abs(x) < 2.0**27, m.rsqrt(1 + x * x), 1 / abs(x))


def _curvature(m: Any, x: Any, y: Any, d: Any) -> Any:
    """asinh and acosh have the same formula for the second derivative."""
    return -m.times(x, d) * d * d


_inverse = partial(Function, reduced_by=None, proofs=("standard",), tinygrad="LOG2")

asinh = _inverse(
    "asinh",
    "The inverse hyperbolic sine.",
    ([1e-20, 1e300],),
    [Input((-100, 100))],
    [Output(_asinh_slope, second_derivative=_curvature, monotonic=REALS, symmetry="odd")],
    libm=Standard(tiny="x", single_stage=2.0**20),
    large_integers=True,
    aliases=("arcsinh",),
)
acosh = _inverse(
    "acosh",
    "The inverse hyperbolic cosine, for x from 1 up.",
    ([1.0, 2.0],),
    [Input((1, 100), (1.0, math.inf))],
    [
        Output(
            lambda m, x, y: m.rsqrt(x - 1) * m.rsqrt(x + 1),
            POSITIVE,
            second_derivative=_curvature,
            monotonic=REALS,
            cancels=True,
        )
    ],
    libm=Standard((Reach(least=(1 + 2.0**-20, 1 + 2.0**-20), floor=0),), traits=("EXACT_ZEROS",), single_stage=2.0**20),
    large_integers=True,
    aliases=("arccosh",),
)
atanh = _inverse(
    "atanh",
    "The inverse hyperbolic tangent, for x from -1 to 1.",
    ([0.5, -1.0],),
    [Input((-0.999, 0.999), UNIT)],
    [
        Output(
            lambda m, x, y: 1 / ((1 - x) * (1 + x)),
            second_derivative=lambda m, x, y, d: 2 * x * d * d,
            monotonic=REALS,
            symmetry="odd",
        )
    ],
    libm=Standard(up_to(1, 1), "x", ("POLES",)),
    aliases=("arctanh",),
)

FAMILY = family(__name__, "Inverse hyperbolic", 85, [asinh, acosh, atanh])
