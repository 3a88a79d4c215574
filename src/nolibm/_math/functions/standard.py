"""A function of <math.h> tells the C library where its usual path applies, and what its special results mean."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from nolibm._core.formats import FLOAT32, Format
from nolibm._core.ir import Value


class Reach(NamedTuple):
    """A reach holds the arguments above `floor` with least <= |x| < greatest. Each pair is for float32 and float64.

    On them the usual path raises no flag but inexact, and meets no subnormal, so flush-to-zero cannot touch it.
    The defaults leave room for the powers of x in a polynomial, and for the low words of their products.
    """

    least: tuple[float, float] = (2.0**-28, 2.0**-120)
    greatest: tuple[float, float] = (2.0**28, 2.0**120)
    floor: float | None = None

    def sizes(self, fmt: Format) -> tuple[int, int]:
        """Returns the bits of both bounds. Those of a float64 are cut to what a 32-bit comparison sees."""
        least, greatest = (fmt.encode(pair[fmt is not FLOAT32]) for pair in (self.least, self.greatest))
        step = 1 << fmt.bits - 32
        return least + -least % step, greatest - greatest % step


class Standard(NamedTuple):
    """This is what C adds to one of the library's functions. It holds up to 1 ULP."""

    reaches: tuple[Reach, ...] = (Reach(),)  # one for each argument
    tiny: Literal["x", "1", "zero"] | None = None
    """This is the result for a zero, and unless it is "zero", for normal numbers below 2**-28 in float32 or 2**-57."""
    traits: tuple[Literal["POLES", "POLE_AT_ZERO", "POLES_UP_TO_ZERO", "EXACT_ZEROS"], ...] = ()
    """These say where an infinite result is a pole and no overflow, and whether a zero is exact and no underflow."""
    unless: Callable[[Value], Value] | None = None
    """The usual path must not take the arguments for which this holds, even within reach."""
    single_stage: float | None = None
    """A correctly rounded float32 vector's reach ends here, if its float32 words underflow sooner than the rest."""
    leaves_range: bool = False
    """This says whether a result within reach may overflow or underflow, which a graph that ends by narrowing does not
    test."""
    loose_reaches: tuple[Reach, ...] = ()
    """These replace the reaches at 3.5 ULP."""

    def in_single_stage(self) -> "Standard":
        if self.single_stage is None:
            return self
        (reach,) = self.reaches
        return self._replace(reaches=(reach._replace(greatest=(self.single_stage, reach.greatest[1])),))


def up_to(single: float, double: float) -> tuple[Reach]:
    """Returns the reach of one argument that ends at these sizes in float32 and float64."""
    return (Reach(greatest=(single, double)),)


POSITIVE_NORMALS = Reach((2.0**-126, 2.0**-1022), (float("inf"), float("inf")), floor=0)
ANGLES = up_to(2.0**20, 2.0**20)  # beyond, the kernels reduce by a table
EXPONENTS = up_to(85, 700)  # e**x stays a few binades short of either end of the range
