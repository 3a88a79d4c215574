"""A slow path that reads its two arguments only as the greater, the lesser, and the gap that 2Sum finds between them.

A box's t is the gap's high word, and the greater argument lies in `other`. The error is bounded against a floor, under
which many binades of the greater argument share a box.
"""

from __future__ import annotations

import itertools
import math

from flint import arb

from nolibm._analysis.prove.blocks import BlockWalk
from nolibm._analysis.prove.expansions import Expansion
from nolibm._analysis.prove.integers import Integer
from nolibm._analysis.prove.slow_paths import SlowGoal
from nolibm._analysis.prove.words import Number, WordsWalk
from nolibm._core.ir import Value, maximum, minimum
from nolibm._core.ir.claims import Computes, MultiplyAdds
from nolibm._math.blocks.doubleword import two_sum
from nolibm._math.enclosures.balls import ZERO, floor_log2, neighbour, two_to
from nolibm._math.enclosures.boxes import Box, Region
from nolibm._math.enclosures.forms import Form, Truncation

_OVERFLOWS = "overflows"  # the key of a box whose gap is infinite
_CASE_WIDTH = 3  # binades of a cancelling sum that one case holds


class _GapWalk(WordsWalk):
    floor: float

    def _is_beside_one(self, claim: Computes, argument: Form) -> bool:
        """Against the floor, a logarithm's claim says enough there too."""
        return False

    def _expansion(self, word: int) -> Expansion | None:
        """An expansion needs room below the largest float. Without that room, each node is walked."""
        assert self.box.region.other
        is_huge = max(map(abs, self.box.region.other)) > self.trace.format.largest / 16
        return None if is_huge else super()._expansion(word)

    def _multiply_add(self, expansion: Expansion, claim: MultiplyAdds) -> Number:
        """The first sum adds the exponentials. No box follows the curve where it cancels, so its size is a case."""
        number = super()._multiply_add(expansion, claim)
        if self.numbers:
            return number
        key, total, (first, *later) = (claim.words[0].id, "sum"), number.total.at_scale(0), self._at_scale(number, 0)
        for exponent in range(floor_log2(arb(self.floor)), 0, _CASE_WIDTH):
            for edge in (two_to(exponent), -two_to(exponent)):
                self.is_low(key, total, edge, edge)
        total = self.with_known_bounds(key, total)
        return Number(total, [min(first, sum(later, total.size).upper()), *later])


class GapGoal(SlowGoal):
    walk = _GapWalk

    @property
    def truncation(self) -> Truncation:
        return Truncation(degree=6, small_degree=6, bits=220, symbols=6)

    def boxes(self) -> list[Box]:
        """Each binade from the floor to 2 has boxes of its own, since the graph compares its exponent with the gap."""
        fmt, largest = self.trace.format, arb(self.trace.format.largest)
        near = range(floor_log2(arb(self.statement.slow.floor)), 2)
        starts = [arb(fmt.smallest), *map(two_to, (fmt.emin // 2 - 8, *near, *range(60, 1000, 60), fmt.emax - 4))]
        sizes = list(zip(starts, [*(neighbour(start, fmt, -1) for start in starts[1:]), largest], strict=True))
        spans = [(ZERO, ZERO), *sizes, *((-high, -low) for low, high in sizes)]
        return [Box(Region("gaps", fmt, other=span), -largest, largest) for span in spans]

    def laid_out(self, box: Box) -> list[Box]:
        """No gap is positive, but one may overflow. The cuts only save work."""
        edges = [box.low, *map(arb, (-1024, -64, -32, -16, -8, -4, 0))]
        parts = [part for span in itertools.pairwise(edges) for part in box.child(*span)]
        return [*parts, *box.child(box.low, box.low, {_OVERFLOWS: (ZERO, ZERO)})]

    def start(self, box: Box) -> tuple[BlockWalk, list[Form]]:
        """The nodes that read the arguments get their values. Any other that reads one fails the proof."""
        walk, _ = super().start(box)
        assert isinstance(walk, _GapWalk) and box.region.other
        space, fmt, tracer = walk.space, self.trace.format, self.trace._tracer()
        a, b = (Value(tracer, i) for i in self.trace.inputs)
        greater, lesser, t = maximum(a, b), minimum(a, b), box.t(space)
        gap, reach = two_sum(lesser, -greater), (t.size * two_to(-fmt.precision)).upper()
        x, low = space.between(*box.region.other, space.symbol()), space.between(-reach, reach, space.symbol())
        walk.inputs, walk.floor = [], self.statement.slow.floor
        for value, form in ((greater, x), (gap.hi, t), (gap.lo, low), (lesser, x + t + low), (abs(a - b), -t)):
            walk.assign(value, form)
        if _OVERFLOWS in box.known:
            walk.values |= {gap.hi.id: -math.inf, gap.lo.id: math.nan, abs(a - b).id: math.inf}
            del walk.values[lesser.id]
        for argument in (a, b):
            walk.assign(abs(argument), space.between(ZERO, arb(fmt.largest)))
        field = abs(greater).signed_bits >> fmt.mantissa_bits
        low_end, high_end = (arb(fmt.encode(float(size)) >> fmt.mantissa_bits) for size in (x.least, x.size))
        exponent = space.between(low_end, high_end, space.symbol())
        walk.values[field.id] = walk._tidy(Integer(field.type, 0, form=exponent))
        return walk, [x, t + low]
