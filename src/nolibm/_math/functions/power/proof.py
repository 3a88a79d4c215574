"""The prover takes pow on rectangles of bases and exponents."""

import itertools
from collections.abc import Iterator, Sequence

from flint import arb

from nolibm._core.formats import Format
from nolibm._math.enclosures.balls import ONE, ZERO, neighbour, to_float, two_to
from nolibm._math.enclosures.boxes import Box, Region
from nolibm._math.enclosures.elementary import (
    BeyondError,
    Exponential,
    UndefinedError,
    exp,
    is_negative,
    is_whole,
    log,
    magnitude,
    wholeness,
)
from nolibm._math.enclosures.forms import Form, Span
from nolibm._math.enclosures.layouts import Scope, SlowPath, Statement, in_pieces

_WIDTH = 12  # binades of the exponent in one box
_REACH = 770  # of |y log x|, a little beyond where the ordinary kernel answers


def _sign(x: Form, y: Form) -> int:
    if not is_negative(x) or y.least >= two_to(54) or wholeness(y * 0.5):  # y is even
        return 1
    if not is_whole(y) and not x.size.is_zero():
        raise UndefinedError
    return -1 if is_whole(y) and not is_whole(y * 0.5) else 1


def _exponential(x: Form, y: Form) -> Exponential:
    return Exponential(y * log(magnitude(x)), _sign(x, y))


def pow(x: Form, y: Form) -> Form:
    if y.size.is_zero():
        return x.space.constant(1)
    if x.size.is_zero():
        if is_negative(y):
            raise BeyondError(_sign(x, y))
        return x
    exponent, sign, _ = _exponential(x, y)
    try:
        return exp(exponent) * sign
    except BeyondError:
        raise BeyondError(sign) from None


def _rectangles(scope: Scope) -> Iterator[Box]:
    """An exponent matters between 2**-12 and 2**72. The ordinary kernel leaves its usual path at 2**65."""
    if scope.unscaled:
        yield from _by_reach(scope.format)
        return
    fmt = scope.format
    smallest, largest = arb(fmt.smallest), arb(fmt.largest)
    edges = [smallest, *map(two_to, range(-_WIDTH, 73, _WIDTH)), two_to(900), largest]
    exponents = list(itertools.pairwise(edges))
    if scope.ordinary:
        exponents[-3:] = [(exponents[-3][0], neighbour(two_to(65), fmt, -1)), (two_to(65), largest)]
    bases = list(in_pieces(smallest, largest, fmt))
    for y, x in itertools.product(_with_mirror(exponents), _with_mirror(bases)):
        yield Box(Region("pairs", fmt, other=y), *x)


def _by_reach(fmt: Format) -> Iterator[Box]:
    """In each run of bases |log x| grows by half, so one span holds every y for which a slow path is taken."""
    smallest, largest, huge = arb(fmt.smallest), arb(fmt.largest), two_to(900)
    runs = [((ZERO, ZERO), ONE), ((ONE, ONE), ONE)]
    for side, limit in ((-1, smallest), (1, largest)):
        end = ONE
        while end != limit:
            start = neighbour(end, fmt, side)
            ends = (start * start.sqrt()).mid(), start * two_to(100 * side), limit
            end = to_float(min(ends) if side > 0 else max(ends), fmt, -side)
            runs.append(((min(start, end), max(start, end)), to_float((_REACH / abs(start.log())).mid(), fmt)))
    for bases, most in runs:
        exponents = _with_mirror([(smallest, two_to(-1)), (two_to(-1), most), (most, huge), (huge, largest)])
        for y, x in itertools.product(exponents, _with_mirror([bases])[1:]):
            yield Box(Region("pairs", fmt, other=y), *x)


def _with_mirror(spans: Sequence[Span]) -> list[Span]:
    return [(ZERO, ZERO), *spans, *((-high, -low) for low, high in spans)]


STATEMENTS = {
    "pow": Statement(
        pow, pairs=_rectangles, leaves_power=True, exponential=_exponential, slow=SlowPath(("exp",), lost_bits=6)
    )
}
