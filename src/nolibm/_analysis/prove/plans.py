"""The first boxes of a proof. In most, m stands for many periods or octaves at once."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from flint import arb

from nolibm._analysis.prove.balls import ONE, ZERO, floor, neighbour, to_float, two_to
from nolibm._analysis.prove.blocks import MOST_OCTAVES
from nolibm._analysis.prove.boxes import Box, Region
from nolibm._analysis.prove.coverage import gaps, stretches
from nolibm._analysis.prove.forms import TINY, Span
from nolibm._analysis.prove.truths import Truth
from nolibm._core.formats import Format

_WIDEST = 100  # binades in one box; a form's balls can still tell its small end from 0
_RATIO_WIDTH, _POWER_WIDTH = 20, 12  # binades of a ratio, and of a power's exponent


class Scope(NamedTuple):
    format: Format
    limit: arb = ZERO  # beyond this size, the claim of an angle stands for its reduction
    reach: arb = ZERO  # and bounds its rest
    summarised: bool = False  # whether claims stand for some blocks
    unscaled: bool = False  # whether a power of two is left aside, so that the range has no end
    domain: tuple[float, float] | None = None  # of a block

    def outside(self) -> list[Span]:
        fmt, (low, high) = self.format, self.domain or (-math.inf, math.inf)
        spans = [(-arb(fmt.largest), neighbour(arb(low), fmt, -1))] if low > -fmt.largest else []
        return spans + ([(neighbour(arb(high), fmt, 1), arb(fmt.largest))] if high < fmt.largest else [])


Symbolic = Callable[[Scope, int], Iterator[Box]]
"""The boxes with many values of m, for inputs of one sign."""


class Statement(NamedTuple):
    truths: Sequence[Truth]  # of each output
    symbolic: Symbolic = lambda scope, sign: iter(())
    low: float = -math.inf  # beyond these the result is NaN. They and 0 are tried singly.
    high: float = math.inf
    smooth: bool = True  # at 0, if that is inside the domain
    bits: int = 88  # that a proof of its margin needs
    leaves_power: bool = False  # whether m is the power of two that its fast path leaves aside
    pairs: Callable[[Format], Iterator[Box]] | None = None  # all its boxes, if it has two arguments

    @property
    def is_smooth_at_zero(self) -> bool:
        return self.low < 0 and self.smooth

    @property
    def single_points(self) -> list[float]:
        return [] if self.pairs else [-0.0, 0.0, *(x for x in (self.low, self.high) if x and math.isfinite(x))]


def left_out(statement: Statement, scope: Scope) -> list[Span]:
    """What needs no box. A block gets boxes for its single points."""
    return scope.outside() if scope.domain else [(arb(x), arb(x)) for x in statement.single_points]


def plan(statement: Statement, scope: Scope) -> list[Box]:
    """The symbolic boxes, and plain ones for what those leave."""
    fmt = scope.format
    boxes = list(statement.pairs(fmt)) if statement.pairs else _of_one_argument(statement, scope)
    if statement.leaves_power and scope.summarised:
        boxes = [replace(box, first=-MOST_OCTAVES, last=MOST_OCTAVES) for box in boxes]
    return boxes


def _of_one_argument(statement: Statement, scope: Scope) -> list[Box]:
    fmt = scope.format
    boxes = [box for sign in (-1, 1) for box in statement.symbolic(scope, sign)]
    if statement.is_smooth_at_zero:
        boxes += [_octave_box("tiny octaves", fmt, sign, fmt.emin + 2, TINY - 3) for sign in (-1, 1)]
    if scope.domain:
        boxes = [part for box in boxes for part in _inside(box, *scope.domain)]
        boxes += [Box(Region("zero", fmt), ZERO, ZERO)] * (scope.domain[0] <= 0 <= scope.domain[1])
    for low, high in gaps(fmt, [*stretches(boxes), *left_out(statement, scope)]):
        defined = statement.low <= low and high <= statement.high
        region = Region("single binades" if defined else "outside the domain", fmt, defined=defined)
        boxes += [Box(region, *span) for span in _in_pieces(low, high, fmt, _WIDEST)]
    return boxes


def _inside(box: Box, low: float, high: float) -> Iterator[Box]:
    """The values of m that keep the box two periods or octaves within the bounds."""
    ends = ((m, replace(box, first=m, last=m).bounds) for m in range(box.first, box.last + 1))
    if box.last - box.first > 1 << 12:  # too many to try
        yield from [box] * (low <= box.bounds[0] and box.bounds[1] <= high)
    elif kept := [m for m, (start, end) in ends if low <= start and end <= high]:
        yield replace(box, first=kept[0], last=kept[-1])


def _in_pieces(low: arb, high: arb, fmt: Format, binades: int) -> Iterator[Span]:
    """Floats of one sign."""
    while low <= high:
        edge = min(high, low * two_to(binades) if low > 0 else to_float(low * two_to(-binades), fmt, -1))
        yield low, edge
        low = neighbour(edge, fmt, 1)


def _octave_box(name: str, fmt: Format, sign: int, first: int, last: int, stride: int = 1) -> Box:
    low, high = sorted((ONE * sign, neighbour(two_to(stride), fmt, -1) * sign))
    return Box(Region(name, fmt, "octaves", stride), low, high, first, last)


def periods(period: Callable[[], arb], *cuts: int, ends: tuple[int, int] | None = None) -> Symbolic:
    """For an exponential that doubles in each period, up to near the end of the range. The cuts only save work."""

    def boxes(scope: Scope, sign: int) -> Iterator[Box]:
        region = Region("whole periods", scope.format, "periods", period=period())
        fmt = scope.format
        least, most = ends or (1, fmt.emax + fmt.mantissa_bits if scope.unscaled else fmt.emax - 3)
        for start, end in itertools.pairwise([least, *(cut for cut in cuts if cut < most), most]):
            yield Box(region, ZERO, period().upper(), *((start, end - 1) if sign > 0 else (-end, -start - 1)))

    return boxes


def octaves(stride: int = 1, *, small: bool = True, negative: bool = False, quick: int = 0) -> Symbolic:
    """The boxes are parted beforehand at 2**quick and its inverse, where a fast path ends."""

    def boxes(scope: Scope, sign: int) -> Iterator[Box]:
        fmt = scope.format
        most, near = (fmt.emax - 2) // stride, quick // stride
        edges = [2, near, near + 1, most] if 0 < near < most else [2, most]
        if sign > 0 or negative:
            for start, end in itertools.pairwise(edges):
                for first, last in [(start, end - 1), (-end, -start - 1)][: 1 + small]:
                    yield _octave_box("whole octaves", fmt, sign, first, last, stride)

    return boxes


def all_octaves(scope: Scope, sign: int) -> Iterator[Box]:
    """For a logarithm."""
    fmt = scope.format
    if sign > 0:
        yield _octave_box("whole octaves", fmt, sign, 1, fmt.emax)
        yield _octave_box("whole octaves", fmt, sign, fmt.emin, -2)
        yield _octave_box("subnormal octaves", fmt, sign, fmt.emin - fmt.mantissa_bits, fmt.emin - 1)


def turns(scope: Scope, sign: int) -> Iterator[Box]:
    """Cody and Waite's range by whole turns, and the rest by the claim of its reduction."""
    fmt, quarter = scope.format, arb.pi() / 2
    count = floor(scope.limit / (4 * quarter)) - 1
    low, high = sorted((neighbour(scope.limit, fmt, 1) * sign, arb(fmt.largest) * sign))
    for j, side in itertools.product(range(4), (-1, 1)):
        region = Region("Cody-Waite", fmt, "periods", period=4 * quarter, origin=j * quarter, quarters=j)
        if count > 0:
            yield Box(region, *_from_zero((quarter / 2).upper() * side), *((1, count) if sign > 0 else (-count, -1)))
        if scope.reach > 0:
            region = replace(region, name="Payne-Hanek", kind="reduced", sizes=(low, high), reach=scope.reach)
            yield Box(region, *_from_zero(scope.reach * side))


