"""The prover takes an angle by whole turns."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from flint import arb

from nolibm._math.enclosures.balls import floor, neighbour
from nolibm._math.enclosures.boxes import Box, Region
from nolibm._math.enclosures.elementary import cos, quotient, sin
from nolibm._math.enclosures.layouts import Scope, SlowPath, Statement, from_zero

_STAGE_LIMIT = arb(2**20)  # a first stage has no reduction of huge arguments, and leaves those beyond this


def _turns(scope: Scope, sign: int) -> Iterator[Box]:
    """Lays out Cody and Waite's range by whole turns, and the rest by the claim of its reduction."""
    fmt, quarter = scope.format, arb.pi() / 2
    count = floor((scope.limit if scope.reach > 0 else _STAGE_LIMIT) / (4 * quarter)) - 1
    low, high = sorted((neighbour(scope.limit, fmt, 1) * sign, arb(fmt.largest) * sign))
    for j, side in itertools.product(range(4), (-1, 1)):
        region = Region("Cody-Waite", fmt, "periods", period=4 * quarter, origin=j * quarter, quarters=j)
        if count > 0:
            yield Box(region, *from_zero((quarter / 2).upper() * side), *((1, count) if sign > 0 else (-count, -1)))
        if scope.reach > 0:
            region = replace(region, name="Payne-Hanek", kind="reduced", sizes=(low, high), reach=scope.reach)
            yield Box(region, *from_zero(scope.reach * side))


STATEMENTS = {
    "sin": Statement(sin, _turns),
    "cos": Statement(cos, _turns),
    "tan": Statement(lambda x: quotient(sin(x), cos(x)), _turns, slow=SlowPath(("inverse",))),
}
