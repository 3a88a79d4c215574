"""The goals of correct rounding's slow path: the relative error of its words, and which inputs can take it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from flint import arb

from nolibm._analysis.prove import mantissas
from nolibm._analysis.prove.blocks import BlockWalk
from nolibm._analysis.prove.goals import ErrorBound, Goal
from nolibm._analysis.prove.integers import Integer
from nolibm._analysis.prove.plans import by_results
from nolibm._analysis.prove.statements import STATEMENTS
from nolibm._analysis.prove.traces import Tracing
from nolibm._analysis.prove.words import WordsWalk
from nolibm._core.formats import FLOAT64
from nolibm._core.ir.claims import Approaches, Brackets, Computes, Unpacks
from nolibm._math.enclosures.balls import to_float, two_to
from nolibm._math.enclosures.boxes import Box, UndecidedError
from nolibm._math.enclosures.forms import Form, Truncation
from nolibm._math.enclosures.layouts import Scope, octave_box

_UNDERFLOWS = 2.0**-800  # under this, the last words of a slow path may


def slow_unit(trace: Tracing) -> int:
    """Returns the power of two in which a slow path's relative error is counted: -130 for three words."""
    function = trace.function
    return 29 - FLOAT64.precision * function.formula[0].depth + STATEMENTS[function.name][0].slow.lost_bits


