"""A switch that makes the ufuncs of `scipy.special` run nolibm's kernels."""

from collections.abc import Iterable as _Iterable
from contextlib import AbstractContextManager as _Context
from importlib import import_module as _import_module

from nolibm._frontends.program import switches as _switches

__all__ = ["install", "uninstall"]


def install(*, ulp: float = 1, exclude: str | _Iterable[str] = ()) -> _Context[None]:
    """From now on `scipy.special`, and `scipy.stats` above it, use nolibm in float32 and float64, in every thread.

    `ulp` is the error bound. A function that has no kernel for it keeps its own bound, and at 0.5 a warning names
    those. `exclude` names functions that are left to SciPy. A second call replaces the first. Used in a `with`
    statement, it restores what held before. Worker processes follow the switch.

    >>> import scipy.special
    >>> with nolibm.scipy.install():
    ...     float(scipy.special.gammaln(0.5))
    0.5723649429247001
    """
    _import_module("scipy.special")
    return _switches.turn_on("scipy", ulp=ulp, exclude=exclude)


def uninstall() -> None:
    """Give SciPy its own loops back. Harmless if not installed."""
    _switches.turn_off("scipy")
