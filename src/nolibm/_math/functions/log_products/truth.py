"""True values, from MPFR and from NumPy in a wider type."""

from collections.abc import Callable
from typing import Any

import gmpy2
import numpy as np

from nolibm._math.oracle import Oracle, formula_context, inexact


def _times(exact_log: Callable[[Any], Any], wide_log: Callable[[Any], Any]) -> Oracle:
    def exact(x: Any, y: Any) -> Any:
        if x == 0 and not gmpy2.is_nan(y):
            return gmpy2.mpfr(0)
        with formula_context():
            product = x * exact_log(y)
        return inexact(product) if gmpy2.is_regular(product) else product

    return Oracle(exact, lambda x, y: np.where((x == 0) & (y == y), 0, x * wide_log(y)))


xlogy, xlog1py = _times(gmpy2.log, np.log), _times(gmpy2.log1p, np.log1p)
