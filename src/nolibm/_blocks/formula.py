"""A function's formula over `Precise` numbers, made into the stages of Ziv's driver.

The function's ordinary float64 kernel does the rest. It is the first stage in float32, and answers for special values.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import or_
from typing import Literal, NamedTuple

from nolibm._blocks.bits import flip_sign, is_outside
from nolibm._blocks.multiword import Words, distil
from nolibm._blocks.precise.number import FAST, Precise
from nolibm._blocks.ziv import Accurate, Fast, Rough, correctly_rounded, scale_normal
from nolibm._formats import FLOAT64
from nolibm._ir import Value, rare, where

_ARITHMETIC = 2.0**-96  # holds the roundings of a fast path's low words
_SPARE_BITS = 37  # a slow path that comes this close to its own precision has met an exact case
_TINY, _LIFT = 2.0**-800, 600  # below that, low words may underflow


class Result(NamedTuple):
    """value * 2**n, with its sign bit flipped by `sign`. The last three fields are read from the fast path alone."""

    value: Precise
    field: Value | None = None  # n, as an exponent field would hold it without the bias
    sign: Value | None = None
    margin: Value | None = None  # the value's absolute error, where its own `error` does not hold
    doubt: Value | None = None  # where the fast path does not hold
    settled: Value | None = None  # where the ordinary kernel is right, and the slow path need not be


class Formula(NamedTuple):
    """With one argument, it holds for low < x < high. Elsewhere the ordinary kernel is exact, 0, infinite or NaN."""

    evaluate: Callable[..., Result]
    low: float = -math.inf
    high: float = math.inf
    quick: float = FLOAT64.largest
    """The greatest |x| for the fast path, whose result must be normal."""
    near_zero: Literal["formula", "x", "linear"] = "formula"
    """Whether the formula serves tiny arguments too, or the result is then x itself, or some multiple of x."""
    least: float = _TINY
    """The least |x| that is not tiny."""
    midpoints: Callable[..., Value] | None = None
    """Where the true value may be a midpoint. If it is not, it must stay far from one."""
    depth: int = 3
    """The words of the slow path. With 2 there is none, and the formula serves float32 only."""
    refines: bool = False
    """Whether `evaluate` also takes the ordinary kernel's result."""


class Stages(NamedTuple):
    formula: Formula
    ordinary: Callable[..., Value]

    def rounded(self, *inputs: Value) -> Value:
        two_words_serve = len(inputs) == 1 and not self.formula.midpoints
        run = partial(correctly_rounded, inputs, self.rough, self.fast, self.accurate)
        if inputs[0].type is not FLOAT64:
            return run(skips_fast=not two_words_serve)
        first = self._evaluate(inputs, FAST)
        unusual, settled = self._limits(*inputs)

        def guard(retry: Callable[[], Value]) -> Value:
            plain = self.ordinary(*inputs)
            if self.formula.near_zero == "x":
                plain = where(abs(inputs[0]) < self.formula.least, inputs[0], plain)
            return rare(~_any(settled, first.settled), plain, retry)

        return run(doubt=lambda unsure, rounded: _any(unsure, unusual, first.doubt), guard=guard)

    def rough(self, *inputs: Value) -> Rough:
        return Rough(self.ordinary(*(x.cast(FLOAT64) for x in inputs)))

    def fast(self, *inputs: Value) -> Fast:
        value, field, sign, margin, _, _ = self._evaluate(inputs, FAST)

        def finish(y: Value) -> Value:
            return _with_sign(sign, y if field is None else scale_normal(y, field))

        if margin is not None:
            return Fast(*value.double, 1.0, margin, finish)
        return Fast(*value.double, 1.02 * value.error + _ARITHMETIC, value.hi, finish)

    def accurate(self, *inputs: Value) -> Accurate:
        arguments, lowered = inputs, None
        if self.formula.near_zero == "linear":
            tiny = abs(inputs[0]) < _TINY
            arguments = (inputs[0] * where(tiny, 2.0**_LIFT, 1.0, FLOAT64),)
            lowered = where(tiny, -_LIFT << FLOAT64.mantissa_bits, 0, FLOAT64.unsigned)
        value, field, sign, *_ = self._evaluate(arguments, self.formula.depth)
        if lowered is not None:
            field = lowered if field is None else field + lowered
        words = distil(value.words, len(value.words))
        if self.formula.midpoints:
            words = _snapped(words, self.formula.midpoints(*inputs), value.depth)
        return Accurate(words, partial(_with_sign, sign), field)

    def _evaluate(self, inputs: Sequence[Value], depth: int) -> Result:
        seed = [self.ordinary(*inputs)] if self.formula.refines else []
        return self.formula.evaluate(*(Precise([x], depth) for x in (*inputs, *seed)))

    def _limits(self, x: Value, *more: Value) -> tuple[Value | None, Value | None]:
        """Where the fast path does not hold, and where neither does."""
        if more:
            return None, None
        f = self.formula
        above, quick = math.nextafter(f.low, math.inf), min(f.quick, math.nextafter(f.high, 0))
        if f.low >= 0:
            unusual = is_outside(x, max(above, FLOAT64.smallest_normal), quick)
        else:
            by_size = ~(abs(x) <= quick) if f.near_zero == "formula" else is_outside(abs(x), f.least, quick)
            unusual = _any(by_size, x < above if above > -quick else None)
        trivial = {"formula": None, "x": abs(x) < f.least, "linear": x == 0}[f.near_zero]
        return unusual, _any(~((x > f.low) & (x < f.high)), trivial)


def _any(*conditions: Value | None) -> Value:
    return reduce(or_, [condition for condition in conditions if condition is not None])


def _with_sign(sign: Value | None, y: Value) -> Value:
    return y if sign is None else flip_sign(y, sign)


def _snapped(words: Words, may_be_exact: Value, depth: int) -> Words:
    """Without the words that can only be the slow path's own error."""
    noise = where(may_be_exact, abs(words[0]) * 2.0 ** (_SPARE_BITS - depth * FLOAT64.precision), 0.0)
    return [words[0], *(where(abs(word) < noise, 0.0, word) for word in words[1:])]
