"""The record of a function: everything that any tool knows about it.

Records are read at import, so whatever is heavy stands behind a lambda, and loads when that is first called.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from nolibm._core.formats import Format, Type
from nolibm._math.functions.recipe import Ladder, Ladders, Setting

if TYPE_CHECKING:
    from nolibm._math.blocks.formula import Rounding
    from nolibm._math.oracle import Oracle

REALS, POSITIVE, UNIT = (-math.inf, math.inf), (0.0, math.inf), (-1.0, 1.0)
LN2, LN10 = 0.6931471805599453, 2.302585092994046  # for derivatives


class Input(NamedTuple):
    typical: tuple[float, float]
    """What the benchmark draws from. There, arguments and results are finite in float16 too."""
    domain: tuple[float, float] = REALS
    """Outside it, the result is NaN."""
    logarithmic: bool = False
    """Whether `typical` bounds the logarithm to base 2."""
    type: Type | None = None
    """An integer type. Without one, it has the call's format."""


class Output(NamedTuple):
    truth: Callable[[], "Oracle"]
    derivative: Callable[..., Any]
    """From `m`, the arguments and this result: the derivative, or one for each argument. `m` has the library's
    functions, and `where`, `times`, `held` and `number` (see `_frontends/fuse/gradient.py`). None stands for 0."""
    range: tuple[float, float] = REALS
    second_derivative: Callable[..., Any] | None = None
    """From the same and the first. Needed where differentiating that would cancel, or meet a corner or 0 * inf."""
    monotonic: tuple[float, ...] = ()
    """Arguments between each two of which it is monotonic."""
    symmetry: Literal["odd", "even"] | None = None
    """In the first argument."""
    cancels: bool = False
    """Whether it is 0 at some argument other than 0, where a small error in the argument counts without bound."""
    type: Type | None = None


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    doc: str
    example: tuple[Any, ...]
    """Arguments, for the docstring."""
    inputs: Sequence[Input]
    outputs: Sequence[Output]
    recipes: Sequence[Callable[[Setting], Ladders]]
    """For a bound in ULP, the first ladder that has a recipe wins. For a tolerance, the cheapest recipe does."""
    reduced_by: Literal["pi", "1", "log(2)", "log10(2)"] | None
    """Arguments near a multiple of half of it cancel, so every check tries the nearest."""
    formula: Callable[[], "Rounding"] | None = None
    """What correct rounding in float32 and float64 is made from, unless one of the recipes has it."""
    large_integers: Callable[[], Callable[..., Any]] | None = None
    """The float64 result for integers beyond 2**53, from the kernel's result for their nearest floats and from the
    operands as `Precise` numbers. Without it, those nearest floats must give a result within the bound."""
    needs_every_digit: tuple[int, ...] = ()
    """The arguments whose last digit can change the whole result, so that no integer may be rounded for them."""
    outgrows_integers: bool = False
    """Whether it overflows the format that holds a small integer type. All integers are then computed in float64."""
    aliases: tuple[str, ...] = ()
    called: Mapping[str, str] = field(default_factory=dict)
    """Its name in "c", "numpy", "scipy", "torch", "jax", "svml" or "mkl", where that is not ours. A path may be
    followed by options, as in "nn.functional.gelu approximate=tanh". "" stands for none."""
    tinygrad: Literal["SIN", "EXP2", "LOG2", "SQRT", "always"] | None = None
    """The operation that tinygrad makes it from, which the plug-in takes over where tinygrad decomposes it.
    "always" is for a function that no device's built-ins would make right."""

    @property
    def arity(self) -> int:
        return len(self.inputs)

    @property
    def integers(self) -> tuple[int, ...]:
        """The positions of its integer arguments."""
        return tuple(k for k, x in enumerate(self.inputs) if x.type)

    def types(self, fmt: Format) -> tuple[list[Type], list[Type]]:
        """Those of its inputs and of its outputs."""
        return [x.type or fmt for x in self.inputs], [y.type or fmt for y in self.outputs]

    def name_in(self, library: str) -> str:
        return self.called.get(library, self.name)

    def find_in(self, library: str, module: object) -> Any:
        """That library's own function, with its options set, or None."""
        path, *options = self.name_in(library).split(" ")
        found = reduce(lambda owner, name: getattr(owner, name, None), path.split("."), module)
        return partial(found, **dict(option.split("=") for option in options)) if options and callable(found) else found

    def ladders(self, s: Setting) -> Iterator[Ladder]:
        return (ladder for offer in self.recipes for ladder in offer(s))


class Family(NamedTuple):
    """The `FAMILY` of a folder."""

    title: str
    place: int  # in lists of all the functions
    functions: Sequence[Function]


class Late:
    """A module of a family, imported when something in it is first needed."""

    def __init__(self, family: str, module: str) -> None:
        self._name = f"{family}.{module}"

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(self._name), name)


def late(family: str, *modules: str) -> list[Late]:
    return [Late(family, module) for module in modules]
