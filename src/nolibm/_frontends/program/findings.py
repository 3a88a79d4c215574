"""What an audit finds, and the line of the program that it is laid to."""

import os
import site
import sysconfig
from collections.abc import Callable, Iterator
from functools import cache
from types import FrameType
from typing import NamedTuple

from _nolibm_start.settings import HOSTS

# These are no part of the program, wherever they lie.
_LIBRARIES = frozenset({*HOSTS, "nolibm", "_nolibm_start", "jax"})


class Finding(NamedTuple):
    library: str
    operation: str
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.library}: {self.operation}"


listeners: list[Callable[[Finding], None]] = []  # one for each audit that is open


def report(library: str, operation: str, frame: FrameType) -> None:
    """The line is the nearest one outside installed packages, or else the nearest outside the numerical libraries."""
    outside = [each for each in callers(frame) if package_of(each) not in _LIBRARIES] or [frame]
    place = next((each for each in outside if not _is_installed(each.f_code.co_filename)), outside[0])
    for listener in list(listeners):
        listener(Finding(library, operation, place.f_code.co_filename, place.f_lineno))


def library_callers(frame: FrameType | None) -> Iterator[FrameType]:
    """The frames from this one up to the program's own code."""
    for each in callers(frame):
        if package_of(each) not in _LIBRARIES and not _is_installed(each.f_code.co_filename):
            return
        yield each


def callers(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def package_of(frame: FrameType) -> str:
    return module_of(frame).partition(".")[0]


def _is_installed(file: str) -> bool:
    return file.startswith(_installation())


@cache
def _installation() -> tuple[str, ...]:
    packages = [
        folder for folder in (*site.getsitepackages(), site.getusersitepackages()) if folder.endswith("packages")
    ]
    return "<frozen ", *(os.path.join(folder, "") for folder in (sysconfig.get_path("stdlib"), *packages))
