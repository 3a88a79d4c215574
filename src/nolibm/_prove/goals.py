"""What is bounded in each box: the error in ULP, a fast path's error over its margin, or a slow path's error."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from flint import arb

from nolibm._formats import Format
from nolibm._ir.claims import Angle, Approaches, Brackets
from nolibm._prove.balls import ONE, ZERO, floor_log2, last_place, two_to, upward
from nolibm._prove.boxes import Box
from nolibm._prove.cases import EmptyBoxError, UndecidedError
from nolibm._prove.floats import FINE, Finite, RoundingFact
from nolibm._prove.forms import Effort, Form
from nolibm._prove.integers import Integer
from nolibm._prove.traces import Trace
from nolibm._prove.truths import BeyondError, Truth
from nolibm._prove.walk import Walk


@dataclass
class Finding:
    """|error| / unit + last is the bound."""

    error: Form
    unit: arb
    last: float = 0.0  # the result's own rounding, where that is counted apart

    @property
    def bound(self) -> float:
        if not (self.unit > 0 and self.error.span[0].is_finite() and self.error.span[1].is_finite()):
            return math.inf
        return upward(self.error.size / self.unit + self.last)


@dataclass
class Goal:
    trace: Trace
    truths: Sequence[Truth]
    facts: set[RoundingFact] = field(default_factory=set)

    effort = Effort(degree=17, small_degree=3, bits=75, symbols=4)
    limit = 1.0  # what the bound should stay under

    def start(self, box: Box, kind: Callable[..., Walk] = Walk) -> tuple[Walk, Form]:
        """The walk, and the true functions' argument."""
        walk, region = kind(self.trace, box, self.effort, self.facts), box.region
        if not region.angle:
            return walk, walk.x
        _assume(walk, region.angle, region.quarters or 0)
        return walk, box.t(walk.space) + region.origin

    def find(self, walk: Walk, x: Form) -> Finding | None:
        """None where there is no error to bound."""
        raise NotImplementedError


def _assume(walk: Walk, angle: Angle, quarters: int) -> None:
    """Give the words of a reduction what its claim, proved apart, says of them."""
    space, fmt = walk.space, walk.trace.format
    rest = walk.box.t(space) * (1 / (2 * arb.pi()) if angle.in_turns else ONE)
    first = rest.blurred(angle.absolute + angle.relative * rest.size).named()
    for place, word in enumerate(angle.words[1:], 1):
        size = (arb(angle.slack) ** place + arb(angle.ratio) ** place * rest.size).upper()
        later = space.between(-size, size, space.symbol())
        walk.values[word.id], first = walk.as_float(later, FINE, fmt, word.id), first - later
    walk.values[angle.words[0].id] = walk.as_float(first, FINE, fmt, angle.words[0].id)
    # Only its last two bits are claimed. The rest are a stand-in that no test can decide.
    others = space.between(ZERO, two_to(fmt.bits - 3), space.symbol())
    walk.values[angle.counter.id] = Integer(angle.counter.type, quarters + angle.offset, form=others * 4, grain=2)


def _ulp(true: Form, fmt: Format) -> arb:
    """The least that the true value has, before its scale."""
    if not true.scale:
        return two_to(min(last_place(true.least, fmt), fmt.emax - fmt.mantissa_bits))
    down, up = true.space.exponents(true.scale)
    if true.size * two_to(up) > fmt.largest or true.least * two_to(down) < fmt.smallest_normal:
        return ZERO
    return two_to(floor_log2(true.least) - fmt.mantissa_bits)


