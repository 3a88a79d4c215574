"""A slow path that depends on the quotient of its two arguments, and takes each apart into a mantissa and an exponent.

A box holds the quotient of the mantissas, and bounds on the difference of the exponents.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from flint import arb

from nolibm._analysis.prove.blocks import BlockWalk
from nolibm._analysis.prove.cases import ProofError
from nolibm._analysis.prove.goals import Goal
from nolibm._analysis.prove.integers import Integer
from nolibm._analysis.prove.traces import Tracing
from nolibm._core.formats import Format
from nolibm._core.ir.claims import Unpacks
from nolibm._math.enclosures.balls import ZERO, floor, two_to
from nolibm._math.enclosures.boxes import Box
from nolibm._math.enclosures.elementary import magnitude
from nolibm._math.enclosures.forms import Form, Truncation
from nolibm._math.enclosures.layouts import Scope

_GAP = "gap"  # the key of the bounds on the first exponent less the second


@dataclass
class UnpackGoal(Goal):
    """This goal shows that a positive float is exactly its mantissa, from 1/2 to 1, times 2 to its exponent."""

    claim: Unpacks = field(kw_only=True)
    name, angle, blocks, truncation = "mantissa", None, (), Truncation(degree=2, small_degree=2, bits=100, symbols=2)

    @property
    def roots(self) -> list[int]:
        return [self.claim.mantissa.id, self.claim.exponent.id]

    @property
    def scope(self) -> Scope:
        fmt = self.trace.format
        return Scope(fmt, domain=(fmt.smallest, fmt.largest))

    def find(self, walk: BlockWalk, x: Sequence[Form]) -> None:
        claim, fmt = self.claim, self.trace.format
        walk.inputs = []
        walk.assign(claim.x, x[0])
        mantissa, exponent = walk.finite(claim.mantissa.id).form, walk.integer(claim.exponent.id)
        n = walk.true_value(exponent, signed=True)
        is_known = not (n.form or n.pattern) and max(map(abs, walk.extent(n))) <= _reach(fmt)
        is_exact = is_known and ((mantissa * two_to(n.start)).times_power(n.slope) - x[0]).size.is_zero()
        if not (is_exact and 0.5 <= mantissa.bounds[0] <= mantissa.bounds[1] <= 1):
            raise walk.undecided("the claim on a mantissa and an exponent is not met")


def _reach(fmt: Format) -> int:
    """Returns a bound on the size of an exponent."""
    return fmt.precision - fmt.emin


def claims(trace: Tracing, roots: Sequence[int]) -> list[Unpacks]:
    """Returns the claim on the size of each argument, in order."""
    needed, nodes = trace.ancestors(roots), trace.nodes
    of_sizes = (c for c in trace.claims_of(Unpacks) if c.mantissa.id in needed and nodes[c.x.id].op == "abs")
    found = {nodes[claim.x.id].args[0]: claim for claim in of_sizes}
    if found.keys() != set(trace.inputs):
        raise ProofError("the proof fails at the slow path: it does not take the size of each argument apart")
    return [found[i] for i in trace.inputs]


def boxes(rectangle: Box) -> list[Box]:
    """Returns boxes for the whole quadrant, unless the rectangle lies on an axis.

    The mantissa with the greater exponent is 2**m, so that the smaller number over the larger is linear in t.
    """
    assert rectangle.region.other
    sides = (rectangle.low, rectangle.high), rectangle.region.other
    if any(low <= 0 <= high for low, high in sides):
        return [rectangle]
    first, second = (1 if low > 0 else -1 for low, _ in sides)
    region, most = (
        replace(rectangle.region, kind="ratios", other=None, signs=(first, second)),
        _reach(rectangle.region.format) * 2,
    )
    return [
        Box(replace(region, larger=larger), two_to(-1), arb(2), -1, 0, {_GAP: (arb(low), arb(high))})
        for larger, (low, high) in enumerate([(1, most), (-most, 0)])
    ]


def halves(box: Box) -> list[Box]:
    """Cuts the bounds on the difference of the exponents, if it has several values."""
    low, high = box.known.get(_GAP, (ZERO, ZERO))
    middle = arb(floor((low + high) / 2))
    spans = [(low, middle), (middle + 1, high)] if low < high else []
    return [part for span in spans for part in box.child(box.low, box.high, {_GAP: span})]


def assume(walk: BlockWalk, unpacked: Sequence[Unpacks]) -> list[Form]:
    """Gives the mantissas and exponents their values. Returns two numbers with the arguments' signs and quotient."""
    space, fmt, (low, high) = walk.space, walk.trace.format, walk.box.known[_GAP]
    first, second = signed = walk.inputs
    walk.inputs = [
        space.between(arb(fmt.smallest), arb(fmt.largest), space.symbol()) * sign for sign in walk.box.region.signs
    ]
    common = space.between(arb(-_reach(fmt)), arb(_reach(fmt)), space.symbol())
    exponents = common + space.between(low, high, space.symbol()), common
    for claim, mantissa, exponent in zip(unpacked, signed, exponents, strict=True):
        walk.assign(claim.mantissa, magnitude(mantissa))
        walk.values[claim.exponent.id] = Integer(claim.exponent.type, 0, form=exponent)
    least, most = sorted(two_to(-abs(floor(end))) for end in (low, high))
    power = space.between(least, most)
    return [first * power, second] if high <= 0 else [first, second * power]
