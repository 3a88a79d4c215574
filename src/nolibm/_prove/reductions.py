"""Proving the claim of an angle's reduction, one binade at a time.

The turns that are taken away are too many to list, so each is the number that it rounds, plus an unknown. Those
unknowns cancel, and leave x times a constant, which must be 1 / (2 pi) less what only adds whole turns.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from flint import arb, ctx

from nolibm._formats import Format
from nolibm._ir.claims import Angle
from nolibm._prove.balls import ZERO, floor, floor_log2, last_place, neighbour, two_to
from nolibm._prove.blocks import BlockWalk
from nolibm._prove.boxes import Box, Region
from nolibm._prove.cases import UndecidedError
from nolibm._prove.floats import Finite
from nolibm._prove.forms import Effort, Form, Span
from nolibm._prove.goals import Finding, Goal
from nolibm._prove.integers import Integer

_REST = "rest"  # the key of the bounds on what the rounding to quarter turns leaves, in size


class _Unlisted(BlockWalk):
    rest: Form | None = None

    def to_whole(self, z: Form, place: int, fmt: Format, node: int) -> Finite:
        self.inexact.add(node)
        reach = self.box.known[_REST][1] if place < 0 else two_to(-1)
        left = self.space.between(-reach, reach, self.space.symbol())
        self.rest = left if place < 0 else self.rest
        return self.as_float(z - left, place, fmt, node)


@dataclass
class ReductionGoal(Goal):
    """The error, over what is claimed."""

    claim: Angle = field(kw_only=True)
    least: arb = field(kw_only=True)  # the size from which it is needed
    name, walk = "reduction", _Unlisted

    @property
    def effort(self) -> Effort:
        return Effort(degree=2, small_degree=2, bits=290, symbols=2)

    @property
    def left_out(self) -> list[Span]:
        return [(-self.least, self.least)]

    def boxes(self) -> list[Box]:
        return list(self._boxes())

    def _boxes(self) -> Iterator[Box]:
        """Rests near 0 are taken apart from the others, since there the error must be far smaller."""
        fmt = self.trace.format
        region = Region("Payne-Hanek's claim", fmt)
        near = [-46, -25] if self.claim.in_turns else [floor_log2(arb(self.claim.slack)) + fmt.precision - 5]
        rests = list(itertools.pairwise([ZERO, *map(two_to, near), two_to(-3)]))
        for exponent in range(floor_log2(self.least), fmt.emax + 1):
            low, high = two_to(exponent), neighbour(two_to(exponent + 1), fmt, -1)
            for ends, sizes in itertools.product(((low, high), (-high, -low)), rests):
                yield Box(region, *ends, known={_REST: sizes})

    def find(self, walk: BlockWalk, x: Sequence[Form]) -> Finding | None:
        angle = self.claim
        assert isinstance(walk, _Unlisted)
        words = [walk.finite(word.id).form for word in angle.words]
        wholes, quarters = (walk.finite(value.id) for value in angle.wholes)
        count = walk.plus(walk.integer(angle.counter.id), Integer(angle.counter.type, 0, form=quarters.form * 4), -1)
        if wholes.quantum < 0 or quarters.quantum < -2 or count.value is None or (count.value - angle.offset) % 4:
            raise UndecidedError("the claim that whole quarter turns are counted is not met")
        unit = arb(1) if angle.in_turns else 2 * arb.pi()
        total, taken = sum(words[1:], words[0]), wholes.form + quarters.form
        turns = x[0] * self._turns_per_unit(walk.box, total * (1 / unit) + taken) - taken
        assert walk.rest
        least = max(ZERO, ((walk.box.known[_REST][0] - (turns - walk.rest).size) * unit).lower())
        if turns.size * 2 * arb.pi() > angle.reach:
            raise UndecidedError(f"the claim that the rest is at most {angle.reach:g} is not met")
        for place, word in enumerate(words[1:], 1):
            if not word.size <= arb(angle.slack) ** place + arb(angle.ratio) ** place * least:
                raise UndecidedError("the claim on the size of the rest's low words is not met")
        return Finding(total - turns * unit, angle.absolute + angle.relative * least)

    def _turns_per_unit(self, box: Box, turns: Form) -> arb:
        """1 / (2 pi), less the multiple of 1 / ulp(x) that brings it nearest to what the graph multiplies by."""
        fmt = self.trace.format
        ulp = two_to(last_place(min(abs(box.low), abs(box.high)), fmt))
        slope = turns.poly[1] * 2 / (box.high - box.low) if box.low < box.high else turns.poly[0] / box.low
        with ctx.workprec(2 * fmt.emax + 400):
            inverse = 1 / (2 * arb.pi())
            return inverse - floor((inverse - slope.mid()) * ulp + 0.5) / ulp
