"""The shapes that a fit can take: f(x) = factor(x) * p(a - centre), where a is x, |x| or x**2.

The factor holds the function's zeros, and p and the centre are those of the piece in which a lies.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Literal, NamedTuple

import gmpy2
from gmpy2 import mpfr

from nolibm._analysis.fit.survey import Survey
from nolibm._core.formats import Format
from nolibm._core.ir import Operand, OpSet, Value, lookup
from nolibm._math.blocks.bits import round_to_step
from nolibm._math.blocks.polynomial import horner
from nolibm._math.constants.minimax import Real

MAX_PIECES = 256

_OVERLAP = 2.0**-12  # of a piece; the index of 256 pieces is out by at most 3 * 256 * 2**-24
_REGISTER_BITS = 256


class Partition(NamedTuple):
    """A partition has pieces, each as (low, high, centre).

    `locate` gives their indices, from `first` up, in `cost` operations.
    """

    pieces: Sequence[tuple[Real, Real, float]]
    locate: Callable[[Value], Value] | None = None
    first: int = 0
    cost: int = 0

    @property
    def table_length(self) -> int:
        return 1 << (len(self.pieces) - 1).bit_length()


class FitForm(NamedTuple):
    zeros: tuple[float, ...]  # each as often as its multiplicity
    argument: Literal["x", "|x|", "x**2"]
    side: int  # the sign of the x that an argument is taken to stand for
    partition: Partition

    def to_x(self, a: Real) -> Real:
        return a if self.argument == "x" else self.side * (a if self.argument == "|x|" else gmpy2.sqrt(a))

    def to_argument(self, x: Real) -> Real:
        return x if self.argument == "x" else abs(x) if self.argument == "|x|" else x * x

    def degree(self, terms: int) -> int:
        return len(self.zeros) + (terms - 1) * (2 if self.argument == "x**2" else 1)

    def terms(self, degree: int) -> int:
        """Returns the most terms that stay within this degree."""
        return (degree - len(self.zeros)) // (2 if self.argument == "x**2" else 1) + 1

    @property
    def factor_operations(self) -> int:
        """The number of operations that the factor takes. Each of them rounds once."""
        return len(self.zeros) + sum(zero != 0 for zero in self.zeros)

    def cost(self, terms: int, working: Format, ops: OpSet) -> int:
        """Returns the cost in operations.

        A lookup is one permute in a register, three in two, and as dear as five beyond that.

        A long table also pays for its room in the cache.
        """
        pieces, length = self.partition.pieces, self.partition.table_length
        total = self.factor_operations + (self.argument != "x") + (terms - 1) * (1 if "fma" in ops else 2)
        total += any(centre for _, _, centre in pieces) + self.partition.cost
        if length == 1:
            return total
        if "lookup" not in ops:
            return total + (terms + 1) * (length - 1) + 2 * (length.bit_length() - 1)
        registers = length * working.bits // _REGISTER_BITS
        return total + (terms + 1) * min(max(2 * registers - 1, 1), 5) + registers // 4

    def evaluate(self, x: Value, polynomials: Sequence[Sequence[float]]) -> Value:
        a = self.to_argument(x)
        pieces, locate, first, _ = self.partition

        def by_piece(column: Sequence[float]) -> Operand:
            if locate is None or len(set(column)) == 1:
                return column[0]
            places = ((k - first) % self.partition.table_length for k in range(self.partition.table_length))
            return lookup([column[min(place, len(column) - 1)] for place in places], locate(a), x.type)

        centres = [centre for _, _, centre in pieces]
        terms = 1 + max((k for p in polynomials for k, term in enumerate(p) if term), default=0)
        columns = [[p[k] if k < len(p) else 0.0 for p in polynomials] for k in range(terms)]
        value = horner(a - by_piece(centres) if any(centres) else a, list(map(by_piece, columns)))
        for zero in self.zeros:
            value *= x - zero if zero else x
        return value


def forms(found: Survey, low: float, high: float, working: Format, *, must_factor: bool) -> Iterator[FitForm]:
    """Yields every form to try. `must_factor` says that only a factor can give the accuracy wanted near the zeros."""
    all_zeros = tuple(float(zero.x) for zero in found.zeros for _ in range(zero.multiplicity))
    reach = 0.0 if low < 0 < high else min(abs(low), abs(high)), max(-low, high)
    side = 1 if high >= -low else -1
    for zeros in dict.fromkeys([all_zeros] if must_factor else [(), all_zeros]):
        for partition in [*_whole(low, high, working), *_even(low, high, working)]:
            yield FitForm(zeros, "x", 1, partition)
        if not low < 0 < high:
            for partition in _geometric(*reach, working):
                yield FitForm(zeros, "x" if side > 0 else "|x|", side, partition)
        if found.parity is None or any(zeros):
            continue
        if found.parity == 1 and not zeros:  # an odd function has x as a factor
            zeros = (0.0,)
        if len(zeros) % 2 == found.parity:
            yield FitForm(zeros, "x**2", side, Partition([(mpfr(reach[0]) ** 2, mpfr(reach[1]) ** 2, 0.0)]))
            if low < 0 < high:
                for partition in [*_whole(*reach, working), *_even(*reach, working), *_geometric(*reach, working)]:
                    yield FitForm(zeros, "|x|", side, partition)


def _whole(low: float, high: float, working: Format) -> list[Partition]:
    """Returns the domain as one piece, both plain and centred.

    Centring costs a subtraction but keeps the terms from cancelling.
    """
    (piece,) = _centred([(low, high)], working)
    return [Partition([(*piece[:2], centre)]) for centre in dict.fromkeys((0.0, piece[2]))]


def _centred(edges: Sequence[tuple[Real, Real]], working: Format) -> list[tuple[Real, Real, float]]:
    return [(mpfr(low), mpfr(high), working.round((mpfr(low) + high) / 2)) for low, high in edges]


def _even(low: float, high: float, working: Format) -> Iterator[Partition]:
    """Yields partitions of equal pieces.

    The index is (a - origin) * scale, rounded; the origin is the first piece's middle.
    """
    for bits in range(1, MAX_PIECES.bit_length()):
        count, width = 1 << bits, mpfr(high) - low
        origin = mpfr(working.round(low + width / (2 * count)))
        if not (low < origin < high and width < working.largest):
            return
        scale = working.round(min(0.5 / (origin - low), (count - 0.5) / (high - origin)) * (1 - 2.0**-20))
        if not working.smallest_normal <= scale <= working.largest:
            return
        half = 0.5 + _OVERLAP
        edges = [
            (max(origin + (k - half) / mpfr(scale), low), min(origin + (k + half) / mpfr(scale), high))
            for k in range(count)
        ]
        index = partial(_nearest_step, origin=float(origin), scale=scale)
        yield Partition(_centred([(a, b) for a, b in edges if a < b], working), index, cost=2)


def _nearest_step(a: Value, origin: float, scale: float) -> Value:
    return round_to_step(a - origin, times=scale).counter


def _geometric(low: float, high: float, working: Format) -> Iterator[Partition]:
    """Yields partitions whose pieces widen with the argument.

    The index is the top of its bit pattern, which the lookup takes unsigned.
    """
    start, stop = working.encode(low), working.encode(high)
    for shift in range(working.mantissa_bits, working.mantissa_bits - MAX_PIECES.bit_length(), -1):
        first, last = start >> shift, stop >> shift
        if 1 <= last - first < MAX_PIECES:
            cuts = [low, *(working.decode(k << shift) for k in range(first + 1, last + 1)), high]
            edges = [(a, b) for a, b in pairwise(cuts)]
            yield Partition(_centred(edges, working), partial(_top_bits, shift=shift), first, cost=1)


def _top_bits(a: Value, shift: int) -> Value:
    return a.bits >> shift
