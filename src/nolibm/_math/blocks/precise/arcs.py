"""Angles. Each is the angle of a table's nearest entry, plus a short series in what a rotation by that entry leaves."""

import math
from typing import NamedTuple

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, fma, lookup, maximum, minimum, where
from nolibm._math.blocks.bits import round_to_step
from nolibm._math.blocks.division import divide, remainder
from nolibm._math.blocks.doubleword import add_product, two_product
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.blocks.precise.number import FAST, Precise, select
from nolibm._math.blocks.precise.tables import Arcs, Columns, Fits, numbers
from nolibm._math.blocks.roots import square_root

_SHORT = 1 - 2.0**-20  # an estimate that errs low keeps the entry under twice the quotient, and the remainder exact


class Direction(NamedTuple):
    """This is a direction in the first quadrant: its angle to the nearer axis, and whether that is the y axis."""

    angle: Precise
    steep: Value

    def mirrored(self) -> "Direction":
        return Direction(self.angle, ~self.steep)

    def from_x_axis(self, *, half_turns: bool, backward: Value | None = None) -> Precise:
        """Returns the angle from 0 to pi, where `backward` negates x."""
        start = where(self.steep, 0.5, 0.0 if backward is None else where(backward, 1.0, 0.0, FLOAT64), FLOAT64)
        turn = where(self.steep if backward is None else self.steep != backward, -1.0, 1.0, FLOAT64)
        like, angle = self.angle, self.angle * numbers().inverse_pi if half_turns else self.angle
        axis = like.of(start) if half_turns else like.of(numbers().pi).scaled(start)
        return axis.plus(angle.scaled(turn), ordered=True)


def of_point(y: Precise, x: Precise) -> Direction:
    """Finds the direction of a point whose coordinates are floats, neither negative.

    The larger lies between 2**-400 and 2**400.
    """
    c = Fits.arctangent(y.hi, str(max(y.depth, 3)))
    small, large = minimum(y.hi, x.hi), maximum(x.hi, y.hi)
    slope, row = round_to_step(divide(small, large), c.step, times=_SHORT)
    run = Precise(add_product(large, slope, small), FAST) if y.is_fast else (y.of(slope) * small).plus(large)
    return Direction(_arc(y.of(remainder(small, slope, large)) / run, row, c), x.hi < y.hi)


def of_sine(x: Precise) -> Direction:
    """Finds the direction whose sine is a float in [0, 1)."""
    c = Fits.arcsine(x.hi)
    if x.is_fast:
        return _of_sine_quickly(x, c)
    cosine, steep = (x.of(1) - x * x).sqrt(), x.hi > math.sqrt(0.5)
    small, large = select(steep, cosine, x), select(steep, x, cosine)
    sine, row = round_to_step(small.hi, c.step)
    return Direction(_arc((small * _entry(x, c.cosines, row) - large * sine).tidy(), row, c), steep)


def _of_sine_quickly(x: Precise, c: Arcs) -> Direction:
    """This is the rotation of `of_sine` for a fast path.

    The root's low word joins last, and the product with the short sine cancels exactly.
    """
    t = x.hi
    root = square_root(fma(-t, t, 1) if t.can("fma") else (1 - t) * (1 + t))
    small, large, steep = minimum(root, t), maximum(root, t), root < t
    square = two_product(large, large)
    root_low = divide(remainder(1 - square.hi, small, small) - square.lo, root + root)
    sine, row = round_to_step(small, c.step, times=1 - c.step**2)
    cosine = _entry(x, c.cosines, row).double
    product = two_product(small, cosine.hi)
    low = mul_add(root_low, where(steep, cosine.hi, -sine), mul_add(small, cosine.lo, product.lo))
    return Direction(_arc(Precise((remainder(product.hi, sine, large), low), FAST), row, c), steep)


def _entry(like: Precise, columns: Columns, row: Value) -> Precise:
    return Precise([lookup(column, row, FLOAT64) for column in columns[: like.depth]], like.depth)


def _arc(t: Precise, row: Value, c: Arcs) -> Precise:
    if t.is_fast:
        whole = t.hi + t.words[1]
        z = whole * whole
        rest = Precise((t.hi, mul_add(whole * z, horner(z, c.polynomial), t.words[1])), FAST, c.error, loose=True)
    else:
        square = t * t
        rest = t.plus(t * square * square.series(c.terms))
    return _entry(t, c.angles, row).plus(rest, ordered=True)
