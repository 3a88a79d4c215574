"""A number in several words, with operators."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import TypeAlias

from nolibm._core.formats import FLOAT64, Format
from nolibm._core.ir import Value, where
from nolibm._core.ir.claims import Divides, state
from nolibm._math.blocks.bits import flip_sign, sign_of
from nolibm._math.blocks.division import divide_double, reciprocal, remainder
from nolibm._math.blocks.doubleword import Double, fast_two_sum, two_product, two_sum
from nolibm._math.blocks.multiword import (
    Words,
    add_words,
    constant_terms,
    distil,
    horner_words,
    long_division,
    multiply_add,
)
from nolibm._math.blocks.polynomial import mul_add
from nolibm._math.blocks.roots import square_root

FAST = 2  # the depth of a fast path
Term: TypeAlias = "Precise | Value | float | tuple[float, ...]"
"""A tuple is a constant in float64 words."""


@dataclass(frozen=True, eq=False)
class Precise:
    """This is the sum of `words`.

    Operations keep `depth` of them, and lose a few units of the last. None guards its range.

    `error` is the relative error that the tables and polynomials of a fast path bring in. It holds while no sum
    cancels inexact operands; a formula in which one does must state its own margin.
    """

    words: Words
    depth: int
    error: float = 0.0
    loose: bool = False  # whether the later words may be far above an ulp of the first

    @property
    def is_fast(self) -> bool:
        return self.depth == FAST

    @property
    def hi(self) -> Value:
        return self.words[0]

    @property
    def double(self) -> Double:
        return Double(self.hi, self.words[1] if len(self.words) > 1 else self.hi.const(0))

    def of(self, term: Term) -> Precise:
        """Returns any term, at this number's depth."""
        if isinstance(term, Precise):
            return term
        words = _refitted(term, self.hi.format)[: self.depth] if isinstance(term, tuple) else [term]
        return Precise([word if isinstance(word, Value) else self.hi.const(word) for word in words], self.depth)

    def tidy(self) -> Precise:
        if not self.loose:
            return self
        words = fast_two_sum(*self.words) if self.is_fast else distil(self.words, min(self.depth, len(self.words)))
        return Precise(words, self.depth, self.error)

    def each(self, change: Callable[[Value], Value]) -> Precise:
        return replace(self, words=[change(word) for word in self.words])

    def scaled(self, power: Value | float) -> Precise:
        """Multiplies the number by 0 or a signed power of two."""
        return self.each(lambda word: word * power)

    def __neg__(self) -> Precise:
        return self.each(lambda word: -word)

    def __abs__(self) -> Precise:
        return self.of(abs(self.hi)) if len(self.words) == 1 else self.each(lambda w: flip_sign(w, sign_of(self.hi)))

    def plus(self, term: Term, *, ordered: bool = False, cancels: bool = False) -> Precise:
        """Adds a term.

        The sum is `ordered` if this number is 0 or the larger, and `cancels` if it may be far below both.
        """
        other = self.of(term)
        if self.is_fast:
            hi, lo = (fast_two_sum if ordered else two_sum)(self.hi, other.hi)
            lows = [*self.words[1:], *other.words[1:], lo]
            words: Words = hi, sum(lows[1:], lows[0])
        else:
            words = add_words(self.depth, self.words, other.words)
        loose = self.loose or other.loose or (cancels and len(self.words) + len(other.words) > 2)
        return Precise(words, self.depth, max(self.error, other.error), loose)

    def __add__(self, term: Term) -> Precise:
        return self.plus(term, cancels=True)

    def __sub__(self, term: Term) -> Precise:
        return self + -self.of(term)

    def __mul__(self, term: Term) -> Precise:
        a, b = self.tidy(), self.of(term).tidy()
        if self.is_fast:
            hi, lo = two_product(a.hi, b.hi)
            for low, high in (*((word, b.hi) for word in a.words[1:]), *((word, a.hi) for word in b.words[1:])):
                lo = mul_add(low, high, lo)
            words: Words = hi, lo
        else:
            words = multiply_add(a.words[: self.depth], b.words, [], self.depth)
        return Precise(words, self.depth, a.error + b.error)

    def __truediv__(self, term: Term) -> Precise:
        a, b = self.tidy(), self.of(term).tidy()
        if self.is_fast:
            words: Words = divide_double(*(x.double if len(x.words) > 1 else x.hi for x in (a, b)))
        else:
            words = long_division(a.words, b.words, self.depth)
        return Precise(words, self.depth, a.error + b.error)

    def sqrt(self) -> Precise:
        """Computes the root of a positive number. Each of Newton's steps adds a word."""
        a = self.tidy()
        root = square_root(a.hi)
        if self.depth == 1:
            return self.of(root)
        slope = reciprocal(root + root)
        words = [root, sum(a.words[1:2], remainder(a.hi, root, root)) * slope]
        while len(words) < self.depth:
            first, *rest = multiply_add(words, [-word for word in words], a.words, len(words) + 1)
            words.append(sum(rest, first) * slope)
        if not self.is_fast:
            state(Divides(words, a.words, words))
        return Precise(words, self.depth, a.error / 2)

    def series(self, terms: Sequence[Sequence[float]]) -> Precise:
        """Evaluates a polynomial in this number, for a slow path."""
        return Precise(horner_words(self.tidy().words, constant_terms(self.hi, terms)), self.depth)


def select(condition: Value, then: Precise, otherwise: Term) -> Precise:
    other = then.of(otherwise)
    pairs = zip_longest(then.words, other.words, fillvalue=0.0)
    words = [where(condition, a, b) for a, b in pairs]
    return Precise(words, then.depth, max(then.error, other.error), then.loose or other.loose)


def _refitted(words: tuple[float, ...], fmt: Format) -> tuple[float, ...]:
    return words if fmt is FLOAT64 else (fmt.round(words[0]), fmt.round(words[0] - fmt.round(words[0])))
