"""nolibm inside Numba. A switch makes unedited code run nolibm's kernels.

`nolibm.sin(v)` works in `@njit` code without it; `inline` and `simd` give it options, or a form that vectorises.
"""

from collections.abc import Callable as _Callable
from collections.abc import Iterable as _Iterable
from contextlib import AbstractContextManager as _Context
from typing import Any as _Any

from nolibm._core.ir import OpSet as _OpSet
from nolibm._frontends.numba.overloads import register as _register
from nolibm._frontends.numba.overloads import specialise as specialise
from nolibm._frontends.program import switches as _switches

__all__ = ["inline", "install", "simd", "uninstall"]

_register()


def install(*, ulp: float = 1, exclude: str | _Iterable[str] = ()) -> _Context[None]:
    """In what Numba compiles from now on, `math.sin`, `np.sin`, `x ** y` and their kin use nolibm's kernels.

    `ulp` is the error bound. `exclude` names functions that are left to Numba. A second call replaces the first. Used
    in a `with` statement, it restores what held before. Worker processes follow the switch.

    Raises RuntimeError on a Numba whose compiler cannot be extended.

    >>> with nolibm.numba.install():
    ...     numba.njit(lambda v: np.sin(v))(1e22)
    -0.8522008497671888
    """
    return _switches.turn_on("numba", ulp=ulp, exclude=exclude)


def uninstall() -> None:
    """Let Numba compile its own calls again. What is compiled already stays as it is. Harmless if not installed."""
    _switches.turn_off("numba")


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
