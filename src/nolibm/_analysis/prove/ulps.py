"""Bounding the error of an ordinary kernel in ULP."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from flint import arb

from nolibm._analysis.prove.blocks import BlockWalk
from nolibm._analysis.prove.floats import FINE, Finite
from nolibm._analysis.prove.goals import ErrorBound, Goal
from nolibm._analysis.prove.walk import Known
from nolibm._core.formats import Format
from nolibm._core.ir import Node
from nolibm._core.locking import cached_property
from nolibm._math.enclosures.balls import ONE, ZERO, ceil_log2, floor_log2, last_place, neighbour, to_float, two_to
from nolibm._math.enclosures.boxes import Box, UndecidedError
from nolibm._math.enclosures.elementary import BeyondError, UndefinedError
from nolibm._math.enclosures.forms import Form, Truncation
from nolibm._math.enclosures.layouts import Scope

_MANTISSA = "mantissa"  # the key of the bounds on the mantissa of the smaller argument, from 1 to 2


class UlpWalk(BlockWalk):
    """This walk adds what the whole range of a function of two arguments needs."""

    def _evaluate(self, i: int, node: Node) -> Known:
        if i in self.trace.before_overflow:
            return self[self.trace.before_overflow[i]]
        if self.box.region.kind != "ratios":
            return super()._evaluate(i, node)
        if i in self.trace.reciprocal_estimates:
            pattern, x = self.trace.reciprocal_estimates[i]
            return self._reciprocal_estimate(pattern, self.finite(x), i)
        try:
            return super()._evaluate(i, node)
        except UndecidedError as problem:  # a real m cannot be cut at a threshold, so both outcomes are tried
            if problem.parts or problem.node is not None or not node.op.startswith("cmp"):
                raise
            return bool(self.choose((i, "outcome")))

    def half_ulp(self, z: Form, fmt: Format) -> arb:
        anywhere = super().half_ulp(z, fmt)
        if z.scale < 1 or not (known := self.box.known.get(_MANTISSA)):
            return anywhere
        unit = math.prod([self._smaller] * (z.scale - 1), start=self._smaller)
        peak = ((z / unit).size * known[1] ** z.scale).upper()
        power = two_to(ceil_log2(peak) - 1)  # just above it, the error is at most the distance to it
        half = power * two_to(-fmt.precision)
        error = min(half, max(half / 2, (peak - power).upper()))
        return min(anywhere, (error / known[0] ** z.scale * unit.size).upper())

    def least_ulp(self, true: Form, fmt: Format) -> arb:
        """Bounds from below the ulp of a normal number with a real scale, before that scale."""
        anywhere = (true.least * two_to(-fmt.precision)).lower()
        if true.scale != 1 or not (known := self.box.known.get(_MANTISSA)):
            return anywhere
        binade = floor_log2(((true / self._smaller).least * known[0]).lower())
        return max(anywhere, (two_to(binade - fmt.mantissa_bits) / known[1] * self._smaller.least).lower())

    @cached_property
    def _smaller(self) -> Form:
        return self.box.t(self.space).times_power(1)

    def by_mantissa(self) -> list[Box]:
        """Cuts a box of ratios by the mantissa of its smaller argument, which tells the binades of other values."""
        box, fmt = self.box, self.trace.format
        low, high = box.known.get(_MANTISSA, (ONE, neighbour(arb(2), fmt, -1)))
        if box.low * high < box.high * low or low == high:
            return box.halves() if box.can_halve else [replace(box, depth=box.depth + 1)]
        middle = to_float((low * high).sqrt().mid() if _MANTISSA in box.known else arb(2).sqrt().mid(), fmt, -1)
        spans = (low, middle), (neighbour(middle, fmt, 1), high)
        return [part for span in spans for part in box.child(box.low, box.high, {_MANTISSA: span})]

    def _reciprocal_estimate(self, pattern: int, x: Finite, i: int) -> Finite:
        """Encloses the float whose bits are a pattern less those of x.

        Let it be 2**e (1 + g) at x = 1, and let x's mantissa be 1 + f. Its product with x is then 2**e times
        (1 + f) (1 + g - f) up to f = g, and half of (1 + f) (2 + g - f) beyond.
        """
        fmt, form = x.format, self.known(x)
        at_one = arb(fmt.decode(pattern - fmt.encode(1.0)))
        power = two_to(floor_log2(at_one))
        g = at_one / power - 1
        most = power * max(((1 + g / 2) ** 2).upper(), ((3 + g) ** 2 / 8).upper())
        low, high = form.bounds
        if not fmt.smallest_normal <= low <= at_one / fmt.smallest_normal * low / high or not most / low < fmt.largest:
            raise UndecidedError("a reciprocal's pattern may be of no normal number")
        return self.as_float(self.space.between(at_one, most, self.space.symbol()) / form, FINE, fmt, i)


class UlpGoal(Goal):
    """An infinity stands for 2**(emax + 1), and is right for anything beyond."""

    name, limit, walk = "ulp", 8.0, UlpWalk

    @property
    def truncation(self) -> Truncation:
        return Truncation(degree=17, small_degree=3, bits=100 if self.statement.pairs else 75, symbols=4)

    @property
    def scope(self) -> Scope:
        return super().scope._replace(summarised=False, ordinary=True)

    def find(self, walk: BlockWalk, x: Sequence[Form]) -> ErrorBound | None:
        x = self.arguments(walk, x)
        if walk.box.region.kind == "ratios" and (true := self.statement.truth(*x)).scale:
            assert isinstance(walk, UlpWalk)
            if not (bound := self._before_scaling(walk, true)):
                raise UndecidedError("the error may reach 1 ULP", walk.by_mantissa)
            return bound
        y = walk[self.roots[0]]
        try:
            if not walk.box.region.defined:
                raise UndefinedError
            true = self.statement.truth(*x)
        except UndefinedError:
            if y == y:
                raise UndecidedError("the result is not NaN") from None
            return None
        except BeyondError as beyond:
            if y != beyond.sign * math.inf:
                raise UndecidedError("the result is not infinite") from None
            return None
        return self.compare(walk, true)

    def arguments(self, walk: BlockWalk, x: Sequence[Form]) -> Sequence[Form]:
        """Narrows a pair by what the box knows. Zeros have boxes here too, and each sign of a zero is a case."""
        if not self.statement.pairs:
            return x
        inputs = [walk.finite(i) for i in self.trace.inputs]
        forms = [walk.known(value) for value in inputs]
        zeros = (pair for pair in zip(forms, inputs, strict=True) if pair[0].size.is_zero())
        walk.space.negative_zeros += [form for form, value in zeros if walk.is_negative(value)]
        return forms

    def compare(self, walk: BlockWalk, true: Form) -> ErrorBound:
        """Bounds the distance from the result to a true value."""
        fmt = self.trace.format
        if not all(end.is_finite() for end in true.span):
            raise UndecidedError("the true value has no finite enclosure")
        is_near_overflow = not true.scale and fmt.largest / 2 < true.least <= true.size < 2 * arb(fmt.largest)
        if is_near_overflow and (scaled := self._before_scaling(walk, true)):
            return scaled  # which holds whether the last step overflows or not
        if (y := walk[self.roots[0]]) != y:
            raise UndecidedError("the result is NaN")
        if not isinstance(y, Finite):
            short = two_to(fmt.emax + 1) - true.at_scale(0) * (1 if y == math.inf else -1)
            return ErrorBound(walk.space.between(ZERO, max(short.span[1], ZERO)), two_to(fmt.emax - fmt.mantissa_bits))
        best = ErrorBound((walk.known(y) - true).at_scale(true.scale), ulp_of(true, fmt))
        if y.origin:
            # From within half an ulp of the true value, rounding adds at most half of that same ulp, in any binade.
            before = ErrorBound((y.origin.value - true).at_scale(true.scale), best.unit, 0.5)
            best = before if before.bound < min(1, best.bound) else best
        if best.bound > 0.75 and not true.scale and 0 < true.least < 2 * fmt.smallest_normal:
            twice = self._before_scaling(walk, true)
            best = twice if twice and twice.bound < best.bound else best
        return best

    def _before_scaling(self, walk: BlockWalk, true: Form) -> ErrorBound | None:
        """Bounds the error of a rounded number that is then multiplied by a power of two, if that is under 1.

        If that underflows it rounds again, but then the first error counts in units of at most half an ulp.
        """
        fmt, (i, factor) = self.trace.format, self.source(walk)
        node = self.trace.nodes[i]
        power = walk[node.args[1]] if node.op == "mul" else None
        if isinstance(power, Finite) and walk.is_power(power.form) and not power.form.scale:
            i, factor = node.args[0], power.form.span[0] * factor
        if not (isinstance(y := walk[i], Finite) and y.origin and walk.least(y) > fmt.smallest_normal):
            return None
        error = (y.origin.value * factor - true).at_scale(true.scale)
        if true.scale:
            assert isinstance(walk, UlpWalk)
            unit = walk.least_ulp(true, fmt)
        else:
            unit = two_to(min(floor_log2(true.least), fmt.emax) - fmt.mantissa_bits)
        is_normal = min(map(abs, true.bounds)) > fmt.smallest_normal
        bound = ErrorBound(error, unit, 0.5) if is_normal else ErrorBound(error, 2 * unit, 0.75)
        return bound if bound.bound < 1 else None

    def source(self, walk: BlockWalk, stop: int | None = None) -> tuple[int, arb]:
        """Follows the output back through selections and changes of sign. Returns that node, and 1 or -1."""
        i, sign, trace = self.roots[0], ONE, self.trace
        while i != stop:
            node = trace.nodes[i]
            if i in trace.before_overflow:
                i = trace.before_overflow[i]
            elif node.op == "where":
                i = node.args[1 if walk[node.args[0]] else 2]
            elif i in trace.sign_changes:
                op, y, bit = trace.sign_changes[i]
                value = walk.integer(bit).value
                if value not in (0, trace.format.sign_bit) or (op == "or" and not walk.finite(y).form.span[0] > 0):
                    break
                i, sign = y, -sign if value else sign
            else:
                break
        return i, sign


def ulp_of(true: Form, fmt: Format) -> arb:
    """Returns the least ulp that the true value has, before its scale."""
    if not true.scale:
        return two_to(min(last_place(true.least, fmt), fmt.emax - fmt.mantissa_bits))
    down, up = true.space.exponents(true.scale)
    if true.size * two_to(up) > fmt.largest or true.least * two_to(down) < fmt.smallest_normal:
        return ZERO
    return two_to(floor_log2(true.least) - fmt.mantissa_bits)
