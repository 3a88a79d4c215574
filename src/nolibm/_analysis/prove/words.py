"""Sums, products, quotients and roots in several words, each in one step. They are nearly all of a slow path.

Only the sizes of the operands' words are needed to bound the atoms that `expansions.py` leaves as an operation's
error, so the forms of the words within are never made.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from flint import arb

from nolibm._analysis.prove.blocks import BlockWalk
from nolibm._analysis.prove.expansions import Atom, Expansion, expansions
from nolibm._analysis.prove.walk import Known
from nolibm._core.ir import Node, Value
from nolibm._core.ir.claims import Divides, MultiplyAdds
from nolibm._core.locking import cached_property
from nolibm._math.enclosures.balls import ZERO, two_to
from nolibm._math.enclosures.boxes import UndecidedError
from nolibm._math.enclosures.forms import Form


class Number(NamedTuple):
    """This is the sum of some words, and the size of each before that sum's scale."""

    total: Form
    sizes: list[arb]

    @property
    def least_lead(self) -> arb:
        """Returns a lower bound on the size of the first word."""
        return (self.total.least - sum(self.sizes[1:], ZERO)).lower()


class _Sizes(NamedTuple):
    """These are bounds by atom or by node. The product of a left and a right factor has the scale of the atoms."""

    atoms: dict[Atom, arb]
    left: dict[int, arb]
    right: dict[int, arb]
    least_term: arb = ZERO  # a lower bound on the first term

    def of(self, atoms: Sequence[Atom]) -> arb:
        return sum(map(self.atoms.__getitem__, atoms), ZERO).upper()


