"""True values, from MPFR. The wide functions use J + i Y = h(x) exp(i x) / sqrt(x), where h varies slowly."""

import math
from collections.abc import Callable
from typing import Any, Literal

import gmpy2
import numpy as np

from nolibm._core.formats import Array
from nolibm._math.oracle import Oracle, by_arb, wide_pi
from nolibm._math.special_oracle import tabulated, with_limits, with_slope_of_half


def hankel(order: int, t: Any) -> Any:
    """Returns h(t) as a complex ball."""
    from flint import acb

    return acb(t.bessel_j(order), t.bessel_y(order)) * acb(0, -t).exp() * t.sqrt()


def _bessel(
    name: str, near: Callable[[Array], Array], at_zero: float, symmetry: Literal["odd", "even"] | None = None
) -> Oracle:
    """Builds the oracle of a function that `near` gives up to 1."""
    order = int(name[1])
    real, imaginary = tabulated(lambda t: hankel(order, t).real), tabulated(lambda t: hankel(order, t).imag)

    def amplitudes(x: Array) -> tuple[Array, Array]:
        t = abs(x) if symmetry else x
        re, im = real(t) / np.sqrt(t), imaginary(t) / np.sqrt(t)
        of_sine, of_cosine = (-im, re) if name[0] == "j" else (re, im)
        return (of_sine, of_cosine * np.sign(x)) if order else (of_sine * np.sign(x), of_cosine)

    def wide(t: Array) -> Array:
        values, small = np.empty_like(t), t < 1
        of_sine, of_cosine = amplitudes(large := t[~small])
        values[small], values[~small] = near(t[small]), of_sine * np.sin(large) + of_cosine * np.cos(large)
        return values

    def scale(x: Array) -> Array:
        return np.where(abs(x) > 0.5, 1 / np.sqrt(abs(x)), 0)

    return with_limits(
        getattr(gmpy2, name), wide, {0: at_zero, math.inf: 0}, symmetry, scale=scale, amplitudes=amplitudes
    )


def _wide_sinc(t: Array) -> Array:
    r, pi = t - np.rint(t), wide_pi(t)
    half = np.rint(t) / 2
    return np.asarray(np.where(half == np.rint(half), 1, -1) * np.sin(pi * r) / (pi * t) + 0.0)


def _sinc(t: Any) -> Any:
    return gmpy2.mpfr(0) if gmpy2.is_integer(t) else by_arb(lambda t: t.sinc_pi(), t)


_j1_over_t = tabulated(lambda t: t.bessel_j(1) / t)
_y1_times_t = tabulated(lambda t: t.bessel_y(1) * t)

j0 = _bessel("j0", tabulated(lambda t: t.bessel_j(0)), 1, "even")
j1 = with_slope_of_half(_bessel("j1", lambda t: _j1_over_t(t) * t, 0, "odd"), -1)
y0 = _bessel("y0", tabulated(lambda t: t.bessel_y(0)), -math.inf)
y1 = _bessel("y1", lambda t: _y1_times_t(t) / t, -math.inf)
sinc = with_limits(_sinc, _wide_sinc, {0: 1, math.inf: 0}, "even")
