"""A function's formula over `Precise` numbers, made into the stages of Ziv's driver.

The function's ordinary float64 kernel does the rest. It is the first stage in float32, and answers for special values.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import or_
from typing import Literal, NamedTuple

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, rare, rint, where
from nolibm._math.blocks.bits import flip_sign, is_outside
from nolibm._math.blocks.multiword import Words, distil, round_sum
from nolibm._math.blocks.precise.number import FAST, Precise
from nolibm._math.blocks.ziv import (
    Accurate,
    Fast,
    Rough,
    Short,
    correctly_rounded,
    round_scaled,
    scale_normal,
    tried_first,
)

_ARITHMETIC = 1024  # u**2; holds the roundings of a fast path's low words
_SPARE_BITS = 37  # a slow path that comes this close to its own precision has met an exact case
_TINY, _TINY_SINGLE, _LIFT = 2.0**-800, 2.0**-30, 600  # below those, small terms may underflow


class Result(NamedTuple):
    """value * 2**n, with its sign bit flipped by `sign`. The last three fields are read from the fast path alone."""

    value: Precise
    field: Value | None = None  # n, as an exponent field would hold it without the bias
    sign: Value | None = None
    margin: Value | None = None  # the value's absolute error, where its own `error` does not hold
    doubt: Value | None = None  # where the fast path does not hold
    settled: Value | None = None  # where the ordinary kernel is right, and the slow path need not be


class Rounding(NamedTuple):
    """A formula, and where it holds: with one argument, for low < x < high. Elsewhere the ordinary kernel is right."""

    evaluate: Callable[..., Result]
    low: float = -math.inf
    high: float = math.inf
    quick: float = FLOAT64.largest
    """The greatest |x| for the fast path, whose result must be normal."""
    near_zero: Literal["formula", "x", "linear"] = "formula"
    """Whether the formula serves tiny arguments too, or the result is then x itself, or some multiple of x."""
    least: float = 0.0
    """The least |x| that is not tiny, if it is above 2**-800. With "formula", 0 stands for none at all."""
    midpoints: Callable[..., Value] | None = None
    """Where the true value may be a midpoint. If it is not, it must stay far from one."""
    depth: int = 3
    """The words of the slow path. With 2 there is none, and the formula serves float32 only."""
    refines: bool = False
    """Whether `evaluate` also takes the ordinary kernel's result."""
    single: float | None = None
    """The greatest |x| for which float32, given FMA, first tries the fast path in words of its own."""

    @property
    def tiny(self) -> float:
        return self.least or (0.0 if self.near_zero == "formula" else _TINY)


class Stages(NamedTuple):
    formula: Rounding
    ordinary: Callable[..., Value]

    def rounded(self, *inputs: Value) -> Value:
        run = partial(correctly_rounded, inputs, self.rough, self.fast, self.accurate)
        if inputs[0].type is not FLOAT64:
            return self._in_float32(inputs, partial(run, skips_fast=len(inputs) > 1 or bool(self.formula.midpoints)))
        unusual, settled = self.limits(*inputs)

        def guard(retry: Callable[[], Value]) -> Value:
            plain = self.ordinary(*inputs)
            if self.formula.near_zero == "x":
                plain = where(abs(inputs[0]) < self.formula.tiny, inputs[0], plain)
            return rare(~settled, plain, retry)

        return run(doubt=lambda unsure, rounded: unsure | unusual, guard=guard)

    def _in_float32(self, inputs: Sequence[Value], in_float64: Callable[[], Value]) -> Value:
        f, x = self.formula, inputs[0]
        if not (f.single and x.can("fma")):
            return in_float64()
        return tried_first(self.fast(x), _beyond(f, x, f.tiny and max(f.tiny, _TINY_SINGLE), f.single), in_float64)

    def rough(self, *inputs: Value) -> Rough | Short:
        """The cheaper test is blind to subnormal midpoints, which a result that equals x cannot be."""
        y = self.ordinary(*(x.cast(FLOAT64) for x in inputs))
        return Short(y, window=8) if self.formula.near_zero == "x" else Rough(y)

    def fast(self, *inputs: Value) -> Fast:
        value, field, sign, margin, _, _ = self._evaluate(inputs, FAST)

        def finish(y: Value) -> Value:
            return _with_sign(sign, y if field is None else scale_normal(y, field))

        if margin is not None:
            return Fast(*value.double, 1.0, margin, finish)
        return Fast(*value.double, 1.02 * value.error + _ARITHMETIC * 4.0**-value.hi.format.precision, value.hi, finish)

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

    def limits(self, *inputs: Value) -> tuple[Value, Value]:
        """Where the fast path does not hold, and where neither does."""
        f, x, first = self.formula, inputs[0], self._evaluate(inputs, FAST)
        if len(inputs) > 1:
            return _any(first.doubt), _any(first.settled)
        trivial = {"formula": None, "x": abs(x) < f.tiny, "linear": x == 0}[f.near_zero]
        outside = ~((x > f.low) & (x < f.high))
        return _any(_beyond(f, x, f.tiny, f.quick), first.doubt), _any(outside, trivial, first.settled)


def rounded_result(result: Result) -> Value:
    """The nearest float64 to a slow path's result."""
    words = distil(result.value.words, 3)
    return _with_sign(result.sign, round_sum(words) if result.field is None else round_scaled(words, result.field))


def of_integers(evaluate: Callable[..., Result]) -> Callable[..., Value]:
    """A record's `large_integers`, from a formula that takes two words. The kernel's 0, infinity or NaN stands."""

    def in_words(ordinary: Value, *operands: Precise) -> Value:
        special = is_outside(abs(ordinary), FLOAT64.smallest, FLOAT64.largest)
        return where(special, ordinary, rounded_result(evaluate(*operands)))

    return in_words


def is_odd(x: Precise) -> Value:
    """Of an integer beyond 2**53, whose first word is even."""
    return rint(x.double.lo * 0.5) * 2 != x.double.lo


def _beyond(f: Rounding, x: Value, least: float, quick: float) -> Value:
    """Where the fast path does not hold."""
    fmt = x.format

    def inside(end: float) -> float:
        return fmt.decode(fmt.encode(end) + (1 if end == f.low >= 0 else -1))

    quick = min(quick, inside(f.high if f.high <= fmt.largest else math.inf))
    if f.low >= 0:
        return is_outside(x, max(inside(f.low), least, fmt.smallest_normal), quick)
    by_size = is_outside(abs(x), least, quick) if least else ~(abs(x) <= quick)
    return _any(by_size, x < inside(f.low) if inside(f.low) > -quick else None)


def _any(*conditions: Value | None) -> Value:
    return reduce(or_, [condition for condition in conditions if condition is not None])


def _with_sign(sign: Value | None, y: Value) -> Value:
    return y if sign is None else flip_sign(y, sign)


def _snapped(words: Words, may_be_exact: Value, depth: int) -> Words:
    """Without the words that can only be the slow path's own error."""
    noise = where(may_be_exact, abs(words[0]) * 2.0 ** (_SPARE_BITS - depth * FLOAT64.precision), 0.0)
    return [words[0], *(where(abs(word) < noise, 0.0, word) for word in words[1:])]
