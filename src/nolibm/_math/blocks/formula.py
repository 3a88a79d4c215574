"""Ziv's strategy for correct rounding, with its stages made from a function's formula over `Precise` numbers.

An approximation rounds correctly unless a midpoint lies within its error. float32 tries a plain float64 result, and
falls back on float64's fast path. float64 tries that, a double-word, and falls back on three words. Unless the formula
says otherwise, the function's ordinary float64 kernel is the first stage in float32, and answers for special values.
docs/correct-rounding.md has the bounds.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import or_
from typing import Literal, NamedTuple

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import Value, rare, rint, where
from nolibm._core.ir.claims import Allowance, Approaches, Computes, state
from nolibm._math.blocks import ziv
from nolibm._math.blocks.bits import flip_sign, is_outside
from nolibm._math.blocks.directed import Flat
from nolibm._math.blocks.doubleword import fast_two_sum
from nolibm._math.blocks.multiword import Words, distil, round_sum
from nolibm._math.blocks.narrowing import round_to_odd
from nolibm._math.blocks.precise.number import FAST, Precise
from nolibm._math.blocks.ziv import Doubt, Fast, Rough, Short, round_scaled, scale_normal

_ARITHMETIC = 1024  # u**2; holds the roundings of a fast path's low words
_SPARE_BITS = 37  # a slow path that comes this close to its own precision has met an exact case
_TINY, _TINY_FLOAT32, _LIFT = 2.0**-800, 2.0**-30, 600  # below those, small terms may underflow


class Result(NamedTuple):
    """The result is value * 2**n, with its sign bit flipped by `sign`. Only a fast path sets the last four fields."""

    value: Precise
    field: Value | None = None  # n, as an exponent field would hold it without the bias
    sign: Value | Callable[[], Value] | None = None  # a function is called only after the rounding
    margin: Value | None = None  # the value's absolute error, where its own `error` does not hold
    doubt: Value | None = None  # where the fast path does not hold
    settled: Value | None = None  # where the ordinary kernel is right, and the slow path need not be
    estimate: tuple[float, Value | None] | None = None  # in place of a margin: the `error` and `scale` of `Fast`

    def signed(self, y: Value) -> Value:
        return y if self.sign is None else flip_sign(y, self.sign() if callable(self.sign) else self.sign)

    def finish(self, y: Value) -> Value:
        """Applies the power of two and the sign to a rounded value. The result must be normal."""
        return self.signed(y if self.field is None else scale_normal(y, self.field))

    def nearest(self, words: Words) -> Value:
        """Rounds the sum of a slow path's words, times the power of two, to float64."""
        return round_sum(words) if self.field is None else round_scaled(words, self.field)


class Rounding(NamedTuple):
    """This is a formula, and where it holds: with one argument, for low < x < high.

    Elsewhere the ordinary kernel is right.
    """

    evaluate: Callable[..., Result]
    low: float = -math.inf
    high: float = math.inf
    fast_limit: float = FLOAT64.largest
    """The fast path takes |x| up to this, and its result must be normal."""
    near_zero: Literal["formula", "x", "linear"] = "formula"
    """The formula may serve tiny arguments too; or the result is then x itself, or some multiple of x."""
    least: float = 0.0
    """Below this |x| is tiny, if that is above 2**-800. With "formula", 0 means that no argument is."""
    midpoints: Callable[..., Value] | None = None
    """This says where the true value may be a midpoint. If it is not one there, it must stay far from one."""
    depth: int = 3
    """The slow path has this many words."""
    refines: bool = False
    """This says whether `evaluate` also takes the ordinary kernel's result."""
    float32_limit: float | None = None
    """Up to this |x|, float32 with FMA first tries the fast path in words of its own."""
    short: Callable[[Value], Short] | None = None
    """This is a first stage for float32 that is quicker than the ordinary float64 kernel."""
    guarded: Callable[["Stages", Value], Value] | None = None
    """This runs the stages and answers for special values, in place of the limits above and the ordinary kernel. It
    serves only rounding to nearest."""
    distils: bool = True
    """This says whether the slow path's words may overlap or cancel, so that they must be distilled before they are
    rounded."""
    flats: Callable[..., Sequence[Flat]] | None = None
    """Rounding in a direction needs this. From the float64 arguments and the ordinary kernel's result, it lists where
    the true value hugs a float. That must include every inexact result outside the formula's limits."""
    exact: Callable[..., Value] | None = None
    """From the arguments and the slow path's leading word, this says where the true value may be a float. If it is not
    one there, it must stay far from one. A slow path that makes no error on such inputs needs none."""
    nearest_only: Callable[[Value], Value] | None = None
    """This says where a processor's first stage in two words cannot be rounded in a direction: its result may be 0,
    its margin may vanish beside half an ulp, or it has replaced x by a limit."""

    @property
    def tiny(self) -> float:
        return self.least or (0.0 if self.near_zero == "formula" else _TINY)