def half_turns(scope: Scope, sign: int) -> Iterator[Box]:
    fmt = scope.format
    count = (1 << fmt.mantissa_bits) - 2
    for j, side in itertools.product(range(4), (-1, 1)):
        region = Region("whole turns", fmt, "periods", period=arb(2), origin=arb(j / 2), grain=-fmt.precision - 1)
        yield Box(region, *_from_zero(arb(side / 4)), *((1, count) if sign > 0 else (-count, -1)))


def bell(scope: Scope, sign: int) -> Iterator[Box]:
    """Where e**(-x x) is a factor of the result, or is negligible, its power of two is m."""
    if scope.summarised:
        low, high, last = (2.0**-4, 26, 2) if sign > 0 else (-26, -8.5, -100)
        yield Box(Region("any power of two", scope.format), arb(low), arb(high), -980, last)


def _from_zero(end: arb) -> Span:
    return min(ZERO, end), max(ZERO, end)


def ratios(fmt: Format) -> Iterator[Box]:
    """For a function that scales with its arguments, and whose fast path is for sizes within 2**400 of 1."""
    most, below_one = 402, neighbour(ONE, fmt, -1)
    for larger, across, up in itertools.product((0, 1), (-1, 1), (-1, 1)):
        region = Region("ratios", fmt, "ratios", signs=(across, up), larger=larger)
        yield Box(region, ONE, ONE, -most, most)
        for k in range(0, 2 * most + _RATIO_WIDTH, _RATIO_WIDTH):
            span = two_to(-k - _RATIO_WIDTH) if k < 2 * most else ZERO, min(two_to(-k), below_one)
            for first, last in itertools.pairwise(sorted({-most, min(k - most, most), most})):
                yield Box(region, *span, first, last)
    inner, outer, largest = two_to(-most), two_to(most), arb(fmt.largest)
    yield Box(Region("extremes", fmt, other=(-inner, inner)), -inner, inner)
    for huge in ((outer, largest), (-largest, -outer)):
        yield Box(Region("extremes", fmt, other=(-largest, largest)), *huge)
        yield Box(Region("extremes", fmt, other=huge), -outer, outer)


def powers(fmt: Format) -> Iterator[Box]:
    """An exponent matters between 2**-12 and 2**72."""
    smallest, largest = arb(fmt.smallest), arb(fmt.largest)
    edges = [smallest, *map(two_to, range(-_POWER_WIDTH, 73, _POWER_WIDTH)), two_to(900), largest]
    bases = list(_in_pieces(smallest, largest, fmt, _WIDEST))
    for y, x in itertools.product(_with_mirror(list(itertools.pairwise(edges))), _with_mirror(bases)):
        yield Box(Region("pairs", fmt, other=y), *x)


def _with_mirror(spans: Sequence[Span]) -> list[Span]:
    return [(ZERO, ZERO), *spans, *((-high, -low) for low, high in spans)]
