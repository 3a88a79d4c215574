"""What recipes for a tolerance share. Each rung's bound is the generator's for its polynomial, plus what the reduction
and the last steps add.
"""

from typing import NamedTuple

from nolibm._core.ir import Value, maximum, minimum
from nolibm._math.blocks.polynomial import horner
from nolibm._math.constants import Rungs, Stored
from nolibm._math.functions.recipe import Ladders, Recipe, Setting, Tolerance


class Rung(NamedTuple):
    """This is a generated approximation, and a bound on its error as this op set evaluates it."""

    numerator: tuple[float, ...]
    denominator: tuple[float, ...]
    error: float
    reach: float


def rungs(stored: Stored[Rungs], s: Setting) -> list[Rung]:
    return [Rung(p, q, errors[0 if s.can("fma") else 1], reach) for p, q, errors, reach in stored(s).steps]


def slope_to_saturation(x: Value, rung: Rung) -> Value:
    """Returns f(x) / x, for an odd f that tends to 1.

    Past the reach it stays as it is, so x times it goes on to pass 1.
    """
    z = minimum(rung.reach, x * x)
    above = horner(z, rung.numerator)
    return above / horner(z, rung.denominator) if rung.denominator else above


def cut_off(x: Value, rung: Rung) -> Value:
    return maximum(-1, minimum(1, x * slope_to_saturation(x, rung)))


def cut_off_ladders(s: Setting, *fits: Stored[Rungs]) -> Ladders:
    for stored in fits:
        yield [Recipe((Tolerance(relative=rung.error + s.u),), cut_off, rung) for rung in rungs(stored, s)]
