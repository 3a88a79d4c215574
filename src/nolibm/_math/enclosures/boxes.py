"""Sets of inputs. A region is cut into boxes until each is small enough to prove."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

from flint import arb, arb_poly, ctx

from nolibm._core.formats import Format
from nolibm._math.enclosures.balls import ZERO, ceil_log2, floor, floor_log2, last_place, to_float, to_multiple, two_to
from nolibm._math.enclosures.forms import Form, Span, Unknowns


@dataclass(frozen=True, eq=False)
class Region:
    """This is how a box's t and m give x.

    plain: x = t.    octaves: x = 2**(stride m) t.    periods: x = m period + origin + t.
    reduced: x lies in `sizes`, and is origin + t beyond some whole turns, where |t| is at most `reach`.
    results: t is the function's true value at x.
    ratios: two arguments are 2**m and 2**m t, each with its sign. Here m is any real number in its range.

    In a plain region, m is the power of two that an exponential leaves aside, and a second argument lies in `other`.
    Among octaves, `other` bounds the ratio of two arguments, of which the larger has the size 2**m t.
    """

    name: str
    format: Format
    kind: Literal["plain", "octaves", "periods", "reduced", "ratios", "results"] = "plain"
    stride: int = 1
    period: arb = ZERO
    origin: arb = ZERO
    quarters: int | None = None  # the origin in quarter turns, if it is a multiple of pi / 2
    sizes: Span = (ZERO, ZERO)
    reach: arb = ZERO
    grain: int | None = None  # t is a multiple of 2**grain, and the period is whole
    other: Span | None = None
    signs: tuple[int, int] = (1, 1)
    larger: int = 0  # the argument that is 2**m
    defined: bool = True  # if not, the result must be NaN
    is_real: bool = False  # whether x is a sum of several floats, so that the boxes must leave no gap between floats

    @property
    def has_floats(self) -> bool:
        """Says whether t is itself a float."""
        return self.kind in ("plain", "octaves") and not self.is_real

    @property
    def is_discrete(self) -> bool:
        return self.has_floats or self.grain is not None


@dataclass(frozen=True, slots=True)
class ValueKey:
    """This is the key of bounds on a value, before its scale."""

    of: Hashable
    scale: int


@dataclass(frozen=True, slots=True)
class IntegerKey:
    """This is the key of bounds on an integer, less a multiple of m."""

    of: Hashable
    slope: int


@dataclass(frozen=True, eq=False)
class Box:
    region: Region
    low: arb  # of t
    high: arb
    first: int = 0  # of m
    last: int = 0
    known: Mapping[Hashable, Span] = field(default_factory=dict)
    """These are bounds on values of the graph. Only the inputs that keep them belong to the box."""
    depth: int = 0

    def __str__(self) -> str:
        r, t = self.region, f"[{float(self.low)!r}, {float(self.high)!r}]"
        m = f"m = {self.first}" if self.first == self.last else f"m from {self.first} to {self.last}"
        start = "" if r.origin.is_zero() else f"{float(r.origin):.6g} + "
        second = f", y in [{float(r.other[0])!r}, {float(r.other[1])!r}]" if r.other else ""
        pair = [("-2^m" if sign < 0 else "2^m") + ("" if i == r.larger else " t") for i, sign in enumerate(r.signs)]
        return {
            "plain": f"x in {t}{second}",
            "results": f"a result in {t}",
            "ratios": f"({', '.join(pair)}), t in {t}, {m}",
            "octaves": f"x in {t} times 2^({r.stride} m), {m}{second.replace('y', 'a ratio')}".replace("(1 m)", "m"),
            "periods": f"x in {float(r.period):.6g} m + {start}{t}, {m}",
            "reduced": f"x from {float(r.sizes[0]):g} to {float(r.sizes[1]):g}, in {start}{t} modulo 2 pi",
        }[r.kind]

    @property
    def bounds(self) -> Span:
        """Returns the least and greatest x."""
        r = self.region
        if r.kind == "reduced":
            return r.sizes
        if r.kind == "periods":
            low, high = self.first * r.period + r.origin + self.low, self.last * r.period + r.origin + self.high
            return low.lower(), high.upper()
        stride = r.stride if r.kind == "octaves" else 0
        ends = [t * two_to(stride * m) for t in (self.low, self.high) for m in (self.first, self.last)]
        return min(ends), max(ends)

    def t(self, space: Unknowns) -> Form:
        line = arb_poly([(self.low + self.high) / 2, (self.high - self.low) / 2])
        return Form(space, line, {}, span=(self.low, self.high))

    def inputs(self, space: Unknowns) -> list[Form]:
        r, t = self.region, self.t(space)
        match r.kind:
            case "reduced":
                return [space.between(*r.sizes, space.symbol())]
            case "periods":
                return [space.linear(1, 0) * r.period + (t + r.origin)]
            case "octaves" if r.other:
                sizes = [t if i == r.larger else t * space.quantity(*r.other) for i in range(2)]
                return [(size * sign).times_power(1) for size, sign in zip(sizes, r.signs, strict=True)]
            case "octaves":
                return [t.times_power(r.stride)]
            case "ratios":
                sizes = [space.constant(1) if i == r.larger else t for i in range(2)]
                return [(size * sign).times_power(1) for size, sign in zip(sizes, r.signs, strict=True)]
        return [t, space.quantity(*r.other)] if r.other else [t]

    @property
    def can_cut_m(self) -> bool:
        return self.first < self.last and self.region.kind in ("octaves", "periods")

    def child(self, low: arb, high: arb, known: Mapping[Hashable, Span] | None = None) -> Iterator[Box]:
        """Yields the part with t between these bounds, unless it holds no input."""
        low, high, r = max(low, self.low), min(high, self.high), self.region
        if r.has_floats:
            low, high = to_float(low, r.format, 1), to_float(high, r.format, -1)
        elif r.grain is not None:
            start, end = self.bounds
            grain = max(r.grain, min(0, last_place(max(start, -end, ZERO), r.format)))  # x is a float
            low = to_multiple(to_multiple(low, r.grain, 1) + r.origin, grain, 1) - r.origin
            high = to_multiple(to_multiple(high, r.grain, -1) + r.origin, grain, -1) - r.origin
        elif r.quarters is not None and (r.quarters or self.first or self.last or r.kind == "reduced"):
            gap = closest_approach(r.format, ceil_log2(max(map(abs, self.bounds))))
            low, high = (max(low, gap), high) if low >= 0 else (low, min(high, -gap)) if high <= 0 else (low, high)
        if low <= high:
            yield replace(self, low=low, high=high, known={**self.known, **(known or {})}, depth=self.depth + 1)

    @property
    def can_halve(self) -> bool:
        """Where t is no float, a box stops shrinking far below the spacing of the inputs."""
        least = ZERO if self.region.is_discrete else max(-self.low, self.high) * two_to(-64)
        return bool(self.high - self.low > least)

    def halves(self) -> list[Box]:
        """Cuts the box in two: by the exponent, while its ends are of unlike size."""
        low, high = self.low, self.high
        small, large = sorted((abs(low), abs(high)))
        if self.region.grain is not None and small.is_zero():
            step = two_to(self.region.grain)
            return [*self.child(low, -step), *self.child(ZERO, ZERO), *self.child(step, high)]
        if low * high > 0 and large > 3 * small:
            middle = two_to((floor_log2(small) + ceil_log2(large)) // 2) * low.sgn()
        else:
            middle = ZERO if low * high < 0 else ((low + high) / 2).mid()
        below = middle - (high - low) * two_to(-200) if self.region.is_discrete else middle
        return [*self.child(low, below.upper()), *self.child(middle, high)]

    def with_m(self, first: int, last: int) -> list[Box]:
        known = dict(self.known)
        for key, (low, high) in self.known.items() if first == last else ():  # one m is part of each form
            if isinstance(key, ValueKey):
                known[ValueKey(key.of, 0)] = low * two_to(key.scale * first), high * two_to(key.scale * first)
            elif isinstance(key, IntegerKey):
                known[IntegerKey(key.of, 0)] = low + key.slope * first, high + key.slope * first
        return list(replace(self, first=first, last=last, known=known).child(self.low, self.high))

    def halves_of_m(self) -> list[Box]:
        small, large = sorted((abs(self.first), abs(self.last)))
        if large > 4 * small:
            middle = math.isqrt(max(small, 1) * large) * (1 if self.last > 0 else -1)
        else:
            middle = (self.first + self.last) // 2
        middle = min(max(middle, self.first), self.last - 1)
        return self.with_m(self.first, middle) + self.with_m(middle + 1, self.last)


class UndecidedError(Exception):
    """The box is too wide for this step. `parts` cover it, if the step knows where to cut."""

    def __init__(self, reason: str, parts: Callable[[], list[Box]] | None = None) -> None:
        super().__init__(reason)
        self.parts = parts
        self.node: int | None = None


@cache
def closest_approach(fmt: Format, exponent: int) -> arb:
    """Returns a lower bound on the distance from any float up to 2**exponent to a multiple of pi / 2 other than 0.

    Such a float is k ulps of some binade, with k up to 2**precision. Among those k, none brings k ulp / (pi / 2) nearer
    to an integer than the last convergent of its continued fraction does (Lagrange).
    """
    nearest = two_to(-1)  # the floats under 1
    with ctx.workprec(2 * fmt.emax + 8 * fmt.precision):
        for binade in range(exponent):
            ratio = two_to(binade - fmt.mantissa_bits) / (arb.pi() / 2)
            rest, before, denominator = ratio - floor(ratio), 0, 1
            while True:
                rest = 1 / rest
                digit = int(rest.floor().unique_fmpz())
                if digit * denominator + before > 1 << fmt.precision:
                    break
                rest, before, denominator = rest - digit, denominator, digit * denominator + before
            product = denominator * ratio
            nearest = min(nearest, (abs(product - floor(product + 0.5)) * arb.pi() / 2).lower())
    return to_float(nearest, fmt, -1)
