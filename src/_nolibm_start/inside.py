"""What `nolibm run` does inside the program, and inside each Python of the same installation that the program starts.

The request is JSON in the variable NOLIBM_RUN.
"""

import json
import os
from typing import Any

from _nolibm_start import pins, settings, workers

pinned: list[str] = []  # the pins that hold in this process


def start() -> None:
    request = json.loads(os.environ["NOLIBM_RUN"])
    _amend(is_first=False)  # only the first process says what concerns them all
    pinned.extend(request["pins"])
    pins.set_on_import(pinned, warns=request["is_first"])
    if request["switches"]:
        settings.adopt(settings.of_whole_program(**request["switches"]), warns=request["is_first"])
        workers.reach()
    if request["audit"]:
        from nolibm._frontends.program.audit import audit_process

        audit_process(is_first=request["is_first"])


def release_subprocesses() -> None:
    """Pythons that start from now on have no switch on. They keep the pins, as this process does."""
    if "NOLIBM_RUN" in os.environ:
        _amend(switches=None)


def _amend(**changes: Any) -> None:
    os.environ["NOLIBM_RUN"] = json.dumps(json.loads(os.environ["NOLIBM_RUN"]) | changes)
