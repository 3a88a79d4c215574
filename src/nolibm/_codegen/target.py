"""The record of a target of `emit`. A module of `source` or `native` offers its own in `TARGETS`.

Its soft-float form, if it has one, is a record of the same name in `SOFT_TARGETS`.
"""

import pkgutil
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import NamedTuple

from nolibm._codegen.llvm.machine import Machine
from nolibm._codegen.routine import Routine
from nolibm._core.formats import FLOAT64, Format
from nolibm._core.ir import OpSet


class Options(NamedTuple):
    prefix: str = ""
    header_only: bool = False
    machine: Machine | None = None


class Target(NamedTuple):
    name: str
    write: Callable[[Sequence[Routine], Options], str | bytes]
    lacking: tuple[str, ...] = ()
    """The target has no exact instruction for these operations, and so emulates them if asked."""
    optional: tuple[str, ...] = ()
    """The target has these only with the right compiler flags or device, and so leaves them out unless asked."""
    optional_in_float64: bool = True
    has_header_form: bool = False
    for_a_processor: bool = False
    branches: bool = True
    """Whether the output is code, in which rare paths become branches."""

    def default_ops(self, fmt: Format | None) -> OpSet:
        """The largest op set that needs no emulation and no condition."""
        optional = self.optional if fmt is not FLOAT64 or self.optional_in_float64 else ()
        return OpSet.STANDARD.without(*self.lacking, *optional)


@cache
def targets() -> dict[str, Target]:
    return _offered("TARGETS")


@cache
def soft_targets() -> dict[str, Target]:
    """The soft-float forms of the targets that have one. Such a form lacks no operation."""
    return _offered("SOFT_TARGETS")


def _offered(listing: str) -> dict[str, Target]:
    packages = [import_module(f"nolibm._codegen.{name}") for name in ("source", "native")]
    names = [
        f"{package.__name__}.{found.name}" for package in packages for found in pkgutil.iter_modules(package.__path__)
    ]
    return {target.name: target for name in names for target in getattr(import_module(name), listing, ())}
