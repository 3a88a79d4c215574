"""j0, j1, y0 and y1. Below 32 they come from rows, and beyond from a modulus and a phase:

    M(1 / x**2) / sqrt(x) * cos(x - pi / 4 - lag pi / 2 + P(1 / x**2) / x)

The last four rows of each table hold the cosine around each quarter turn, so one polynomial serves every lane.
"""

import math
from typing import NamedTuple

from nolibm._core.formats import Format
from nolibm._core.ir import Value, maximum, minimum, rare, rint, where
from nolibm._math.blocks import circle
from nolibm._math.blocks.bits import flip_sign, negate_if_odd, round_to_step, sign_of
from nolibm._math.blocks.division import divide_double
from nolibm._math.blocks.doubleword import Double, multiply, two_product, two_sum
from nolibm._math.blocks.long_rows import Grid, LongRows, evaluate
from nolibm._math.blocks.multiword import add_words, cancelled_sum, collect
from nolibm._math.blocks.polynomial import mul_add
from nolibm._math.constants import Stored
from nolibm._math.functions.regions import (
    GRID,
    Rounder,
    add,
    either,
    inverse,
    inverse_root,
    moderated,
    with_edges,
    with_singularity,
    with_slope_of_half,
)

NEAR = Grid(GRID.first, 4.0)  # it has rows 0 to 8. Then row n + 7 runs from n pi / 2 to (n + 1) pi / 2.
FAR, COSINES = 32.0, 28  # where the modulus and the phase take over, and the first of their rows
LAGS = {"j0": 0, "y0": 1, "j1": 1, "y1": 2}
_WINDOW = 2.0**-10  # the usual phase errs by 2**-14 u, which is too much for an angle smaller than this


class Circle(NamedTuple):
    limit: float  # up to this x, the multiples of the first piece are exact
    inverse: tuple[float, ...]  # 2 / pi
    pieces: tuple[float, ...]  # of pi / 2


class Fits:
    rows = Stored(LongRows)  # these two are for each function
    logs = Stored(LongRows)
    modulus = Stored(LongRows)  # and these three for each order
    phase = Stored(LongRows)
    long_phase = Stored(LongRows)  # in turns, to twice the precision
    circle = Stored(Circle)
    sinc = Stored(LongRows)  # in r**2


def j0(x: Value, rounded: Rounder) -> Value:
    return with_edges(abs(x), rounded(_oscillation(abs(x), "j0")), 1, 0)


def j1(x: Value, rounded: Rounder, stored: Format) -> Value:
    t = abs(x)
    y = with_slope_of_half(t, rounded(_oscillation(t, "j1")), stored, -1)
    return flip_sign(with_edges(t, y, 0, 0), sign_of(x))


def y0(x: Value, rounded: Rounder) -> Value:
    t = abs(x)
    return with_edges(x, rounded(with_singularity(t, _oscillation(t, "y0"), Fits.logs(x, "y0"))), -math.inf, 0)


def y1(x: Value, rounded: Rounder) -> Value:
    t, scale = moderated(abs(x), -1)
    pole = [-word for word in Fits.circle(x).inverse]
    y = with_singularity(t, _oscillation(t, "y1"), Fits.logs(x, "y1"), pole)
    return with_edges(x, rounded(y) * scale, -math.inf, 0)


def sinc(x: Value, rounded: Rounder) -> Value:
    """With r = |x| - n for the nearest whole n, this is (-1)**n sinc(r) r / |x|. Every zero is +0."""
    fmt = x.format
    t = maximum(2.0**-fmt.precision, minimum(2.0**fmt.precision, abs(x)))
    r = t - rint(t)
    y = rounded(multiply(evaluate(Fits.sinc(x), two_product(r, r)), divide_double(r, t)))
    return negate_if_odd(y, (t + 2.0**fmt.mantissa_bits).bits) + 0.0


def _oscillation(t: Value, name: str) -> Double:
    """Computes the function at t >= 0, without its singular terms in row 0."""
    c, order, far = Fits.circle(t), name[1], t >= FAR
    root = inverse_root(maximum(FAR, t))
    w = multiply(root, root)
    square = w.hi * w.hi
    n, count = round_to_step(mul_add(t, c.inverse[0], -0.5))
    angle = add(_subtract_quarters(t, n + 0.5, c), multiply(evaluate(Fits.phase(t, order), square), w))
    in_doubt = far & ((t > c.limit) | (abs(angle.hi) < _WINDOW))
    hi, lo, quarters = rare(in_doubt, (*angle, count), lambda: _long_angle(t, order))

    row = where(far, _cosine_row(quarters, name), where(t < NEAR.last, NEAR.row(t), count + 7))
    modulus = multiply(evaluate(Fits.modulus(t, order), square), root)
    return multiply(evaluate(Fits.rows(t, name), either(far, (hi, lo), (t, 0)), row), either(far, modulus, (1, 0)))


def of_integer(name: str, high: Value, low: Value) -> Value:
    """Computes the function at the integer high + low, from 2**53 on. There M is its constant term."""
    hi, lo, quarters = _long_angle(high, name[1], low)
    cosine = evaluate(Fits.rows(high, name), Double(hi, lo), _cosine_row(quarters, name))
    root = inverse_root(high)
    root = Double(root.hi, mul_add(root.hi * root.hi * root.hi, low * -0.5, root.lo))
    y = multiply(multiply(cosine, root), tuple(word for (word,) in Fits.modulus(high, name[1]).terms[0]))
    return y.hi + y.lo


def _cosine_row(quarters: Value, name: str) -> Value:
    return (quarters + (4 - LAGS[name])) | COSINES


def _subtract_quarters(t: Value, n: Value, c: Circle) -> Double:
    """Computes t - n pi / 2, with an absolute error of a few u**2."""
    product = two_product(n, -c.pieces[1])
    hi, error = two_sum(mul_add(n, -c.pieces[0], t), product.hi)
    return Double(hi, error + mul_add(n, -c.pieces[2], product.lo))


def _long_angle(t: Value, order: str, low: Value | None = None) -> tuple[Value, Value, Value]:
    """Returns the angle and its count of quarter turns at t + low >= 32, however nearly its terms cancel.

    The reduced argument has three words. The phase is under 1 / (16 t) of a turn, so two are enough for it.
    """
    (first, second, third), count = circle.reduce_in_words(t)
    w = inverse(minimum(8.0**t.format.precision, maximum(FAR, t)))
    if low is not None:
        words, more = circle.reduce_in_words(low)
        first, second, third = add_words(3, [first, second, third], words)
        w, count = Double(w.hi, mul_add(w.hi * w.hi, -low, w.lo)), count + more
    phase = multiply(evaluate(Fits.long_phase(t, order), multiply(w, w)), w)
    below = first < 0
    turns = collect([[phase.hi, first, where(below, 0.125, -0.125, t.format)], [second, phase.lo], [third]])
    return *multiply(cancelled_sum(turns), circle.Fits.words(t).turn), where(below, count - 1, count)
