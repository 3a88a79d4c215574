"""nolibm inside Numba. `nolibm.sin(v)` works in `@njit` code as it is; these give it options, or a SIMD form."""

from collections.abc import Callable as _Callable
from typing import Any as _Any

from nolibm._core.ir import OpSet as _OpSet
from nolibm._frontends.numba.overloads import register as _register
from nolibm._frontends.numba.overloads import specialise as specialise

__all__ = ["inline", "simd"]

_register()


def inline(
    function: _Callable[..., _Any],
    *,
    ulp: float | None = None,
    ops: str | _OpSet = "standard",
    atol: float | None = None,
    rtol: float | None = None,
    domain: tuple[float, float] | None = None,
) -> _Callable[..., _Any]:
    """One of nolibm's functions, or a fused one, with its options fixed. Numba inlines it as scalar code.

    >>> quick_exp2 = nolibm.numba.inline(nolibm.exp2, ulp=3.5)
    >>> numba.njit(lambda v: quick_exp2(v))(3.0)
    8.0
    """
    return specialise(function, ops, {"ulp": ulp, "atol": atol, "rtol": rtol, "domain": domain}, simd=False)


def simd(
    function: _Callable[..., _Any],
    *,
    ulp: float | None = None,
    ops: str | _OpSet = "standard",
    atol: float | None = None,
    rtol: float | None = None,
    domain: tuple[float, float] | None = None,
) -> _Callable[..., _Any]:
    """Like `inline`, with the same bits, in the form that lets Numba vectorise a loop which calls it.

    >>> exp2 = nolibm.numba.simd(nolibm.exp2)
    >>> numba.njit(lambda x: [exp2(v) for v in x])(np.arange(3.0))
    [1.0, 2.0, 4.0]
    """
    return specialise(function, ops, {"ulp": ulp, "atol": atol, "rtol": rtol, "domain": domain}, simd=True)
