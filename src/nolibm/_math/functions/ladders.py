"""What recipes for a tolerance share. Each rung's bound is the generator's for its polynomial, plus what the reduction
and the last steps add.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import Value, maximum, minimum
from nolibm._math.blocks.polynomial import horner
from nolibm._math.constants import Stored
from nolibm._math.functions.recipe import Ladders, Recipe, Setting, Tolerance

Options = ParamSpec("Options")


class Rungs(NamedTuple):
    steps: tuple[Any, ...]  # as `_math/constants/ladders.py` measured them


class Rung(NamedTuple):
    """A generated approximation, and a bound on its error as this op set evaluates it."""

    numerator: tuple[float, ...]
    denominator: tuple[float, ...]
    error: float
    reach: float


def rungs(stored: Stored[Rungs], s: Setting) -> list[Rung]:
    return [Rung(p, q, errors[0 if s.can("fma") else 1], reach) for p, q, errors, reach in stored(s).steps]


def in_each_format(
    ladders: Callable[Concatenate[Setting, Options], Ladders],
) -> Callable[Concatenate[Setting, Options], Ladders]:
    """Offer ladders only for a tolerance, and in each format that may serve to work in."""

    @wraps(ladders)
    def offered(s: Setting, /, *args: Options.args, **options: Options.kwargs) -> Ladders:
        wide = not s.stored.is_narrow and s.can("float64") and s.can("int64")
        for working, usable in ((FLOAT32, s.stored is not FLOAT64), (FLOAT64, wide)):
            for ladder in ladders(s._replace(format=working), *args, **options) if usable and s.tolerant else ():
                yield [recipe._replace(working=working) for recipe in ladder]

    return offered


def slope_to_saturation(x: Value, rung: Rung) -> Value:
    """f(x) / x, for an odd f that tends to 1. Past the reach it stays as it is, so x times it goes on to pass 1."""
    z = minimum(rung.reach, x * x)
    above = horner(z, rung.numerator)
    return above / horner(z, rung.denominator) if rung.denominator else above


def cut_off(x: Value, rung: Rung) -> Value:
    return maximum(-1, minimum(1, x * slope_to_saturation(x, rung)))


def cut_off_ladders(s: Setting, *fits: Stored[Rungs]) -> Ladders:
    for stored in fits:
        yield [Recipe((Tolerance(relative=rung.error + s.u),), cut_off, rung) for rung in rungs(stored, s)]
