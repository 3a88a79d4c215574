"""The exponential integrals, and the complete elliptic integrals as functions of t = 1 - x.

Ei(x) = log |x| + R(x) near 0,    Ei(x) = e**x R(x) beyond,    E1(x) = -Ei(-x)
K(t) = K(1 / t) / sqrt(t),        E(t) = E(1 / t) sqrt(t)
"""

import math

from nolibm._core.ir import Value, maximum, minimum, rare, where
from nolibm._math.blocks.bits import copy_sign
from nolibm._math.blocks.division import divide_double
from nolibm._math.blocks.doubleword import Double, multiply, two_sum
from nolibm._math.blocks.long_rows import Grid, LongRows, evaluate
from nolibm._math.blocks.polynomial import mul_add
from nolibm._math.constants import Stored
from nolibm._math.functions.regions import (
    GRID,
    VANISHED,
    Rounder,
    add,
    by_regions,
    either,
    inverse_root,
    log,
    negated,
    times_exp,
    with_edges,
)

ELLIPTIC = Grid(1 / 64, 2.0)
_HALF = 16  # the rows of Ei for a negative x, which come first


class Fits:
    rows = Stored(LongRows)  # for expi, ellipk and ellipe
    logs = Stored(LongRows)


def exp1(x: Value, rounded: Rounder) -> Value:
    t = minimum(VANISHED, abs(x))
    y = _exponential_integral(t, -t, by_regions(t, Fits.rows(x, "expi").first(_HALF)), rounded)
    return with_edges(x, -y, math.inf, 0)


def expi(x: Value, rounded: Rounder) -> Value:
    t = minimum(VANISHED, abs(x))
    rest = by_regions(t, Fits.rows(x, "expi"), offset=where(x > 0, _HALF, 0, x.format.unsigned))
    return with_edges(t, _exponential_integral(t, copy_sign(t, x), rest, rounded), -math.inf, math.inf)


def _exponential_integral(t: Value, x: Value, rest: Double, rounded: Rounder) -> Value:
    product, scale = times_exp(rest, x)
    return rounded(rare(t < GRID.first, product, lambda: add(log(t), rest))) * scale


def ellipk(x: Value, rounded: Rounder) -> Value:
    return with_edges(1 - x, rounded(_elliptic(x, "ellipk")), math.inf, 0)


def ellipe(x: Value, rounded: Rounder) -> Value:
    return with_edges(1 - x, rounded(_elliptic(x, "ellipe")), 1, math.inf)


def _elliptic(x: Value, name: str) -> Double:
    """Computes an elliptic integral from its rows, at s = t or at s = 1 / t. In row 0, it is R(s) + A(s) log s."""
    t = two_sum(x.const(1), -x)
    inverted, large = t.hi >= ELLIPTIC.last, maximum(ELLIPTIC.last, t.hi)
    s = rare(inverted, t, lambda: divide_double(x.const(1), Double(minimum(8.0**x.format.precision, large), t.lo)))
    drift = where(inverted, t.lo * s.hi, 0.0)  # the relative size of t's low word, which is 0 for a small t
    rest = evaluate(Fits.rows(x, name), s, ELLIPTIC.row(s.hi))

    def with_logarithm() -> Double:
        hi, lo = log(t.hi, normal=True)
        logarithm = Double(hi, lo + drift)
        return add(rest, multiply(evaluate(Fits.logs(x, name), s.hi), either(inverted, negated(logarithm), logarithm)))

    y = rare(s.hi < ELLIPTIC.first, rest, with_logarithm)

    def with_root() -> Double:
        hi, lo = inverse_root(large)
        if name == "ellipe":  # a quarter of t can be split without overflow
            hi, lo = multiply(Double(hi * 4, lo * 4), (large * 0.25,))
        return multiply(y, (hi, mul_add(hi, drift * (0.5 if name == "ellipe" else -0.5), lo)))

    return rare(inverted, y, with_root)
