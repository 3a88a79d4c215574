"""erf, by rows: |x| = n step + d. README.md adds up the errors.

Both bodies add a correction of about 1/8 at most to an exact base, which follows |x| at first and then levels off.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from nolibm._core.ir import Value, lookup, minimum, where
from nolibm._math.blocks.bits import Rounded, flip_sign, round_to_step, sign_of
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.constants import Rungs, Stored


class Grid(Protocol):
    @property
    def step(self) -> float: ...

    @property
    def limit(self) -> float: ...


class Polynomials(NamedTuple):
    step: float
    limit: float  # in the last row, where erf rounds to 1
    rising: int  # the rows whose base is |x|
    plateau: float  # the base of the others
    columns: tuple[tuple[float, ...], ...]


class Slopes(NamedTuple):
    step: float
    limit: float
    rising: int
    heights: tuple[float, ...]  # erf(n step), less the base there
    slopes: tuple[float, ...]  # erf'(n step), less the base's slope of 1
    series: tuple[tuple[float, ...], ...]  # for each power of d**2, a polynomial in n d; g has no constant term


class Fits:
    polynomials = Stored(Polynomials)
    slopes = Stored(Slopes)
    slopes_loose = Stored(Slopes)
    polynomial_rungs = Stored(Rungs)  # erf(x) / x
    rational_rungs = Stored(Rungs)


def erf_by_polynomials(x: Value, c: Polynomials) -> Value:
    """Each row has its own polynomial. With eight rows, a coefficient costs one permute."""
    size, (n, row), d = find_row(x, c)
    p = horner(d, [lookup(column, row, x.type) for column in c.columns])
    return flip_sign(where(n < c.rising, size, c.plateau) + p, sign_of(x))


def erf_by_slopes(x: Value, c: Slopes) -> Value:
    """erf(a + d) = erf a + erf' a * d * (1 + g), where g + 1 is the mean of exp(-2 a t - t**2) for t from 0 to d.

    Loading a coefficient costs more than computing it, so a row holds two numbers and all rows share g.
    """
    _, (n, row), d = find_row(x, c)
    g = bend(n, d, c.series)
    height, slope = lookup(c.heights, row, x.type), lookup(c.slopes, row, x.type)  # late, to spare registers
    base = mul_add(minimum(c.rising, n), c.step, d)  # exact: |x| itself, or under 1 with no more places than |x|
    return flip_sign(base + mul_add(d, mul_add(slope + 1, g, slope), height), sign_of(x))


def erf_plainly(x: Value, c: Slopes) -> Value:
    """This is `erf_by_slopes` with no base, so `rising` is 0 and the slopes are whole."""
    _, (n, row), d = find_row(x, c)
    run = mul_add(d, bend(n, d, c.series), d)
    return flip_sign(mul_add(run, lookup(c.slopes, row, x.type), lookup(c.heights, row, x.type)), sign_of(x))


def bend(n: Value, d: Value, series: Sequence[Sequence[float]]) -> Value:
    """Computes g."""
    w, z = n * d, d * d
    first, *others = (horner(w, coefficients) for coefficients in series)
    return mul_add(w, first, z * horner(z, others))


def find_row(x: Value, c: Grid) -> tuple[Value, Rounded, Value]:
    """Returns the clamped |x|, the row n, and d, which is exact."""
    size = minimum(c.limit, abs(x))
    row = round_to_step(size, times=x.format.round(1 / c.step))
    return size, row, mul_add(row.value, -c.step, size)
