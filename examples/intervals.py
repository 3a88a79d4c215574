"""Interval arithmetic on arrays, and a proved global minimum. Arb (pip install python-flint) checks the enclosures.

Each operation rounds its lower end down and its upper end up, so the true range always lies between them.
"""

from typing import NamedTuple

import numpy as np
from flint import arb, ctx

import nolibm


class Interval(NamedTuple):
    low: np.ndarray
    high: np.ndarray

    def __add__(self, other):
        return Interval(
            nolibm.fma(self.low, 1.0, other.low, rounding="down"), nolibm.fma(self.high, 1.0, other.high, rounding="up")
        )

    def __mul__(self, other):
        corners = [(a, b) for a in self for b in other]
        return Interval(
            np.min([nolibm.multiply(a, b, rounding="down") for a, b in corners], axis=0),
            np.max([nolibm.multiply(a, b, rounding="up") for a, b in corners], axis=0),
        )

    def rising(self, function):
        return Interval(function(self.low, rounding="down"), function(self.high, rounding="up"))

    def sin(self):
        """In an interval shorter than pi, the sine turns only if the cosine changes its sign."""
        before, after = nolibm.cos(self.low), nolibm.cos(self.high)
        long = self.high - self.low > 3
        low = np.minimum(*(nolibm.sin(end, rounding="down") for end in self))
        high = np.maximum(*(nolibm.sin(end, rounding="up") for end in self))
        return Interval(
            np.where(long | (before < 0) & (after > 0), -1.0, low),
            np.where(long | (before > 0) & (after < 0), 1.0, high),
        )


def enclosure(x):
    """Encloses the range of erf(x) sin(exp(x)) + log1p(x) / 8."""
    return x.rising(nolibm.erf) * x.rising(nolibm.exp).sin() + x.rising(nolibm.log1p) * Interval(0.125, 0.125)


def by_arb(x):
    x = arb(x)
    return x.erf() * x.exp().sin() + x.log1p() / 8


def minimum(low, high, halvings=36):
    """Halves the intervals, and drops each one that lies wholly above a value which the function is known to reach."""
    boxes, ceiling = Interval(np.array([low]), np.array([high])), np.inf
    for _ in range(halvings):
        middle = (boxes.low + boxes.high) / 2
        ceiling = min(ceiling, enclosure(Interval(middle, middle)).high.min())
        halves = Interval(np.concatenate([boxes.low, middle]), np.concatenate([middle, boxes.high]))
        floors = enclosure(halves).low
        boxes = Interval(*(ends[floors <= ceiling] for ends in halves))
    return Interval(floors.min(), ceiling), Interval(boxes.low.min(), boxes.high.max())


def check(count=3000):
    """Returns how many of Arb's values lie outside their enclosures, and how many were tried."""
    random = np.random.default_rng(0)
    low = random.uniform(0, 6, count)
    x = Interval(low, low + np.exp2(random.uniform(-70, 0, count)))  # from single points up to a width of 1
    inside = [
        arb(least) < by_arb(point) < arb(greatest)
        for start, end, least, greatest in zip(*x, *enclosure(x), strict=True)
        for point in (start, (start + end) / 2, end)
    ]
    return inside.count(False), len(inside)


if __name__ == "__main__":
    ctx.prec = 200
    value, place = minimum(0.0, 6.0)
    print(f"The minimum on [0, 6] lies in [{value.low}, {value.high}], at an x in [{place.low}, {place.high}].")
    outside, tried = check()
    print(f"{outside} of {tried:,} values from Arb lie outside their enclosures.")
    raise SystemExit(outside > 0)
