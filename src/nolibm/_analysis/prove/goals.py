"""What is bounded in each box. The goal here is a fast path's error over its margin."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from flint import arb

from nolibm._analysis.prove.blocks import BlockWalk, Summary
from nolibm._analysis.prove.cases import ProofError
from nolibm._analysis.prove.floats import Finite, Origin, RoundingFact
from nolibm._analysis.prove.plans import argument_for, left_out, plan
from nolibm._analysis.prove.traces import Tracing
from nolibm._core.formats import Format
from nolibm._core.ir.claims import Angle, Brackets, Computes, Unpacks
from nolibm._core.locking import cached_property
from nolibm._math.enclosures.balls import parts, two_to, upward
from nolibm._math.enclosures.boxes import Box, UndecidedError
from nolibm._math.enclosures.elementary import BeyondError
from nolibm._math.enclosures.forms import Form, Span, Truncation
from nolibm._math.enclosures.layouts import Scope, Statement


@dataclass
class ErrorBound:
    """The bound is |error| / unit + last."""

    error: Form
    unit: arb
    last: float = 0.0  # the result's own rounding, where that is counted apart
    lows: Sequence[Form] | None = None  # other sizes to be bounded in that unit
    last_step: str = "the last rounding"

    def __post_init__(self) -> None:
        self.error = self.error.bounded_piecewise()

    @staticmethod
    def of_ratio(error: Form, allowed: Form) -> ErrorBound:
        ratio = error.ratio_bound(allowed)
        return ErrorBound(error, (error.bounded_piecewise().size / ratio).lower() if ratio > 0 else allowed.least)

    @property
    def bound(self) -> float:
        if not (self.unit > 0 and self.error.span[0].is_finite() and self.error.span[1].is_finite()):
            return math.inf
        return upward(self.error.size / self.unit + self.last)

    @property
    def shares(self) -> list[float]:
        return [] if self.lows is None else [upward(form.size / self.unit) for form in (self.error, *self.lows)]


@dataclass
class Goal:
    trace: Tracing
    statement: Statement
    output: int = 0
    facts: set[RoundingFact] = field(default_factory=set)
    summaries: dict[int, Summary] = field(default_factory=dict)

    name: ClassVar[str]
    aim: ClassVar[float] = 1.0  # once the bound is under this, little more work goes into it
    enough: ClassVar[float] = 1.0  # under this, a box is cut only while that helps
    limit: ClassVar[float] = 1.0  # a bound above this is a failure
    extra_walks: ClassVar[int] = 300  # these, and a tenth of those made so far, go into lowering a bound under the aim
    walk: ClassVar[type[BlockWalk]] = BlockWalk

    @property
    def truncation(self) -> Truncation:
        raise NotImplementedError

    @property
    def roots(self) -> list[int]:
        """Returns the nodes whose values count."""
        return [self.trace.outputs[self.output]]

    @cached_property
    def angle(self) -> Angle | None:
        needed = self.trace.ancestors(self.roots)
        return next((claim for claim in self.trace.claims_of(Angle) if claim.words[0].id in needed), None)

    @property
    def unpacked(self) -> Sequence[Unpacks]:
        """Returns the claims on mantissas that the goal rests on."""
        return ()

    @property
    def blocks(self) -> Sequence[Computes]:
        needed = self.trace.ancestors(self.roots)
        claims = (claim for claim in self.trace.claims_of(Computes) if claim.function != "seed")
        return list({claim.words[0].id: claim for claim in claims if claim.words[0].id in needed}.values())

    @property
    def scope(self) -> Scope:
        """An angle's claim is used from where the graph takes a rare path to it, or else from where it holds."""
        nodes, angle = self.trace.nodes, self.angle
        if not angle:
            return Scope(self.trace.format, summarised=bool(self.summaries))
        tests = (nodes[node.args[0]] for node in nodes if node.rare and node.args[1] == angle.counter.id)
        limits = (limit.type.decode(limit.bits) for limit in (nodes[test.args[0]] for test in tests))
        return Scope(self.trace.format, arb(next(limits, angle.least)), arb(angle.reach))

    @property
    def left_out(self) -> list[Span]:
        """Returns the inputs that need no box."""
        return left_out(self.statement, self.scope)

    def boxes(self) -> list[Box]:
        return plan(self.statement, self.scope)

    def laid_out(self, box: Box) -> list[Box]:
        """Returns what the search starts from in place of a box, once the boxes are known to cover the inputs."""
        return [box]

    def start(self, box: Box) -> tuple[BlockWalk, list[Form]]:
        """Returns the walk, and the true function's arguments."""
        walk, region = self.walk(self.trace, box, self.truncation, self.facts), box.region
        walk.summaries = self.summaries
        if region.kind == "results":
            walk.inputs = [argument_for(self.statement, box.t(walk.space))]
        if region.kind != "reduced":
            return walk, walk.inputs
        assert self.angle
        walk.assume(self.angle, region.quarters or 0)
        angle = box.t(walk.space) + region.origin
        if self.angle.x.node.op == "input":
            return walk, [angle]
        if self.angle.x.node.op != "abs" or self.angle.x.operands[0].node.op != "input":
            raise ProofError("the proof fails at the reduction: its angle is neither the input nor the input's size")
        return walk, [-angle if region.sizes[1] < 0 else angle]

    def find(self, walk: BlockWalk, x: Sequence[Form]) -> ErrorBound | None:
        """Bounds the error in one box. It returns None where there is no error to bound."""
        raise NotImplementedError

    def leads_to(self, walk: BlockWalk, result: int) -> bool:
        """Says whether the graph's selections make that node its output."""
        i = self.trace.outputs[self.output]
        while i != result and self.trace.may_select(i, result):
            condition, then, otherwise = self.trace.nodes[i].args
            i = then if walk[condition] else otherwise
        return i == result


