"""Arithmetic on numbers of several words, each about 2**-precision of the one before, for the accurate paths.

Terms are sorted into levels by size. Within a level sums and products are exact, and their errors join the next level;
only the last level rounds. So n levels are good to a small multiple of 2**(-n precision) of the largest operand.
"""

from collections.abc import Sequence
from itertools import zip_longest
from typing import TypeAlias

from nolibm._core.ir import Value
from nolibm._core.ir.claims import Divides, MultiplyAdds, state
from nolibm._math.blocks.division import reciprocal
from nolibm._math.blocks.doubleword import Double, two_product, two_sum
from nolibm._math.blocks.narrowing import make_odd

Words: TypeAlias = Sequence[Value]
Levels: TypeAlias = Sequence[Sequence[Value]]


def constant_words(like: Value, words: Sequence[float]) -> Words:
    return [like.const(word) for word in words]


def constant_terms(like: Value, terms: Sequence[Sequence[float]]) -> list[Words]:
    return [constant_words(like, words) for words in terms]


def collect(levels: Levels) -> Words:
    """Returns one word for each level that has terms."""
    words: list[Value] = []
    errors: list[Value] = []
    for depth, level in enumerate(levels, 1):
        if terms := [*level, *errors]:
            total, *errors = [sum(terms[1:], terms[0])] if depth == len(levels) else _gather(terms)
            words.append(total)
    return words


def add_words(depth: int, *numbers: Words) -> Words:
    """Adds numbers in `depth` words. One more than any number has makes the sum exact, or nearly."""
    levels = [[words[k] for words in numbers if k < len(words)] for k in range(depth)]
    total = collect([*levels[:-1], [word for words in numbers for word in words[depth - 1 :]]])
    state(MultiplyAdds(total, (), (), [word for words in numbers for word in words]))
    return total


def cancelled_sum(words: Words) -> Double:
    """Returns the sum of the words that `collect` gives, however far they cancel.

    While they do, each addition is exact.
    """
    total, errors = words[0], []
    for word in words[1:]:
        total, error = two_sum(total, word)
        errors.append(error)
    return Double(total, sum(errors[1:], errors[0]))


def product_levels(a: Words, b: Words, count: int) -> list[list[Value]]:
    levels: list[list[Value]] = [[] for _ in range(count)]
    for i, x in enumerate(a):
        for j, y in enumerate(b[: max(count - i, 0)]):
            for depth, term in enumerate(two_product(x, y) if i + j + 1 < count else [x * y], i + j):
                levels[depth].append(term)
    return levels


def multiply_add(a: Words, b: Words, c: Words, count: int = 3) -> Words:
    """Computes a * b + c in `count` words."""
    pairs = zip_longest(product_levels(a, b, count), c[:count])
    words = collect([level if word is None else [word, *level] for level, word in pairs])
    state(MultiplyAdds(words, tuple(a), tuple(b), tuple(c)))
    return words


def horner_words(x: Words, coefficients: Sequence[Words]) -> Words:
    """Evaluates a polynomial. Each step keeps as many words as its coefficient has, so small terms cost little."""
    total = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = multiply_add(x, total, coefficient, len(coefficient))
    return total


def long_division(dividend: Words, divisor: Words, depth: int) -> Words:
    """Each word of the quotient cancels the leading level of what is left."""
    inverse, quotient, rest = reciprocal(divisor[0]), [], dividend
    for left in range(depth, 1, -1):
        quotient.append(rest[0] * inverse)
        first, second, *lower = multiply_add([-quotient[-1]], divisor, rest, left)
        rest = collect([[first, second], *([word] for word in lower)])
    quotient.append(rest[0] * inverse)
    state(Divides(quotient, dividend, divisor))
    return quotient


def distil(terms: Words, count: int = 3) -> Words:
    """Turns terms in falling order, which may cancel by up to two words, into `count` words that do not."""
    words, rest = [], terms
    for _ in range(count - 1):
        word, *rest = _gather(_gather(rest))
        words.append(word)
    words.append(sum(rest[1:], rest[0]))
    state(MultiplyAdds(words, (), (), terms))
    return words


def round_sum(terms: Words) -> Value:
    """Returns the sum of three or more terms that cancel little, rounded once."""
    first, tail = odd_sum(terms)
    return first + tail


def odd_sum(terms: Words) -> Double:
    """Returns two words that round, in any direction, as the sum of three or more terms that cancel little does.

    All but the leading word are rounded to odd, which keeps them on their side of every midpoint (Boldo, Melquiond).
    """
    first, *rest = _gather(terms)
    *upper, tail = _gather(rest)
    for word in reversed(upper):
        tail = make_odd(two_sum(word, tail))
    return Double(first, tail)


def _gather(terms: Words) -> list[Value]:
    """Returns the same sum exactly: its rounded value, added from the last term up, and then each addition's error."""
    total, errors = terms[-1], []
    for term in reversed(terms[:-1]):
        total, error = two_sum(term, total)
        errors.append(error)
    return [total, *reversed(errors)]
