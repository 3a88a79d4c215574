"""Where one box's bound comes from, step by step."""

from __future__ import annotations

from typing import NamedTuple

from flint import arb, arb_poly

from nolibm._prove.balls import ZERO, upward
from nolibm._prove.blocks import BlockWalk
from nolibm._prove.boxes import Box
from nolibm._prove.forms import Form, Span
from nolibm._prove.goals import Goal


class RoundingTerm(NamedTuple):
    """An exact result within `span`, whose rounding error adds at most `weight` times itself to the bound."""

    step: str
    span: Span
    error: arb
    weight: arb


class Budget(NamedTuple):
    roundings: list[RoundingTerm]  # the largest first
    approximation: float  # what is left without roundings: of the polynomials, tables and constants
    others: float  # products of errors, claims that are proved apart, and what the forms drop
    last: float

    @property
    def lines(self) -> list[tuple[str, float]]:
        steps = [(term.step, upward(term.error * term.weight)) for term in self.roundings]
        rest = [("approximation", self.approximation), ("all else", self.others)]
        return [("the last rounding", self.last)] * bool(self.last) + steps + rest


class _Itemised(BlockWalk):
    """Every rounding has a symbol of its own."""

    items: dict[tuple[int, ...], tuple[int, Span, arb]]

    def blur(self, z: Form, error: arb, span: Span, node: int) -> Form:
        symbol = self.space.symbol()
        self.__dict__.setdefault("items", {})[symbol] = node, z.span, error
        return Form(self.space, z.poly, z.terms | {symbol: arb_poly([error])}, z.noise, z.scale, span)


def budget_of(goal: Goal, box: Box) -> Budget:
    walk, x = goal.start(box, type("Itemised", (_Itemised, goal.walk), {}) if goal.walk is not BlockWalk else _Itemised)
    if not (finding := goal.find(walk, x)):
        return Budget([], 0.0, 0.0, 0.0)
    error, items = finding.error, getattr(walk, "items", {})
    roundings = [
        RoundingTerm(goal.trace.step(node), span, size, (error.sizes[symbol] / size / finding.unit).upper())
        for symbol, (node, span, size) in items.items()
        if symbol in error.sizes and size > 0
    ]
    others = sum((size for symbol, size in error.sizes.items() if symbol not in items), error.noise)
    approximation = Form(walk.space, error.poly, {}).size
    roundings.sort(key=lambda term: -float(term.error * term.weight))
    return Budget(roundings, upward(approximation / finding.unit), upward(others / finding.unit), finding.last)
