"""A recipe: one way to compute a function, with the bound that it keeps."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._core.ir import OpSet


class Ulps(NamedTuple):
    """The error is under this many ULP. 0.5 means correctly rounded."""

    ulp: float
    once_tuned: bool = False


LOOSE, STRICT, ROUNDED = Ulps(3.5), Ulps(1.0), Ulps(0.5)
# For a narrow format and one argument: correctly rounded after the pass in `catalog/narrow.py`. That pass may move
# the coefficients in the `polynomial` field of the recipe's constants.
TUNED = Ulps(0.5, once_tuned=True)


class Tolerance(NamedTuple):
    """The error is at most `absolute + relative * |true value|`, plus under one spacing of the subnormals."""

    absolute: float = 0.0
    relative: float = 0.0


class Recipe(NamedTuple):
    """`body(*inputs, constants)` keeps the bound, or each of several tolerances. Its trace tells what it needs."""

    bound: Ulps | tuple[Tolerance, ...]
    body: Callable[..., Any]
    constants: Any = None
    working: Format | None = None  # what the body takes and returns, if that is not the setting's `format`
    needs: tuple[str, ...] = ()  # features whose lack is known without the trace, which may be long

    def __call__(self, *inputs: Any) -> Any:
        return self.body(*inputs, self.constants)


class Setting(NamedTuple):
    """What recipes are asked for. Like a traced value, it has a `format` and knows what the op set `can` do."""

    stored: Format
    format: Format  # the one computed in
    ops: OpSet
    tolerant: bool = False  # whether the bound may be a tolerance
    low: float = -math.inf  # of the inputs
    high: float = math.inf

    @classmethod
    def of(cls, stored: Format, ops: OpSet) -> "Setting":
        return cls(stored, FLOAT64 if stored is FLOAT64 else FLOAT32, ops)

    def can(self, feature: str) -> bool:
        return self.ops._can(feature)

    @property
    def u(self) -> float:
        """The relative error of one rounding."""
        return 2.0**-self.format.precision

    @property
    def unfused_u(self) -> float:
        """What a multiply-add loses by rounding its product."""
        return 0.0 if self.can("fma") else self.u


Ladder: TypeAlias = list[Recipe]
"""Recipes in order of cost. The first that meets a request, and that the op set can express, stands for them all."""
Ladders: TypeAlias = Iterable[Ladder]


def by_ziv(s: Setting, body: Callable[..., Any]) -> Ladder:
    """For Ziv's driver, which serves float32 and float64."""
    return [] if s.stored.is_narrow else [Recipe(ROUNDED, body, needs=("float64", "int64"))]


def two_tiers(s: Setting, loose: Recipe, *strict: Recipe) -> Ladder:
    """The usual ladder, in which the loose recipe, once tuned, serves the narrow formats."""
    return [loose._replace(bound=TUNED)] if s.stored.is_narrow else [loose, *strict]
