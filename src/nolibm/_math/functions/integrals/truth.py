"""True values, from Arb. A wide function is a power and an exponential, times a factor that varies slowly."""

import math
from functools import partial
from typing import Any

import numpy as np

from nolibm._core.formats import Array
from nolibm._math.oracle import by_arb
from nolibm._math.special_oracle import by_sign, tabulated, with_limits

_VANISHED = 2000  # beyond it, an exponential integral is far outside every format's range


def ellipk_ball(m: Any) -> Any:
    return m.pi() / (2 * (1 - m).sqrt().agm(1))


def ellipe_ball(m: Any) -> Any:
    from flint import acb

    return acb(m).elliptic_e().real


def _expi(x: Any) -> Any:
    return by_arb(lambda x: x.ei(), max(-_VANISHED, min(x, _VANISHED)))


def _exp1(x: Any) -> Any:
    return by_arb(lambda x: -(-x).ei(), min(x, _VANISHED))


_falling = tabulated(lambda t: -(-t).ei() * t.exp() * (1 + t))
_rising = tabulated(lambda t: t.ei() * (-t).exp() * (1 + t))
_slow_k = tabulated(lambda t: ellipk_ball(1 - t) * (1 + t).sqrt())
_slow_e = tabulated(lambda t: ellipe_ball(1 - t) / (1 + t).sqrt())


def _wide_exp1(t: Array) -> Array:
    return np.asarray(_falling(t) / (1 + t) * np.exp(-t))


def _wide_expi(x: Array) -> Array:
    return by_sign(x, lambda t: _rising(t) / (1 + t) * np.exp(t), lambda t: -_wide_exp1(t))


exp1 = with_limits(_exp1, _wide_exp1, {0: math.inf, math.inf: 0})
expi = with_limits(
    _expi, _wide_expi, {-math.inf: -0.0, 0: -math.inf, math.inf: math.inf}, scale=lambda x: np.where(x > 0, 1.0, 0)
)
ellipk = with_limits(
    partial(by_arb, ellipk_ball), lambda m: _slow_k(1 - m) / np.sqrt(2 - m), {-math.inf: 0, 1: math.inf}
)
ellipe = with_limits(
    partial(by_arb, ellipe_ball), lambda m: _slow_e(1 - m) * np.sqrt(2 - m), {-math.inf: math.inf, 1: 1}
)
