"""Proving a block's claim once, for any argument in its domain."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from flint import arb

from nolibm._analysis.prove.blocks import (
    DOUBLED_FROM,
    MOST_DOUBLINGS,
    SUM_REACH,
    BlockWalk,
    allowed,
    bound_near_one,
    fraction_range,
    low_word_limit,
    without_power,
)
from nolibm._analysis.prove.goals import ErrorBound, Goal
from nolibm._analysis.prove.plans import by_results
from nolibm._analysis.prove.words import WordsWalk
from nolibm._core.ir.claims import Computes
from nolibm._math.enclosures.balls import ZERO, two_to, upward
from nolibm._math.enclosures.boxes import Box, UndecidedError
from nolibm._math.enclosures.elementary import sinpi
from nolibm._math.enclosures.forms import Form, Truncation
from nolibm._math.enclosures.layouts import Scope


@dataclass
class BlockGoal(Goal):
    """This goal is the block's error, and one rounding of its last word, over the allowance."""

    claim: Computes = field(kw_only=True)
    name, aim, angle, walk = "block", 0.7, None, WordsWalk

    @property
    def truncation(self) -> Truncation:
        if self.claim.function == "seed":
            return Truncation(17, 3, 75, 4)
        if self.claim.is_long:
            return Truncation(40, 33, 200, 4)
        degree = 17 if self.claim.function == "log" else 31
        return Truncation(degree, degree - 5, 165, 2) if self.claim.is_slow else Truncation(10, 3, 95, 3)

    @property
    def roots(self) -> list[int]:
        return [value.id for value in self.claim.results]

    @property
    def blocks(self) -> Sequence[Computes]:
        """Only the logarithm of a sine has another claim within it."""
        within = super().blocks if self.claim.function == "log sine" else ()
        return [claim for claim in within if claim.function == "log"]

    @property
    def scope(self) -> Scope:
        return Scope(self.trace.format, domain=self.claim.domain, unscaled=self.claim.function == "seed")

    def start(self, box: Box) -> tuple[BlockWalk, list[Form]]:
        """In a slow block, the box holds the argument's sum, so that the series are in one variable."""
        walk, (x,) = super().start(box)
        walk.inputs, walk.given, words = [], {word.id for word in self.claim.argument}, [x]
        limit, is_relative = low_word_limit(self.claim)
        for k in range(1, len(self.claim.argument)):
            share = walk.space.between(-limit, limit, walk.space.symbol())
            is_beside_one = k > 1 and not self.claim.is_slow and x.bounds[0] >= 0.5 and x.bounds[1] < 2
            words.append(share * (bound_near_one(x, most=True) if is_beside_one else x if is_relative else 1))
        if self.claim.is_slow:
            words[0] = sum((-word for word in words[1:]), x)
        for value, form in zip(self.claim.argument, words, strict=True):
            walk.assign(value, form)
        return walk, [x if self.claim.is_slow else sum(words[1:], x)]

    def laid_out(self, box: Box) -> list[Box]:
        """A sum of several words may lie between two boxes of floats, so each reaches out to the next float."""
        if self.claim.function == "seed":
            return by_results(self.statement, box, self.truncation)
        if not (self.claim.is_slow and self.claim.argument[1:] and box.region.has_floats):
            return [box]
        fmt = self.trace.format
        low, high = (end + side * abs(end) * SUM_REACH for end, side in ((box.low, -1), (box.high, 1)))
        box = replace(box, region=replace(box.region, is_real=True), low=low, high=high)
        is_at_top = box.first < box.last == fmt.emax  # no power of two may scale the last octave
        return [*box.with_m(box.first, box.last - 1), *box.with_m(box.last, box.last)] if is_at_top else [box]

    def find(self, walk: BlockWalk, x: Sequence[Form]) -> ErrorBound | None:
        claim, fmt = self.claim, self.trace.format
        is_pole = claim.pole is not None and walk[claim.pole.id]
        if is_pole or (claim.regular is not None and not walk[claim.regular.id]):
            if not sinpi(x[0]).size.is_zero():
                raise UndecidedError("the claim on the poles is not met")
            return None
        doubled = self._doubled(walk, x[0])
        words, true = [walk.finite(word.id).form for word in claim.words], self.statement.truth(*x)
        true = true if doubled is None else true + doubled * arb.const_log2()
        if claim.field is not None:
            n = walk.exponent(walk.integer(claim.field.id), fmt, is_plain=claim.is_long)
            low, high = (x[0].at_scale(0) * (1 / arb.const_log2()) - walk.space.linear(*n)).span
            if not fraction_range(claim)[0] <= low <= high <= fraction_range(claim)[1]:
                raise UndecidedError("the claim on the power of two is not met")
            true = without_power(true, n) - 1 if claim.is_long else without_power(true, n)
        if claim.sign is not None:
            sign = walk.integer(claim.sign.id).value
            size = sinpi(x[0]) * (-1 if sign else 1)
            if sign not in (0, fmt.sign_bit) or not size.span[0] > 0:
                raise UndecidedError("the claim on the sign is not met")
            true = size if claim.function == "sinpi" else true
        lows, unit = [word.at_scale(true.scale) for word in words[1:]], allowed(claim.allowance, true, most=False)
        error = (sum(words[1:], words[0]) - true).at_scale(true.scale)
        if all(form.size.is_zero() for form in (error, *lows)):
            return None
        # A slow path goes on in three words, so the boxes are cut until a few roundings of the third fit too.
        rounded = 8 * lows[1].size if claim.is_slow and not claim.is_long else lows[-1].size if lows else ZERO
        return ErrorBound(error, unit, upward(rounded * two_to(-fmt.precision) / unit), lows)

    def _doubled(self, walk: BlockWalk, x: Form) -> Form | None:
        """Gives the doublings of a logarithm's argument any whole value that they may have."""
        if (count := self.claim.doublings) is None:
            return None
        most = arb(MOST_DOUBLINGS if x.bounds[1] >= DOUBLED_FROM else 0)
        form = walk.space.between(ZERO, most, walk.space.symbol()) if most > 0 else walk.space.constant(0)
        walk.values[count.id] = walk.as_float(form, 0, self.trace.format, count.id)
        return form
