"""Checking that boxes hold every float."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from flint import arb

from nolibm._core.formats import Format
from nolibm._math.enclosures.balls import ONE, ZERO, neighbour, to_float, two_to
from nolibm._math.enclosures.boxes import Box
from nolibm._math.enclosures.forms import Span


def covered_intervals(boxes: Sequence[Box]) -> Iterator[tuple[arb, arb]]:
    """Yields intervals of x that the boxes cover without a hole.

    Boxes of several m count only if they fill each period.
    """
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
            ends = [t * two_to(r.stride * m) for t in (start, end) for m in (box.first, box.last)]
            yield min(ends), max(ends)
    elif r.kind == "reduced":
        if all(
            _joined([(b.low, b.high) for b in group if b.region.quarters == j], -r.reach, r.reach) for j in range(4)
        ):
            yield r.sizes
    else:
        spans = [(b.region.origin + b.low, b.region.origin + b.high) for b in group]
        start = min(spans, key=lambda span: span[0].mid())[0].upper() + two_to(-300)
        if _joined(spans, start, start + r.period - two_to(-290)):
            yield (box.first * r.period + start).upper(), ((box.last + 1) * r.period + start).lower()


def _joined(spans: Sequence[tuple[arb, arb]], start: arb, end: arb) -> bool:
    """Says whether the spans lead from start to end. Ends that are the same real number may be different balls."""
    for low, high in sorted(spans, key=lambda span: span[0].mid()):
        if not low > start:
            start = max(start, high, key=arb.mid)
    return not start < end


def gaps(fmt: Format, covered: Sequence[tuple[arb, arb]]) -> Iterator[tuple[arb, arb]]:
    """Yields the runs of finite floats that lie in none of the intervals."""
    first, last = -arb(fmt.largest), arb(fmt.largest)
    for low, high in sorted(covered, key=lambda span: span[0]):
        if low > first:
            yield first, min(last, neighbour(to_float(low, fmt, 1), fmt, -1))
        first = max(first, neighbour(to_float(high, fmt, -1), fmt, 1))
    if first <= last:
        yield first, last


def uncovered(fmt: Format, boxes: Sequence[Box], others: Sequence[Span]) -> str | None:
    """Returns some finite inputs that lie in no box, if there are any. With one argument, `others` need no box."""
    if not any(box.region.other for box in boxes):
        return next((f"x in {_text(gap)}" for gap in gaps(fmt, [*covered_intervals(boxes), *others])), None)
    rectangles = [((box.low, box.high), box.region.other) for box in boxes if box.region.other]
    rectangles += _covered_by_ratios([box for box in boxes if box.region.kind == "ratios"], fmt)
    ends = {
        end.man_exp() for _, (low, high) in rectangles for end in (neighbour(low, fmt, -1), neighbour(high, fmt, 1))
    }
    for y in (arb(end) for end in (*ends, (0, 0))):  # a hole reaches to just beyond some rectangle, or through 0
        row = [x for x, (low, high) in rectangles if low <= y <= high]
        if abs(y) <= fmt.largest and (gap := next(gaps(fmt, row), None)):
            return f"x in {_text(gap)}, y = {float(y)!r}"
    return None


def _covered_by_ratios(boxes: Sequence[Box], fmt: Format) -> list[tuple[Span, Span]]:
    """Returns the pairs whose larger size is in the boxes' range, if each octant holds every ratio for every m.

    Unless the ratios start at 0, the pairs with a zero are left out.
    """
    if not boxes:
        return []
    first, last = min(box.first for box in boxes), max(box.last for box in boxes)
    edges = sorted({end for box in boxes for end in (box.first, box.last)})
    has_zeros = any(box.low.is_zero() for box in boxes)
    least, smallest = (ZERO, ZERO) if has_zeros else (fmt.smallest * two_to(-last), arb(fmt.smallest))
    for octant in itertools.product((0, 1), itertools.product((-1, 1), repeat=2)):
        own = [box for box in boxes if (box.region.larger, box.region.signs) == octant]
        for start, end in itertools.pairwise(edges):
            spans = [(box.low, box.high) for box in own if box.first <= start and end <= box.last]
            # Unless two floats are equal, their ratio is no nearer to 1 than the float below it.
            if not (_joined(spans, least, neighbour(ONE, fmt, -1)) and any(high == 1 for _, high in spans)):
                return []
    inner, outer = two_to(first), two_to(last)
    sides = list(itertools.product([(inner, outer), (-outer, -inner)], [(smallest, outer), (-outer, -smallest)]))
    return sides + [(y, x) for x, y in sides]


def _text(span: Span) -> str:
    return f"[{float(span[0])!r}, {float(span[1])!r}]"
