"""True values, from MPFR and from NumPy and the C library in a wider type.

A gate such as ndtr or sigmoid is rounded down at every step, so that it stays below 1 and on the right side of 1/2.
"""

import math
from collections.abc import Callable
from typing import Any

import gmpy2
import numpy as np

from nolibm._core.formats import Array
from nolibm._math import oracle
from nolibm._math.functions.hyperbolic.truth import sigmoid_below, wide_sigmoid
from nolibm._math.oracle import Oracle, c_library, formula_context, inexact, wide_constant, wide_product, wide_sum

_CUBIC = gmpy2.mpq(44715, 10**6)
_TINY = 2.0**-100
_HUGE = 2.0**64  # from here the tail is far below what MPFR can hold, and marking a value inexact would overstate it


def _beside(x: Any, side: int) -> Any:
    """Stands for a huge x plus a tail of this sign, at the least distance that a check can still see."""
    return gmpy2.context(precision=1200).fma(gmpy2.set_sign(x, side < 0), 2.0**-1070, x)


def _ndtr(x: Any) -> Any:
    """MPFR's erfc slows sharply with the precision, so this takes only 40 bits more than it is asked for."""
    if not gmpy2.is_regular(x):
        return gmpy2.erfc(-x) / 2
    with gmpy2.context(precision=gmpy2.get_context().precision + 40, round=gmpy2.RoundToZero):
        value = oracle.erfc(-x / gmpy2.sqrt(2)) / 2
    return inexact(value)


def _cubic(x: Any) -> Any:
    with formula_context():
        return gmpy2.sqrt(8 / gmpy2.const_pi()) * (x + _CUBIC * x**3)


def _logaddexp(a: Any, b: Any) -> Any:
    if gmpy2.is_unordered(a, b):
        return gmpy2.nan()
    high, low = max(a, b), min(a, b)
    if gmpy2.is_infinite(high) or gmpy2.is_infinite(low):
        return high + 0
    if abs(high) > _HUGE and low < high:
        return _beside(high, 1)
    with formula_context():
        total = high + gmpy2.log1p(gmpy2.exp(max(low - high, -(10**6))))
    return inexact(total)


def _wide_ndtr(x: Array) -> Array:
    """erfc magnifies the rounding of x / sqrt(2), so its slope makes that good."""
    root = wide_constant(lambda: -gmpy2.sqrt(0.5), x)
    x = np.clip(x, -100, 100)
    z, error = wide_product(x, root[0])
    return np.asarray(c_library("erfc", z) / 2 - (error + x * root[1]) * np.exp(-z * z) / math.sqrt(math.pi))


def _wide_cubic_gate(x: Array) -> Array:
    x = np.clip(x, -100, 100)
    linear, cubic = (wide_constant(lambda k=k: k * gmpy2.sqrt(8 / gmpy2.const_pi()), x) for k in (1, _CUBIC))  # type: ignore[misc]
    square, square_error = wide_product(x, x)
    term, term_error = wide_product(square, cubic[0])
    slope, slope_error = wide_sum(term, linear[0])
    v, error = wide_product(x, slope)
    return wide_sigmoid(
        v, error + x * (slope_error + linear[1] + term_error + square_error * cubic[0] + square * cubic[1])
    )


def _wide_logaddexp(a: Array, b: Array) -> Array:
    high, low = np.maximum(a, b), np.minimum(a, b)
    gap, error = wide_sum(low, -high)
    return np.where(np.isinf(high), high, high + np.log1p(np.exp(gap) * np.where(gap > -1e5, 1 + error, 0)))


def _gated(gate: Callable[[Any], Any], wide_gate: Callable[[Array], Array]) -> Oracle:
    """Returns the oracle of x times a gate."""

    def exact(x: Any) -> Any:
        if not gmpy2.is_regular(x):
            return gmpy2.mpfr("-0") if x < 0 else x
        return _beside(x, -1) if x > _HUGE else inexact(formula_context().mul(x, gate(x)))

    def wide(x: Array) -> Array:
        """x / 2 may be a tie, and a tiny x gives a little more."""
        share = np.where(abs(x) < _TINY, 0.5 + np.sign(x) * np.finfo(x.dtype).eps, wide_gate(x))
        return np.asarray(np.maximum(x, -1e5) * share)

    return Oracle(exact, wide, sure=lambda x: abs(x) < _TINY)


erfc = Oracle(oracle.erfc, lambda x: c_library("erfc", x))
ndtr = Oracle(_ndtr, _wide_ndtr)
logaddexp = Oracle(_logaddexp, _wide_logaddexp, scale=lambda a, b: abs(np.maximum(a, b)))
softplus = Oracle(lambda x: _logaddexp(x, gmpy2.mpfr(0)), lambda x: np.maximum(x, 0) + np.log1p(np.exp(-abs(x))))
silu = _gated(sigmoid_below, wide_sigmoid)
gelu = _gated(_ndtr, _wide_ndtr)
gelu_tanh = _gated(lambda x: sigmoid_below(_cubic(x)), _wide_cubic_gate)
