"""What one operation on floats does to their forms."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from flint import arb

from nolibm._analysis.prove.cases import Decider
from nolibm._core.formats import Format
from nolibm._math.enclosures.balls import (
    ONE,
    ZERO,
    ceil_log2,
    floor_log2,
    last_place,
    neighbour,
    parts,
    to_float,
    to_multiple,
    two_to,
)
from nolibm._math.enclosures.boxes import UndecidedError, ValueKey
from nolibm._math.enclosures.forms import Form, Span

FINE, COARSE = -(10**6), 10**6  # the quanta of any real number, and of 0


class Origin(NamedTuple):
    """A float is the rounding of `exact`, and has since been multiplied by `factor` and 2**(scale m) without error."""

    exact: Form
    factor: arb = ONE
    scale: int = 0

    @property
    def value(self) -> Form:
        """Returns a real number that rounds to the float."""
        product: Form = self.exact * self.factor
        return product.times_power(self.scale)

    def moved(self, factor: arb, scale: int = 0) -> Origin:
        return Origin(self.exact, self.factor * factor, self.scale + scale)


@dataclass(frozen=True, eq=False)
class Finite:
    """This is a finite float. Before its scale, it is a multiple of 2**quantum."""

    form: Form
    quantum: int
    format: Format
    node: Hashable  # whose value it is; None for an exact result, which may be no float
    origin: Origin | None = None


Float: TypeAlias = Finite | float
"""A Python float is an infinity or NaN."""


class RoundingFact(NamedTuple):
    """Up to 2**top in size, a number rounds by at most half its last place. If it is a multiple of that, not at all."""

    precision: int
    top: int
    place: int
    exact: bool


class Floats(Decider):
    facts: set[RoundingFact]
    inexact: set[int]  # the nodes that may have rounded
    add_rounding: Callable[[Form, arb, Span, int], Form]  # adds a node's rounding error, and gives the result's bounds

    def constant(self, value: arb | float, fmt: Format, node: int) -> Float:
        ball = arb(value)
        if not ball.is_finite() or abs(ball) > fmt.largest:
            return value if isinstance(value, float) else math.copysign(math.inf, ball.sgn())
        return Finite(self.space.constant(ball), COARSE if ball.is_zero() else parts(ball)[1], fmt, node)

    def has_real_scale(self, form: Form) -> bool:
        """Says whether its scale is any real factor, so that its binade is unknown.

        A quantum is then only a lower bound.
        """
        return bool(form.scale) and self.box.region.kind == "ratios"

    def known(self, x: Finite) -> Form:
        return self.with_known_bounds(x.node, x.form)

    def least(self, x: Finite) -> arb:
        """Returns the least magnitude of x, with its scale."""
        return self.known(x).least * two_to(self.space.exponents(x.form.scale)[0])

    def is_below(self, x: Finite, limit: arb) -> bool:
        """Decides whether x < limit, where the limit is a float."""
        if not x.form.scale:
            return self.is_low(x.node, x.form, neighbour(limit, x.format, -1), limit)
        low, high = self.known(x).bounds
        if high < limit or low >= limit:
            return bool(high < limit)
        if limit.is_zero():
            return self.is_low(x.node, x.form, -two_to(x.quantum), ZERO)
        raise self.undecided("a test goes both ways")

    def is_negative(self, x: Finite) -> bool:
        """Decides the sign bit of x. A zero may have either, so the box keeps the choice."""
        form, key = self.known(x), (x.node, "sign")
        if form.span[0] > 0 or form.span[1] < 0:
            return bool(form.span[1] < 0)
        if key in self.box.known:
            return bool(self.box.known[key][0] < 0)
        raise self.split_at(ValueKey(x.node, form.scale), form, ZERO, ZERO, key)

    def less(self, a: Float, b: Float) -> bool:
        if isinstance(a, float) or isinstance(b, float):
            return (a if isinstance(a, float) else 0.0) < (b if isinstance(b, float) else 0.0)
        if (limit := self.known(b).point) is not None:
            return self.is_below(a, limit)
        if (limit := self.known(a).point) is not None:
            return not self.is_below(b, neighbour(limit, b.format, 1))
        (a_low, a_high), (b_low, b_high) = self.known(a).bounds, self.known(b).bounds
        if a_high < b_low or b_high <= a_low:
            return bool(a_high < b_low)
        gap = a.form - b.form
        return self.is_low((a.node, "less", b.node), gap, -two_to(self.quantum_at(gap.scale, a, b)), ZERO)

    def quantum_at(self, scale: int, *numbers: Finite) -> int:
        return min(x.quantum + self.space.exponents(x.form.scale - scale)[0] for x in numbers)

    def product(self, a: Finite, b: Finite) -> Finite:
        """Returns the exact product, which may be no float."""
        left = self.known(a)
        form = left * (left if a is b else self.known(b))
        return Finite(form, max(FINE, min(COARSE, a.quantum + b.quantum)), a.format, None)

    def scaled(self, x: Finite, factor: arb, scale: int, node: Hashable) -> Finite | None:
        """Returns x times a signed power of two and 2**(scale m), if that cannot round."""
        form, shift, fmt = (self.known(x) * factor).times_power(scale), floor_log2(factor), x.format
        if scale and self.space.first == self.space.last:
            shift += scale * self.space.first
        down, up = self.space.exponents(form.scale)
        grows = shift + self.space.exponents(form.scale - x.form.scale)[0] >= 0
        normal = min(form.least * two_to(down), self.least(x)) >= 2 * fmt.smallest_normal
        fits = grows or normal or x.quantum + shift + down >= fmt.emin - fmt.mantissa_bits
        if not fits or ((shift or scale) and form.size * two_to(up) > fmt.largest):
            return None
        keeps = self.least(x) >= 2 * fmt.smallest_normal or (not scale and not shift)  # it rounded to full precision
        origin = x.origin.moved(factor, scale) if x.origin and keeps else None
        return Finite(form, min(x.quantum + shift, COARSE), fmt, node, origin)

    def negated(self, x: Finite, node: Hashable) -> Finite:
        return Finite(-self.known(x), x.quantum, x.format, node, x.origin and x.origin.moved(-ONE))

    def is_power(self, form: Form) -> bool:
        low, high = form.span
        return low == high and abs(parts(low)[0]) == 1 and not self.has_real_scale(form)

    def multiply(self, a: Finite, b: Finite, node: int) -> Float:
        product = self.scaling_or_product(a, b, node)
        if product.node is not None:
            return replace(product, node=node)
        fmt, is_scaling = a.format, self.is_power(a.form) or self.is_power(b.form)  # then only an underflow rounds
        underflow = two_to(fmt.emin - fmt.precision - self.space.exponents(product.form.scale)[0])
        return self.round(product, node, underflow if is_scaling else None)

    def scaling_or_product(self, a: Finite, b: Finite, node: int) -> Finite:
        """Returns the exact product, as a float if one factor only scales the other."""
        for x, y in ((a, b), (b, a)):
            if self.is_power(y.form) and (result := self.scaled(x, y.form.span[0], y.form.scale, (node, "product"))):
                return result
        return self.product(a, b)

    def divide(self, a: Finite, b: Finite, node: int) -> Float:
        divisor = self.known(b)
        if divisor.least.is_zero():
            raise UndecidedError("a divisor may be 0")
        if self.is_power(divisor) and (result := self.scaled(a, 1 / divisor.span[0], -divisor.scale, node)):
            return result
        return self.round(Finite(self.known(a) / divisor, FINE, a.format, None), node)

    def add(self, a: Finite, b: Finite, node: int, *, step: float | None = None) -> Float:
        """b is a float, and a is one unless it is a product. With a step, the result is found as a whole number."""
        left, right = self.known(a), self.known(b)
        if a is b and (doubled := self.scaled(a, arb(2), 0, node)):
            return doubled
        if left.size.is_zero():
            return replace(b, form=right, node=node)
        if right.size.is_zero() and a.node is not None:
            return replace(a, form=left, node=node)
        total = left + right
        exact = Finite(total, self.quantum_at(total.scale, a, b), b.format, None)
        if step:
            return self.count(exact, node, step)
        if (with_constant := self._add_constant(a, b, exact, node)) is not None:
            return with_constant
        for x, large, small in ((a, left, right), (b, right, left)):  # under a quarter of an ulp, a term is lost
            quarter_ulp = large.least * two_to(-b.format.precision - 1)
            if x.node is not None and small.scale == large.scale and small.size < quarter_ulp:
                self.inexact.add(node)
                return Finite(large, x.quantum, x.format, node, Origin(total))
        # The nearest float is no farther than an operand that is one.
        limit = min(form.at_scale(total.scale).size for form in ([left] if a.node is None else [left, right]))
        if a.node is not None and (_cancel(left, right) or _shrinks(left, b)):
            return replace(self.as_float(total, exact.quantum, b.format, node), origin=Origin(total))
        return self.round(exact, node, limit)

    def _add_constant(self, a: Finite, b: Finite, exact: Finite, node: int) -> Finite | None:
        """Finds a sum with a constant without an unknown error, in two cases where the sum keeps to one binade.

        If the other term is a multiple of the ulp there, only the constant is rounded. Adding 2**52 counts ones.
        """
        z, fmt = exact.form, exact.format
        constant, other = (a, b) if a.form.point is not None else (b, a)
        if (point := constant.form.point) is None or z.scale or not 0 < z.least <= z.size <= fmt.largest / 2:
            return None
        place = last_place(z.least, fmt)
        if exact.quantum >= place or place != last_place(z.size, fmt):
            return None
        if self.quantum_at(0, other) >= place and parts(point)[1] != place - 1:  # a tie would depend on the other
            self.inexact.add(node)
            return replace(self.as_float(z + (to_multiple(point, place) - point), place, fmt, node), origin=Origin(z))
        is_shifter = point == two_to(fmt.mantissa_bits)
        return self.to_whole(z, 0, fmt, node) if is_shifter and place == 0 else None

    def as_float(self, form: Form, quantum: int, fmt: Format, node: Hashable) -> Finite:
        """Wraps a number that is known to be a float, which says more of its quantum."""
        if form.size.is_zero():
            return Finite(self.space.constant(0), COARSE, fmt, node)
        lowest = fmt.emin - fmt.mantissa_bits - self.space.exponents(form.scale)[1]
        if form.span[0] == form.span[1] and not self.has_real_scale(form):
            quantum = parts(form.span[0])[1]
        elif not form.least.is_zero():
            quantum = max(quantum, floor_log2(form.least) - fmt.mantissa_bits - self.has_real_scale(form))
        return Finite(form, max(quantum, lowest), fmt, node)

    def round(self, exact: Finite, node: int, limit: arb | None = None) -> Float:
        z, fmt = exact.form, exact.format
        if not (z.span[0].is_finite() and z.span[1].is_finite()):
            raise UndecidedError("a value has no finite enclosure")
        if z.size.is_zero():
            return self.as_float(z, COARSE, fmt, node)
        if (overflowed := self._overflow(z, fmt, node)) is not None:
            return overflowed
        (low, high), top = z.span, ceil_log2(z.size)
        if exact.quantum == top - fmt.precision - 1 and not self.has_real_scale(z):  # no multiple may pass the power
            top = ceil_log2(to_multiple(z.size, exact.quantum, -1))
        lowest = fmt.emin - fmt.mantissa_bits - self.space.exponents(z.scale)[0]
        place = max(top - fmt.precision, lowest)
        self.facts.add(RoundingFact(fmt.precision, top, place, exact.quantum >= place))
        if exact.quantum >= place:
            return replace(self.as_float(z, exact.quantum, fmt, node), origin=Origin(z))
        self.inexact.add(node)
        unit, is_normal = two_to(-fmt.precision), z.least >= two_to(lowest + fmt.precision)
        error = max(self.half_ulp(z, fmt), two_to(lowest - 1)) if self.has_real_scale(z) else two_to(place - 1)
        error = min(error, z.size, z.size if limit is None else limit)  # 0 is a float too
        if z.scale and (self.has_real_scale(z) or not is_normal):  # m decides how it rounds
            span = (low - error).lower(), (high + error).upper()
        elif z.scale:  # rounding is monotonic, here and below
            span = _unbounded(low, fmt), _unbounded(high, fmt)
        else:
            span = max(to_float(low, fmt), -arb(fmt.largest)), min(to_float(high, fmt), arb(fmt.largest))
        if span[0] == span[1]:
            form = self.space.constant(span[0]).times_power(z.scale)
        elif self.is_proportional(z):
            form = z + z * self.space.between(-unit, unit, self.space.symbol())
            form = form.widened(ZERO if is_normal else two_to(lowest - 1), span)
        else:
            form = self.add_rounding(z, error, span, node)
        return replace(self.as_float(form, exact.quantum, fmt, node), origin=Origin(z))

    def half_ulp(self, z: Form, fmt: Format) -> arb:
        """Bounds half an ulp of a normal number with a real scale, before that scale."""
        return (z.size * two_to(-fmt.precision)).upper()

    def is_proportional(self, z: Form) -> bool:
        """Says whether its rounding error is better kept as a share of it, than as half its largest ulp."""
        return z.is_wide and 0 < 4 * z.least < z.size

    def count(self, exact: Finite, node: int, step: float) -> Float:
        """Rounds a sum that must keep within the binade whose ulp is the step."""
        z, place = exact.form.at_scale(0), floor_log2(arb(step))
        if z.least.is_zero() or not last_place(z.least, exact.format) == place == last_place(z.size, exact.format):
            raise UndecidedError(f"the claim that this counts steps of {step:g} is not met")
        return self.to_whole(z, place, exact.format, node)

    def to_whole(self, z: Form, place: int, fmt: Format, node: int) -> Finite:
        """Rounds z to the nearest multiple of 2**place. A tie may go either way, unless every input has it."""
        self.inexact.add(node)
        evens, rest = z.without_periods(two_to(place + 1))
        if (point := rest.point) is not None:
            rounded = self.space.linear(evens, 0) * two_to(place + 1) + to_multiple(point, place)
            return self.as_float(rounded, place, fmt, node)
        whole = self.integer_near((node, "count"), z * two_to(-place), two_to(-1), two_to(-1))
        return self.as_float(self.space.linear(*whole) * two_to(place), place, fmt, node)

    def _overflow(self, z: Form, fmt: Format, node: int) -> float | None:
        edge, (low, high) = two_to(fmt.emax + 1) - two_to(fmt.emax - fmt.precision), z.bounds
        if -edge < low and high < edge:
            return None
        if low >= edge or high <= -edge:
            return math.copysign(math.inf, low.sgn())
        if z.scale or z.least.is_zero():
            raise self.undecided("a value may overflow") if z.scale else UndecidedError("a value may overflow")
        key, size = (node, "overflow"), z * low.sgn()
        if key not in self.box.known:
            raise self.split_at((node, "size"), size, edge, edge, key)
        return math.copysign(math.inf, low.sgn()) if self.box.known[key][0] > 0 else None


def _unbounded(x: arb, fmt: Format) -> arb:
    return to_multiple(x, floor_log2(x) - fmt.mantissa_bits)


def _shrinks(a: Form, b: Finite) -> bool:
    """Says whether adding b to a float is exact, since b is a multiple of its ulp and brings it nearer to 0."""
    if a.scale or b.form.scale or b.quantum < last_place(a.size, b.format):
        return False
    return bool(b.form.least > 0 > a.span[0] * b.form.span[0] and b.form.size <= a.least)


def _cancel(a: Form, b: Form) -> bool:
    """Says whether their sum is exact, since they are of opposite signs and within a factor of 2 (Sterbenz)."""
    if a.scale != b.scale or not a.span[0] * b.span[0] < 0 or a.least.is_zero() or b.least.is_zero():
        return False
    if a.size > 4 * b.size or b.size > 4 * a.size:
        return False
    sign = a.span[0].sgn()
    return bool(((a * 2 + b) * sign).span[0] >= 0 and ((a + b * 2) * sign).span[1] <= 0)
