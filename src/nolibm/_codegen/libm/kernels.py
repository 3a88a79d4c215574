"""The functions of <math.h> that come from graphs: where each takes its usual path, and what its results mean."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

from nolibm._core.formats import FLOAT32, Format
from nolibm._core.ir import Value, rint


class Reach(NamedTuple):
    """Arguments with least <= |x| < greatest, and above `floor`. Each pair has a float32 and a float64 bound.

    On them the usual path raises no flag but inexact, and meets no subnormal, so flush-to-zero cannot touch it.
    The defaults leave room for the powers of x in a polynomial, and for the low words of their products.
    """

    least: tuple[float, float] = (2.0**-28, 2.0**-120)
    greatest: tuple[float, float] = (2.0**28, 2.0**120)
    floor: float | None = None

    def sizes(self, fmt: Format) -> tuple[int, int]:
        """The bits of both bounds. Those of a float64 are cut to what a 32-bit comparison sees."""
        least, greatest = (fmt.encode(pair[fmt is not FLOAT32]) for pair in (self.least, self.greatest))
        step = 1 << fmt.bits - 32
        return least + -least % step, greatest - greatest % step


class Standard(NamedTuple):
    """What C adds to one of the library's functions."""

    reaches: tuple[Reach, ...]
    tiny: Literal["x", "1", "zero"] | None = None
    """The result for a zero, and unless that is "zero", for normal numbers below 2**-28 in float32 or 2**-57."""
    traits: tuple[str, ...] = ()
    """See basics.h."""
    unless: Callable[[Value], Value] | None = None
    """Arguments within reach that the usual path must not take either."""
    single_stage: float | None = None
    """Where a correctly rounded float32 vector's reach ends, if its float32 words underflow sooner than the rest."""
    leaves_range: bool = False
    """Whether a result within reach may overflow or underflow, which a graph that ends by narrowing does not test."""

    def in_single_stage(self) -> "Standard":
        if self.single_stage is None:
            return self
        (reach,) = self.reaches
        return self._replace(reaches=(reach._replace(greatest=(self.single_stage, reach.greatest[1])),))


def _up_to(single: float, double: float, floor: float | None = None) -> tuple[Reach]:
    return (Reach(greatest=(single, double), floor=floor),)


def _is_half_whole(x: Value) -> Value:
    return rint(x + x) == x + x


_NORMAL = Reach((2.0**-126, 2.0**-1022), (math.inf, math.inf), floor=0)
_MODERATE = Reach((2.0**-60, 2.0**-500), (2.0**60, 2.0**500))
_SIDE = Reach((2.0**-20, 2.0**-120), (2.0**20, 2.0**120))  # of a triangle, where the ratio of two is cubed
_SHORT_SIDE = Reach((2.0**-14, 2.0**-120), (2.0**14, 2.0**120))
_GAMMA = Reach((2.0**-28, 2.0**-50), (2.0**28, 2.0**50), floor=0)  # a series in 1 / x is evaluated for every x
_ANY = (Reach(),)
_ANGLES = _up_to(2.0**20, 2.0**20)  # beyond, the kernels reduce by a table
_UNIT, _ABOVE_MINUS_ONE = _up_to(1, 1), (Reach(floor=-1),)
# e**x, 2**x and 10**x stay a few binades short of either end of the range.
_NATURAL, _BINARY, _DECIMAL = _up_to(85, 700), _up_to(120, 1008), _up_to(36, 304)
_LOGARITHM = ("POLES", "EXACT_ZEROS")

STANDARDS = {
    "sin": Standard(_ANGLES, "x"),
    "cos": Standard(_ANGLES, "1"),
    "tan": Standard(_ANGLES, "x"),
    "sincos": Standard(_ANGLES),
    "sinpi": Standard(_ANGLES, "zero", ("EXACT_ZEROS",)),
    "cospi": Standard(_ANGLES, None, ("EXACT_ZEROS",)),
    "tanpi": Standard(_ANGLES, "zero", _LOGARITHM, _is_half_whole),
    "asin": Standard(_UNIT, "x"),
    "acos": Standard(_UNIT, None, ("EXACT_ZEROS",)),
    "atan": Standard(_ANY, "x"),
    "atan2": Standard((_SIDE, _SIDE)),
    "asinpi": Standard(_UNIT, "zero"),
    "acospi": Standard(_UNIT, None, ("EXACT_ZEROS",)),
    "atanpi": Standard(_ANY, "zero"),
    "atan2pi": Standard((_SIDE, _SIDE)),
    "sinh": Standard(_NATURAL, "x"),
    "cosh": Standard(_NATURAL, "1", single_stage=28),
    "tanh": Standard(_ANY, "x"),
    "asinh": Standard(_ANY, "x", single_stage=2.0**20),
    "acosh": Standard(
        (Reach(least=(1 + 2.0**-20, 1 + 2.0**-20), floor=0),), None, ("EXACT_ZEROS",), single_stage=2.0**20
    ),
    "atanh": Standard(_UNIT, "x", ("POLES",)),
    "exp": Standard(_NATURAL, "1"),
    "exp2": Standard(_BINARY, "1"),
    "exp10": Standard(_DECIMAL, "1"),
    "expm1": Standard(_NATURAL, "x"),
    "exp2m1": Standard(_BINARY, "zero"),
    "exp10m1": Standard(_DECIMAL, "zero"),
    "log": Standard((_NORMAL,), None, _LOGARITHM),
    "log2": Standard((_NORMAL,), None, _LOGARITHM),
    "log10": Standard((_NORMAL,), None, _LOGARITHM),
    "log1p": Standard(_ABOVE_MINUS_ONE, "x", ("POLES",)),
    "log2p1": Standard(_ABOVE_MINUS_ONE, "zero", ("POLES",)),
    "log10p1": Standard(_ABOVE_MINUS_ONE, "zero", ("POLES",)),
    "pow": Standard((_NORMAL, Reach()), None, ("POLE_AT_ZERO",), leaves_range=True),
    "rsqrt": Standard((_MODERATE._replace(floor=0),), None, ("POLES",)),
    "cbrt": Standard((_MODERATE,), "zero"),
    "hypot": Standard((Reach(), Reach())),
    "erf": Standard(_ANY, "zero"),
    "erfc": Standard(_up_to(8, 24), "1"),
    "lgamma": Standard((_GAMMA,), None, ("POLES_UP_TO_ZERO", "EXACT_ZEROS")),
    "tgamma": Standard((_GAMMA._replace(greatest=(32, 168)),), None, ("POLE_AT_ZERO",)),
}


def standard_for(function: str, ulp: float) -> Standard:
    """The entries above hold up to 1 ULP, and their single stages are those of correct rounding."""
    standard = STANDARDS[function] if ulp == 0.5 else STANDARDS[function]._replace(single_stage=None)
    if ulp <= 1:
        return standard
    # A looser graph need not be exact next to zero, and takes the fourth power of a triangle's ratio.
    reaches = tuple(_SHORT_SIDE if reach is _SIDE else reach for reach in standard.reaches)
    return standard._replace(reaches=reaches, tiny="zero" if standard.tiny == "x" else standard.tiny)