class Stages(NamedTuple):
    formula: Rounding
    ordinary: Callable[..., Value]

    def rounded(self, *inputs: Value) -> Value:
        """Returns the correctly rounded result, for every input."""
        f, x = self.formula, inputs[0]
        if f.guarded:
            return f.guarded(self, x)
        if x.type is FLOAT32 and f.float32_limit and x.can("fma"):
            return ziv.tried_first(self.fast(x), self.beyond_float32(x), partial(self.run, inputs))
        if x.type is FLOAT32:
            return self.run(inputs)
        unusual, settled = self.limits(*inputs)

        def guard(retry: Callable[[], Value]) -> Value:
            plain = self.ordinary(*inputs)
            if f.near_zero == "x":
                plain = where(abs(x) < f.tiny, x, plain)
            return rare(~settled, plain, retry)

        return self.run(inputs, lambda unsure, rounded: unsure | unusual, guard)

    def run(
        self,
        inputs: Sequence[Value],
        doubt: Doubt = lambda unsure, rounded: unsure,
        guard: Callable[[Callable[[], Value]], Value] = lambda retry: retry(),
    ) -> Value:
        """Runs the first stage, its rounding test, and on a rare path the second stage.

        From the test's verdict and the first rounded value, `doubt` says which inputs take the rare path. There,
        `guard` may answer for those that the second stage cannot take.
        """
        if inputs[0].type is FLOAT64:
            test = ziv.with_proved_margin(self.fast(*inputs), doubt)
            state(test)
            return rare(test.doubt, test.result, lambda: guard(partial(self._retry_float64, inputs)))
        first = self._first_in_float32(inputs)
        rounded, unsure = first.rounded()
        return rare(doubt(unsure, rounded), first.finish(rounded), lambda: guard(partial(self._retry_float32, inputs)))

    def _first_in_float32(self, inputs: Sequence[Value]) -> Rough | Short:
        """The cheaper test is blind to subnormal midpoints, which a result that equals x cannot be."""
        if self.formula.short:
            return self.formula.short(*inputs)
        y = self.ordinary(*(x.cast(FLOAT64) for x in inputs))
        return Short(y, window=8) if self.formula.near_zero == "x" else Rough(y)

    def _retry_float32(self, inputs: Sequence[Value]) -> Value:
        """The result is rounded to odd, so that the cast is its one rounding. Midpoints and pairs need more words."""
        wide = [x.cast(FLOAT64) for x in inputs]
        if len(inputs) > 1 or self.formula.midpoints:
            y = self.accurate(*wide)
            return y.finish(round_to_odd(y.value.double, FLOAT32)).cast(FLOAT32)
        hi, lo, _, _, finish = self.fast(*wide)
        return finish(round_to_odd(fast_two_sum(hi, lo), FLOAT32)).cast(FLOAT32)

    def _retry_float64(self, inputs: Sequence[Value]) -> Value:
        y = self.accurate(*inputs)
        nearest = y.nearest(y.value.words)
        state(Approaches(y.value.words, y.field, nearest, y.signed(nearest)))
        return y.signed(nearest)

    def fast(self, *inputs: Value) -> Fast:
        y = self._evaluate(inputs, FAST)
        relative = 1.02 * y.value.error + _ARITHMETIC * 4.0**-y.value.hi.format.precision
        error, scale = y.estimate or ((relative, y.value.hi) if y.margin is None else (1.0, y.margin))
        return Fast(*y.value.double, error, scale, y.finish)

    def accurate(self, *inputs: Value) -> Result:
        """Returns the slow path's result, whose words add up to something nearer the true value than any midpoint."""
        f, arguments, lowered = self.formula, inputs, None
        if f.near_zero == "linear":
            tiny = abs(inputs[0]) < _TINY
            arguments = (inputs[0] * where(tiny, 2.0**_LIFT, 1.0, FLOAT64),)
            lowered = where(tiny, -_LIFT << FLOAT64.mantissa_bits, 0, FLOAT64.unsigned)
        value, field, sign, *_ = self._evaluate(arguments, f.depth)
        if lowered is not None:
            field = lowered if field is None else field + lowered
        words = distil(value.words, len(value.words)) if f.distils else value.words
        if f.midpoints:
            words = without_noise(words, f.midpoints(*inputs), value.depth)
        return Result(Precise(words, value.depth), field, sign)

    def _evaluate(self, inputs: Sequence[Value], depth: int) -> Result:
        seed = [self.ordinary(*inputs)] if self.formula.refines else []
        if seed and depth > FAST:
            domain = math.nextafter(self.formula.low, 1), math.nextafter(self.formula.high, 0)
            state(Computes(seed, "seed", inputs, domain, Allowance(2.0**-51, floor=FLOAT64.smallest)))
        return self.formula.evaluate(*(Precise([x], depth) for x in (*inputs, *seed)))

    def beyond_float32(self, x: Value) -> Value:
        """Returns where the fast path does not hold in float32 words."""
        f = self.formula
        assert f.float32_limit
        return _beyond(f, x, f.tiny and max(f.tiny, _TINY_FLOAT32), f.float32_limit)

    def limits(self, *inputs: Value) -> tuple[Value, Value]:
        """Returns where the fast path does not hold, and where neither path does."""
        f, x, first = self.formula, inputs[0], self._evaluate(inputs, FAST)
        if len(inputs) > 1:
            return _any(first.doubt), _any(first.settled)
        trivial = {"formula": None, "x": abs(x) < f.tiny, "linear": x == 0}[f.near_zero]
        outside = ~((x > f.low) & (x < f.high))
        return _any(_beyond(f, x, f.tiny, f.fast_limit), first.doubt), _any(outside, trivial, first.settled)


