"""True values, from MPFR and from NumPy in a wider type."""

from collections.abc import Callable
from typing import Any

import gmpy2
import numpy as np

from nolibm._math.oracle import Oracle


def _of_one_plus(logarithm: Callable[[Any], Any], base: int) -> Oracle:
    """1 + x is formed exactly, so that MPFR rounds once, and knows the exact cases."""

    def exact(x: Any) -> Any:
        if not gmpy2.is_regular(x):
            return gmpy2.log1p(x)
        return logarithm(gmpy2.context(precision=x.precision + min(abs(gmpy2.get_exp(x)), 10**5) + 2).add(x, 1))

    return Oracle(exact, lambda x: np.log1p(x) / np.log(x.dtype.type(base)))


log = Oracle(gmpy2.log, np.log)
log2 = Oracle(gmpy2.log2, np.log2)
log10 = Oracle(gmpy2.log10, np.log10)
log1p = Oracle(gmpy2.log1p, np.log1p)
log2p1 = _of_one_plus(gmpy2.log2, 2)
log10p1 = _of_one_plus(gmpy2.log10, 10)
