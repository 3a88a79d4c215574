"""Arithmetic on numbers of several words, each about 2**-precision of the one before, for the accurate paths.

Terms are sorted into levels by size. Within a level sums and products are exact, and their errors join the next level;
only the last level rounds. So n levels are good to a small multiple of 2**(-n precision) of the largest operand.
"""

from collections.abc import Sequence
from itertools import zip_longest
from typing import TypeAlias

from nolibm._blocks.doubleword import two_product, two_sum
from nolibm._blocks.narrowing import make_odd
from nolibm._ir import Value

Words: TypeAlias = Sequence[Value]
Levels: TypeAlias = Sequence[Sequence[Value]]


def constant_words(like: Value, words: Sequence[float]) -> Words:
    return [like.const(word) for word in words]


def constant_terms(like: Value, terms: Sequence[Sequence[float]]) -> list[Words]:
    return [constant_words(like, words) for words in terms]


def collect(levels: Levels) -> Words:
    """One word for each level that has terms."""
    words: list[Value] = []
    errors: list[Value] = []
    for depth, level in enumerate(levels, 1):
        if terms := [*level, *errors]:
            total, *errors = [sum(terms[1:], terms[0])] if depth == len(levels) else _gather(terms)
            words.append(total)
    return words


def product_levels(a: Words, b: Words, count: int) -> list[list[Value]]:
    levels: list[list[Value]] = [[] for _ in range(count)]
    for i, x in enumerate(a):
        for j, y in enumerate(b[: max(count - i, 0)]):
            for depth, term in enumerate(two_product(x, y) if i + j + 1 < count else [x * y], i + j):
                levels[depth].append(term)
    return levels


def multiply_add(a: Words, b: Words, c: Words, count: int = 3) -> Words:
    """a * b + c in `count` words."""
    pairs = zip_longest(product_levels(a, b, count), c[:count])
    return collect([level if word is None else [word, *level] for level, word in pairs])


def horner_words(x: Words, coefficients: Sequence[Words]) -> Words:
    """A polynomial. Each step keeps as many words as its coefficient has, so small terms cost little."""
    total = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = multiply_add(x, total, coefficient, len(coefficient))
    return total


def distil(terms: Words, count: int = 3) -> Words:
    """Terms in falling order, which may cancel by up to two words, as `count` words that do not."""
    words = []
    for _ in range(count - 1):
        word, *terms = _gather(_gather(terms))
        words.append(word)
    return [*words, sum(terms[1:], terms[0])]


def round_sum(terms: Words) -> Value:
    """The sum of three or more terms that cancel little, rounded once.

    All but the leading word are rounded to odd, which keeps them on their side of every midpoint (Boldo, Melquiond).
    """
    first, *rest = _gather(terms)
    *upper, tail = _gather(rest)
    for word in reversed(upper):
        tail = make_odd(two_sum(word, tail))
    return first + tail


def _gather(terms: Words) -> list[Value]:
    """The same sum exactly: its rounded value, added from the last term up, and then each addition's error."""
    total, errors = terms[-1], []
    for term in reversed(terms[:-1]):
        total, error = two_sum(term, total)
        errors.append(error)
    return [total, *reversed(errors)]