@dataclass
class MarginGoal(Goal):
    """This goal is the true value's distance from the middle of the rounding test's interval, over half of it."""

    widened: float = 1.0  # the interval is taken to be this many times as wide

    name = "margin"

    @property
    def truncation(self) -> Truncation:
        bits = self.statement.bits
        return Truncation(degree=bits // 5, small_degree=(bits - 70) // 4, bits=bits, symbols=4)

    @property
    def claim(self) -> Brackets:
        return self.trace.claims_of(Brackets)[self.output]

    @property
    def roots(self) -> list[int]:
        return [self.claim.result.id, self.claim.high.id]

    @property
    def returned(self) -> int:
        """Returns the node that the graph selects where the test passes."""
        return (self.claim.result if self.claim.stepped is None else self.claim.stepped).id

    def find(self, walk: BlockWalk, x: Sequence[Form]) -> ErrorBound | None:
        claim = self.claim
        walk.values[claim.doubt.id] = self._is_in_doubt(walk)
        if not self.leads_to(walk, self.returned):
            return None
        if not walk.box.region.defined:
            raise UndecidedError("the fast path is taken outside the domain")
        low, high = (_with_origin(walk.finite(end.id)) for end in (claim.low, claim.high))
        walk.values[claim.low.id] = low
        assert low.origin and high.origin
        factor, scale = _finish(walk, low, result := walk.finite(claim.result.id))
        first, second = (end.moved(factor, scale).value for end in (low.origin, high.origin))
        try:
            true = self.statement.truth(*x)
        except BeyondError:
            raise UndecidedError("the true value overflows") from None
        if claim.binade is not None:
            half_ulp = walk.known(walk.finite(claim.binade.id)) * (factor * two_to(-self.trace.format.precision))
            true += half_ulp.times_power(scale)
        error = ((first + second) * 0.5 - true).at_scale(true.scale)
        if error.size.is_zero() and claim.binade is None:  # in a direction, an exact value needs a margin to fail by
            return None
        finding = ErrorBound.of_ratio(error, (second - first) * (0.5 * self.widened))
        return None if finding.bound > 1 and _is_nearest_float(walk.known(result), true, self.trace.format) else finding

    def _requires_test(self, i: int) -> bool:
        """Says whether this condition holds whenever the two ends differ, unless they are NaN."""
        node, low = self.trace.nodes[i], self.claim.low.id
        if node.op == "and":
            return self._requires_test(node.args[0]) and self.trace.nodes[node.args[1]][:3:2] == ("cmpeq", (low, low))
        if node.op == "or":
            return any(map(self._requires_test, node.args))
        return i == self.claim.unsure.id and node[:3:2] == ("cmpne", (low, self.claim.high.id))

    def boxes(self) -> list[Box]:
        result, doubt = self.returned, self.claim.doubt.id
        users = [node for i in self.trace.live if result in (node := self.trace.nodes[i]).args and node.op == "where"]
        if not (self._requires_test(doubt) and users and all(node.args[::2] == (doubt, result) for node in users)):
            raise ProofError("the proof fails at the rounding test: the fast path's result does not wait on it")
        return super().boxes()

    def _is_in_doubt(self, walk: BlockWalk) -> bool:
        """Says whether the fast path is left for another reason than the test.

        Among ratios, it is less work to hold the margin on a few more inputs.
        """
        walk.values[self.claim.unsure.id] = False
        try:
            return bool(walk[self.claim.doubt.id])
        except UndecidedError as problem:
            if problem.parts or walk.box.region.kind != "ratios":
                raise
            return False


def _is_nearest_float(result: Form, true: Form, fmt: Format) -> bool:
    """Says whether the result is right whatever the margin, as where a function has levelled off or equals x."""
    return bool((true - result).at_scale(result.scale).size < result.least * two_to(-fmt.precision - 1))


def _with_origin(x: Finite) -> Finite:
    return replace(x, origin=Origin(x.origin.value if x.origin else x.form))


def _finish(walk: BlockWalk, low: Finite, result: Finite) -> tuple[arb, int]:
    """Returns the result over the lower end, and its scale: a signed power of two, with which rounding commutes."""
    if low.origin and result.origin and result.origin.exact is low.origin.exact:
        return result.origin.factor, result.origin.scale
    before, after = walk.known(low), walk.known(result)
    if before.span[0] == before.span[1] and after.span[0] == after.span[1] and not before.scale:
        factor, least = after.span[0] / before.span[0], min(walk.least(low), walk.least(result))
        if before.size.is_zero() and after.size.is_zero():
            return arb(1), 0
        is_power = factor.is_exact() and abs(parts(factor)[0]) == 1
        if is_power and (abs(factor) == 1 or least > low.format.smallest_normal):
            return factor, after.scale
    raise walk.undecided("the last step may round again")
