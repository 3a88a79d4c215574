"""What a function's true values are. A family's truth.py may import this, and nothing that a kernel is made of."""

from collections.abc import Callable
from typing import Any, NamedTuple

import gmpy2

from nolibm._formats import Array

# A formula of several steps needs more bits than one MPFR call does: twice those that any known hard case needs.
FORMULA_PRECISION = 320


class Oracle(NamedTuple):
    exact: Callable[..., Any]
    """On `mpfr` arguments, in the active gmpy2 context. It sets that context's `inexact` unless its result is exact."""
    wide: Callable[..., Array]
    """The same function on float64 or long double arrays, in the type of its arguments."""
    long_double: bool = True
    """Whether `wide` has the accuracy of long double."""
    from_angle: Callable[[Callable[[], Array], Callable[[], Array]], Array] | None = None
    """The function from x's sine and cosine. A sweep gets those by angle addition."""
    mirrors: tuple[Callable[[Array, Array], Array], Callable[[Array], Array]] | None = None
    """Of two arguments, for a finite a > 0: f(-a, b) from f(a, b) and b; and f(a, -b) from f(a, b), where b >= 0."""


def formula_context(rounding: int = gmpy2.RoundToZero) -> Any:
    """For the steps of a formula, whose last result is then marked by `inexact`."""
    return gmpy2.context(precision=max(FORMULA_PRECISION, gmpy2.get_context().precision), round=rounding)


def inexact(value: Any) -> Any:
    """Mark the value of a formula as truncated, whatever its last step did."""
    gmpy2.get_context().inexact = True
    return value
