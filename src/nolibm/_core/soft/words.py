"""Unsigned integers of several 32-bit words."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce
from operator import and_, or_, xor
from typing import Any, TypeVar

from nolibm._core.formats import UINT32
from nolibm._core.ir import Value, where

WORD = 32
SIGN = 1 << (WORD - 1)

Chosen = TypeVar("Chosen")


class Long:
    """A traced unsigned integer, low word first. Arithmetic wraps, and a Python int stands for one of the same size."""

    def __init__(self, words: Iterable[Value]) -> None:
        self.words = tuple(words)

    def __len__(self) -> int:
        return len(self.words)

    @property
    def bits(self) -> int:
        return WORD * len(self)

    @property
    def low(self) -> Value:
        return self.words[0]

    @property
    def high(self) -> Value:
        return self.words[-1]

    @property
    def top_is_set(self) -> Value:
        return self.high.signed_bits < 0

    @property
    def sign_flipped(self) -> Long:
        return self.with_high(self.high ^ SIGN)

    @property
    def folded(self) -> Value:
        """A word that is zero only if all are."""
        return reduce(or_, self.words)

    def like(self, other: Long | Value | int) -> Long:
        """Make a constant or a word into a Long of this size."""
        if isinstance(other, int):
            return Long(self.low.const(other >> shift) for shift in range(0, self.bits, WORD))
        return other if isinstance(other, Long) else Long([other]).resized(len(self))

    def resized(self, count: int) -> Long:
        return Long([*self.words, *[self.low.const(0)] * count][:count])

    def with_high(self, word: Value) -> Long:
        return Long([*self.words[:-1], word])

    def upper(self, count: int) -> Long:
        """The leading words. Their last bit is sticky: it is also set if any of the other words is not zero."""
        rest = Long([self.low.const(0), *self.words[:-count]])
        return Long(self.words[-count:]) | (rest != 0).cast(UINT32)

    def _each(self, operator: Callable[[Value, Value], Value], other: Long | Value | int) -> Long:
        return Long(map(operator, self.words, self.like(other).words))

    def __and__(self, other: Long | Value | int) -> Long:
        return self._each(and_, other)

    def __or__(self, other: Long | Value | int) -> Long:
        return self._each(or_, other)

    def __xor__(self, other: Long | Value | int) -> Long:
        return self._each(xor, other)

    def __add__(self, other: Long | Value | int) -> Long:
        words, carry = [], self.low.const(0)
        for a, b in zip(self.words, self.like(other).words, strict=True):
            partial = a + b
            words.append(partial + carry)
            carry = (partial < b).cast(UINT32) | (words[-1] < partial).cast(UINT32)
        return Long(words)

    def __sub__(self, other: Long | Value | int) -> Long:
        words, borrow = [], self.low.const(0)
        for a, b in zip(self.words, self.like(other).words, strict=True):
            partial = a - b
            words.append(partial - borrow)
            borrow = (a < b).cast(UINT32) | (partial < borrow).cast(UINT32)
        return Long(words)

    def __neg__(self) -> Long:
        return self.like(0) - self

    def _window(self, start: int, fill: Value) -> Value:
        """The 32 bits from bit `start` up, with zeros below the number and `fill` above it."""
        index, shift = divmod(start, WORD)
        low, high = (
            self.low.const(0) if k < 0 else self.words[k] if k < len(self) else fill for k in (index, index + 1)
        )
        return low >> shift | high << (WORD - shift) if shift else low

    def shifted(self, count: int, fill: Value) -> Long:
        return Long(self._window(start + count, fill) for start in range(0, self.bits, WORD))

    def __rshift__(self, count: int) -> Long:
        return self.shifted(count, self.low.const(0))

    def __lshift__(self, count: int) -> Long:
        return self >> -count

    def __eq__(self, other: Long | int) -> Value:  # type: ignore[override]
        return self.low == self.like(other).low if len(self) == 1 else (self ^ other).folded == 0

    def __ne__(self, other: Long | int) -> Value:  # type: ignore[override]
        return self.low != self.like(other).low if len(self) == 1 else (self ^ other).folded != 0

    def __lt__(self, other: Long | int) -> Value:
        others = self.like(other).words
        less = self.low < others[0]
        for a, b in zip(self.words[1:], others[1:], strict=True):
            less = (a < b) | ((a == b) & less)
        return less

    def __gt__(self, other: Long | int) -> Value:
        return self.like(other) < self

    def __ge__(self, other: Long | int) -> Value:
        return ~(self < other)

    def __le__(self, other: Long | int) -> Value:
        return ~(self > other)


def words_of(values: Iterable[Long | Value]) -> list[Value]:
    """The values in order, with each Long replaced by its words."""
    return [word for x in values for word in (x.words if isinstance(x, Long) else [x])]


def choose(condition: Value, then: Any, otherwise: Chosen, *, rare: bool = False) -> Chosen:
    """Select as `where` does, among words, Longs and tuples of them. `then` may hold Python ints."""
    result: Any
    if isinstance(otherwise, Value):
        result = where(condition, then, otherwise, rare=rare)
    elif isinstance(otherwise, Long):
        result = Long(choose(condition, otherwise.like(then).words, otherwise.words, rare=rare))
    else:
        assert isinstance(otherwise, tuple)
        parts = [choose(condition, a, b, rare=rare) for a, b in zip(then, otherwise, strict=True)]
        result = getattr(otherwise, "_make", tuple)(parts)
    return result  # type: ignore[no-any-return]
