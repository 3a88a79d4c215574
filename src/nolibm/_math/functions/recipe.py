"""A recipe is one way to compute a function, with the bound that it keeps. A family lists its recipes as rows."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from nolibm._core.formats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, NARROW_FORMATS, Format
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
    constants: Any = None  # None if the body takes only the inputs
    working: Format | None = None  # what the body takes and returns, if that is not the setting's `format`
    needs: tuple[str, ...] = ()  # features whose lack is known without the trace, which may be long

    def __call__(self, *inputs: Any) -> Any:
        return self.body(*inputs) if self.constants is None else self.body(*inputs, self.constants)


class Setting(NamedTuple):
    """A setting is what recipes are asked for.

    Like a traced value, it has a `format` and knows what the op set `can` do.
    """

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
        """Returns the relative error of one rounding."""
        return 2.0**-self.format.precision

    @property
    def unfused_u(self) -> float:
        """Returns what a multiply-add loses by rounding its product."""
        return 0.0 if self.can("fma") else self.u


Ladder: TypeAlias = list[Recipe]
"""This is recipes in order of cost. The first that meets a request, and that the op set can express, stands for them
all."""
Ladders: TypeAlias = Iterable[Ladder]


F16, BF16, F32, F64 = (frozenset({fmt}) for fmt in (FLOAT16, BFLOAT16, FLOAT32, FLOAT64))
NARROW, WIDE = frozenset(NARROW_FORMATS), F32 | F64
F8, ALL = NARROW - F16 - BF16, NARROW | WIDE
STORED = object()
"""In a row, this stands for the format of the function's arguments and results."""


class Row(NamedTuple):
    """A row offers a recipe for some formats, to the op sets that have the features that it needs.

    The rows of a function form its ladder for a bound in ULP, so the first that serves a request wins. In a narrow
    format, a row that is not correctly rounded is tuned until it is. Such a row may need a kind of processor, as in
    "avx2", and then serves only calls there.
    """

    bound: Ulps
    formats: frozenset[Format]
    needs: tuple[str, ...]
    body: Callable[..., Any]
    constants: Callable[[Setting], Any] | None
    options: Mapping[str, Any]  # keywords for the body, except that `working` is the recipe's field of that name

    def serves(self, s: Setting) -> bool:
        return s.stored in self.formats and all(map(s.can, self.needs))

    def recipe(self, s: Setting) -> Recipe:
        options: dict[str, Any] = {name: s.stored if value is STORED else value for name, value in self.options.items()}
        working = options.pop("working", None)
        bound = TUNED if s.stored.is_narrow and self.bound != ROUNDED else self.bound
        return Recipe(bound, partial(self.body, **options), self.constants(s) if self.constants else None, working)


def row(
    bound: Ulps,
    formats: frozenset[Format],
    needs: str,
    body: Callable[..., Any],
    constants: Callable[[Setting], Any] | None = None,
    **options: Any,
) -> Row:
    """Builds a row from one line of a table, in which spaces separate the features."""
    return Row(bound, formats, tuple(needs.split()), body, constants, options)
