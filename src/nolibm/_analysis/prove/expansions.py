"""The nodes of one operation on numbers of several words, each written as a sum of atoms.

An atom is an operand's word, a product of two words, or the error of one node. In the sum of the result's words most
atoms cancel, and those that are left beside the claimed value are the operation's error. This module finds them once
from the graph, and `words.py` bounds them in each box.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from nolibm._analysis.prove.traces import Tracing
from nolibm._core.ir.claims import Divides, MultiplyAdds

Atom: TypeAlias = tuple[Literal["term", "product", "rounding", "underflow", "slip"], int, int]
"""A slip is what a word of a quotient or root, times the leading divisor, misses of the number that it came from."""
Sum: TypeAlias = dict[Atom, float]


class Step(NamedTuple):
    """This is a node that brings in a new atom. Lists of atoms bound sizes, so an atom may repeat in one."""

    kind: Literal["add", "mul", "fma", "root", "quotient", "product"]
    node: int
    atoms: list[Atom]  # of its exact result, or of the number whose root or quotient it is
    others: list[Atom] | None = None  # of that result less the claimed value
    operands: tuple[list[Atom], ...] = ()  # of an addition
    factor: int = 0  # the other node of a product
    has_coarse_operand: bool = False  # whether an addition takes the sum of the first term and some float


class Expansion(NamedTuple):
    claim: MultiplyAdds | Divides
    steps: list[Step]  # each after those that it needs
    words: list[list[Atom]]  # of each word of a multiply-add
    residue: list[Atom]  # the words' sum less the claimed value; or that sum times the divisor, less the dividend


@lru_cache(maxsize=1)
def expansions(trace: Tracing) -> dict[int, Expansion]:
    """Maps each word to its operation. A product of two floats is as quickly walked, and stays exact."""
    sums = (c for c in trace.claims_of(MultiplyAdds) if len(c.left) + len(c.right) > 2 or c.terms)
    claims: list[MultiplyAdds | Divides] = [*sums, *trace.claims_of(Divides)]
    live = [c for c in claims if trace.uses[c.words[0].id] and "fma" in trace.ops]
    found = filter(None, (_Expander(trace, claim).expansion() for claim in live))
    return {word.id: expansion for expansion in found for word in expansion.claim.words}


def _added(parts: Iterable[Sum], factor: float = 1) -> Sum:
    total: Sum = defaultdict(float)
    for atom, count in itertools.chain.from_iterable(part.items() for part in parts):
        total[atom] += count * factor
    return {atom: count for atom, count in total.items() if count}


def _listed(total: Sum) -> list[Atom]:
    return [atom for atom, count in total.items() for _ in range(math.ceil(abs(count)))]


class _Expander:
    def __init__(self, trace: Tracing, claim: MultiplyAdds | Divides) -> None:
        self.trace, self.claim, self.divides = trace, claim, isinstance(claim, Divides)
        operands = (claim.words, claim.divisor, claim.dividend) if isinstance(claim, Divides) else claim[1:]
        self.left, self.right, self.terms = ([word.id for word in words] for words in operands)
        self.pairs = {frozenset(pair): pair for pair in itertools.product(self.left, self.right)}
        self.steps: list[Step] = []
        self.sums: dict[int, Sum] = {i: {("term", i, i): 1} for i in self.terms}
        self.products: dict[tuple[int, int], Sum] = {}
        self.cancelled: dict[frozenset[int], Sum] = {}  # each word of a quotient or root, times the leading divisor
        self.claimed: Sum | None = None

    def expansion(self) -> Expansion | None:
        """Returns None unless the words are new, and are made from the operands by the steps below alone."""
        words = [word.id for word in self.claim.words]
        operands = [*self.terms, *(self.right if self.right != words else ()), *(() if self.divides else self.left)]
        if not set(words).isdisjoint(operands) or len(set(words)) < len(words):
            return None
        try:
            for word in words if self.divides else ():
                self._solve(word)
            product = _added(itertools.starmap(self._product, itertools.product(self.left, self.right)))
            terms = _added(self.sums[i] for i in self.terms)
            if self.divides:
                return Expansion(self.claim, self.steps, [], _listed(_added([product, _added([terms], -1)])))
            self.claimed = _added([product, terms], -1)
            sums = list(map(self._sum, words))
        except KeyError:
            return None
        return Expansion(self.claim, self.steps, list(map(_listed, sums)), _listed(_added([*sums, self.claimed])))

    def _solve(self, word: int) -> None:
        """A word is the root of the first term, or a sum times the reciprocal of the leading divisor or of twice it."""
        nodes, node, lead = self.trace.nodes, self.trace.nodes[word], self.right[0]
        slip: Sum = {("slip", word, word): 1}
        if word == lead:
            if node[:3:2] != ("sqrt", (self.terms[0],)):
                raise KeyError(word)
            self.steps.append(Step("root", word, _listed(source := self.sums[self.terms[0]])))
            self.cancelled[frozenset([word])] = _added([source, slip])
            return
        if node.op != "mul" or (inverse := nodes[node.args[1]]).op != "div":
            raise KeyError(word)
        (one, divisor), times = inverse.args, 2 if lead == self.left[0] else 1
        is_lead = nodes[divisor][:3:2] == ("add", (lead, lead)) if times == 2 else divisor == lead
        if not is_lead or (nodes[one].op, nodes[one].bits) != ("const", self.trace.format.encode(1.0)):
            raise KeyError(word)
        source = self._sum(node.args[0])
        self.steps.append(Step("quotient", word, _listed(source)))
        self.cancelled[frozenset([word, lead])] = _added([source, slip], 1 / times)

    def _product(self, a: int, b: int) -> Sum:
        """Returns the exact product of two words, of which one may be negated."""
        nodes = self.trace.nodes
        if frozenset((a, b)) not in self.pairs and "neg" in (nodes[a].op, nodes[b].op):
            a, b = (nodes[a].args[0], b) if nodes[a].op == "neg" else (a, nodes[b].args[0])
            return _added([self._product(a, b)], -1)
        if (pair := self.pairs[key := frozenset((a, b))]) not in self.products:
            if key not in self.cancelled:
                self.steps.append(Step("product", pair[0], [], factor=pair[1]))
            self.products[pair] = self.cancelled.get(key, {("product", *pair): 1})
        return self.products[pair]

    def _sum(self, i: int) -> Sum:
        if i not in self.sums:
            self.sums[i] = self._expand(i)
        return self.sums[i]

    def _expand(self, i: int) -> Sum:
        node, low = self.trace.nodes[i], self.trace.low_words.get(i)
        if low and low.kind != "ordered sum" and (high := low.operands[2]) not in self.terms:
            self._sum(high)
            lost: Sum = {("rounding", high, high): -1}
            return lost | {("underflow", high, high): 1} if low.kind == "product" else lost
        kind: Literal["add", "mul", "fma"]
        match node.op:
            case "add":
                kind, parts = "add", list(map(self._sum, node.args))
            case "mul":
                kind, parts = "mul", [self._product(*node.args)]
            case "fma":
                kind, parts = "fma", [self._product(*node.args[:2]), self._sum(node.args[2])]
            case _:
                raise KeyError(i)
        exact = _added(parts)
        others = None if self.claimed is None or kind == "mul" else _listed(_added([exact, self.claimed]))
        step = Step(kind, i, _listed(exact), others)
        if kind == "add":
            sums = (self.trace.nodes[arg].args for arg in node.args if self.trace.nodes[arg].op == "add")
            is_coarse = self.divides and any(self.terms[0] in args for args in sums)
            step = step._replace(operands=tuple(map(_listed, parts)), has_coarse_operand=is_coarse)
        self.steps.append(step)
        return _added([exact, {("rounding", i, i): 1}])
