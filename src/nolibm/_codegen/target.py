"""The record of a target of `emit`. A module of `source` or `native` offers its own in `TARGETS`."""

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
    soft_float: bool = False
    machine: Machine | None = None


class Target(NamedTuple):
    name: str
    write: Callable[[Sequence[Routine], Options], str | bytes]
    lacking: tuple[str, ...] = ()
    """The target has no exact instruction for these operations, and so emulates them if asked."""
    optional: tuple[str, ...] = ()
    """The target has these only with the right compiler flags or device, and so leaves them out unless asked."""
    optional_in_float64: bool = False
    """Whether the default op set of a float64 function leaves them out too."""
    forms: tuple[str, ...] = ()
    """The target can also be written in these: "header-only" and "soft-float". The latter lacks no operation."""
    for_a_processor: bool = False
    branches: bool = True
    """Whether the output is code, in which rare paths become branches."""

    def default_ops(self, fmt: Format | None) -> OpSet:
        """The largest op set that needs no emulation and no condition."""
        optional = self.optional if fmt is not FLOAT64 or self.optional_in_float64 else ()
        return OpSet.STANDARD.without(*self.lacking, *optional)


@cache
def targets() -> dict[str, Target]:
    packages = [import_module(f"nolibm._codegen.{name}") for name in ("source", "native")]
    found = (each for package in packages for each in pkgutil.iter_modules(package.__path__, f"{package.__name__}."))
    return {target.name: target for each in found for target in getattr(import_module(each.name), "TARGETS", ())}
