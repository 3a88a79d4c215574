"""Deciding, within a box, what a comparison or an integer is. Where it is not one thing, the box is cut."""

from __future__ import annotations

from collections.abc import Hashable

from flint import arb

from nolibm._core.errors import NolibmError
from nolibm._math.enclosures.balls import ONE, ZERO, ceil, floor
from nolibm._math.enclosures.boxes import Box, IntegerKey, UndecidedError, ValueKey
from nolibm._math.enclosures.forms import Form, M, Span, Truncation, Unknowns

_ANY = arb("-inf"), arb("inf")


class ProofError(NolibmError):
    """This is a proof that does not go through. That does not show the function to be wrong."""


class EmptyBoxError(Exception):
    """No input keeps what the box knows."""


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
        box = self.box
        cases = [{key: (arb(i), arb(i))} for i in range(count)]
        raise UndecidedError(
            "there are cases", lambda: [p for case in cases for p in box.child(box.low, box.high, case)]
        )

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
        sides = [((_ANY[0], below), {key: (start, below)}), ((above, _ANY[1]), {key: (above, end)})]
        if choice:
            for (_, known), side in zip(sides, (-ONE, ONE), strict=True):
                known[choice] = side, side
        return UndecidedError("a test goes both ways", lambda: self._cut(form, sides, form.size * 2.0**-10))

    def integer_near(self, key: Hashable, form: Form, below: arb, above: arb) -> tuple[int, int]:
        """Returns a and b, such that a m + b is the integer that lies at most `below` over the form and `above` under
        it.
        """
        slope, rest = self.without_m(form)
        start, end = self.box.known.get(key := IntegerKey(key, slope), _ANY)
        first, last = ceil(max((rest.span[0] - above).lower(), start)), floor(min((rest.span[1] + below).upper(), end))
        if first > last:
            raise EmptyBoxError
        if first == last:
            return slope, first
        middle = arb((first + last) // 2)
        sides: list[tuple[Span, dict[Hashable, Span]]] = [
            ((_ANY[0], middle + above), {key: (start, middle)}),
            ((middle + 1 - below, _ANY[1]), {key: (middle + 1, end)}),
        ]
        raise UndecidedError("an integer has several values", lambda: self._cut(rest, sides, ONE / 8))

    def without_m(self, form: Form) -> tuple[int, Form]:
        """Returns the whole multiple of m that the form holds, and the rest."""
        form = form.at_scale(0)
        if M not in form.terms:
            return 0, form
        slope = floor((form.terms[M][0] * 2 / (self.box.last - self.box.first)).mid() + 0.5)
        return slope, form - self.space.linear(slope, 0)

    def _cut(self, form: Form, sides: list[tuple[Span, dict[Hashable, Span]]], slight: arb) -> list[Box]:
        """Each side bounds the form, and says what its box then knows. t is narrowed by Newton's interval method.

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
        for (low, high), known in sides:
            start, end = -ONE, ONE
            if not slope.contains(ZERO):
                slack = bend + form.spread
                for limit, upper in ((low, False), (high, True)):
                    if limit.is_finite():
                        s = (limit + (slack if upper else -slack) - form.poly[0]) / slope
                        start, end = (
                            (start, min(end, s.upper())) if upper == (slope > 0) else (max(start, s.lower()), end)
                        )
            centre, radius = (box.low + box.high) / 2, (box.high - box.low) / 2
            if start <= end:
                parts += box.child((centre + start * radius).lower(), (centre + end * radius).upper(), known)
        return parts
