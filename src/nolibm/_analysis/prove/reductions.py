"""Proving the claim of an angle's reduction, one binade at a time.

The turns that are taken away are too many to list. The whole ones are the number that they round, plus an unknown. The
quarters are what x has beyond those, less the true rest, another unknown. The words must then add up to that rest.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from flint import arb, ctx

from nolibm._analysis.prove.blocks import BlockWalk
from nolibm._analysis.prove.floats import Finite
from nolibm._analysis.prove.goals import ErrorBound, Goal
from nolibm._analysis.prove.integers import Integer
from nolibm._core.formats import Format
from nolibm._core.ir.claims import Angle
from nolibm._math.enclosures.balls import ZERO, floor, floor_log2, last_place, neighbour, two_to
from nolibm._math.enclosures.boxes import Box, Region, UndecidedError
from nolibm._math.enclosures.forms import Form, Span, Truncation

_REST = "rest"  # the key of the bounds on the true rest, in turns; where they are not negative, on its size


class _ReductionWalk(BlockWalk):
    angle: Angle
    rest: Form
    quarters: tuple[int, int] | None = None  # the node that rounds to them, and the constant that it adds

    def is_proportional(self, z: Form) -> bool:
        return z.is_wide and z.size < 1

    def to_whole(self, z: Form, place: int, fmt: Format, node: int) -> Finite:
        self.inexact.add(node)
        space, half = self.space, two_to(place - 1)
        if place != -2 or self.quarters is not None:
            return self.as_float(z - space.between(-half, half, space.symbol()), place, fmt, node)
        wholes, shifter = (self.finite(i).form for i in (self.angle.wholes[0].id, self.trace.nodes[node].args[-1]))
        beyond = self.inputs[0] * self._turns_per_unit(z - shifter + wholes) - wholes
        if not ((z - shifter - beyond).size + half) * 2 * arb.pi() <= self.angle.reach:
            raise UndecidedError(f"the claim that the rest is at most {self.angle.reach:g} is not met")
        self.quarters = node, self.trace.nodes[node].args[-1]
        return self.as_float(beyond - self.rest + shifter, place, fmt, node)

    def _turns_per_unit(self, turns: Form) -> arb:
        """Returns 1 / (2 pi), less the multiple of 1 / ulp(x) that brings it nearest to the graph's own factor."""
        box, fmt = self.box, self.trace.format
        ulp = two_to(last_place(min(abs(box.low), abs(box.high)), fmt))
        slope = turns.poly[1] * 2 / (box.high - box.low) if box.low < box.high else turns.poly[0] / box.low
        with ctx.workprec(2 * fmt.emax + 400):
            inverse = 1 / (2 * arb.pi())
            return inverse - floor((inverse - slope.mid()) * ulp + 0.5) / ulp


@dataclass
class ReductionGoal(Goal):
    """This goal is the reduction's error, over what is claimed."""

    claim: Angle = field(kw_only=True)
    least: arb = field(kw_only=True)  # the size from which it is needed
    name, walk, angle, blocks = "reduction", _ReductionWalk, None, ()
    truncation = Truncation(degree=2, small_degree=2, bits=290, symbols=4)

    @property
    def left_out(self) -> list[Span]:
        return [(-self.least, self.least)]

    def boxes(self) -> list[Box]:
        """Rests near 0 are taken apart from the others, since there the error must be far smaller."""
        fmt, angle = self.trace.format, self.claim
        region, start = Region("every binade", fmt), floor_log2(arb(angle.lows[0][0])) + fmt.precision
        near, far = two_to(start - 5), (angle.reach / (2 * arb.pi())).upper()
        rests = [(ZERO, near), (near, far), (-far, -near)] if angle.in_turns else [(ZERO, near), (near, far)]
        binades = range(floor_log2(self.least), fmt.emax + 1)
        sizes = [(two_to(exponent), neighbour(two_to(exponent + 1), fmt, -1)) for exponent in binades]
        spans = [span for low, high in sizes for span in ((low, high), (-high, -low))]
        return [Box(region, *span, known={_REST: rest}) for span, rest in itertools.product(spans, rests)]

    def find(self, walk: BlockWalk, x: Sequence[Form]) -> ErrorBound | None:
        assert isinstance(walk, _ReductionWalk)
        angle, (least, most) = self.claim, walk.box.known[_REST]
        walk.angle, space = angle, walk.space
        walk.values[angle.x.id] = walk.argument(x[0], angle.x.id)
        if angle.in_turns and not least.is_zero():  # a slow path's words must stay in proportion to it
            walk.rest = space.quantity(least, most)
            size = walk.rest * most.sgn()
        else:
            walk.rest, size = space.between(-most, most, space.symbol()), space.constant(least)
        words = [walk.finite(word.id).form for word in angle.words]
        wholes, quarters = (walk.finite(value.id) for value in angle.wholes)
        count = walk.plus(walk.integer(angle.counter.id), Integer(angle.counter.type, 0, form=quarters.form * 4), -1)
        is_counted = count.value is not None and (count.value - angle.offset) % 4 == 0
        taken = angle.wholes[1].node
        is_taken = taken.op == "sub" and walk.quarters == taken.args
        if not (is_counted and is_taken and wholes.quantum >= 0 and quarters.quantum >= -2):
            raise UndecidedError("the claim that whole quarter turns are counted is not met")
        unit = arb(1) if angle.in_turns else 2 * arb.pi()
        for word, (slack, ratio) in zip(words[1:], angle.lows, strict=True):
            if not word.ratio_bound(size * (ratio * unit) + slack) <= 1:
                raise UndecidedError("the claim on the size of the rest's low words is not met")
        error = sum(words[1:], words[0]) - walk.rest * unit
        return ErrorBound.of_ratio(error, size * (angle.relative * unit) + angle.absolute)