class WordsWalk(BlockWalk):
    @cached_property
    def numbers(self) -> dict[int, Number]:
        """Maps the identity of each expansion that has been taken to its result."""
        return {}

    @cached_property
    def _begun(self) -> set[int]:
        return set()

    def _evaluate(self, i: int, node: Node) -> Known:
        if node.op in ("min", "max") and (larger := self._larger_pattern(*node.args)) is not None:
            return self[node.args[larger if node.op == "max" else 1 - larger]]
        if not (expansion := self._expansion(i)):
            return super()._evaluate(i, node)
        total, sizes = self._result(expansion)
        self._assign_words(total, expansion.claim.words, sizes[1:])
        return self.values[i]

    def _larger_pattern(self, *patterns: int) -> int | None:
        """Where the box knows the larger argument, it knows the order of the patterns of the arguments' sizes."""
        nodes, region = self.trace.nodes, self.box.region
        sizes = [nodes[nodes[i].args[0]] for i in patterns if nodes[i].op == "bitcast"]
        arguments = [nodes[size.args[0]] for size in sizes if size.op == "abs"]
        positions = [node.position for node in arguments if node.op == "input"]
        is_ordered = region.kind == "octaves" and region.other and sorted(positions) == [0, 1]
        return positions.index(region.larger) if is_ordered else None

    def _expansion(self, word: int) -> Expansion | None:
        """Two operations may share a word, and one may need it for its own operands. That word is walked plainly."""
        expansion = None if word in self.summaries or word in self.given else expansions(self.trace).get(word)
        return None if id(expansion) in self._begun and id(expansion) not in self.numbers else expansion

    def _result(self, expansion: Expansion) -> Number:
        if (key := id(expansion)) not in self.numbers:
            self._begun.add(key)
            if isinstance(claim := expansion.claim, Divides):
                self.numbers[key] = self._divide(expansion, claim)
            else:
                self.numbers[key] = self._multiply_add(expansion, claim)
        return self.numbers[key]

    def _parts(self, words: Sequence[Value]) -> Iterator[Number]:
        """Yields the words as numbers. Those that are the whole result of one operation stay together."""
        ids = [word.id for word in words]
        while ids:
            expansion = self._expansion(ids[0])
            if expansion and [word.id for word in expansion.claim.words] == ids[: len(expansion.claim.words)]:
                number = self._result(expansion)
            else:
                form = self.known(self.finite(ids[0]))
                number = Number(form, [form.size])
            yield number
            ids = ids[len(number.sizes) :]

    def _number(self, words: Sequence[Value]) -> Number:
        parts = list(self._parts(words))
        forms = [part.total for part in parts if not part.total.size.is_zero()] or [self.space.constant(0)]
        total = sum(forms[1:], forms[0])
        return Number(total, [size for part in parts for size in self._at_scale(part, total.scale)])

    def _at_scale(self, number: Number, scale: int) -> list[arb]:
        factor = self._most(number.total.scale - scale)
        return [size * factor for size in number.sizes]

    def _most(self, scale: int) -> arb:
        return two_to(self.space.exponents(scale)[1])

    def _multiply_add(self, expansion: Expansion, claim: MultiplyAdds) -> Number:
        left, right, terms = map(self._number, claim[1:])
        product = left.total * right.total
        if terms.total.size.is_zero() or product.size.is_zero():
            total = product if terms.total.size.is_zero() else terms.total
        else:  # were a tiny product's scale kept beside a tinier term, it would grow with each of Horner's steps
            total = (product.at_scale(terms.total.scale) if product.is_tiny else product) + terms.total
        sizes = _Sizes(
            {("term", i, i): size for i, size in _by_id(claim.terms, self._at_scale(terms, total.scale)).items()},
            _by_id(claim.left, self._at_scale(left, total.scale - right.total.scale)),
            _by_id(claim.right, right.sizes),
        )
        error = self._bound_atoms(expansion, sizes, total)
        first, *later = map(sizes.of, expansion.words)
        total = _widened(total, error)
        return Number(total, [min(first, sum(later, total.size).upper()), *later])

    def _divide(self, expansion: Expansion, claim: Divides) -> Number:
        """The residue over the divisor is the error of a quotient, and over the sum of the two roots that of a root."""
        top, fmt, is_root = self._number(claim.dividend), self.trace.format, claim.is_root
        unit, left = two_to(-fmt.precision), dict[int, arb]()
        if is_root:
            if not (top.total.span[0] > 0 and top.least_lead > 0) or top.total.scale % 2:
                raise UndecidedError("the square of a root may not be positive")
            total, scale, right = self.named("root", top.total), top.total.scale // 2, left
            least, most = top.least_lead.sqrt() * (1 - unit), top.sizes[0].sqrt() * (1 + unit)
        else:
            bottom = self._number(claim.divisor)
            if not (least := bottom.least_lead) > 0:
                raise UndecidedError("a divisor may be 0")
            total, scale = top.total * self.named("inverse", bottom.total), bottom.total.scale
            right, most = _by_id(claim.divisor, bottom.sizes), bottom.sizes[0]
        if not 4 * fmt.smallest_normal < least / self._most(-scale) <= most * self._most(scale) < fmt.largest / 16:
            raise self.undecided("a reciprocal may not be normal")
        underflow = self._most(-total.scale) * two_to(fmt.emin - fmt.precision)

        def solve(word: int, source: arb, is_lead_of_root: bool) -> None:
            """A word has two roundings, or the square of a root has one twice."""
            slip = source * (2 * unit + unit * unit)
            sizes.atoms["slip", word, word] = slip if is_lead_of_root else slip + min(source, 2 * most * underflow)
            quotient = (source * (1 + unit) / least).upper()
            left[word] = most if is_lead_of_root else quotient + max(quotient * unit, min(quotient, underflow))

        terms: dict[Atom, arb] = {("term", i, i): size for i, size in _by_id(claim.dividend, top.sizes).items()}
        sizes = _Sizes(terms, left, right, top.least_lead)
        residue = self._bound_atoms(expansion, sizes, top.total, solve)
        words = [left[word.id].upper() for word in claim.words]
        if not sum(words, ZERO) * self._most(total.scale) < fmt.largest / 4 or (is_root and not sum(words[1:]) < least):
            raise self.undecided("a quotient may overflow")
        return Number(_widened(total, residue / (top.total.least.sqrt() if is_root else bottom.total.least)), words)

    def _bound_atoms(
        self, expansion: Expansion, sizes: _Sizes, total: Form, solve: Callable[[int, arb, bool], None] | None = None
    ) -> arb:
        """Bounds each atom before the scale of the total, and returns the bound of the residue."""
        fmt, atoms, largest = self.trace.format, sizes.atoms, ZERO
        unit, underflow = two_to(-fmt.precision), self._most(-total.scale) * two_to(fmt.emin - fmt.precision)
        for step in expansion.steps:
            i, exact = step.node, sizes.of(step.atoms)
            if step.kind == "product":
                atoms["product", i, step.factor] = sizes.left[i] * sizes.right[step.factor]
            elif step.kind in ("root", "quotient"):
                assert solve
                solve(i, exact, step.kind == "root")
            elif step.kind == "add":  # the nearest float is no farther than an operand
                if step.others is not None and exact > total.size:
                    exact = min(exact, (total.size + sizes.of(step.others)).upper())
                # A sum with the first term is 0 or at least unit / 2 of it, so it may cancel exactly (Sterbenz).
                is_exact = step.has_coarse_operand and exact < sizes.least_term * unit / 4
                atoms["rounding", i, i] = ZERO if is_exact else min(exact * unit, *map(sizes.of, step.operands))
            else:
                atoms["rounding", i, i] = error = max(exact * unit, min(exact, underflow))
                atoms["underflow", i, i] = min(error, underflow)
            largest = max(largest, exact)
        if not max(largest, *(size.upper() for size in atoms.values())) * self._most(total.scale) < fmt.largest / 4:
            raise self.undecided("a value may overflow")
        return sizes.of(expansion.residue)


def _by_id(words: Sequence[Value], sizes: Sequence[arb]) -> dict[int, arb]:
    return {word.id: size for word, size in zip(words, sizes, strict=True)}


def _widened(total: Form, error: arb) -> Form:
    return total.widened(error.upper(), ((total.span[0] - error).lower(), (total.span[1] + error).upper()))
