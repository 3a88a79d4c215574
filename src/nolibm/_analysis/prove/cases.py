"""Deciding, within a box, what a comparison or an integer is. Where it is not one thing, the box is cut."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from flint import arb

from nolibm._core.errors import NolibmError
from nolibm._math.enclosures.balls import ONE, ZERO, ceil, floor
from nolibm._math.enclosures.boxes import Box, IntegerKey, UndecidedError, ValueKey
from nolibm._math.enclosures.forms import Form, Span, Truncation, Unknowns

_ANY = arb("-inf"), arb("inf")


class ProofError(NolibmError):
    """This is a proof that does not go through. That does not show the function to be wrong."""


class EmptyBoxError(Exception):
    """No input keeps what the box knows."""


class _Side(NamedTuple):
    """On this side of a cut, a form does not pass the limit, and the box knows these bounds."""

    limit: arb
    known: dict[Hashable, Span]


class Decider:
    """A decider answers questions about the values in one box.

    A key names one quantity of the running graph, whichever box asks.
    """

    def __init__(self, box: Box, truncation: Truncation) -> None:
        self.box, self.space = box, Unknowns(box.first, box.last, truncation)

    def undecided(self, reason: str) -> UndecidedError:
        return UndecidedError(reason, self.box.halves_of_m if self.box.can_cut_m else None)

    def choose(self, key: Hashable, count: int = 2) -> int:
        """Returns which of `count` cases holds. Each gets a box of its own."""
        if key in self.box.known:
            return floor(self.box.known[key][0])
        raise UndecidedError("there are cases", lambda: self._cases(key, count))

    def _cases(self, key: Hashable, count: int) -> list[Box]:
        box = self.box
        return [part for i in range(count) for part in box.child(box.low, box.high, {key: (arb(i), arb(i))})]

    def with_known_bounds(self, key: Hashable, form: Form) -> Form:
        """Narrows a form by the bounds that the box has for its key."""
        if not self.box.known or not (span := self.box.known.get(ValueKey(key, form.scale))):
            return form
        return self.narrowed(form, *span)

    def narrowed(self, form: Form, low: arb, high: arb) -> Form:
        form = form.within(low, high)
        if form.span[0] > form.span[1]:
            raise EmptyBoxError
        return form

    def is_low(self, key: Hashable, form: Form, below: arb, above: arb) -> bool:
        """Says whether the form, before its scale, is at most `below`. If not, it is known to be at least `above`."""
        low, high = self.with_known_bounds(key, form).span
        if high <= below or high < above:
            return True
        if low >= above or low > below:
            return False
        raise self.split_at(ValueKey(key, form.scale), form, below, above)

    def split_at(self, key: Hashable, form: Form, below: arb, above: arb, choice: Hashable = None) -> UndecidedError:
        """Returns the error that cuts the box where the form passes from `below` to `above`.

        With `choice`, each part also records its side under that key, as -1 or 1.
        """
        start, end = self.box.known.get(key, _ANY)
        under, over = _Side(below, {key: (start, below)}), _Side(above, {key: (above, end)})
        if choice:
            under.known[choice], over.known[choice] = (-ONE, -ONE), (ONE, ONE)
        slight = form.size * 2.0**-10 if self.box.region.grain is None else ZERO  # on a grid, parts must not overlap
        return UndecidedError("a test goes both ways", lambda: self._cut(form, under, over, slight))

    def integer_near(self, key: Hashable, form: Form, below: arb, above: arb) -> tuple[int, int]:
        """Returns a and b, where a m + b is the integer at most `below` over the form and `above` under it."""
        slope, rest = form.at_scale(0).without_periods(ONE)
        start, end = self.box.known.get(key := IntegerKey(key, slope), _ANY)
        first, last = ceil(max((rest.span[0] - above).lower(), start)), floor(min((rest.span[1] + below).upper(), end))
        if first > last:
            raise EmptyBoxError
        if first == last:
            return slope, first
        middle = arb((first + last) // 2)
        under, over = _Side(middle + above, {key: (start, middle)}), _Side(middle + 1 - below, {key: (middle + 1, end)})
        raise UndecidedError("an integer has several values", lambda: self._cut(rest, under, over, ONE / 8))

    def _cut(self, form: Form, under: _Side, over: _Side, slight: arb) -> list[Box]:
        """Returns a part of the box for each side. t is narrowed by Newton's interval method.

        Where m moves the form only slightly, the two parts overlap instead of m being cut.
        """
        box, slope = self.box, form.poly[1]
        bend = form.poly.right_shift(2)(arb(0, 1)).abs_upper()
        from_m = sum((size for symbols, size in form.sizes.items() if min(symbols) <= 0), ZERO)
        if box.can_cut_m and from_m > slight and from_m * 16 > abs(slope) + bend + (form.spread - from_m):
            return box.halves_of_m()
        if box.can_halve and (self.space.is_too_wide or bend * 16 > abs(slope) + form.spread):
            return box.halves()
        parts: list[Box] = []
        centre, radius, slack = (box.low + box.high) / 2, (box.high - box.low) / 2, bend + form.spread
        for side, sign in ((under, 1), (over, -1)):
            start, end = -ONE, ONE
            if not slope.contains(ZERO):
                s = (side.limit + sign * slack - form.poly[0]) / slope
                start, end = (start, min(end, s.upper())) if sign * slope > 0 else (max(start, s.lower()), end)
            if start <= end:
                parts += box.child((centre + start * radius).lower(), (centre + end * radius).upper(), side.known)
        return parts
