"""What each switch is set to in this process, including the switches that wait for their library to be imported."""

import warnings
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from functools import cache, partial
from typing import Any, NamedTuple, TypeAlias

from _nolibm_start.imports import after_import, is_imported


class Host(NamedTuple):
    module: str  # the switch is turned on when this is imported
    switch: str  # this module has `install(**options)` and `switch_to(None)`


HOSTS = {
    "numpy": Host("numpy", "nolibm._frontends.numpy.switch"),
    "scipy": Host("scipy.special", "nolibm._frontends.scipy.switch"),
    "torch": Host("torch", "nolibm._frontends.torch.switch"),
    "numba": Host("numba", "nolibm._frontends.numba.switch"),
    "tinygrad": Host("tinygrad", "nolibm._frontends.tinygrad.switch"),
}

Options: TypeAlias = dict[str, Any] | None  # the arguments of a switch's `install`, or None for off
Settings: TypeAlias = Mapping[str, Options]

current: dict[str, Options] = dict.fromkeys(HOSTS)
_warns: dict[str, bool] = {}  # whether a switch that waits is to give its warnings


class IfKnown(str):
    """A name in `exclude` that was given to every switch, and that one which lacks the function ignores."""


def of_whole_program(ulp: Any, exclude: Iterable[str]) -> dict[str, Options]:
    """The settings of all switches. A name in `exclude` is like "torch", "torch.softmax" or "tanh"."""
    names = list(exclude)
    everywhere = [IfKnown(name) for name in names if name not in HOSTS and "." not in name]
    settings: dict[str, Options] = {}
    for host in HOSTS:
        own = [name.removeprefix(f"{host}.") for name in names if name.startswith(f"{host}.")]
        settings[host] = None if host in names else {"ulp": ulp, "exclude": (*own, *everywhere)}
    return settings


def record(host: str, options: Options, warns: bool = True) -> None:
    """Note a switch's setting. If its library is not imported yet, the setting takes effect when it is."""
    current[host], _warns[host] = options, warns
    if options and not is_imported(HOSTS[host].module):
        _wait_for(host)


def adopt(settings: Settings, warns: bool = False) -> None:
    """Take over settings that have been checked, and usually warned of, elsewhere."""
    for host, options in settings.items():
        if options != current[host]:
            if is_imported(HOSTS[host].module):
                _apply(host, options, warns)
            record(host, options, warns)


@cache
def _wait_for(host: str) -> None:
    after_import(HOSTS[host].module, partial(_on_import, host))


def _on_import(host: str) -> None:
    if options := current[host]:
        _apply(host, options, _warns[host])


def _apply(host: str, options: Options, warns: bool) -> None:
    from nolibm._frontends.program.hosts import apply

    with nullcontext() if warns else warnings.catch_warnings(action="ignore", category=UserWarning):
        apply(host, options)
