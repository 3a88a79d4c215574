"""Which ufuncs of `scipy.special` nolibm serves: its own functions, and their kin, which are those under another name.

The SciPy switch and `fuse` share this table. A formula takes the trace and float64 arguments.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from nolibm._math.functions import FUNCTIONS, Function


class Kin(NamedTuple):
    function: str  # the one that does the work
    formula: Callable[..., Any]


def _if(t: Any, is_valid: Any, y: Any) -> Any:
    return t.select(is_valid, y, math.nan)


def _poisson(tail: str, at_zero: int) -> Kin:
    def formula(t: Any, k: Any, mean: Any) -> Any:
        return _if(t, k >= 0, t.select(mean == 0, at_zero, t.call(tail, t.call("floor", k) + 1, mean)))

    return Kin(tail, formula)


def _fisher(tail: str, other: str, at_infinity: int) -> Kin:
    """The beta distribution's argument is w = x / (x + b / a). Near 1 it has lost digits, so 1 - w is used there."""

    def formula(t: Any, a: Any, b: Any, x: Any) -> Any:
        is_low = x < (ratio := b / a)
        beta = t.select(is_low, a, b) / 2, t.select(is_low, b, a) / 2, t.select(is_low, x, ratio) / (x + ratio)
        y = _if(t, (a < math.inf) & (b < math.inf), t.select(is_low, t.call(tail, *beta), t.call(other, *beta)))
        return _if(t, (x >= 0) & (a > 0) & (b > 0), t.select(x == math.inf, at_infinity, y))

    return Kin(tail, formula)


def _fisher_inverse(t: Any, a: Any, b: Any, p: Any) -> Any:
    """The result is b w / (a (1 - w)), and each of w and 1 - w has its own inverse."""
    odds = t.call("betaincinv", a / 2, b / 2, p) / t.call("betainccinv", b / 2, a / 2, p)
    return _if(t, (a < math.inf) & (b < math.inf), odds * (b / a))


def _gamma_inverse(t: Any, rate: Any, shape: Any, p: Any) -> Any:
    is_valid = (rate < math.inf) & ((rate != 0) | ((shape > 0) & (shape < math.inf)))
    return _if(t, is_valid, t.call("gammaincinv", shape, p) / rate)


def _binomial_inverse(t: Any, k: Any, n: Any, y: Any) -> Any:
    k = t.call("floor", k)
    return _if(t, (k >= 0) & (k < n), t.call("betainccinv", k + 1, n - k, y))


def _binomial(tail: str, below: float, at_end: int) -> Kin:
    def formula(t: Any, k: Any, n: Any, p: Any) -> Any:
        k = t.call("floor", k)
        inside = t.select(k == n, at_end, t.call(tail, k + 1, n - k, p))
        return _if(t, (k <= n) & (p >= 0) & (p <= 1), t.select(k < 0, below, inside))

    return Kin(tail, formula)


def _negative_binomial(tail: str) -> Kin:
    return Kin(tail, lambda t, k, n, p: _if(t, (k >= 0) & (n > 0), t.call(tail, n, k + 1, p)))


def _negative_binomial_inverse(t: Any, k: Any, n: Any, y: Any) -> Any:
    return _if(t, k >= 0, t.select((y == 0) | (y == 1), y, t.call("betaincinv", n, k + 1, y)))


KIN = {
    "loggamma": Kin("lgamma", lambda t, x: _if(t, x >= 0, t.call("lgamma", x))),
    "entr": Kin("xlogy", lambda t, x: t.select(x < 0, -math.inf, t.select(x == 0, 0, -t.call("xlogy", x, x)))),
    "chdtr": Kin("gammainc", lambda t, v, x: t.call("gammainc", v / 2, x / 2)),
    "chdtrc": Kin("gammaincc", lambda t, v, x: t.call("gammaincc", v / 2, x / 2)),
    "chdtri": Kin("gammainccinv", lambda t, v, p: 2 * t.call("gammainccinv", v / 2, p)),
    "gdtr": Kin("gammainc", lambda t, a, b, x: _if(t, x >= 0, t.call("gammainc", b, a * x))),
    "gdtrc": Kin("gammaincc", lambda t, a, b, x: _if(t, x >= 0, t.call("gammaincc", b, a * x))),
    "gdtrix": Kin("gammaincinv", _gamma_inverse),
    "pdtr": _poisson("gammaincc", 1),
    "pdtrc": _poisson("gammainc", 0),
    "pdtri": Kin("gammainccinv", lambda t, k, p: _if(t, (k >= 0) & (p < 1), t.call("gammainccinv", k + 1, p))),
    "fdtr": _fisher("betainc", "betaincc", 1),
    "fdtrc": _fisher("betaincc", "betainc", 0),
    "fdtri": Kin("betaincinv", _fisher_inverse),
    "bdtri": Kin("betainccinv", _binomial_inverse),
    "bdtr": _binomial("betaincc", math.nan, 1),
    "bdtrc": _binomial("betainc", 1, 0),
    "nbdtr": _negative_binomial("betainc"),
    "nbdtrc": _negative_binomial("betaincc"),
    "nbdtri": Kin("betaincinv", _negative_binomial_inverse),
    "_beta_ppf": Kin("betaincinv", lambda t, p, a, b: t.call("betaincinv", a, b, p)),
}
_OWN = {function.name_in("scipy"): function for function in FUNCTIONS.values()}
_OWN |= {"_sinpi": FUNCTIONS["sinpi"], "_cospi": FUNCTIONS["cospi"]}


def function_of(ufunc: str) -> Function | None:
    """Returns the function that serves SciPy's ufunc of this name, if there is one."""
    return FUNCTIONS[KIN[ufunc].function] if ufunc in KIN else _OWN.get(ufunc)
