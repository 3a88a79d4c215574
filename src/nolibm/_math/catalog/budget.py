"""Whether a bound on a recipe's error implies a tolerance, over all the results that a domain can give.

A tolerance always grants one spacing of the subnormals as well, since no relative error can hold among them.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import gmpy2
import numpy as np

from nolibm._core.formats import FLOAT64, Array, Format
from nolibm._math.functions.recipe import Recipe, Ulps
from nolibm._math.functions.record import Function, Output


class Line(NamedTuple):
    """This holds the bound `absolute + relative * |true value|`, where `absolute` may differ from binade to binade."""

    absolute: Array | float
    relative: float


class Budget:
    """This holds the magnitudes of the finite results, cut into binades.

    A line lies under another if it does at their ends.
    """

    def __init__(self, function: Function, fmt: Format, low: float, high: float) -> None:
        sizes = [size for y in function.outputs for size in _magnitudes(y, function.inputs[0].domain, fmt, low, high)]
        least, most = (min(max(end, FLOAT64.smallest), fmt.largest) for end in (min(sizes), max(sizes)))
        powers = np.ldexp(1.0, np.arange(fmt.emin, fmt.emax + 1))
        edges = np.concatenate([[least], powers[(least < powers) & (powers < most)], [most]])
        self.fmt = fmt
        self.ends = np.stack([edges[:-1], edges[1:]])
        self.ulps = np.ldexp(1.0, np.maximum(np.frexp(edges[:-1])[1] - 1, fmt.emin) - fmt.mantissa_bits)

    def lines(self, recipe: Recipe) -> list[Line]:
        if isinstance(recipe.bound, Ulps):
            return [Line(recipe.bound.ulp * self.ulps - self.fmt.smallest, 0.0)]
        if recipe.working is self.fmt:
            return [Line(*bound) for bound in recipe.bound]
        # The value is computed in a wider format, and then rounded.
        u, unused = 2.0**-self.fmt.precision, self.fmt.smallest / 4  # that rounding takes only half of the grant
        lines = []
        for absolute, relative in recipe.bound:
            lines.append(Line(absolute * (1 + u) - unused, relative * (1 + u) + u))
            # It is half an ulp of the true value, unless the error crossed a power of two, and then at most the error.
            lines.append(Line(2 * absolute + self.ulps / 2 - 3 * unused, 2 * relative))
        return lines

    def least_rtol(self, lines: Sequence[Line], atol: float) -> float:
        with np.errstate(over="ignore", under="ignore"):
            return _worst([(line.absolute - atol) / self.ends + line.relative for line in lines])

    def least_atol(self, lines: Sequence[Line], rtol: float) -> float:
        with np.errstate(over="ignore", under="ignore"):
            return _worst([line.absolute + (line.relative - rtol) * self.ends for line in lines])


def _worst(needs: list[Array]) -> float:
    """Each binade takes the line that suits it best."""
    return float(np.max(needs, axis=1).min(axis=0).max())


def _magnitudes(y: Output, domain: tuple[float, float], fmt: Format, low: float, high: float) -> tuple[float, float]:
    """Returns bounds on |y| for the finite inputs in [low, high] at which it is finite."""
    if not (y.monotonic and y.monotonic[0] <= low and high <= y.monotonic[-1]):
        return 0.0, max(map(abs, y.range))

    def value(x: float) -> Any:
        with gmpy2.context(precision=80):
            return y.truth().exact(gmpy2.mpfr(x))

    def inside(end: float, inward: float) -> float:
        """Returns an end of the domain, or the next float if there is a pole."""
        if math.isinf(end) or gmpy2.is_finite(value(end)):
            return min(max(end, -fmt.largest), fmt.largest)
        return fmt.decode(fmt.encode(end) + (1 if end * inward >= 0 else -1))

    first, last = inside(domain[0], 1), inside(domain[1], -1)
    values = [value(min(max(x, first), last)) for x in (low, high, *(x for x in y.monotonic if low < x < high))]
    sizes = [abs(each) for each in values]
    least = float(gmpy2.context(round=gmpy2.RoundDown).plus(min(sizes))) if min(values) * max(values) > 0 else 0.0
    return least, float(gmpy2.context(round=gmpy2.RoundUp).plus(max(sizes)))
