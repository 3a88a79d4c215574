"""True values, from MPFR and from NumPy in a wider type."""

from typing import Any

import gmpy2
import numpy as np

from nolibm._core.formats import Array
from nolibm._math.oracle import Oracle, formula_context, inexact


def _sigmoid(x: Any) -> Any:
    """Every step rounds the result down, so that it stays below 1 and on the right side of 1/2."""
    if not gmpy2.is_finite(x) or x == 0:
        return 1 / (1 + gmpy2.exp(-x))
    up, down = formula_context(gmpy2.RoundUp), formula_context()
    return inexact(down.div(1, up.add(1, up.exp(-x))))


def _wide_sigmoid(x: Array) -> Array:
    small = np.exp(-abs(x))
    value: Array = np.where(x < 0, small, 1) / (1 + small)
    return value


sinh = Oracle(gmpy2.sinh, np.sinh)
cosh = Oracle(gmpy2.cosh, np.cosh)
tanh = Oracle(gmpy2.tanh, np.tanh)
sigmoid = Oracle(_sigmoid, _wide_sigmoid)
