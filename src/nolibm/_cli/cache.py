"""`nolibm cache`."""

from enum import StrEnum
from typing import Annotated

import typer

from _nolibm_start import c_library
from nolibm._core.errors import RequestError
from nolibm._runtime import cache as store


class Action(StrEnum):
    INFO = "info"
    CLEAR = "clear"


def cache(action: Annotated[Action, typer.Argument(metavar="info | clear")]) -> None:
    """Show or empty the cache of compiled kernels, which also holds the C library of `nolibm run`.

    NOLIBM_CACHE_DIR names its folder, and NOLIBM_CACHE=0 switches it off.
    """
    try:
        entries = store.entries()
        content = f"{len(entries):,} in {sum(status.st_size for _, status in entries) / 2**20:.1f} MiB"
        if action is Action.CLEAR:
            for path in [*(path for path, _ in entries), *c_library.libraries()]:
                path.unlink(missing_ok=True)
            print(f"removed from {store.folder()}\nkernels  {content}")
        else:
            print(f"folder   {store.folder()}\nkernels  {content}, of at most {store.LIMIT >> 20} MiB")
            print(f"state    {'on' if store.is_on() else 'off, since NOLIBM_CACHE is 0'}")
    except OSError as error:
        raise RequestError(f"cannot {action} the cache: {error.filename}: {error.strerror}") from error
