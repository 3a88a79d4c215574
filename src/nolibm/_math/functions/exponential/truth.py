"""True values, from MPFR and from NumPy in a wider type."""

from collections.abc import Callable
from typing import Any

import gmpy2
import numpy as np

from nolibm._core.formats import Array
from nolibm._math.oracle import Oracle, formula_context, inexact


def _less_one(power: Callable[[Any], Any], wide: Callable[[Array], Array], base: int) -> Oracle:
    """From 1 on, the power itself is taken, since it may be exact and loses little to the subtraction."""

    def exact(x: Any) -> Any:
        if not abs(x) < 1:
            with formula_context():
                raised = power(max(x, -(10**6)) if gmpy2.is_finite(x) else x)
                rounded = gmpy2.get_context().inexact
            return inexact(formula_context().sub(raised, 1)) if rounded else raised - 1
        down = formula_context()
        return x if x == 0 else inexact(down.expm1(down.mul(x, down.log(base))))

    def approximate(x: Array) -> Array:
        product = x * np.log(x.dtype.type(base))
        return np.where(abs(product) < 0.7, np.expm1(product), wide(x) - 1)

    return Oracle(exact, approximate)


exp = Oracle(gmpy2.exp, np.exp)
exp2 = Oracle(gmpy2.exp2, np.exp2)
exp10 = Oracle(gmpy2.exp10, lambda x: np.power(10, x))
expm1 = Oracle(gmpy2.expm1, np.expm1)
exp2m1 = _less_one(gmpy2.exp2, exp2.wide, 2)
exp10m1 = _less_one(gmpy2.exp10, exp10.wide, 10)
