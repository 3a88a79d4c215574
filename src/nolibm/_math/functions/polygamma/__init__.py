"""The records of digamma and trigamma."""

import math
from typing import Any

from nolibm._math.functions.record import POSITIVE, Input, Output, family
from nolibm._math.functions.special import polynomial, special

_SHIFT = 12  # from here the series below is good to 2**-53
_SERIES = [1 / 2, -1 / 6, 1 / 6, -3 / 10, 5 / 6, -691 / 210, 35 / 2, -3617 / 30, 43867 / 42]  # (2k + 1) B_2k


def _tetragamma(m: Any, x: Any, y: Any) -> Any:
    """Returns the derivative of trigamma, by a recurrence up to its asymptotic series, and by reflection."""
    negative = x < 0
    t = m.where(negative, 1 - x, x)
    w = 1 / (t + _SHIFT)
    total = w * w * (1 + w * (1 + w * polynomial(w * w, _SERIES)))
    for k in reversed(range(_SHIFT)):
        w = 1 / (t + k)
        total = total + 2 * w * w * w
    turn = m.where(negative, x, 0.5)
    w = math.pi / m.sinpi(turn)
    return -total - 2 * m.cospi(turn) * w * w * w


digamma = special(
    "digamma",
    "The derivative of lgamma.",
    [1.0, -0.5040830082644554],
    Input((-4, 8), logarithmic=True),
    Output(lambda m, x, y: m.trigamma(x), cancels=True),
    {"scipy": "psi", "torch": "digamma", "jax": "digamma"},
)
trigamma = special(
    "trigamma",
    "The derivative of digamma, which SciPy calls polygamma(1, x).",
    [1.0, -0.5],
    Input((-4, 8), logarithmic=True),
    Output(_tetragamma, POSITIVE),
    {"scipy": ""},
    large_integers=True,
)

FAMILY = family(__name__, "Polygamma", 140, [digamma, trigamma])
