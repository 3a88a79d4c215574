"""Proving a block's claim once, for any argument in its domain."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from flint import arb

from nolibm._analysis.prove.blocks import (
    FRACTION_RANGE,
    BlockWalk,
    allowed,
    bound_near_one,
    low_word_limit,
    without_power,
)
from nolibm._analysis.prove.goals import ErrorBound, Goal
from nolibm._analysis.prove.words import WordsWalk
from nolibm._core.ir import Value
from nolibm._core.ir.claims import Computes
from nolibm._math.enclosures.balls import two_to, upward
from nolibm._math.enclosures.boxes import Box, UndecidedError
from nolibm._math.enclosures.elementary import sinpi
from nolibm._math.enclosures.forms import Form, Truncation
from nolibm._math.enclosures.layouts import Scope


def results_of(claim: Computes) -> list[Value]:
    return [
        *claim.words,
        *(value for value in (claim.field, claim.sign, claim.pole, claim.regular) if value is not None),
    ]


@dataclass
class BlockGoal(Goal):
    """This goal is the block's error, and one rounding of its last word, over the allowance."""

    claim: Computes = field(kw_only=True)
    name, aim, angle, walk = "block", 0.7, None, WordsWalk

    @property
    def truncation(self) -> Truncation:
        is_fast = len(self.claim.words) == 2 or self.claim.function == "log sine"
        return Truncation(10, 3, 95, 3) if is_fast else Truncation(degree=17, small_degree=12, bits=150, symbols=2)

    @property
    def roots(self) -> list[int]:
        return [value.id for value in results_of(self.claim)]

    @property
    def blocks(self) -> Sequence[Computes]:
        """Only the logarithm of a sine has another claim within it."""
        within = super().blocks if self.claim.function == "log sine" else ()
        return [claim for claim in within if claim.function == "log"]

    @property
    def scope(self) -> Scope:
        return Scope(self.trace.format, domain=self.claim.domain)

    def start(self, box: Box) -> tuple[BlockWalk, list[Form]]:
        walk, (x,) = super().start(box)
        walk.inputs, words = [], [x]
        limit, is_relative = low_word_limit(self.claim)
        for k in range(1, len(self.claim.argument)):
            share = walk.space.between(-limit, limit, walk.space.symbol())
            is_beside_one = k > 1 and x.bounds[0] >= 0.5 and x.bounds[1] < 2
            words.append(share * (bound_near_one(x, most=True) if is_beside_one else x if is_relative else 1))
        for value, form in zip(self.claim.argument, words, strict=True):
            walk.assign(value, form)
        return walk, [sum(words[1:], x)]

    def find(self, walk: BlockWalk, x: Sequence[Form]) -> ErrorBound | None:
        claim, fmt = self.claim, self.trace.format
        if claim.pole is not None and walk[claim.pole.id]:
            return None
        if claim.regular is not None and not walk[claim.regular.id]:
            if not sinpi(x[0]).size.is_zero():
                raise UndecidedError("the claim on the poles is not met")
            return None
        words, true = [walk.finite(word.id).form for word in claim.words], self.statement.truth(*x)
        if claim.field is not None:
            n = walk.exponent(walk.integer(claim.field.id), fmt)
            low, high = (x[0].at_scale(0) * (1 / arb.const_log2()) - walk.space.linear(*n)).span
            if not FRACTION_RANGE[0] <= low <= high <= FRACTION_RANGE[1]:
                raise UndecidedError("the claim on the power of two is not met")
            true = without_power(true, n)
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
        return ErrorBound(error, unit, upward(lows[-1].size * two_to(-fmt.precision) / unit), lows)
