"""Everything that is offered at a bound in ULP: the one list behind the accuracy records and the pinned hashes."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from nolibm._codegen.target import targets
from nolibm._core.errors import RequestError
from nolibm._core.formats import COMPLEX_TYPES, FLOAT32, FLOAT64, FORMATS, Complex, Format, complex_of
from nolibm._core.ir import Accuracy, Graph, OpSet
from nolibm._core.ir.accuracy import DIRECTIONS, Direction
from nolibm._core.ir.opset import PROCESSORS, numeric_variants
from nolibm._math import catalog
from nolibm._math.functions import COMPLEX, FUNCTIONS

TIERS = (0.5, 1.0, 3.5)
MAIN_OP_SETS = (OpSet.STANDARD, OpSet.MINIMAL)
_OTHER_OP_SETS = (
    *(ops for ops in numeric_variants() if ops != OpSet.STANDARD),
    OpSet.STANDARD.without("lookup"),
    *(OpSet.MINIMAL.without(*types) for types in (["float64"], ["int64"], ["float64", "int64"])),
)


class Offering(NamedTuple):
    function: str
    fmt: Format  # of each part, if it is complex
    ulp: float
    ops: OpSet
    is_complex: bool = False
    rounding: Direction | None = None

    @property
    def type(self) -> Format | Complex:
        return complex_of(self.fmt) if self.is_complex else self.fmt

    def __str__(self) -> str:
        accuracy = f"rounding {self.rounding}" if self.rounding else f"ulp {self.ulp:g}"
        return f"{self.type}, {accuracy}, {self.ops}"

    def graph(self) -> Graph | None:
        """Returns the graph, or None if there is no such recipe or the op set cannot express it.

        The tier 1 stands for the default, which for some complex functions is a bound of their own.
        """
        try:
            ulp = None if self.ulp == 1 else self.ulp
            return catalog.graph(self.function, self.type, ulp=ulp, ops=self.ops, rounding=self.rounding)
        except RequestError:
            if self.ulp >= 1 and self.is_default:
                raise
        return None

    @property
    def is_default(self) -> bool:
        """Says whether its op set is one that users get by name, or from some target without asking."""
        return self.ops in _default_op_sets() and (self.fmt is not FLOAT64 or "float64" in self.ops)


def offerings(function: str, formats: Iterable[Format] = FORMATS.values()) -> Iterator[Offering]:
    """Yields a function's offerings, the main op sets first.

    A narrow format has one graph for every tier, so only they list all three. A special function lists only its
    default bound, in the main op sets, and its narrow formats only in `standard`.
    """
    for fmt, ops, ulp in product(formats, (*MAIN_OP_SETS, *_OTHER_OP_SETS), TIERS):
        if FUNCTIONS[function].special:
            listed = ulp == 1 and (ops == OpSet.STANDARD or (ops == OpSet.MINIMAL and not fmt.is_narrow))
        else:
            listed = ulp == 1 or ops in MAIN_OP_SETS or not fmt.is_narrow
        if listed:
            yield Offering(function, fmt, ulp, ops)


def processor_offerings(function: str) -> Iterator[Offering]:
    """Yields the correctly rounded graphs that some kind of processor may run in place of the portable ones.

    A narrow format's directions are left out, since their tuning is itself a sweep.
    """
    for fmt, processor in product(FORMATS.values(), PROCESSORS):
        ops = catalog.suited(FUNCTIONS[function], fmt, Accuracy(0.5), OpSet.STANDARD, processor)
        if ops != OpSet.STANDARD:
            for rounding in (None,) if fmt.is_narrow else (None, *DIRECTIONS):
                yield Offering(function, fmt, 0.5, ops, rounding=rounding)


def complex_offerings(function: str, types: Iterable[Complex] = COMPLEX_TYPES.values()) -> Iterator[Offering]:
    """Yields a complex function's offerings: the default bound in each default op set, and 3.5 ULP in `standard`."""
    for type, ops in product(types, (*MAIN_OP_SETS, *_OTHER_OP_SETS)):
        if (offering := Offering(function, type.part, 1.0, ops, is_complex=True)).is_default:
            yield offering
        if ops == OpSet.STANDARD and not COMPLEX[function].bound:
            yield offering._replace(ulp=3.5)


@cache
def _default_op_sets() -> set[OpSet]:
    return {*MAIN_OP_SETS, *(target.default_ops(FLOAT32) for target in targets().values())}
