"""True values, from Arb. A wide function is a power and an exponential, times a factor that varies slowly."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np

from nolibm._core.formats import Array
from nolibm._math.oracle import Oracle, by_arb
from nolibm._math.special_oracle import tabulated, with_limits, with_slope_of_half

_VANISHED = 2000  # beyond it, an unscaled function is far outside every format's range


def first_kind(order: int, t: Any, scaled: bool = True) -> Any:
    return t.bessel_i(order, scaled=scaled)


def second_kind(order: int, t: Any, scaled: bool = True) -> Any:
    return t.bessel_k(order, scaled=scaled)


def _pair(
    ball: Callable[..., Any], power: int, sign: int, at_zero: float, symmetry: Literal["odd", "even"] | None = None
) -> tuple[Oracle, Oracle]:
    """Returns the oracles of ball(t) exp(sign t) and of the scaled function ball(t), which goes as t**power near 0."""
    slow = tabulated(lambda t: ball(t) * (1 + t).sqrt() * (1 + 1 / t) ** power)

    def wide_scaled(t: Array) -> Array:
        return np.asarray(slow(t) / np.sqrt(1 + t) * (t / (1 + t)) ** power)

    def exact(t: Any) -> Any:
        return by_arb(partial(ball, scaled=False), min(t, _VANISHED))

    def wide(t: Array) -> Array:
        return np.asarray(wide_scaled(t) * np.exp(sign * t))

    unscaled = with_limits(exact, wide, {0: at_zero, math.inf: math.inf if sign > 0 else 0}, symmetry)
    return unscaled, with_limits(partial(by_arb, ball), wide_scaled, {0: at_zero, math.inf: 0}, symmetry)


i0, i0e = _pair(partial(first_kind, 0), 0, 1, 1, "even")
i1, i1e = _pair(partial(first_kind, 1), 1, 1, 0, "odd")
i1, i1e = with_slope_of_half(i1, 1), with_slope_of_half(i1e, -1)
k0, k0e = _pair(partial(second_kind, 0), 0, -1, math.inf)
k1, k1e = _pair(partial(second_kind, 1), -1, -1, math.inf)
