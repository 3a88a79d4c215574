"""What is to be proved of each function: its true value, and regions that together hold every finite input."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from flint import arb

from nolibm._formats import Format
from nolibm._ir.claims import Angle
from nolibm._prove import truths
from nolibm._prove.balls import ONE, ZERO, floor, floor_log2, neighbour, to_float, two_to
from nolibm._prove.boxes import Box, Region
from nolibm._prove.forms import TINY
from nolibm._prove.traces import Trace
from nolibm._prove.truths import Truth, in_base, over

_WIDEST = 100  # binades in one box; a form's balls can still tell its small end from 0

Symbolic = Callable[[Trace, int], Iterator[Box]]
"""The boxes in which m stands for many periods or octaves, for inputs of one sign."""


class Statement(NamedTuple):
    truths: Sequence[Truth]  # of each output
    symbolic: Symbolic = lambda trace, sign: iter(())
    low: float = -math.inf  # beyond these the result is NaN. They and 0 are tried singly.
    high: float = math.inf

    @property
    def is_smooth_at_zero(self) -> bool:
        return self.low < 0 and self.truths[0] is not truths.cbrt


def _signed(sign: int, first: int, last: int) -> tuple[int, int]:
    """The whole periods from `first` up to `last`, or their mirror image."""
    return (first, last - 1) if sign > 0 else (-last, -first - 1)


def _periods(period: Callable[[], arb], top: int | None = None) -> Symbolic:
    """For an exponential that doubles in each period, up to where it nears the end of the normal range."""

    def boxes(trace: Trace, sign: int) -> Iterator[Box]:
        region = Region("whole periods", trace.format, "periods", period=period())
        yield Box(region, ZERO, period().upper(), *_signed(sign, 2, top or trace.format.emax - 4))

    return boxes


def _octaves(stride: int = 1, *, small: bool = True, negative: bool = False) -> Symbolic:
    def boxes(trace: Trace, sign: int) -> Iterator[Box]:
        fmt = trace.format
        region, most = Region("whole octaves", fmt, "octaves", stride), (fmt.emax - 2) // stride
        if sign > 0 or negative:
            for first, last in [(2, most - 1), (-most, -3)][: 1 + small]:
                yield Box(region, *sorted((ONE * sign, neighbour(two_to(stride), fmt, -1) * sign)), first, last)

    return boxes


def _turns(trace: Trace, sign: int) -> Iterator[Box]:
    """Cody and Waite's range by whole turns, and the rest by the claim of its reduction."""
    fmt, quarter = trace.format, arb.pi() / 2
    angle, limit = huge_reduction(trace)
    turns = floor(limit / (4 * quarter)) - 1
    sizes = tuple(sorted((neighbour(limit, fmt, 1) * sign, arb(fmt.largest) * sign)))
    for j in range(4):
        near = Region("Cody-Waite", fmt, "periods", period=4 * quarter, origin=j * quarter, quarters=j)
        far = Region("Payne-Hanek", fmt, "reduced", origin=j * quarter, quarters=j, sizes=sizes, angle=angle)
        for side in (-1, 1):
            half = (quarter / 2).upper() * side
            yield Box(near, *sorted((ZERO, half)), *((1, turns) if sign > 0 else (-turns, -1)))
            if angle:
                yield Box(far, *sorted((ZERO, arb(angle.reach) * side)))


def huge_reduction(trace: Trace) -> tuple[Angle | None, arb]:
    """The first claim of an angle, and the size beyond which the graph takes its rare path to it."""
    for angle in trace.claims_of(Angle):
        for node in trace.nodes:
            if node.rare and node.args[1] == angle.counter.id:
                limit = trace.nodes[trace.nodes[node.args[0]].args[0]]
                return angle, arb(limit.type.decode(limit.bits))
    return None, two_to(20)


def plan(trace: Trace, statement: Statement) -> list[Box]:
    """The symbolic boxes, and plain ones for what those leave."""
    fmt = trace.format
    boxes = [box for sign in (-1, 1) for box in statement.symbolic(trace, sign)]
    if statement.is_smooth_at_zero:
        region, last = Region("tiny octaves", fmt, "octaves"), neighbour(two_to(1), fmt, -1)
        boxes += [Box(region, *ends, fmt.emin + 2, TINY - 3) for ends in ((ONE, last), (-last, -ONE))]
    points = [arb(x) for x in single_points(statement)]
    for low, high in gaps(fmt, [*stretches(boxes), *((x, x) for x in points)]):
        defined = statement.low <= low and high <= statement.high
        region = Region("single binades" if defined else "outside the domain", fmt, defined=defined)
        while low <= high:
            edge = min(high, low * two_to(_WIDEST) if low > 0 else to_float(low * two_to(-_WIDEST), fmt, -1))
            boxes.append(Box(region, low, edge))
            low = neighbour(edge, fmt, 1)
    return boxes


def single_points(statement: Statement) -> list[float]:
    return [-0.0, 0.0, *(x for x in (statement.low, statement.high) if x and math.isfinite(x))]


