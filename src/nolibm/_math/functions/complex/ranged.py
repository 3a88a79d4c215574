"""The arithmetic of the rare path: each number has an exponent of its own, so nothing overflows or underflows.

A zero argument enters as a very small number and an infinite one as a very large number. A formula then finds Annex G's
values for them as its own limits, and has to list only what a NaN gives.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from nolibm._core.ir import Value, maximum, minimum, rare, rint, where
from nolibm._math.blocks.bits import copy_sign, frexp_normal, scale_subnormal
from nolibm._math.blocks.precise.number import Precise, select
from nolibm._math.functions.complex.arithmetic import (
    Arithmetic,
    Formula,
    Number,
    Pair,
    Precision,
    overriding,
    power_of_two,
    split_exponent,
    total,
)

# These exponents stand for an infinite argument, a zero argument and a sum that has cancelled. Each outweighs the
# square of the one before, and no formula makes half the first from finite arguments. Their sums are exact in float32.
INFINITE, _ZERO, _CANCELLED = 2.0**14, -(2.0**18), -(2.0**21)


def _power(n: Value) -> Value:
    """Returns 2**n, or 0 if that is not normal. It stops at the largest power."""
    return power_of_two(minimum(maximum(n, -n.format.bias), n.format.bias))


@dataclass(frozen=True, eq=False)
class Ranged:
    """This is value * 2**exponent, where the value is 0 or within a few binades of 1."""

    value: Precise
    exponent: Value

    def normalised(self) -> Ranged:
        value, k = split_exponent(self.value, 1.0)
        return Ranged(value, where(value.hi == 0, _CANCELLED, self.exponent + k))

    def of(self, term: Any) -> Ranged:
        """Returns any term as such a number. A constant must be near 1."""
        if isinstance(term, Ranged):
            return term
        number = Ranged(self.value.of(term), self.exponent.const(0))
        return number.normalised() if isinstance(term, Value | Precise) else number

    def scaled(self, power: Value | float) -> Ranged:
        """Multiplies the number by a signed power of two near 1."""
        return Ranged(self.value.scaled(power), self.exponent)

    def __neg__(self) -> Ranged:
        return Ranged(-self.value, self.exponent)

    def __abs__(self) -> Ranged:
        return Ranged(abs(self.value.tidy()), self.exponent)

    def plus(self, term: Any, *, ordered: bool = False) -> Ranged:
        """Adds a term. Only a sum that is not `ordered` may cancel."""
        other = self.of(term)
        exponent = maximum(self.exponent, other.exponent)
        a, b = (
            x.value.scaled(power_of_two(maximum(x.exponent - exponent, -exponent.format.bias))) for x in (self, other)
        )
        return Ranged(a.plus(b, ordered=True), exponent) if ordered else Ranged(a + b, exponent).normalised()

    __add__ = plus

    def __sub__(self, term: Any) -> Ranged:
        return self + -self.of(term)

    def __mul__(self, term: Any) -> Ranged:
        if isinstance(term, Precise):  # the value of a series, which is near 1
            return Ranged(self.value * term, self.exponent)
        other = self.of(term)
        return Ranged(self.value * other.value, self.exponent + other.exponent)

    def __truediv__(self, term: Any) -> Ranged:
        other = self.of(term)
        return Ranged(self.value / other.value, self.exponent - other.exponent)

    def sqrt(self) -> Ranged:
        half = rint(self.exponent * 0.5)
        return Ranged(self.value.scaled(power_of_two(self.exponent - (half + half))).sqrt(), half)


class RangedArithmetic(Arithmetic):
    """This serves every argument, except that a NaN becomes some number."""

    guards_range = True

    def avoid(self, condition: Value) -> None:
        pass

    def number(self, x: Value) -> Ranged:
        wide = self.widened(x)
        size, fmt = abs(wide), wide.format
        if fmt is self.stored:
            is_subnormal = size < fmt.smallest_normal
            mantissa, k = frexp_normal(where(is_subnormal, scale_subnormal(size), size), 1.0)
            k = where(is_subnormal, k + fmt.emin, k)
        else:
            mantissa, k = frexp_normal(size, 1.0)
        exponent = overriding(k, (size == 0, _ZERO), (size == math.inf, INFINITE))
        return Ranged(self.one.of(copy_sign(mantissa, wide)), exponent)

    def of(self, term: Any) -> Ranged:
        return Ranged(self.one, self.one.hi.const(0)).of(term)

    def plain(self, v: Number, greatest: int = 12) -> Precise:
        normal: Ranged = v.normalised()
        return normal.value.scaled(_power(minimum(normal.exponent, greatest)))

    def unless_tiny(self, v: Number, reduced: Precise) -> Ranged:
        return self.select(v.exponent < -self.precision.working.precision, v, self.of(reduced))

    def shifted(self, v: Number, n: Value) -> Ranged:
        return Ranged(v.value, v.exponent + n)

    def frexp(self, v: Number, lowest: float) -> tuple[Ranged, Value]:
        """Where v stands for 0 or infinity, k is infinite."""
        mantissa, k = split_exponent(v.value, lowest)
        k = k + v.exponent
        return Ranged(mantissa, k.const(0)), where(abs(k) < INFINITE / 2, k, k * math.inf)

    def select(self, condition: Value, then: Number, otherwise: Number) -> Ranged:
        return Ranged(
            select(condition, then.value, otherwise.value), where(condition, then.exponent, otherwise.exponent)
        )

    def is_less(self, a: Number, b: Number, times: float = 1.0) -> Value:
        reach = self.precision.working.precision  # beyond, the values no longer matter
        gap = minimum(maximum(a.exponent - b.exponent, -reach), reach)
        return super().is_less(a.value.scaled(power_of_two(gap)), b.value, times)

    def words(self, v: Number) -> list[Ranged]:
        return [Ranged(self.one.of(word), v.exponent).normalised() for word in v.value.words]

    def rounded(self, v: Number) -> Value:
        """The first step of the scaling is exact, so a subnormal result is rounded only twice."""
        fmt = self.precision.working
        last = minimum(maximum(v.exponent, fmt.emin), fmt.emax)
        first = minimum(maximum(v.exponent - last, fmt.emin // 2), fmt.emax // 2)
        return (total(v.value) * power_of_two(first) * power_of_two(last)).cast(self.stored)


def evaluate(formula: Formula, parts: tuple[Value, ...], precision: Precision) -> Pair:
    """Traces a formula for the usual path, and again for the arguments that this leaves."""
    m = Arithmetic(parts[0], precision)
    real, imag = formula(m, *parts)
    return rare(m.unserved(), (real, imag), lambda: formula(RangedArithmetic(parts[0], precision), *parts))
