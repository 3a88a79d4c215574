"""Kernels that end in an exponential. Its table has thousands of cells in the range, so the proof has two parts.

The first bounds the exponential's error in ULP, against any true exponent near its own. The second shows that the
kernel's exponent is that near to the function's, and never looks at the table.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from flint import arb

from nolibm._analysis.prove.blocks import BlockWalk
from nolibm._analysis.prove.floats import Finite
from nolibm._analysis.prove.goals import ErrorBound
from nolibm._analysis.prove.ulps import UlpGoal, UlpWalk
from nolibm._core.formats import Format
from nolibm._core.ir.claims import Raises
from nolibm._core.locking import cached_property
from nolibm._math.enclosures.balls import ONE, ZERO, last_place, two_to
from nolibm._math.enclosures.boxes import UndecidedError
from nolibm._math.enclosures.elementary import BeyondError, exp
from nolibm._math.enclosures.forms import Form
from nolibm._math.enclosures.layouts import Scope

_FAR = 746  # beyond this size, the true exponent need only be beyond it too, less the drift
_LOW = 2.0**-39  # bounds the exponent less its high word up to there, and in proportion from there on


@dataclass
class ExponentialGoal(UlpGoal):
    """This goal is the exponential's own error in ULP, with the exponent's."""

    claim: Raises = field(kw_only=True)
    name, blocks = "exponential", ()

    @property
    def roots(self) -> list[int]:
        return [self.claim.result.id]

    @property
    def scope(self) -> Scope:
        return Scope(self.trace.format, domain=self.claim.domain)

    def find(self, walk: BlockWalk, x: Sequence[Form]) -> ErrorBound | None:
        claim, space, (high,) = self.claim, walk.space, x
        walk.inputs = []
        walk.values[claim.high.id] = walk.argument(high, claim.high.id)
        share = space.between(-arb(_LOW), arb(_LOW), space.symbol())
        least, most = high.bounds
        low = share * high / space.constant(_FAR) if max(least, -most) > _FAR else share * _reach(high)
        walk.assign(claim.low, high + low - _taken(walk, claim) if claim.steps else low)
        if most < -_FAR:
            true = space.between(ZERO, (arb(claim.drift) - _FAR).exp().upper())
        elif least > _FAR:
            true = space.constant(two_to(self.trace.format.emax + 2))
        else:
            try:
                true = exp(high + low + space.between(-arb(claim.drift), arb(claim.drift), space.symbol()))
            except BeyondError:
                raise UndecidedError("the true value has no useful enclosure") from None
            true = true.widened((arb(claim.drift) - _FAR).exp()) if least < -_FAR else true
        return self.compare(walk, true)


def _reach(high: Form) -> arb:
    return max(ONE, (max(map(abs, high.bounds)) / _FAR).upper())


def _taken(walk: BlockWalk, claim: Raises) -> Form:
    assert claim.steps
    n, step = claim.steps
    return walk.finite(n.id).form * step


class _ExponentWalk(UlpWalk):
    unlisted: int | None = None  # the node that rounds to the exponential's steps, which are too many to list

    def to_whole(self, z: Form, place: int, fmt: Format, node: int) -> Finite:
        if node != self.unlisted:
            return super().to_whole(z, place, fmt, node)
        self.inexact.add(node)
        half = two_to(place - 1)
        return self.as_float(z - self.space.between(-half, half, self.space.symbol()), place, fmt, node)


@dataclass
class ExponentGoal(UlpGoal):
    """This goal is the whole kernel's error, given the bound on its exponential."""

    claim: Raises = field(kw_only=True)
    ulps: float = field(kw_only=True)
    walk = _ExponentWalk

    @cached_property
    def users(self) -> set[int]:
        """Returns the nodes that depend on the exponential."""
        found = {self.claim.result.id}
        for i in self.trace.live:
            if not found.isdisjoint(self.trace.nodes[i].args):
                found.add(i)
        return found

    def find(self, walk: BlockWalk, x: Sequence[Form]) -> ErrorBound | None:
        assert isinstance(walk, _ExponentWalk) and self.statement.exponential
        claim, (source, sign) = self.claim, self.source(walk, self.claim.result.id)
        has_few_steps = claim.steps and max(map(abs, x[0].bounds)) < 1  # and the exponential may be as large as 1
        if source not in self.users or has_few_steps:
            return super().find(walk, x)
        walk.unlisted = claim.steps[0].node.args[0] if claim.steps else None
        high, low = (walk.known(walk.finite(word.id)) for word in (claim.high, claim.low))
        exponent = _taken(walk, claim) + low if claim.steps else high + low
        true = self.statement.exponential(*self.arguments(walk, x))
        self._check(high, exponent, true.exponent)
        if source == claim.result.id and not true.offset:
            if sign != true.sign:
                raise UndecidedError("the result has the wrong sign")
            return ErrorBound(walk.space.constant(0), ONE, self.ulps, last_step="the exponential, as bounded above")
        power = exp(true.exponent).at_scale(0).with_noise_as_symbol()
        walk.assign(claim.result, power.widened(self.ulps * two_to(last_place(power.size, self.trace.format))))
        return self.compare(walk, power * true.sign + true.offset)

    def _check(self, high: Form, exponent: Form, true: Form) -> None:
        """Confirms what `ExponentialGoal` has assumed."""

        def share(form: Form, limit: float) -> arb:
            absolute = form.at_scale(0).bounded_piecewise().size / limit
            return absolute if absolute <= 1 else min(absolute.upper(), (form.ratio_bound(high) * _FAR / limit).upper())

        (least, most), (lowest, highest) = high.bounds, self.claim.domain
        if not (lowest <= least and most <= highest and share(exponent - high, _LOW) <= 1):
            raise UndecidedError("the exponent's words may leave the domain of their claim")
        is_far = min(least, true.bounds[0]) > _FAR or max(most, true.bounds[1]) < -_FAR
        if not is_far and not (used := share(exponent - true, self.claim.drift)) <= 1:
            raise UndecidedError(f"the exponent's error may be {float(used):.3g} times what is claimed")
