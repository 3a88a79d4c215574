"""A switch that makes NumPy's own ufuncs run nolibm's kernels."""

from collections.abc import Iterable as _Iterable
from contextlib import AbstractContextManager as _Context

from nolibm._frontends.program import switches as _switches

__all__ = ["install", "uninstall"]


def install(*, ulp: float = 1, exclude: str | _Iterable[str] = ()) -> _Context[None]:
    """From now on `np.sin`, `x ** y` and their kin use nolibm in float16, float32 and float64, in every thread.

    `ulp` is the error bound. `exclude` names functions that are left to NumPy. A second call replaces the first. Used
    in a `with` statement, it restores what held before. Worker processes follow the switch.

    Raises RuntimeError on a NumPy whose loops cannot be replaced.

    >>> with nolibm.numpy.install():
    ...     float(np.sin(1e22))
    -0.8522008497671888
    """
    return _switches.turn_on("numpy", ulp=ulp, exclude=exclude)


def uninstall() -> None:
    """Give NumPy its own loops back. Harmless if not installed."""
    _switches.turn_off("numpy")
