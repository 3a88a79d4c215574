"""The records of the exponential integrals and of the complete elliptic integrals."""

import math
from typing import Any

from nolibm._math.functions.record import POSITIVE, Input, Output, family
from nolibm._math.functions.special import by_cases, polynomial, special

_UP_TO_ONE = (-math.inf, 1.0)
# Near 0, the closed forms of the elliptic integrals' derivatives cancel, and these series serve.
_ELLIPK = [math.pi / 2 * (math.comb(2 * k, k) / 4**k) ** 2 for k in range(32)]
_ELLIPK_SLOPE = [k * term for k, term in enumerate(_ELLIPK)][1:]
_ELLIPE_SLOPE = [k * term / (1 - 2 * k) for k, term in enumerate(_ELLIPK)][1:]


def _ellipk_slope(m: Any, x: Any, y: Any) -> Any:
    def closed_form(t: Any) -> Any:
        return (m.ellipe(t) / (1 - t) - m.ellipk(t)) / t / 2

    slope = by_cases(m, abs(x) < 0.25, x, lambda t: polynomial(t, _ELLIPK_SLOPE), closed_form, 0.25)
    return m.where(x == 1, math.inf, m.where(x == -math.inf, 0, slope))


def _ellipe_slope(m: Any, x: Any, y: Any) -> Any:
    def closed_form(t: Any) -> Any:
        return (m.ellipe(t) - m.ellipk(t)) / t / 2

    slope = by_cases(m, abs(x) < 0.25, x, lambda t: polynomial(t, _ELLIPE_SLOPE), closed_form, 0.25)
    return m.where(x == -math.inf, 0, slope)


exp1 = special(
    "exp1",
    "The exponential integral E1: that of exp(-t) / t from x to infinity.",
    [1.0, 700.0],
    Input((0.01, 12), POSITIVE),
    Output(lambda m, x, y: -m.exp(-x) / abs(x), POSITIVE, monotonic=POSITIVE),
    {"jax": "exp1", "mkl": "ExpInt1"},
)
expi = special(
    "expi",
    "The exponential integral Ei: the principal value of that of exp(t) / t up to x.",
    [-1.0, 0.3725074107813666],
    Input((-12, 12)),
    Output(lambda m, x, y: m.where(x == math.inf, x, m.exp(x) / x), cancels=True),
    {"jax": "expi"},
    outgrows_integers=True,
)
ellipk = special(
    "ellipk",
    "The complete elliptic integral of the first kind, where x is the square of the modulus.",
    [0.5, -1.0],
    Input((0, 0.99), _UP_TO_ONE),
    Output(_ellipk_slope, POSITIVE, monotonic=_UP_TO_ONE),
    large_integers=True,
)
ellipe = special(
    "ellipe",
    "The complete elliptic integral of the second kind, where x is the square of the modulus.",
    [0.5, 1.0],
    Input((0, 1), _UP_TO_ONE),
    Output(_ellipe_slope, (1.0, math.inf), monotonic=_UP_TO_ONE),
    large_integers=True,
)

FAMILY = family(__name__, "Integrals", 154, [exp1, expi, ellipk, ellipe])
