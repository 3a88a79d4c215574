"""erfc and ndtr in float64, from a fine grid. With a the grid point near t, and d = t - a,

    tail(t) = tail(a) + tail'(a) d (1 + g),

where 1 + g is the mean of the bell between a and t, over its value at a. Loading a coefficient costs more than
computing it, so a row holds three numbers and all rows share g. README.md adds up the errors.
"""

from typing import NamedTuple

from nolibm._core.ir import Value, fma, lookup, minimum, rare, where
from nolibm._math.blocks import table_exp
from nolibm._math.blocks.bits import round_to_step
from nolibm._math.blocks.polynomial import horner
from nolibm._math.constants import Stored
from nolibm._math.functions.tails import kernels


class Grid(NamedTuple):
    """1 + g = (1 + u chord(u)) (1 + d**2 bulge(u**2, d**2)), where u = t**2 - a**2."""

    density: float  # rows for each unit of t
    limit: float  # the greatest t
    points: tuple[float, ...]  # at each of which the tail is very nearly a float
    heights: tuple[float, ...]
    slopes: tuple[float, ...]
    chord: tuple[float, ...]
    bulge: tuple[tuple[float, ...], ...]  # for each power of d**2, a polynomial in u**2


class Fits:
    erfc_grid = Stored(Grid)
    normal_grid = Stored(Grid)


def erfc(x: Value, c: Grid) -> Value:
    def far() -> Value:
        return kernels.far_tail(x, 1, c.limit, kernels.Fits.erfc_far(x), table_exp.Fits.eighths(x))

    tail = _tail(x, c)
    return rare(x > c.limit, where(x < 0, 2 - tail, tail), far)


def ndtr(x: Value, c: Grid) -> Value:
    def far() -> Value:
        return kernels.far_tail(-x, 0.5, c.limit, kernels.Fits.normal_far(x), table_exp.Fits.eighths(x))

    return rare(x < -c.limit, kernels.from_lower_tail(x, _tail(x, c)), far)


def _tail(x: Value, c: Grid) -> Value:
    """Computes the tail at |x|. Beyond the limit it stays level, and is too small to count beside 1."""
    t = minimum(c.limit, abs(x))
    row = round_to_step(t, times=c.density).counter
    a = lookup(c.points, row, x.type)
    d = t - a  # exact
    u, z = d * (t + a), d * d
    chord, square = u * horner(u, c.chord), u * u
    g = fma(z * (chord + 1), horner(z, [horner(square, line) for line in c.bulge]), chord)
    return fma(fma(d, g, d), lookup(c.slopes, row, x.type), lookup(c.heights, row, x.type))
