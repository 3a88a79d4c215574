"""The records of the functions that keep small probabilities accurate."""

import math
from typing import Any

from nolibm._math.functions.record import POSITIVE, REALS, Input, Output, family
from nolibm._math.functions.special import by_cases, special

_NEGATIVE = (-math.inf, 0.0)


def _erfcx_slope(m: Any, x: Any, y: Any) -> Any:
    """The closed form loses a factor 2 x**2. From 3 on, Laplace's continued fraction gives the slope over -2 erfcx."""

    def by_fraction(t: Any) -> Any:
        fraction = 0
        for k in range(36, 0, -1):
            fraction = (k / 2) / (t + fraction)
        return -2 * fraction * m.erfcx(t)

    return by_cases(m, x < 3, x, lambda t: 2 * t * m.erfcx(t) - 2 / math.sqrt(math.pi), by_fraction, 3)


def _log_ndtr_slope(m: Any, x: Any, y: Any) -> Any:
    def lower(t: Any) -> Any:
        return math.sqrt(2 / math.pi) / m.erfcx(t * -math.sqrt(0.5))

    return by_cases(m, x < 0, x, lower, lambda t: m.exp(-0.5 * t * t) / (math.sqrt(math.tau) * m.ndtr(t)), 0)


erfcx = special(
    "erfcx",
    "exp(x**2) * erfc(x), which does not underflow.",
    [1.0, 1e300],
    Input((-3, 10)),
    Output(_erfcx_slope, POSITIVE, monotonic=REALS),
    {"torch": "special.erfcx", "mkl": "Erfcx"},
    large_integers=True,
    outgrows_integers=True,
)
log_ndtr = special(
    "log_ndtr",
    "The logarithm of ndtr, accurate in both tails.",
    [-100.0, 10.0],
    Input((-10, 5)),
    Output(_log_ndtr_slope, _NEGATIVE, monotonic=REALS),
    {"torch": "special.log_ndtr", "jax": "log_ndtr"},
    large_integers=True,
)
logit = special(
    "logit",
    "log(x / (1 - x)), the inverse of sigmoid.",
    [0.25, 0.5],
    Input((0.001, 0.999), (0.0, 1.0)),
    Output(lambda m, x, y: 1 / (x * (1 - x)), monotonic=(0.0, 1.0), cancels=True),
    {"jax": "logit"},
)
log_expit = special(
    "log_expit",
    "The logarithm of sigmoid, which is -softplus(-x).",
    [-1000.0, 100.0],
    Input((-6, 6)),
    Output(lambda m, x, y: m.sigmoid(-x), _NEGATIVE, monotonic=REALS),
)

FAMILY = family(__name__, "Probability", 142, [erfcx, log_ndtr, logit, log_expit])
