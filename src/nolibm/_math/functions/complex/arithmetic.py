"""The arithmetic in which a complex function's formula is written, and the one that serves ordinary arguments.

A formula takes an `Arithmetic` as `m`, computes with its numbers, and rounds each part once at the end. It is traced
twice: here for the usual path, and in `ranged.py` for whatever arguments the usual path leaves.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_
from typing import Any, NamedTuple, TypeAlias

from nolibm._core.formats import Format
from nolibm._core.ir import Value, maximum, minimum, where
from nolibm._math.blocks.bits import frexp_normal, sign_of
from nolibm._math.blocks.precise.number import Precise, select
from nolibm._math.constants import Stored

Number: TypeAlias = Any
"""This is a `Precise` on the usual path, and a `Ranged` beyond it. The two have the same operators."""
Pair: TypeAlias = tuple[Value, Value]
"""This is a real and an imaginary part."""
Terms: TypeAlias = tuple[tuple[float, ...], ...]

SPARE_BITS = 6  # a formula combines up to four results of series, and they may err by half an ULP in all
FINER = 12  # more bits for a formula that magnifies the errors of its series


class Series(NamedTuple):
    """Each series is in z = t**2, and each coefficient has one word or two."""

    sin: Terms  # sin(t) / t
    cos: Terms  # (cos(t) - 1) / z
    sinh: Terms  # sinh(t) / t
    cosh: Terms  # (cosh(t) - 1) / z
    atan: Terms  # atan(t) / t
    atanh: Terms  # atanh(t) / t


class Cancelling(NamedTuple):
    log_two: tuple[float, ...]
    turn: tuple[float, ...]
    inverse_factorials: Terms  # a column for each word


class LogTwo(NamedTuple):
    pieces: tuple[float, ...]  # the first has exact multiples as far as any part of a result is finite


class Fits:
    series = Stored(Series)  # for each `Precision.variant`
    cancelling = Stored(Cancelling)
    log_two = Stored(LogTwo)


class Precision(NamedTuple):
    """Numbers have `depth` words of the `working` format, and series are good to so many bits."""

    working: Format
    depth: int
    bits: int

    @property
    def variant(self) -> str:
        return f"{self.depth}x{self.bits}"


def is_finite(x: Value) -> Value:
    return abs(x) < math.inf


def is_infinite(x: Value) -> Value:
    return abs(x) == math.inf


def power_of_two(n: Value) -> Value:
    """Returns 2**n for a whole float n up to the format's bias. It is 0 where n is minus the bias."""
    fmt = n.format
    return ((n + (1.5 * 2.0**fmt.mantissa_bits + fmt.bias)).bits << fmt.mantissa_bits).bitcast(fmt)


def split_exponent(v: Precise, lowest: float) -> tuple[Precise, Value]:
    """Returns v / 2**k, whose size lies in [lowest, 2 lowest), and k. v must be normal or 0."""
    v = v.tidy()
    size = abs(v.hi)
    mantissa, k = frexp_normal(size, lowest)
    return v.scaled((mantissa.bits - size.bits + size.format.encode(1.0)).bitcast(size.type)), k


class Arithmetic:
    """Numbers of one or two words, with no guard on their range. It notes the conditions that it cannot serve."""

    guards_range = False

    def __init__(self, like: Value, precision: Precision) -> None:
        self.stored, self.precision = like.format, precision
        self.one = Precise([like.const(1, precision.working)], precision.depth)
        self.series = Fits.series(precision.working, precision.variant)
        self._unserved: list[Value] = []
        self._parts: dict[int, Value] = {}  # the sizes of those that have become numbers

    def avoid(self, condition: Value) -> None:
        """Leaves the arguments for which this holds to the rare path."""
        self._unserved.append(condition)

    def unserved(self) -> Value:
        """Returns the condition for the rare path. The sizes' bit patterns are ordered, and a NaN's is greatest."""
        fmt, patterns = self.stored, [size.signed_bits for size in self._parts.values()]
        if self.precision.working is not fmt:
            return reduce(or_, self._unserved, reduce(maximum, patterns) >= fmt.overflow_bits)
        reach = 2.0 ** (fmt.bias // 5)  # neither a part's fourth power nor the low word of that leaves the range
        is_large = reduce(maximum, patterns) >= fmt.encode(reach)
        is_small = reduce(minimum, (pattern.bits - 1 for pattern in patterns)) < fmt.encode(1 / reach)  # 0 wraps round
        return reduce(or_, self._unserved, is_large | is_small)

    def widened(self, x: Value) -> Value:
        return x.cast(self.precision.working)

    def number(self, x: Value) -> Number:
        """Returns a part of an argument."""
        size = x if x.node.op == "abs" else abs(x)
        self._parts[size.id] = size
        return self.one.of(self.widened(x))

    def of(self, term: Any) -> Number:
        """Returns a constant, a float of the working format or a `Precise` as a number."""
        return self.one.of(term)

    def plain(self, v: Number, greatest: int = 12) -> Precise:
        """Returns a number as a `Precise`. It may have become 0 if it is tiny, or stopped at 2**greatest if huge."""
        plain: Precise = v
        return plain

    def unless_tiny(self, v: Number, reduced: Precise) -> Number:
        """Returns what a reduction has left of v, which is v itself where that is too small for a `Precise`."""
        return reduced

    def shifted(self, v: Number, n: Value) -> Number:
        """Returns v * 2**n, for a whole float n."""
        return v.scaled(power_of_two(n))

    def frexp(self, v: Number, lowest: float) -> tuple[Number, Value]:
        return split_exponent(v, lowest)

    def select(self, condition: Value, then: Number, otherwise: Number) -> Number:
        return select(condition, then, otherwise)

    def is_less(self, a: Number, b: Number, times: float = 1.0) -> Value:
        """Says whether the leading word of a is less than `times` that of b."""
        bound = b.tidy().hi
        less: Value = a.tidy().hi < (bound if times == 1 else bound * bound.format.round(times))
        return less

    def words(self, v: Number) -> list[Number]:
        """Returns each word as a number of its own."""
        return [self.one.of(word) for word in v.words]

    def rounded(self, v: Number) -> Value:
        """Returns a number in the format of the result. A zero product keeps its sign."""
        return total(v).cast(self.stored)


def total(v: Precise) -> Value:
    if len(v.words) == 1:
        return v.hi
    whole = v.hi + v.words[1]
    return whole if v.loose else (whole.bits | sign_of(v.hi)).bitcast(whole.type)


Formula: TypeAlias = Callable[..., Sequence[Value]]
"""This takes an `Arithmetic` and the parts of the arguments, and returns the parts of the result."""


def overriding(usual: Value, *cases: tuple[Value, Value | float]) -> Value:
    """Returns the value of the last case whose condition holds, or else the usual one."""
    for condition, value in cases:
        usual = where(condition, value, usual)
    return usual
