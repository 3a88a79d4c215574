"""Whole packages for other languages. A module of this folder offers its own in `PACKAGES`."""

import pkgutil
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module, metadata
from typing import Any, NamedTuple

from nolibm._core.errors import RequestError
from nolibm._core.ir import OpSet

# Every package computes with these, so that all give the same bits. JavaScript and Rust's `core` have no fma.
DEFAULT_ULP = 1.0
OPS = OpSet.STANDARD.without("fma")


class Request(NamedTuple):
    functions: list[Any]
    formats: list[Any] | None
    ulp: float  # 0.5, or at least 1
    prefix: str  # with its underscore

    @property
    def accuracy(self) -> str:
        return "correctly rounded" if self.ulp == 0.5 else f"within {self.ulp:g} ULP"

    def require_whole(self, package: str) -> None:
        """Refuse a choice of functions or names, in a package that stands in for another library."""
        if [str(each).strip().lower() for each in self.functions] != ["all"] or self.formats:
            raise RequestError(f"the {package} always has every function; ask for all, with no format")
        if self.prefix != "nolibm_":
            raise RequestError(f"prefix does not apply to the {package}, whose names are fixed")


class Package(NamedTuple):
    name: str  # as `--to` gives it
    write: Callable[[Request], Mapping[str, str]]
    """It returns the text of each file by its relative path, in which folders are separated by slashes."""


@cache
def packages() -> dict[str, Package]:
    modules = (import_module(each.name) for each in pkgutil.iter_modules(__path__, f"{__name__}."))
    return {package.name: package for module in modules for package in getattr(module, "PACKAGES", ())}


def version() -> str:
    return metadata.version("nolibm")


def licence() -> str:
    return metadata.distribution("nolibm").read_text("licenses/LICENSE") or ""