def rounded_result(result: Result) -> Value:
    """Returns the nearest float64 to a slow path's result."""
    return result.signed(result.nearest(distil(result.value.words, 3)))


def of_integers(evaluate: Callable[..., Result]) -> Callable[..., Value]:
    """Makes an entry of LARGE_INTEGERS from a formula that takes two words. The kernel's 0, infinity or NaN stands."""

    def in_words(ordinary: Value, *operands: Precise) -> Value:
        special = is_outside(abs(ordinary), FLOAT64.smallest, FLOAT64.largest)
        return where(special, ordinary, rounded_result(evaluate(*operands)))

    return in_words


def unless_settled(ordinary: Value, result: Result) -> Value:
    """Rounds a slow path's result, except where that result says that the ordinary kernel's stands."""
    assert result.settled is not None
    return where(result.settled, ordinary, rounded_result(result))


def is_odd(x: Precise) -> Value:
    """Says whether an integer beyond 2**53, whose first word is even, is odd."""
    return rint(x.double.lo * 0.5) * 2 != x.double.lo


def _beyond(f: Rounding, x: Value, least: float, greatest: float) -> Value:
    """Returns where the fast path does not hold."""
    fmt = x.format

    def inside(end: float) -> float:
        return fmt.decode(fmt.encode(end) + (1 if end == f.low >= 0 else -1))

    greatest = min(greatest, inside(f.high if f.high <= fmt.largest else math.inf))
    if f.low >= 0:
        return is_outside(x, max(inside(f.low), least, fmt.smallest_normal), greatest)
    by_size = is_outside(abs(x), least, greatest) if least else ~(abs(x) <= greatest)
    return _any(by_size, x < inside(f.low) if inside(f.low) > -greatest else None)


def _any(*conditions: Value | None) -> Value:
    return reduce(or_, [condition for condition in conditions if condition is not None])


def without_noise(words: Words, may_be_exact: Value, depth: int) -> Words:
    """Clears the words that can only be the slow path's own error."""
    noise = where(may_be_exact, abs(words[0]) * 2.0 ** (_SPARE_BITS - depth * FLOAT64.precision), 0.0)
    return [words[0], *(where(abs(word) < noise, 0.0, word) for word in words[1:])]
