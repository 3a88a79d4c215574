"""A plug-in that gives tinygrad 0.14 nolibm's functions in place of its own expansions."""

from collections.abc import Iterable as _Iterable
from contextlib import AbstractContextManager as _Context

from nolibm._core.errors import OperandError as _OperandError
from nolibm._frontends.program import switches as _switches
from nolibm._frontends.tinygrad.compatibility import load_hooks as _load_hooks

__all__ = ["install", "uninstall"]


def install(
    *,
    ulp: float | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    force: bool = False,
    exclude: _Iterable[str] = (),
) -> _Context[None]:
    """Take over each function of Tensor that nolibm has, wherever tinygrad does not use a device's built-ins for it.

    The error is under 1 ULP unless `ulp`, or `atol` and `rtol`, say otherwise. Where a function or format cannot meet
    that request it keeps the default bound, and a RuntimeWarning says so when its first kernel is compiled.
    `force` takes over on devices that have built-ins too. `exclude` names the methods of Tensor that are left as they
    are. A second call replaces the settings of the first. Worker processes follow the switch.
    Used in a `with` statement, it restores what held before; realise tensors inside that.

    Raises ImportError without tinygrad, and RuntimeError for a tinygrad whose internals differ from those of 0.14.
    """
    if not isinstance(force, bool):
        raise _OperandError(f"force must be True or False, not {force!r}")
    _load_hooks()  # this imports tinygrad, so that the switch does not wait for it
    return _switches.turn_on("tinygrad", ulp=ulp, atol=atol, rtol=rtol, force=force, exclude=exclude)


def uninstall() -> None:
    """Give tinygrad its own functions back, also in tensors that are not realised yet. Harmless if not installed."""
    _switches.turn_off("tinygrad")
