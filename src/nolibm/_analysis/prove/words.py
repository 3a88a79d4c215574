"""Multiply-adds on numbers of several words, each taken in one step. They are nearly all of a slow path.

Every node of one is a sum of operands, their products, and rounding errors. Adding up the result's words cancels most
of these, and what is left beside the claimed value is the error. Only the sizes of the operands' words are needed to
bound it, so the forms of the words within are never made.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple, TypeAlias

from flint import arb

from nolibm._analysis.prove.blocks import BlockWalk
from nolibm._analysis.prove.traces import Tracing
from nolibm._analysis.prove.walk import Known
from nolibm._core.ir import Node, Value
from nolibm._core.ir.claims import MultiplyAdds
from nolibm._core.locking import cached_property
from nolibm._math.enclosures.balls import ZERO, two_to
from nolibm._math.enclosures.boxes import UndecidedError
from nolibm._math.enclosures.forms import Form

Atom: TypeAlias = tuple[Literal["term", "product", "rounding", "underflow"], int, int]


class Expansion(NamedTuple):
    claim: MultiplyAdds
    steps: list[tuple[int, str, int, int]]  # in order: each node, what it is, and two nodes that bound it
    residue: list[tuple[Atom, int]]  # the words' sum less the claimed value


class Number(NamedTuple):
    """This is the sum of some words, and the size of each before that sum's scale."""

    total: Form
    sizes: list[arb]


def expand(trace: Tracing, claim: MultiplyAdds) -> Expansion | None:
    """Returns None unless the words are made from the operands by sums, products and their exact errors alone."""
    left, right, terms = ([word.id for word in words] for words in claim[1:])
    products = {frozenset(pair): pair for pair in itertools.product(left, right)}
    steps: list[tuple[int, str, int, int]] = []

    @cache
    def atoms(i: int) -> tuple[tuple[Atom, int], ...]:
        node, low = trace.nodes[i], trace.low_words.get(i)
        if i in terms:
            return ((("term", i, i), 1),)
        if low and low.kind != "ordered sum" and (high := low.operands[2]) not in terms:
            atoms(high)
            steps.append((i, "low", high, high))
            return (("rounding", high, high), -1), (("underflow", high, high), low.kind == "product")
        if node.op == "mul":
            pair = products[frozenset(node.args)]
            steps.append((i, "mul", *pair))
            return (("product", *pair), 1), (("rounding", i, i), 1)
        if node.op != "add":
            raise KeyError(i)
        found = *atoms(node.args[0]), *atoms(node.args[1]), (("rounding", i, i), 1)
        steps.append((i, "add", node.args[0], node.args[1]))
        return found

    residue: Counter[Atom] = Counter()
    try:
        for atom, count in itertools.chain.from_iterable(atoms(word.id) for word in claim.words):
            residue[atom] += count
    except KeyError:
        return None
    residue.subtract(("term", i, i) for i in terms)
    residue.subtract(("product", *products[frozenset(pair)]) for pair in itertools.product(left, right))
    is_new = {word.id for word in claim.words}.isdisjoint([*left, *right, *terms])
    return Expansion(claim, steps, [(atom, abs(n)) for atom, n in residue.items() if n]) if is_new else None


@lru_cache(maxsize=1)
def _expansions(trace: Tracing) -> dict[int, Expansion]:
    """Maps each word to its multiply-add. A product of two floats is as quickly walked, and stays exact."""
    claims = (claim for claim in trace.claims_of(MultiplyAdds) if len(claim.left) + len(claim.right) > 2 or claim.terms)
    found = filter(None, (expand(trace, claim) for claim in claims if "fma" in trace.ops))
    return {word.id: expansion for expansion in found for word in expansion.claim.words}


class WordsWalk(BlockWalk):
    @cached_property
    def numbers(self) -> dict[tuple[int, ...], Number]:
        return {}

    def _evaluate(self, i: int, node: Node) -> Known:
        if i in self.summaries or not (expansion := _expansions(self.trace).get(i)):
            return super()._evaluate(i, node)
        total, sizes = self._number(expansion.claim.words)
        self._assign_words(total, expansion.claim.words, sizes[1:])
        return self.values[i]

    def _number(self, words: Sequence[Value]) -> Number:
        if (key := tuple(word.id for word in words)) not in self.numbers:
            expansion = _expansions(self.trace).get(key[0]) if key and key[0] not in self.summaries else None
            if expansion and key == tuple(word.id for word in expansion.claim.words):
                self.numbers[key] = self._multiply_add(expansion)
            else:
                forms = [self.known(self.finite(i)) for i in key]
                total = sum(forms[1:], forms[0]) if forms else self.space.constant(0)
                self.numbers[key] = Number(total, [form.size * self._most(form.scale - total.scale) for form in forms])
        return self.numbers[key]

    def _most(self, scale: int) -> arb:
        return two_to(self.space.exponents(scale)[1])

    def _multiply_add(self, expansion: Expansion) -> Number:
        claim, fmt = expansion.claim, self.trace.format
        left, right, terms = map(self._number, claim[1:])
        product = left.total * right.total
        if terms.total.size.is_zero():
            total = product
        else:  # were a tiny product's scale kept beside a tinier term, it would grow with each of Horner's steps
            total = (product.at_scale(terms.total.scale) if product.is_tiny else product) + terms.total
        unit, underflow = two_to(-fmt.precision), self._most(-total.scale) * two_to(fmt.emin - fmt.precision)
        lefts, rights, sizes = (
            {word.id: size * self._most(scale) for word, size in zip(words, number.sizes, strict=True)}
            for words, number, scale in (
                (claim.left, left, product.scale - total.scale),
                (claim.right, right, 0),
                (claim.terms, terms, terms.total.scale - total.scale),
            )
        )
        errors: dict[int, arb] = {}
        for i, kind, a, b in expansion.steps:
            if kind == "low":
                sizes[i] = errors[a] + min(underflow, errors[a])
                continue
            exact = (sizes[a] + sizes[b] if kind == "add" else lefts[a] * rights[b]).upper()
            errors[i] = exact * unit if kind == "add" else max(exact * unit, min(exact, underflow))
            sizes[i] = exact + errors[i]
        if not sum(sizes.values(), ZERO) * self._most(total.scale) < fmt.largest / 4:
            raise UndecidedError("a value may overflow")
        error = ZERO
        for (kind, a, b), count in expansion.residue:
            if kind == "product":
                error += count * lefts[a] * rights[b]
            else:
                error += count * (
                    sizes[a] if kind == "term" else errors[a] if kind == "rounding" else min(underflow, errors[a])
                )
        error = error.upper()
        total = total.widened(error, ((total.span[0] - error).lower(), (total.span[1] + error).upper()))
        later = [sizes[word.id].upper() for word in claim.words[1:]]
        return Number(total, [min(sizes[claim.words[0].id].upper(), sum(later, total.size).upper()), *later])
