"""Turning the switch of an imported library on or off."""

import sys
from importlib import import_module

from _nolibm_start.settings import HOSTS, Options


def apply(host: str, options: Options) -> None:
    """An error leaves the switch as it was."""
    name = HOSTS[host].switch
    if options is None:
        if switch := sys.modules.get(name):
            switch.switch_to(None)
        return
    try:
        import_module(name).install(**options)
    except (RuntimeError, ImportError, AttributeError) as error:  # the last two come from internals that have moved
        raise RuntimeError(
            f"nolibm cannot serve this {host}: {error}. To leave it alone, use "
            f'nolibm.install(exclude=["{host}"]) or nolibm run --exclude {host}'
        ) from error
