"""The record of a function holds everything that any tool knows about it.

`import nolibm` reads every record, so whatever is heavy lies in the other modules of the family's folder, and is
imported when it is first needed. Each table below maps the name of a function, or of a result, to its entry.

    truth.py       an `Oracle`, named after each result
    recipes.py     RECIPES, by function: the rows for a bound in ULP
    tolerant.py    LADDERS, by function: what yields the ladders for a tolerance (optional)
    rounded.py     ROUNDINGS, by result: the formula for correct rounding; LARGE_INTEGERS (optional); and DIRECTED,
                   by function: what rounds one with no formula in a direction, or None if it is always exact
    fixed.py       FIXED, by function: a shorter formula for some constant second arguments (optional)
    proof.py       STATEMENTS, by result: what `nolibm prove` needs (optional)

A family states the fields that several of its records share only once, in a `partial` of `Function`.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from nolibm._core.formats import Format, Type
from nolibm._math.functions.standard import Standard

if TYPE_CHECKING:
    from nolibm._math.blocks.formula import Rounding
    from nolibm._math.oracle import Oracle

REALS, POSITIVE, UNIT = (-math.inf, math.inf), (0.0, math.inf), (-1.0, 1.0)
LN2, LN10 = 0.6931471805599453, 2.302585092994046  # for derivatives


class Input(NamedTuple):
    typical: tuple[float, float]
    """This is what the benchmark draws from. There, arguments and results are finite in float16 too."""
    domain: tuple[float, float] = REALS
    """Outside it, the result is NaN."""
    logarithmic: bool = False
    """This says whether `typical` bounds the logarithm to base 2."""
    type: Type | None = None
    """This is set for an integer argument. Without one, it has the call's format."""


class Output(NamedTuple):
    derivative: Callable[..., Any]
    """This takes `m`, the arguments and this result, and gives the derivative, or one for each argument. `m` has the
    library's functions, and `where`, `times`, `held` and `number` (see `_frontends/fuse/gradient.py`). None stands for
    0."""
    range: tuple[float, float] = REALS
    second_derivative: Callable[..., Any] | None = None
    """This takes what `derivative` does, and the first derivative. It is needed where differentiating that would
    cancel, or meet a corner or 0 * inf."""
    monotonic: tuple[float, ...] = ()
    """The result is monotonic between each two of these arguments."""
    symmetry: Literal["odd", "even"] | None = None
    """The symmetry is in the first argument."""
    cancels: bool = False
    """This says whether it is 0 at some argument other than 0, where a small error in the argument counts without
    bound."""
    type: Type | None = None
    name: str = ""
    """The family's modules know the result by this name. A function with one result may leave it out."""
    package: str = ""  # `family` fills this in

    def truth(self) -> "Oracle":
        oracle: Oracle = getattr(import_module(f"{self.package}.truth"), self.name)
        return oracle


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    doc: str
    example: tuple[Any, ...]
    """The docstring's example has these arguments."""
    inputs: Sequence[Input]
    outputs: Sequence[Output]
    reduced_by: Literal["pi", "1", "log(2)", "log10(2)"] | None
    """Arguments near a multiple of half of it cancel, so every check tries the nearest."""
    libm: Standard | None = None
    """The C library has the function if this is set."""
    proofs: tuple[Literal["standard", "minimal"], ...] = ()
    """Its float64 bound of 1 ULP is proved in these op sets. The margin of correct rounding is always proved."""
    large_integers: bool = False
    """This says whether LARGE_INTEGERS gives the float64 result for integers beyond 2**53, from the kernel's result for
    their nearest floats and from the operands as `Precise` numbers. If not, those nearest floats must keep the bound.
    """
    needs_every_digit: tuple[int, ...] = ()
    """The last digit of these arguments can change the whole result, so no integer may be rounded for them."""
    outgrows_integers: bool = False
    """This says whether it overflows the format that holds a small integer type. All integers are then computed in
    float64."""
    special: bool = False
    """This says whether it is one of the special functions, whose graphs are long. Fewer of them are measured and
    pinned, and `all` leaves them out."""
    bound: float | None = None
    """This is a bound of its own in float64, in ULP. It is then the default there, and asking for less is an error."""
    aliases: tuple[str, ...] = ()
    called: Mapping[str, str] = field(default_factory=dict)
    """This is its name in "c", "numpy", "scipy", "torch", "jax", "svml" or "mkl", where that is not ours. A path may be
    followed by options, as in "nn.functional.gelu approximate=tanh". "" stands for none."""
    tinygrad: Literal["SIN", "EXP2", "LOG2", "SQRT", "always"] | None = None
    """This is the operation that tinygrad makes it from, which the plug-in takes over where tinygrad decomposes it.
    "always" is for a function that no device's built-ins would make right."""
    package: str = ""  # `family` fills this in

    @property
    def arity(self) -> int:
        return len(self.inputs)

    @property
    def integers(self) -> tuple[int, ...]:
        """Returns the positions of its integer arguments."""
        return tuple(k for k, x in enumerate(self.inputs) if x.type)

    def types(self, fmt: Format) -> tuple[list[Type], list[Type]]:
        """Returns the types of its inputs and of its outputs."""
        return [x.type or fmt for x in self.inputs], [y.type or fmt for y in self.outputs]

    def name_in(self, library: str) -> str:
        return self.called.get(library, self.name)

    def find_in(self, library: str, module: object) -> Any:
        """Returns that library's own function, with its options set, or None."""
        path, *options = self.name_in(library).split(" ")
        found = reduce(lambda owner, name: getattr(owner, name, None), path.split("."), module)
        return partial(found, **dict(option.split("=") for option in options)) if options and callable(found) else found

    def table(self, module: str, name: str) -> Mapping[str, Any]:
        """Returns a table from a module of the family's folder. It is empty if the family has no such table."""
        path = f"{self.package}.{module}"
        return getattr(import_module(path), name, {}) if find_spec(path) else {}

    @property
    def formula(self) -> list["Rounding"]:
        """Correct rounding in float32 and float64 is made from one formula for each result, if there are any."""
        known = self.table("rounded", "ROUNDINGS")
        return [known[y.name] for y in self.outputs if y.name in known]


class Family(NamedTuple):
    """Each folder names one of these `FAMILY`."""

    title: str
    place: int  # in lists of all the functions
    functions: Sequence[Function]


def family(package: str, title: str, place: int, functions: Sequence[Function]) -> Family:
    """Tells each function and each result which package has its modules."""

    def placed(function: Function) -> Function:
        outputs = [y._replace(name=y.name or function.name, package=package) for y in function.outputs]
        return replace(function, outputs=outputs, package=package)

    return Family(title, place, list(map(placed, functions)))
