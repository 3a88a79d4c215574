"""The records of erfinv, ndtri and erfcinv."""

import math
from typing import Any

from nolibm._math.functions.record import REALS, UNIT, Function, Input, Output, family
from nolibm._math.functions.special import special


def _ndtri_slope(m: Any, p: Any, y: Any) -> Any:
    """Returns 1 / density(y). That magnifies the roundings of y and of its square by y**2, so both are made good."""
    square = y * y
    slope = math.sqrt(math.tau) * m.exp(0.5 * square)
    shortfall = m.where(p < 0.5, p, 1 - p) - m.ndtr(-abs(y))
    return slope * m.held(m.where(slope < math.inf, 1 + (0.5 * m.fma(y, y, -square) - shortfall * slope * abs(y)), 1))


erfinv = Function(
    "erfinv",
    "The inverse of erf, for x from -1 to 1.",
    ([0.5, -1.0],),
    [Input((-0.999, 0.999), UNIT)],
    [
        Output(
            lambda m, x, y: math.sqrt(math.pi) / 2 * m.exp(y * y),
            second_derivative=lambda m, x, y, d: 2 * y * d * d,
            monotonic=REALS,
            symmetry="odd",
        )
    ],
    reduced_by=None,
    called={"mkl": "ErfInv"},
)
ndtri = Function(
    "ndtri",
    "The inverse of ndtr: the standard normal quantile of a probability.",
    ([0.975, 5e-324],),
    [Input((0.001, 0.999), (0.0, 1.0))],
    [Output(_ndtri_slope, second_derivative=lambda m, x, y, d: y * d * d, monotonic=REALS, cancels=True)],
    reduced_by=None,
    called={"svml": "cdfnorminv", "mkl": "CdfNormInv", "torch": "special.ndtri"},
)
erfcinv = special(
    "erfcinv",
    "The inverse of erfc.",
    [0.5, 1e-300],
    Input((0.001, 1.999), (0.0, 2.0)),
    Output(lambda m, x, y: -math.sqrt(math.pi) / 2 * m.exp(y * y), monotonic=(0.0, 2.0), cancels=True),
    {"mkl": "ErfcInv", "svml": "erfcinv"},
)

FAMILY = family(__name__, "Inverse error", 120, [erfinv, ndtri, erfcinv])