class SlowGoal(Goal):
    """This goal is the relative error of a slow path's words."""

    name, aim, enough, limit, extra_walks = "slow-path", 2.0**-6, 2.0**10, 2.0**10, 20
    walk = WordsWalk

    @property
    def truncation(self) -> Truncation:
        return Truncation(degree=31, small_degree=22, bits=35 - slow_unit(self.trace), symbols=6)

    @property
    def claim(self) -> Approaches:
        return self.trace.claims_of(Approaches)[self.output]

    @property
    def roots(self) -> list[int]:
        """Where a value may be an exact midpoint, the last words may be cleared. These are the words before that."""
        first, *others = self.claim.words
        is_cleared = self.trace.function.formula[self.output].midpoints is not None
        assert not is_cleared or all(word.node.op == "where" for word in others)
        return [first.id, *(word.node.args[2] if is_cleared else word.id for word in others)]

    @property
    def scope(self) -> Scope:
        return super().scope._replace(unscaled=True, summarised=False)

    @property
    def blocks(self) -> Sequence[Computes]:
        """The conditions that lead to the slow path may need a fast block."""
        trace, named = self.trace, self.statement.slow.named
        tests = trace.tests(trace.outputs[self.output], self.claim.result.id)
        needed = trace.ancestors([*self.roots, *tests], [trace.claims_of(Brackets)[self.output].doubt.id])
        claims = (c for c in trace.claims_of(Computes) if c.function != "exp" or "exp" in named)
        return list({c.words[0].id: c for c in claims if needed & {value.id for value in c.results}}.values())

    @property
    def unpacked(self) -> Sequence[Unpacks]:
        return mantissas.claims(self.trace, self.roots) if self.statement.slow.by_quotient else ()

    def laid_out(self, box: Box) -> list[Box]:
        """A slow path takes its arguments' exponents apart, so among ratios the larger is given by whole octaves."""
        if self.statement.slow.by_quotient:
            return mantissas.boxes(box)
        if box.region.kind != "ratios":
            return by_results(self.statement, box, self.truncation)
        fmt, region = self.trace.format, replace(box.region, kind="octaves", other=(box.low, box.high))
        return [replace(octave_box("", fmt, 1, box.first, min(box.last, fmt.emax)), region=region)]

    def start(self, box: Box) -> tuple[BlockWalk, list[Form]]:
        walk, x = super().start(box)
        walk.names = self.statement.slow.named
        return walk, mantissas.assume(walk, self.unpacked) if box.region.kind == "ratios" else x

    def find(self, walk: BlockWalk, x: Sequence[Form]) -> ErrorBound | None:
        if not walk.box.region.defined or not self._is_reached(walk):
            return None
        if not (parts := mantissas.halves(walk.box)):
            return self._error(walk, x)
        with suppress(UndecidedError):
            if not (finding := self._error(walk, x)) or finding.bound < self.aim:
                return finding
        raise UndecidedError("the exponents may differ by several amounts", lambda: parts)

    def _error(self, walk: BlockWalk, x: Sequence[Form]) -> ErrorBound | None:
        total, slow = self._total(walk), self.statement.slow
        true = (slow.truth or self.statement.truth)(*x)
        true = true.at_scale(0) if slow.floor else true
        error = (total - true).at_scale(true.scale)
        if error.size.is_zero():
            return None
        finding = ErrorBound(error, max(true.least, arb(slow.floor)) * two_to(slow_unit(self.trace)))
        if finding.bound > self.aim and (self._has_levelled_off(walk, total, true) or self._hug(x, total, true)):
            return None
        return finding

    def _total(self, walk: BlockWalk) -> Form:
        """Returns the sum of the words, with the result's sign and power of two."""
        claim, fmt = self.claim, self.trace.format
        walk.values[claim.rounded.id] = walk.constant(1.0, fmt, claim.rounded.id)
        if claim.rounded.node.op == "bitcast":  # a change of sign then starts from the bits
            (bits,) = claim.rounded.operands
            walk.values[bits.id] = Integer(bits.type, fmt.encode(1.0))
        slope, start = (0, 0) if claim.field is None else walk.exponent(walk.integer(claim.field.id), fmt)
        total = sum((walk.finite(word).form for word in self.roots), walk.space.constant(0))
        finished: Form = total * walk.finite(claim.result.id).form * two_to(start)
        return finished.times_power(slope)

    def _has_levelled_off(self, walk: BlockWalk, total: Form, true: Form) -> bool:
        """Says whether the words round as the true value does, for a whole octave of quotients or as a constant."""
        is_constant = total.poly.length() < 2 and total.spread <= total.size * two_to(-100)
        box = walk.box
        if not (box.high >= 2 * box.low if box.region.kind == "ratios" else is_constant and box.low < box.high):
            return False
        ends = [to_float(end, self.trace.format) for end in (*total.bounds, *true.bounds)]
        return bool(min(ends) == max(ends))

    def _hug(self, x: Sequence[Form], total: Form, true: Form) -> bool:
        """Says whether the words and the true value hug one number from the same side, and so round alike."""
        if not self.statement.slow.hugs:
            return False
        number, side, reach = self.statement.slow.hugs(*x)
        words, value = ((y - number).at_scale(number.scale) * side for y in (total, true))
        return bool(words.span[0] > 0 and max(words.size, value.size) < number.least * reach)

    def _is_reached(self, walk: BlockWalk) -> bool:
        """The rounding test is taken to fail, except where `TinyGoal` shows that it never does."""
        if TinyGoal.is_needed(self.trace, self.output) and max(map(abs, walk.box.bounds)) <= _UNDERFLOWS:
            return False
        walk.values[self.trace.claims_of(Brackets)[self.output].doubt.id] = True
        return self.leads_to(walk, self.claim.result.id)


class TinyGoal(Goal):
    """This goal shows that no argument takes the slow path that is so small that its words would underflow."""

    name, angle, blocks, truncation = "tiny", None, (), Truncation(degree=17, small_degree=4, bits=88, symbols=4)

    @staticmethod
    def is_needed(trace: Tracing, output: int) -> bool:
        """Other formulas treat tiny arguments apart, or have a result that is not tiny there."""
        function = trace.function
        return function.arity == 1 and function.outputs[output].symmetry == "odd" and not function.formula[output].tiny

    @property
    def scope(self) -> Scope:
        return Scope(self.trace.format, domain=(-_UNDERFLOWS, _UNDERFLOWS))

    def find(self, walk: BlockWalk, x: Sequence[Form]) -> None:
        if self.leads_to(walk, self.trace.claims_of(Approaches)[self.output].result.id):
            raise UndecidedError("a tiny argument takes the slow path")
