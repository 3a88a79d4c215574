"""A switch that makes NumPy's own ufuncs run nolibm's kernels."""

from contextlib import AbstractContextManager as _Context

from nolibm._frontends.numpy import switch as _switch

__all__ = ["install", "uninstall"]


def install(*, ulp: float = 1) -> _Context[None]:
    """From now on `np.sin`, `x ** y` and their kin use nolibm in float16, float32 and float64, in every thread.

    `ulp` is the error bound. At 0.5, a function that has no correctly rounded kernel stays under 1 ULP, and a warning
    names those. A second call replaces the first. Used in a `with` statement, it restores what held before.

    Raises RuntimeError on a NumPy whose loops cannot be replaced.

    >>> with nolibm.numpy.install():
    ...     float(np.sin(1e22))
    -0.8522008497671888
    """
    return _switch.install(ulp)


def uninstall() -> None:
    """Give NumPy its own loops back. Harmless if not installed."""
    _switch.switch_to(None)
