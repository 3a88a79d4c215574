"""The prover takes pow on rectangles of bases and exponents."""

import itertools
from collections.abc import Iterator, Sequence

from flint import arb

from nolibm._core.formats import Format
from nolibm._math.enclosures.balls import ZERO, two_to
from nolibm._math.enclosures.boxes import Box, Region, UndecidedError
from nolibm._math.enclosures.elementary import exp, log, magnitude
from nolibm._math.enclosures.forms import Form, Span
from nolibm._math.enclosures.layouts import Statement, in_pieces

_WIDTH = 12  # binades of the exponent in one box


def pow(x: Form, y: Form) -> Form:
    def is_whole(z: Form) -> bool:
        known = (whole for form, whole in z.space.wholes if (form - z).size.is_zero())
        if (answer := next(known, None)) is None:
            raise UndecidedError("the true value's sign is not known")
        return answer

    size = exp(y * log(magnitude(x)))
    if y.least >= two_to(54):  # so it is even
        return size
    if x.span[0] < 0 and not is_whole(y):
        raise UndecidedError("the true value is NaN")
    return -size if x.span[0] < 0 and not is_whole(y * 0.5) else size


def _rectangles(fmt: Format) -> Iterator[Box]:
    """An exponent matters between 2**-12 and 2**72."""
    smallest, largest = arb(fmt.smallest), arb(fmt.largest)
    edges = [smallest, *map(two_to, range(-_WIDTH, 73, _WIDTH)), two_to(900), largest]
    bases = list(in_pieces(smallest, largest, fmt))
    for y, x in itertools.product(_with_mirror(list(itertools.pairwise(edges))), _with_mirror(bases)):
        yield Box(Region("pairs", fmt, other=y), *x)


def _with_mirror(spans: Sequence[Span]) -> list[Span]:
    return [(ZERO, ZERO), *spans, *((-high, -low) for low, high in spans)]


STATEMENTS = {"pow": Statement(pow, pairs=_rectangles, leaves_power=True, only_rounded=True)}
