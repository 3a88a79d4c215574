"""True values, from MPFR and from NumPy in a wider type."""

from typing import Any

import gmpy2
import numpy as np

from nolibm._core.formats import Array
from nolibm._math.oracle import Oracle, formula_context, inexact


def sigmoid_below(x: Any) -> Any:
    """Every step rounds the result down, so that it stays below 1 and on the right side of 1/2."""
    up = formula_context(gmpy2.RoundUp)
    return formula_context().div(1, up.add(1, up.exp(up.minus(x))))


def _sigmoid(x: Any) -> Any:
    return inexact(sigmoid_below(x)) if gmpy2.is_regular(x) else 1 / (1 + gmpy2.exp(-x))


def wide_sigmoid(v: Array, low: Array | float = 0.0) -> Array:
    small = np.exp(-abs(v)) * (1 - np.sign(v) * low)
    return np.asarray(np.where(v < 0, small, 1) / (1 + small))


sinh = Oracle(gmpy2.sinh, np.sinh)
cosh = Oracle(gmpy2.cosh, np.cosh)
tanh = Oracle(gmpy2.tanh, np.tanh)
sigmoid = Oracle(_sigmoid, wide_sigmoid)
