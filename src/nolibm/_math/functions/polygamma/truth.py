"""True values, from MPFR for digamma and from Arb for trigamma. The wide functions reflect a negative argument."""

import math
from typing import Any

import gmpy2
import numpy as np

from nolibm._core.formats import Array
from nolibm._math.oracle import Oracle, by_arb, wide_pi
from nolibm._math.special_oracle import by_sign, tabulated, with_limits


def trigamma_ball(x: Any) -> Any:
    return x.pi() ** 2 / x.sin_pi() ** 2 - trigamma_ball(1 - x) if x < 0 else type(x)(2).zeta(x)


_shifted_digamma = tabulated(lambda t: (1 + t).digamma())
_shifted_trigamma = tabulated(lambda t: trigamma_ball(1 + t) * (1 + t))


def _angle(t: Array) -> Array:
    return np.asarray(wide_pi(t) * (t - np.rint(t)))


def _wide_digamma(x: Array) -> Array:
    def reflected(t: Array) -> Array:
        return np.where(t == np.rint(t), np.nan, _shifted_digamma(t) + wide_pi(t) / np.tan(_angle(t)))

    values = by_sign(x, lambda t: _shifted_digamma(t) - 1 / t, reflected)
    return np.where(x == 0, -1 / x, np.where(x == np.inf, x, values))


def _wide_trigamma(x: Array) -> Array:
    def shifted(t: Array) -> Array:
        return np.asarray(_shifted_trigamma(t) / (1 + t))

    return by_sign(x, lambda t: shifted(t) + 1 / t / t, lambda t: (wide_pi(t) / np.sin(_angle(t))) ** 2 - shifted(t))


def _trigamma(x: Any) -> Any:
    return gmpy2.inf() if x < 0 and gmpy2.is_integer(x) else by_arb(trigamma_ball, x)


digamma = Oracle(gmpy2.digamma, _wide_digamma, scale=lambda x: 2 + np.log1p(abs(x)))
trigamma = with_limits(_trigamma, _wide_trigamma, {-math.inf: math.inf, 0: math.inf, math.inf: 0})
