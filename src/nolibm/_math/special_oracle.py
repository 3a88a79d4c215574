"""Oracles for special functions, for which no library has fast values that are accurate enough to check ours.

Their wide functions are short formulas in functions that vary slowly, which Chebyshev series through Arb's values give.
"""

import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Literal

import gmpy2
import numpy as np

from nolibm._core.formats import Array
from nolibm._math.oracle import Oracle, by_arb, wide_pi

_CELLS_PER_UNIT = 8  # of asinh(log t)
_NODES = 24


def tabulated(formula: Callable[[Any], Any]) -> Callable[[Array], Array]:
    """Returns a formula of Arb's balls as a function of arrays of t > 0, to a few units in their last place.

    The formula may grow like log t at either end, but not like a power. It is a series in log t on each of about 120
    cells, which are made when they are first needed. The result is NaN unless t is positive and finite.
    """

    @cache
    def series(cell: int) -> tuple[float, float, Array]:
        low, high = (math.sinh((cell + end) / _CELLS_PER_UNIT) for end in (0, 1))
        middle, radius = (low + high) / 2, (high - low) / 2
        with gmpy2.context(precision=100):
            angles = [gmpy2.const_pi() * (k + 0.5) / _NODES for k in range(_NODES)]
            exact = [by_arb(formula, gmpy2.exp(middle + radius * gmpy2.cos(angle))) for angle in angles]
            first, values = exact[0], [value - exact[0] for value in exact]  # so that the sums below round less
        terms = _cosines() @ np.array(list(map(_long_double, values))) * 2 / _NODES
        terms[0] = terms[0] / 2 + _long_double(first)
        return middle, radius, terms

    def in_cell(cell: int, v: Array) -> Array:
        middle, radius, terms = series(cell)
        count = np.flatnonzero(abs(terms) >= abs(terms).max() * np.finfo(v.dtype).eps / 8)[-1] + 1
        return _clenshaw((v - middle) / radius, terms[:count].astype(v.dtype))

    def wide(t: Array) -> Array:
        v, values = np.log(t), np.full(t.shape, np.nan, t.dtype)
        if v.size and np.isfinite(first := _cell_of(v.min())) and first == _cell_of(v.max()):
            return in_cell(int(first), v)
        cells = _cell_of(v)
        for cell in np.flatnonzero(np.bincount(cells[np.isfinite(cells)].astype(int) + 64)) - 64:
            chosen = cells == cell
            values[chosen] = in_cell(int(cell), v[chosen])
        return values

    return wide


def _cell_of(v: Array) -> Array:
    return np.asarray(np.floor(np.arcsinh(v.astype(np.float64)) * _CELLS_PER_UNIT))


def _clenshaw(s: Array, terms: Array) -> Array:
    """Sums a Chebyshev series. It works in place, which takes a third of the time of NumPy's own."""
    twice, last, before, spare = 2 * s, np.zeros_like(s), np.zeros_like(s), np.empty_like(s)
    for term in terms[:0:-1]:
        np.subtract(np.multiply(twice, last, out=spare), before, out=before)
        before += term
        last, before = before, last
    return np.asarray((s * last - before) + terms[0])


def _long_double(value: Any) -> Any:
    high = float(value)
    return np.longdouble(high) + float(gmpy2.context(precision=100).sub(value, high))


@cache
def _cosines() -> Array:
    multiples = np.outer(np.arange(_NODES), 2 * np.arange(_NODES) + 1) % (4 * _NODES)
    return np.asarray(np.cos(multiples * wide_pi(np.zeros(1, np.longdouble)) / (2 * _NODES)))


def by_sign(x: Array, positive: Callable[[Array], Array], negative: Callable[[Array], Array]) -> Array:
    """Applies each of two functions to the sizes of the arguments of its sign."""
    values = np.empty_like(x)
    for chosen, function in ((x >= 0, positive), (~(x >= 0), negative)):
        if chosen.any():
            values[chosen] = function(abs(x[chosen]))
    return values


def with_slope_of_half(oracle: Oracle, side: int) -> Oracle:
    """Settles the ties of a function that is x / 2 for a tiny x. `side` is 1 if it is larger in size, and else -1."""

    def is_tiny(x: Array) -> Array:
        return abs(x) < 2.0**-100

    def wide(x: Array) -> Array:
        values: Array = np.where(is_tiny(x), x * (0.5 + side * np.finfo(x.dtype).eps), oracle.wide(x))
        return values

    return oracle._replace(wide=wide, sure=is_tiny)


def with_limits(
    exact: Callable[[Any], Any],
    wide: Callable[[Array], Array],
    limits: Mapping[float, float],
    symmetry: Literal["odd", "even"] | None = None,
    **fields: Any,
) -> Oracle:
    """Builds an oracle from functions for the arguments between the least and the greatest key of `limits`.

    `limits` gives the value at each of its keys, and outside them the value is NaN. A function with a symmetry needs
    only its positive half.
    """
    low, high = min(limits), max(limits)

    def exact_everywhere(x: Any) -> Any:
        if symmetry and gmpy2.is_signed(x):
            value = exact_everywhere(gmpy2.set_sign(x, False))
            return gmpy2.set_sign(value, not gmpy2.is_signed(value)) if symmetry == "odd" else value
        if x in limits:
            return gmpy2.mpfr(limits[x])
        return exact(x) if low < x < high else gmpy2.nan()

    def wide_everywhere(x: Array) -> Array:
        t = abs(x) if symmetry else x
        inside = (t > low) & (t < high)
        values = np.where(inside, wide(t), np.nan) if inside.any() else np.full_like(t, np.nan)
        for point, value in limits.items():
            values[t == point] = value
        return np.where(np.signbit(x), -values, values) if symmetry == "odd" else values

    return Oracle(exact_everywhere, wide_everywhere, **fields)
