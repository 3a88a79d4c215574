"""Where one box's bound comes from, step by step."""

from __future__ import annotations

from typing import NamedTuple

from flint import arb, arb_poly

from nolibm._analysis.prove.cases import EmptyBoxError
from nolibm._analysis.prove.goals import Goal
from nolibm._core.formats import Format
from nolibm._math.enclosures.balls import upward
from nolibm._math.enclosures.boxes import Box, UndecidedError
from nolibm._math.enclosures.forms import Form, Span


class RoundingTerm(NamedTuple):
    """This is an exact result within `span`, whose rounding error adds at most `weight` times itself to the bound."""

    step: str
    precision: int
    span: Span
    error: arb
    weight: arb


class Breakdown(NamedTuple):
    roundings: list[RoundingTerm]  # the largest first
    approximation: float  # what is left without roundings: of the polynomials, tables and constants
    others: float  # products of errors, claims that are proved apart, and what the forms drop
    last: float
    last_step: str = ""

    @property
    def rest(self) -> float:
        return upward(arb(self.approximation) + self.others + self.last)

    @property
    def total(self) -> float:
        return upward(sum((term.error * term.weight for term in self.roundings), arb(self.rest)))

    @property
    def lines(self) -> list[tuple[str, float]]:
        steps = [(term.step, upward(term.error * term.weight)) for term in self.roundings]
        rest = [("approximation", self.approximation), ("claims proved above, and products of errors", self.others)]
        return [(self.last_step, self.last), *steps, *rest] if self.last else steps + rest


def budget_of(goal: Goal, box: Box) -> Breakdown:
    """The box is walked again, and every rounding gets a symbol of its own."""
    items: dict[tuple[int, ...], tuple[int, Span, arb]] = {}
    walk, x = goal.start(box)

    def add_rounding(z: Form, error: arb, span: Span, node: int) -> Form:
        items[symbol := walk.space.symbol()] = node, z.span, error
        return Form(walk.space, z.poly, z.terms | {symbol: arb_poly([error])}, z.noise, z.scale, span)

    walk.add_rounding = add_rounding
    try:
        finding = goal.find(walk, x)
    except (EmptyBoxError, UndecidedError):  # its enclosures differ a little
        items.clear()
        finding = goal.find(*goal.start(box))
    if not finding:
        return Breakdown([], 0.0, 0.0, 0.0)
    error, unit, roundings = finding.error, finding.unit, []
    for symbol, (node, span, size) in items.items():
        fmt = goal.trace.nodes[node].type
        if symbol in error.sizes and size > 0 and isinstance(fmt, Format):
            weight = (error.sizes[symbol] / size / unit).upper()
            roundings.append(RoundingTerm(goal.trace.step(node), fmt.precision, span, size, weight))
    others = sum((size for symbol, size in error.sizes.items() if symbol not in items), error.noise)
    approximation = Form(error.space, error.poly, {}).bounded_piecewise().size
    roundings.sort(key=lambda term: -float(term.error * term.weight))
    return Breakdown(roundings, upward(approximation / unit), upward(others / unit), finding.last, finding.last_step)
