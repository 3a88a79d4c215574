"""True values, from Arb and from the oracle of softplus."""

import math
from typing import Any

import gmpy2
import numpy as np

from nolibm._core.formats import Array
from nolibm._math.functions.tails.truth import softplus
from nolibm._math.oracle import Oracle, by_arb, wide_product
from nolibm._math.special_oracle import by_sign, tabulated, with_limits

_VANISHED = 100  # beyond it, exp(x**2 / 2) is far outside every format's range


def erfcx_ball(x: Any) -> Any:
    """For a large x, Tricomi's function gives it without an exponential."""
    return (x * x).hypgeom_u(0.5, 0.5) / x.pi().sqrt() if x > _VANISHED else (x * x).exp() * x.erfc()


def log_ndtr_ball(x: Any) -> Any:
    t = x / type(x)(2).sqrt()
    return (-t.erfc() / 2).log1p() if x > 0 else (erfcx_ball(-t) / 2).log() - x * x / 2


_slow_erfcx = tabulated(lambda t: erfcx_ball(t) * (1 + t))
_slow_tail = tabulated(lambda t: erfcx_ball(t / type(t)(2).sqrt()) / 2 * (1 + t))


def _exp_of_square(t: Array, factor: float) -> Array:
    square, error = wide_product(t, t)
    return np.asarray(np.exp(factor * square) * (1 + factor * np.where(t < _VANISHED, error, 0)))


def _wide_erfcx(x: Array) -> Array:
    def positive(t: Array) -> Array:
        return np.asarray(_slow_erfcx(t) / (1 + t))

    return by_sign(x, positive, lambda t: 2 * _exp_of_square(t, 1) - positive(t))


def _wide_log_ndtr(x: Array) -> Array:
    def tail(t: Array) -> Array:
        return np.where(t == 0, 0.5, _slow_tail(t) / (1 + t))

    return by_sign(x, lambda t: np.log1p(-tail(t) * _exp_of_square(t, -0.5)), lambda t: np.log(tail(t)) - t * (t / 2))


def _wide_logit(x: Array) -> Array:
    t = np.minimum(x, 1 - x)
    return np.asarray(np.copysign(np.log1p(1 - 2 * t) - np.log(2 * t), x - 0.5))


def _log_expit(x: Any) -> Any:
    return gmpy2.set_sign(softplus.exact(gmpy2.set_sign(x, not gmpy2.is_signed(x))), True)


erfcx = with_limits(
    lambda x: by_arb(erfcx_ball, max(x, -_VANISHED)), _wide_erfcx, {-math.inf: math.inf, 0: 1, math.inf: 0}
)
log_ndtr = with_limits(
    lambda x: by_arb(log_ndtr_ball, min(x, _VANISHED)), _wide_log_ndtr, {-math.inf: -math.inf, math.inf: -0.0}
)
logit = with_limits(
    lambda x: by_arb(lambda x: (x / (1 - x)).log(), x), _wide_logit, {0: -math.inf, 0.5: 0, 1: math.inf}
)
log_expit = Oracle(_log_expit, lambda x: np.minimum(x, -0.0) - np.log1p(np.exp(-abs(x))))