class Ulps(Goal):
    def find(self, walk: Walk, x: Form) -> Finding | None:
        found = (self._of(walk, output, truth, x) for output, truth in zip(self.trace.outputs, self.truths, strict=True))
        return max(filter(None, found), key=lambda finding: finding.bound, default=None)

    def _of(self, walk: Walk, output: int, truth: Truth, x: Form) -> Finding | None:
        """An infinity stands for 2**(emax + 1), and is right for anything beyond."""
        fmt, y = self.trace.format, walk[output]
        if not walk.box.region.defined:
            if y == y:
                raise UndecidedError("the result is not NaN")
            return None
        if y != y:
            raise UndecidedError("the result is NaN")
        try:
            true = truth(x)
        except BeyondError as beyond:
            if y != beyond.sign * math.inf:
                raise UndecidedError("the result is not infinite") from None
            return None
        if not isinstance(y, Finite):
            short = two_to(fmt.emax + 1) - true.at_scale(0) * (1 if y == math.inf else -1)
            return Finding(walk.space.between(ZERO, max(short.span[1], ZERO)), two_to(fmt.emax - fmt.mantissa_bits))
        whole = Finding((walk.known(y) - true).at_scale(true.scale), _ulp(true, fmt))
        if not y.origin:
            return whole
        # From within half an ulp of the true value, rounding adds at most half of that same ulp, in any binade.
        before = Finding((y.origin.value - true).at_scale(true.scale), whole.unit, 0.5)
        return before if before.bound < min(1, whole.bound) else whole


class Margin(Goal):
    """The true value's distance from the middle of the rounding test's interval, over half that interval."""

    effort = Effort(degree=13, small_degree=3, bits=90, symbols=4)

    def find(self, walk: Walk, x: Form) -> Finding | None:
        if not walk.box.region.defined:
            return None
        claims = self.trace.claims_of(Brackets)
        found = (self._of(walk, claim, truth, x) for claim, truth in zip(claims, self.truths, strict=True))
        return max(filter(None, found), key=lambda finding: finding.bound, default=None)

    def _of(self, walk: Walk, claim: Brackets, truth: Truth, x: Form) -> Finding | None:
        walk.values[claim.unsure.id] = False
        if walk[claim.doubt.id]:
            return None
        low, high, result = (walk.finite(value.id).origin for value in claim[:3])
        if not (low and high and result and result.exact is low.exact):
            raise walk.cut_m("the last step may round again")
        first, second = result.value, high.moved(result.factor / low.factor, result.scale - low.scale).value
        try:
            true = truth(x)
        except BeyondError:
            raise UndecidedError("the true value overflows") from None
        half = ((second - first) * 0.5).at_scale(true.scale)
        return Finding(((first + second) * 0.5 - true).at_scale(true.scale), half.least)


class SlowPath(Goal):
    """The relative error of the words, in units of 2**-130."""

    effort = Effort(degree=36, small_degree=26, bits=170, symbols=3)

    def find(self, walk: Walk, x: Form) -> Finding | None:
        (claim,), (truth,), fmt = self.trace.claims_of(Approaches), self.truths, self.trace.format
        if not walk.box.region.defined or not self._is_reached(walk, claim):
            return None
        walk.values[claim.rounded.id] = walk.constant(1.0, fmt, claim.rounded.id)
        total = sum((walk.finite(word.id).form for word in claim.words), walk.space.constant(0))
        total = total * walk.finite(claim.result.id).form
        if claim.field is not None:
            n = walk.true_value(walk.integer(claim.field.id), signed=True)
            if n.form or n.pattern or n.trailing_zeros < fmt.mantissa_bits:
                raise walk.cut_m("the power of two is not known")
            total = (total * two_to(n.start >> fmt.mantissa_bits)).times_power(n.slope >> fmt.mantissa_bits)
        true = truth(x)
        return Finding((total - true).at_scale(true.scale), true.least * two_to(-130))

    def _is_reached(self, walk: Walk, claim: Approaches) -> bool:
        """If the rounding test fails."""
        for brackets in self.trace.claims_of(Brackets):
            walk.values[brackets.unsure.id] = walk.values[brackets.doubt.id] = True
        i = self.trace.outputs[0]
        while i != claim.result.id and (node := self.trace.nodes[i]).op == "where":
            i = node.args[1 if walk[node.args[0]] else 2]
        return i == claim.result.id
