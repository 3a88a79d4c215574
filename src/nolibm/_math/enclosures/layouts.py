"""A statement says what is to be proved of one result: its true value, and how its inputs are first cut into boxes.

In most of those boxes, m stands for many periods or octaves at once.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from flint import arb

from nolibm._core.formats import Format
from nolibm._math.enclosures.balls import ONE, ZERO, neighbour, to_float, two_to
from nolibm._math.enclosures.boxes import Box, Region
from nolibm._math.enclosures.elementary import Exponential
from nolibm._math.enclosures.forms import Form, Span

FINE_MARGIN = 118  # bits, for a margin that only holds the roundings of low words
DROPS_ONE = 288, 289  # the period from which a fast path takes 1 as nothing
_WIDEST = 100  # binades in one box; a form's balls can still tell its small end from 0
_RATIO_WIDTH = 20  # binades of a ratio in one box


class Scope(NamedTuple):
    format: Format
    limit: arb = ZERO  # beyond this size, the claim of an angle stands for its reduction
    reach: arb = ZERO  # and bounds its rest
    summarised: bool = False  # whether claims stand for some blocks
    unscaled: bool = False  # whether a power of two is left aside, so that the range has no end
    domain: tuple[float, float] | None = None  # of a block
    ordinary: bool = False  # whether the kernel is an ordinary one, which answers for every input itself

    def outside(self) -> list[Span]:
        fmt, (low, high) = self.format, self.domain or (-math.inf, math.inf)
        spans = [(-arb(fmt.largest), neighbour(arb(low), fmt, -1))] if low > -fmt.largest else []
        return spans + ([(neighbour(arb(high), fmt, 1), arb(fmt.largest))] if high < fmt.largest else [])


Layout = Callable[[Scope, int], Iterator[Box]]
"""A layout yields the boxes with many values of m, for inputs of one sign."""


class Hug(NamedTuple):
    """Where the true value is within `reach` times a number of it, it lies on one side, perhaps by too little for an
    enclosure to show. No float or midpoint but the number itself lies so near.
    """

    number: Form
    side: int
    reach: float


class Inverse(NamedTuple):
    """A rising function whose own series converges slowly is taken by boxes of results, and its arguments follow."""

    result: Callable[[arb], arb]
    argument: Callable[[Form], Form]


class SlowPath(NamedTuple):
    """This says how a slow path is followed.

    A step that is `named` has an unknown of its own as its exact result, in place of a long series. The true value
    must then take the same steps, each of which finds that unknown again. A logarithm is always named.
    """

    named: tuple[Literal["exp", "inverse", "root"], ...] = ()
    truth: Callable[..., Form] | None = None  # the statement's own, written in those steps
    lost_bits: int = 0  # by which an exponential magnifies its argument's error, so that the search aims lower
    floor: float = 0.0  # the error is relative to this, where the true value is smaller
    hugs: Callable[..., Hug] | None = None
    by_quotient: bool = False  # whether the true value depends only on the signs and the quotient of two arguments
    by_gap: bool = False  # whether `truth` takes the greater of two arguments, and the lesser minus the greater
    inverse: Inverse | None = None


class Statement(NamedTuple):
    truth: Callable[..., Form]
    layout: Layout = lambda scope, sign: iter(())
    smooth: bool = True  # at 0, if that is inside the domain
    bits: int = 88  # that a proof of its margin needs
    leaves_power: bool = False  # whether m is the power of two that its fast path leaves aside
    pairs: Callable[[Scope], Iterator[Box]] | None = None  # all its boxes, if it has two arguments
    exponential: Callable[..., Exponential] | None = None  # the same true value, for a kernel that ends in one
    slow: SlowPath = SlowPath()
    low: float = -math.inf  # The record gives these ends of the domain. They and 0 are tried singly.
    high: float = math.inf

    @property
    def is_smooth_at_zero(self) -> bool:
        return self.low < 0 and self.smooth

    @property
    def single_points(self) -> list[float]:
        return [] if self.pairs else [-0.0, 0.0, *(x for x in (self.low, self.high) if x and math.isfinite(x))]


def in_pieces(low: arb, high: arb, fmt: Format) -> Iterator[Span]:
    """Cuts a run of floats of one sign into spans that one box can hold."""
    while low <= high:
        edge = min(high, low * two_to(_WIDEST) if low > 0 else to_float(low * two_to(-_WIDEST), fmt, -1))
        yield low, edge
        low = neighbour(edge, fmt, 1)


def octave_box(name: str, fmt: Format, sign: int, first: int, last: int, stride: int = 1) -> Box:
    low, high = sorted((ONE * sign, neighbour(two_to(stride), fmt, -1) * sign))
    return Box(Region(name, fmt, "octaves", stride), low, high, first, last)


def periods(period: Callable[[], arb], *cuts: int, ends: tuple[int, int] | None = None) -> Layout:
    """Lays out an exponential that doubles in each period, up to near the end of the range. The cuts only save work."""

    def boxes(scope: Scope, sign: int) -> Iterator[Box]:
        region = Region("whole periods", scope.format, "periods", period=period())
        fmt = scope.format
        least, most = ends or (1, fmt.emax + fmt.mantissa_bits if scope.unscaled else fmt.emax - 3)
        for start, end in itertools.pairwise([least, *(cut for cut in cuts if cut < most), most]):
            yield Box(region, ZERO, period().upper(), *((start, end - 1) if sign > 0 else (-end, -start - 1)))

    return boxes


def octaves(stride: int = 1, *, small: bool = True, negative: bool = False, fast_limit: int = 0) -> Layout:
    """Lays out whole octaves. They are parted at 2**fast_limit and its inverse, where a fast path ends."""

    def boxes(scope: Scope, sign: int) -> Iterator[Box]:
        fmt = scope.format
        most, near = (fmt.emax - 2) // stride, fast_limit // stride
        edges = [2, near, near + 1, most] if 0 < near < most else [2, most]
        if sign > 0 or negative:
            for start, end in itertools.pairwise(edges):
                yield octave_box("whole octaves", fmt, sign, start, end - 1, stride)
                if small:
                    yield octave_box("whole octaves", fmt, sign, -end, -start - 1, stride)
            if small and scope.unscaled:
                yield octave_box(
                    "subnormal octaves", fmt, sign, (fmt.emin - fmt.mantissa_bits) // stride, -most - 1, stride
                )

    return boxes


def all_octaves(scope: Scope, sign: int) -> Iterator[Box]:
    """Lays out every octave of a logarithm."""
    fmt = scope.format
    if sign > 0 or (scope.domain and scope.domain[0] < 0):
        yield octave_box("whole octaves", fmt, sign, 1, fmt.emax)
        yield octave_box("whole octaves", fmt, sign, fmt.emin, -2)
        yield octave_box("subnormal octaves", fmt, sign, fmt.emin - fmt.mantissa_bits, fmt.emin - 1)


def half_turns(scope: Scope, sign: int) -> Iterator[Box]:
    fmt = scope.format
    count = (1 << fmt.mantissa_bits) - 2
    for j, side in itertools.product(range(4), (-1, 1)):
        region = Region("whole turns", fmt, "periods", period=arb(2), origin=arb(j / 2), grain=-fmt.precision - 1)
        yield Box(region, *from_zero(arb(side / 4)), *((1, count) if sign > 0 else (-count, -1)))


def from_zero(end: arb) -> Span:
    return min(ZERO, end), max(ZERO, end)


def all_ratios(fmt: Format, reach: int, edges: Sequence[arb]) -> Iterator[Box]:
    """Lays out every size of a function that scales with its arguments, and rescales them beyond 2**reach of 1.

    The edges part the ratios under 1.
    """
    sizes = fmt.emin - fmt.mantissa_bits, -reach - 1, -reach, reach, reach + 1, fmt.emax + 1
    spans = [*itertools.pairwise([*edges, neighbour(ONE, fmt, -1)]), (ONE, ONE)]
    for larger, across, up in itertools.product((0, 1), (-1, 1), (-1, 1)):
        region = Region("ratios", fmt, "ratios", signs=(across, up), larger=larger)
        yield from (Box(region, *span, *m) for span in spans for m in itertools.pairwise(sizes))
    yield Box(Region("zeros", fmt, other=(ZERO, ZERO)), ZERO, ZERO)


def ratios(fmt: Format) -> Iterator[Box]:
    """Lays out a function that scales with its arguments, and whose fast path is for sizes within 2**400 of 1."""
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