def stretches(boxes: Sequence[Box]) -> Iterator[tuple[arb, arb]]:
    """Intervals of x that the boxes cover without a hole. Boxes of several m count only if they fill each period."""
    groups: dict[tuple[object, ...], list[Box]] = {}
    for box in boxes:
        r = box.region
        if r.kind == "plain" or (r.kind == "periods" and box.first == box.last):
            yield _inner(box) if r.kind == "periods" else (box.low, box.high)
        else:
            key = r.kind, box.first, box.last, r.stride, str(r.period), str(r.sizes), r.has_floats and box.low > 0
            groups.setdefault(key, []).append(box)
    for group in groups.values():
        yield from _filled(group)


def _inner(box: Box) -> tuple[arb, arb]:
    start = box.first * box.region.period + box.region.origin
    return (start + box.low).upper(), (start + box.high).lower()


def _filled(group: Sequence[Box]) -> Iterator[tuple[arb, arb]]:
    box, r = group[0], group[0].region
    if r.kind == "octaves":
        start = ONE if box.low > 0 else -neighbour(two_to(r.stride), r.format, -1)
        end = neighbour(two_to(r.stride), r.format, -1) if box.low > 0 else -ONE
        if not any(low <= end and high >= start for low, high in gaps(r.format, [(b.low, b.high) for b in group])):
            yield min(b.bounds[0] for b in group), max(b.bounds[1] for b in group)
    elif r.kind == "reduced":
        reach = arb(r.angle.reach if r.angle else math.inf)
        if all(_joined([(b.low, b.high) for b in group if b.region.quarters == j], -reach, reach) for j in range(4)):
            yield r.sizes
    else:
        spans = [(b.region.origin + b.low, b.region.origin + b.high) for b in group]
        start = min(spans, key=lambda span: span[0].mid())[0].upper() + two_to(-300)
        if _joined(spans, start, start + r.period - two_to(-290)):
            yield (box.first * r.period + start).upper(), ((box.last + 1) * r.period + start).lower()


def _joined(spans: Sequence[tuple[arb, arb]], start: arb, end: arb) -> bool:
    """Whether the spans lead from start to end. Ends that are the same real number may be different balls."""
    for low, high in sorted(spans, key=lambda span: span[0].mid()):
        if not low > start:
            start = max(start, high, key=arb.mid)
    return not start < end


def gaps(fmt: Format, covered: Sequence[tuple[arb, arb]]) -> Iterator[tuple[arb, arb]]:
    """The runs of finite floats that lie in none of the intervals."""
    first, last = -arb(fmt.largest), arb(fmt.largest)
    for low, high in sorted(covered, key=lambda span: span[0]):
        if low > first:
            yield first, neighbour(to_float(low, fmt, 1), fmt, -1)
        first = max(first, neighbour(to_float(high, fmt, -1), fmt, 1))
    if first <= last:
        yield first, last


def _ln(base: int) -> Callable[[], arb]:
    return lambda: arb(base).log()


def _exponentials() -> Iterator[tuple[str, Statement]]:
    yield "exp", Statement([truths.exp], _periods(_ln(2)))
    yield "expm1", Statement([truths.expm1], _periods(_ln(2)))
    for base, period in ((2, lambda: ONE), (10, lambda: arb(2).log() / arb(10).log())):
        yield f"exp{base}", Statement([in_base(truths.exp, base)], _periods(period))
        yield f"exp{base}m1", Statement([in_base(truths.expm1, base)], _periods(period))


def _logarithms() -> Iterator[tuple[str, Statement]]:
    yield "log", Statement([truths.log], _octaves(), low=0)
    yield "log1p", Statement([truths.log1p], _octaves(small=False), low=-1)
    for base in (2, 10):
        yield f"log{base}", Statement([over(truths.log, _ln(base))], _octaves(), low=0)
        yield f"log{base}p1", Statement([over(truths.log1p, _ln(base))], _octaves(small=False), low=-1)


def _arcs() -> Iterator[tuple[str, Statement]]:
    for name, truth, limit in (("asin", truths.asin, 1), ("acos", truths.acos, 1), ("atan", truths.atan, math.inf)):
        yield name, Statement([truth], low=-limit, high=limit)
        yield f"{name}pi", Statement([over(truth, arb.pi)], low=-limit, high=limit)


STATEMENTS: dict[str, Statement] = {
    **dict(_exponentials()),
    **dict(_logarithms()),
    "sin": Statement([truths.sin], _turns),
    "cos": Statement([truths.cos], _turns),
    "sincos": Statement([truths.sin, truths.cos], _turns),
    "tan": Statement([truths.tan], _turns),
    **dict(_arcs()),
    "sinh": Statement([truths.sinh], _periods(_ln(2))),
    "cosh": Statement([truths.cosh], _periods(_ln(2))),
    "tanh": Statement([truths.tanh], _periods(lambda: arb(2).log() / 2, top=60)),
    "sigmoid": Statement([truths.sigmoid], _periods(_ln(2))),
    "asinh": Statement([truths.asinh], _octaves(small=False, negative=True)),
    "acosh": Statement([truths.acosh], _octaves(small=False), low=1),
    "atanh": Statement([truths.atanh], low=-1, high=1),
    "sqrt": Statement([lambda x: x.sqrt()], _octaves(2), low=0),
    "rsqrt": Statement([lambda x: x.inverse_root(2)], _octaves(2), low=0),
    "cbrt": Statement([truths.cbrt], _octaves(3, negative=True)),
    "erf": Statement([truths.erf]),
    "erfc": Statement([truths.erfc]),
}
