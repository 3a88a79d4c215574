"""Angles. Each is the angle of a table's nearest entry, plus a short series in what a rotation by that entry leaves."""

import math
from typing import NamedTuple

from nolibm._blocks.bits import round_to_step
from nolibm._blocks.division import divide, remainder
from nolibm._blocks.doubleword import add_product
from nolibm._blocks.polynomial import horner, mul_add
from nolibm._blocks.precise.number import FAST, Precise, select
from nolibm._blocks.precise.tables import Arcs, Columns, Fits, numbers
from nolibm._formats import FLOAT64
from nolibm._ir import Value, lookup, maximum, minimum, where

_SHORT = 1 - 2.0**-30  # an estimate that errs low keeps the entry under twice the quotient, and the remainder exact


class Octant(NamedTuple):
    """A direction in the first quadrant: its angle to the nearer axis, and whether that is the y axis."""

    angle: Precise
    steep: Value

    def mirrored(self) -> "Octant":
        return Octant(self.angle, ~self.steep)

    def from_x_axis(self, *, half_turns: bool, backward: Value | None = None) -> Precise:
        """The angle from 0 to pi, where `backward` negates x."""
        start = where(self.steep, 0.5, 0.0 if backward is None else where(backward, 1.0, 0.0, FLOAT64), FLOAT64)
        turn = where(self.steep if backward is None else self.steep != backward, -1.0, 1.0, FLOAT64)
        like, angle = self.angle, self.angle * numbers().inverse_pi if half_turns else self.angle
        axis = like.of(start) if half_turns else like.of(numbers().pi).scaled(start)
        return axis.plus(angle.scaled(turn), ordered=True)


def of_point(y: Precise, x: Precise) -> Octant:
    """Of two floats, neither negative. The larger lies between 2**-400 and 2**400."""
    c = Fits.arctangent(y.hi, str(max(y.depth, 3)))
    small, large = minimum(y.hi, x.hi), maximum(x.hi, y.hi)
    slope, row = round_to_step(divide(small, large), c.step, times=_SHORT)
    run = Precise(add_product(large, slope, small), FAST) if y.is_fast else (y.of(slope) * small).plus(large)
    return Octant(_arc(y.of(remainder(small, slope, large)) / run, row, c), x.hi < y.hi)


def of_sine(x: Precise) -> Octant:
    """Of a float in [0, 1)."""
    c, steep = Fits.arcsine(x.hi), x.hi > math.sqrt(0.5)
    cosine = x.of(1).plus(-(x * x), ordered=True, cancels=True).sqrt()
    small, large = select(steep, cosine, x), select(steep, x, cosine)
    sine, row = round_to_step(small.hi, c.step)
    return Octant(_arc(small * _entry(x, c.cosines, row) - large * sine, row, c), steep)


def _entry(like: Precise, columns: Columns, row: Value) -> Precise:
    return Precise([lookup(column, row, FLOAT64) for column in columns[: like.depth]], like.depth)


def _arc(t: Precise, row: Value, c: Arcs) -> Precise:
    t = t.tidy()
    if t.is_fast:
        whole = t.hi + t.words[1]
        z = whole * whole
        rest = Precise((t.hi, mul_add(whole * z, horner(z, c.polynomial), t.words[1])), FAST, c.error, loose=True)
    else:
        square = t * t
        rest = t.plus(t * square * square.series(c.terms))
    return _entry(t, c.angles, row).plus(rest, ordered=True)
