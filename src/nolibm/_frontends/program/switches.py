"""Every change of a switch passes through here, so that worker processes and libraries imported later follow it."""

import os
import threading
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from _nolibm_start import inside, settings, workers
from _nolibm_start.imports import is_imported
from _nolibm_start.settings import HOSTS, Settings
from nolibm._core.errors import RequestError
from nolibm._core.ir import Accuracy
from nolibm._frontends.program.hosts import apply
from nolibm._frontends.restorer import Restorer
from nolibm._frontends.switch import listed_names
from nolibm._math.functions import ALIASES, FUNCTIONS

_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_lock._at_fork_reinit)  # type: ignore[attr-defined]


def install(*, ulp: float = 1, exclude: str | Iterable[str] = ()) -> AbstractContextManager[None]:
    """Turn on every switch: now for the libraries that are imported, and for each other one when it is imported.

    The switches also reach worker processes. `ulp` is their error bound. `exclude` takes libraries, such as "torch",
    functions, such as "tanh", and functions of one library, such as "torch.softmax". A second call replaces the first.
    Used in a `with` statement, it restores what held before.

    A library whose version cannot be served raises RuntimeError, here or when it is imported.

    >>> with nolibm.install():
    ...     float(np.sin(1e22))
    -0.8522008497671888
    """
    return _change(settings.of_whole_program(*parse_request(ulp, exclude)))


def uninstall() -> None:
    """Turn off every switch, however it was turned on. Harmless if none is on.

    >>> nolibm.uninstall()
    """
    _change(dict.fromkeys(HOSTS))
    inside.release_subprocesses()


def turn_on(host: str, *, exclude: Any, **options: Any) -> Restorer:
    return _change({host: options | {"exclude": listed_names(exclude)}})


def turn_off(host: str) -> None:
    _change({host: None})


def parse_request(ulp: Any, exclude: Any) -> tuple[float, list[str]]:
    """Check all that can be checked without the libraries. A function is then named by each of its names."""
    names = list(listed_names(exclude))
    for name in names:
        if name.partition(".")[0] not in HOSTS and name not in (*FUNCTIONS, *ALIASES, "matmul", "mean", "sum"):
            raise RequestError(
                f"cannot exclude {name!r}; name a library ({', '.join(HOSTS)}), one of nolibm's functions, or "
                "one library's function, as in torch.softmax"
            )
    return Accuracy.parse(ulp).ulp or 1, names + [ALIASES[name] for name in names if name in ALIASES]


def _change(wanted: Settings) -> Restorer:
    """Set these switches, or after an error none of them."""
    with _lock:
        before = {host: settings.current[host] for host in wanted}
        try:
            for host, options in wanted.items():
                if is_imported(HOSTS[host].module):
                    apply(host, options)
                settings.record(host, options)
        except BaseException:
            settings.adopt(before)
            raise
        if before != wanted:
            _tell_workers()
    return Restorer(partial(_restore, before))


def _restore(before: Settings) -> None:
    with _lock:
        if any(options != settings.current[host] for host, options in before.items()):
            settings.adopt(before)
            _tell_workers()


def _tell_workers() -> None:
    workers.reach()
    if is_imported("distributed"):
        from nolibm._frontends.program.clusters import tell_local_clusters

        tell_local_clusters()
