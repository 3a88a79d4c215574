"""Choose inputs: the places where implementations fail, and seeded random ones between them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import gmpy2
import numpy as np

from nolibm._analysis.check.reference import widen
from nolibm._analysis.check.wide import Reference
from nolibm._core.errors import RequestError
from nolibm._core.formats import INT32, Array, Format, Type

Batch = tuple[Array, ...]
"""A batch has one array for each argument."""

_SPECIALS = (0.0, -0.0, math.inf, -math.inf, math.nan)
_MAX_THRESHOLDS = 64


def to_format(fmt: Format, values: Iterable[float] | Array) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(values).astype(fmt.dtype)


def ranks(fmt: Format, x: Array) -> Array:
    """Number the floats in order, with -0 as -1 and +0 as 0."""
    bits = x.view(fmt.signed.dtype).astype(np.int64)
    return np.where(bits < 0, ~(bits & (fmt.sign_bit - 1)), bits)


def from_ranks(fmt: Format, rank: Array) -> Array:
    rank = np.clip(rank, ~fmt.overflow_bits, fmt.overflow_bits)
    return np.where(rank < 0, ~rank | -fmt.sign_bit, rank).astype(fmt.signed.dtype).view(fmt.dtype)


@dataclass(frozen=True)
class Space:
    """The inputs under test: every bit pattern, or those with each float argument in the domain."""

    fmt: Format
    arity: int
    domain: tuple[float, float] | None = None
    integers: tuple[int, ...] = ()
    """The positions of the arguments that are int32."""
    draw: Any = None
    """The function's own way to draw arguments, if its oracle has one."""

    @staticmethod
    def of(reference: Reference, fmt: Format, domain: tuple[float, float] | None = None) -> "Space":
        return Space(fmt, reference.arity, domain, reference.integers, reference.draw)

    @property
    def types(self) -> list[Type]:
        return [INT32 if k in self.integers else self.fmt for k in range(self.arity)]

    def __post_init__(self) -> None:
        if self.domain and self.span[0] > self.span[1]:
            raise RequestError(f"no {self.fmt} value lies between {self.domain[0]!r} and {self.domain[1]!r}")

    @property
    def span(self) -> tuple[int, int]:
        """The ranks of the first and the last input in each float argument."""
        if self.domain is None:
            return -self.fmt.sign_bit, self.fmt.sign_bit - 1
        top = math.inf if self.fmt.has_infinity else self.fmt.largest
        low, high = self.domain
        ends = to_format(self.fmt, np.clip([low or -0.0, high or 0.0], -top, top))
        first, last = ranks(self.fmt, ends).tolist()
        return first + (float(ends[0]) < low), last - (float(ends[1]) > high)

    @property
    def size(self) -> int:
        first, last = self.span
        return math.prod(last - first + 1 if type is self.fmt else 1 << type.bits for type in self.types)

    def part(self, start: int, stop: int) -> Batch:
        """Returns the inputs from number `start` to before `stop`, with the last argument running fastest."""
        first, last = self.span
        numbers, radix = np.arange(start, min(stop, self.size)), min(last - first + 1, stop)
        signed = [first + numbers // radix**place % radix for place in reversed(range(self.arity))]
        patterns = (np.where(rank < 0, ~rank | -self.fmt.sign_bit, rank) for rank in signed)
        return tuple(bits.astype(t.signed.dtype).view(t.dtype) for bits, t in zip(patterns, self.types, strict=True))

    def holds(self, x: Array) -> Array:
        if self.domain is None or x.dtype.kind == "i":
            return np.ones(len(x), dtype=bool)
        return (widen(x) >= self.domain[0]) & (widen(x) <= self.domain[1])

    def keep(self, batch: Batch) -> Batch:
        inside = np.all([self.holds(x) for x in batch], axis=0)
        return tuple(x[inside] for x in batch)

    def with_neighbours(self, values: Iterable[float] | Array, reach: int) -> Array:
        """Returns the values in order and with both signs, each with the `reach` floats on either side of it."""
        centres = ranks(self.fmt, to_format(self.fmt, values))
        centres = centres[(centres >= ~self.fmt.overflow_bits) & (centres <= self.fmt.overflow_bits)]
        around = np.concatenate([centres, ~centres])[:, None] + np.arange(-reach, reach + 1)
        return from_ranks(self.fmt, np.unique(np.clip(around, ~self.fmt.overflow_bits, self.fmt.overflow_bits)))


def _powers_of_two(fmt: Format) -> Array:
    return np.ldexp(1.0, np.arange(fmt.emin - fmt.mantissa_bits, fmt.emax + 1))


@cache
def nearest_multiples(fmt: Format, constant: str) -> Array:
    """Returns a reduction's worst cases: in each binade, the floats closest to a multiple of half the constant.

    `m * 2**e` is near a multiple of `c` when `m` is a denominator of the continued fraction of `2**e / c`.
    """
    exact = gmpy2.context(precision=fmt.emax + 4 * fmt.precision)
    value = {"pi": exact.const_pi(), "log(2)": exact.log(2), "log10(2)": exact.log10(2)}[constant]
    bottom, top = (int(part) for part in value.as_integer_ratio())
    found = []
    for e in range(-fmt.precision - 1, (fmt.emax + 1 if constant == "pi" else 11) - fmt.mantissa_bits):
        a, b = (2 * top << max(e, 0)), bottom << max(-e, 0)
        a, b, denominators = b, a % b, [0, 1]
        while b and denominators[-1] < 1 << fmt.precision:
            denominators.append(a // b * denominators[-1] + denominators[-2])
            a, b = b, a % b
        for m in denominators[1:-1][-3:]:
            in_binade = m * -(-(1 << fmt.mantissa_bits) // m)
            found += [math.ldexp(multiple, e) for multiple in (m, in_binade) if multiple < 1 << fmt.precision]
    return np.array(found)


def _thresholds(space: Space, reference: Reference) -> Array:
    """Returns the inputs at which the right value turns NaN, infinite, zero, subnormal, 1 or equal to the input."""
    fmt = space.fmt

    def kind(rank: Array) -> Array:
        x = from_ranks(fmt, rank)
        right = reference.truth(fmt, [x]).right
        size = abs(right)
        tests = [np.isnan(size), np.isinf(size), size == 0, size < fmt.smallest_normal, size == 1, right == widen(x)]
        return np.select(tests, range(1, len(tests) + 1))

    (grid,) = space.keep((space.with_neighbours([0, *_powers_of_two(fmt), *(space.domain or ())], 1),))
    grid = ranks(fmt, grid)
    changes = np.flatnonzero((np.diff(kind(grid)) != 0) & (np.diff(grid) > 1))[:_MAX_THRESHOLDS]
    # One interval can hold several changes, so close in from both of its ends.
    near, far = np.concatenate([grid[changes], grid[changes + 1]]), np.concatenate([grid[changes + 1], grid[changes]])
    start = kind(near)
    for _ in range(fmt.precision):
        middle = near + (far - near) // 2
        same = kind(middle) == start
        near, far = np.where(same, middle, near), np.where(same, far, middle)
    return widen(from_ranks(fmt, near))


def landmarks(space: Space, references: Sequence[Reference], constants: Sequence[float] = ()) -> Batch:
    """Returns special values, the ends of every binade, thresholds, exact cases, and the reductions' worst cases."""
    fmt, ends = space.fmt, space.domain or ()
    extremes = [fmt.smallest, fmt.smallest_normal, fmt.largest, *ends]
    if space.integers:
        return space.keep(_landmark_scalings(space, extremes))
    if space.draw:
        values = to_format(fmt, [*_SPECIALS, -1, 0.5, 1, 3, *extremes])
        return space.keep(tuple(grid.ravel() for grid in np.meshgrid(*[values] * space.arity, indexing="ij")))
    if space.arity > 1:
        return space.keep((_landmark_pairs if space.arity == 2 else _landmark_triples)(space, extremes))
    whole = np.arange(1.0, 1100)
    round_numbers = [whole, whole - 0.5, whole / 64, whole**2, whole**3, whole * (math.pi / 4), 10 ** whole[:308]]
    parts = [
        to_format(fmt, _SPECIALS),
        # NaNs that one step of integer arithmetic would turn into an infinity or a zero.
        np.array([fmt.overflow_bits + 1, fmt.sign_bit - 1, -1]).astype(fmt.signed.dtype).view(fmt.dtype),
        space.with_neighbours([0, *extremes, *constants], 16),
        space.with_neighbours(np.concatenate([_powers_of_two(fmt), *round_numbers]), 1),
    ]
    for reference in references:
        parts.append(space.with_neighbours(_thresholds(space, reference), 64))
        if reference.reduced_by not in (None, "1"):  # halves are among the round numbers
            parts.append(space.with_neighbours(nearest_multiples(fmt, reference.reduced_by), 1))
    return space.keep((np.concatenate(parts),))


def _landmark_pairs(space: Space, extremes: list[float]) -> Batch:
    fmt = space.fmt
    last_odd = 2.0**fmt.precision - 1
    edges = space.with_neighbours([0, 0.5, 1, 1.5, 2, 3, 10, last_odd / 2, last_odd, 2.0**31, 2.0**63, *extremes], 1)
    edges = np.concatenate([to_format(fmt, _SPECIALS), edges])
    small = np.arange(-40.0, 41)
    limits = [fmt.emin - fmt.precision, fmt.emin - fmt.mantissa_bits, fmt.emin, fmt.emax, fmt.emax + 1]
    grids: list[tuple[Any, Any]] = [
        (edges, edges),
        (small, small),
        (small[41:] ** 2, small / 2),
        (small[41:56] ** 4, small / 4),
        ([2, -2, 0.5, 4], widen(space.with_neighbours(np.outer(limits, [1, 0.5]).ravel(), 4))),
        (_powers_of_two(fmt), [-1, 0.5, 1, 2]),
    ]
    columns = [np.meshgrid(to_format(fmt, x), to_format(fmt, y), indexing="ij") for x, y in grids]
    return tuple(np.concatenate([column[i].ravel() for column in columns]) for i in range(2))


def _landmark_triples(space: Space, extremes: list[float]) -> Batch:
    fmt = space.fmt
    edges = space.with_neighbours([1, *extremes], 1), space.with_neighbours([0.5, 3, 2.0**-fmt.precision], 0)
    values = np.concatenate([to_format(fmt, _SPECIALS), *edges])
    return tuple(grid.ravel() for grid in np.meshgrid(values, values, values, indexing="ij"))


def _landmark_scalings(space: Space, extremes: list[float]) -> Batch:
    """Returns the landmarks of a function of a float and an exponent."""
    fmt, reach = space.fmt, _exponent_reach(space.fmt)
    x = np.concatenate([to_format(fmt, _SPECIALS), space.with_neighbours([1, 1.5, *extremes], 1)])
    n = np.int32([*range(-reach, reach + 1), -(2**31), -(2**16), 2**16, 2**31 - 1])  # type: ignore[arg-type]
    return tuple(grid.ravel() for grid in np.meshgrid(x, n, indexing="ij"))


def _exponent_reach(fmt: Format) -> int:
    """Returns an exponent that scales the smallest number past the largest."""
    return fmt.emax - fmt.emin + fmt.precision + 2


def _scatter(fmt: Format, centres: Array, count: int, rng: np.random.Generator) -> Array:
    """Draws floats around the centres, at every distance from one float to a binade."""
    distance = np.exp2(rng.uniform(0, fmt.mantissa_bits - 1, count)) * rng.choice([-1, 1], count)
    rank = np.clip(ranks(fmt, centres), ~fmt.overflow_bits, fmt.overflow_bits)
    return from_ranks(fmt, np.resize(rank, count) + distance.astype(np.int64))


def _random_values(space: Space, marks: Array, count: int, rng: np.random.Generator) -> Array:
    fmt, part = space.fmt, count // 8

    def anywhere(n: int) -> Array:
        if space.domain is None:
            return rng.integers(*space.span, n, endpoint=True).astype(fmt.signed.dtype).view(fmt.dtype)
        return from_ranks(fmt, rng.integers(*space.span, n, endpoint=True))

    def scaled(low: int, high: int, n: int) -> Array:
        # The product fills the low bits, which a uniform number near zero lacks.
        return np.ldexp(rng.uniform(-1, 1, n) * rng.uniform(1, 2, n), rng.integers(low, high, n, dtype=np.int32))

    values = [
        scaled(-1, 3, part),
        scaled(0, 11, 2 * part),
        scaled(-fmt.precision - 4, fmt.precision + 4, part),
        (1 + scaled(-fmt.precision, 0, part)) * rng.choice([-1, 1, 1], part),
        scaled(fmt.emin - fmt.mantissa_bits, fmt.emin + 3, part // 8),
    ]
    x = np.concatenate([to_format(fmt, np.concatenate(values)), _scatter(fmt, rng.choice(marks, part), part, rng)])
    x = x[space.holds(x)]
    if space.domain:
        low, high = np.clip(space.domain, -fmt.largest, fmt.largest)
        mix = rng.random((count - len(x)) * 3 // 4)
        even = to_format(fmt, low * (1 - mix) + high * mix)
        x = np.concatenate([x, even[space.holds(even)]])
    return np.concatenate([x[:count], anywhere(max(count - len(x), 0))])


def random_batch(space: Space, marks: Batch, count: int, rng: np.random.Generator) -> Batch:
    """Draws ordinary magnitudes, values near 1, subnormals, the surroundings of the landmarks, and any bit pattern."""
    fmt = space.fmt
    if space.integers:
        return _random_scalings(space, _random_values(space, marks[0], count, rng), rng)
    columns = [_random_values(space, column, count, rng) for column in marks]
    if space.draw:  # one in 32 is left as it is, and so is an argument in place of one outside the domain
        with np.errstate(all="ignore"):
            drawn = [to_format(fmt, x) for x in space.draw(fmt, count, rng)]
        is_drawn = np.arange(count) % 32 > 0
        return tuple(np.where(is_drawn & space.holds(x), x, other) for x, other in zip(drawn, columns, strict=True))
    if space.arity == 3:
        return _random_triples(space, columns[0], *map(rng.permutation, columns[1:]), rng=rng)
    if space.arity == 1:
        # Pairs of neighbours test monotonicity.
        (x,) = columns
        following = from_ranks(fmt, ranks(fmt, x[:-1:32]) + 1)
        x[1::32] = np.where(space.holds(following), following, x[1::32])
        return (x,)
    x, y = columns[0], rng.permutation(columns[1])
    with np.errstate(all="ignore"):
        # Independent arguments mostly give 0, infinity or a right angle. Aim at every exponent of x**y, at its
        # limits, at whole y for negative x, and at ratios near 1.
        wide = widen(x)
        limits = [fmt.emin - fmt.precision, fmt.emin, fmt.emax + 1]
        exponent = rng.uniform(limits[0] - 1, limits[-1] + 1, count)
        exponent[::4] = rng.choice(limits, len(exponent[::4]))
        power = exponent / np.log2(abs(wide))
        power = np.where(wide < 0, np.rint(power), power)
        ratio = wide * np.exp2(rng.normal(0, 2, count)) * rng.choice([-1, 1], count)
        # logaddexp cancels where e**x + e**y = 1, and hypot overflows on a circle.
        nudge = 1 + np.ldexp(rng.uniform(-1, 1, count), -rng.integers(0, fmt.precision + 4, count))
        curve = np.where(abs(wide) < 1e3, np.log(-np.expm1(wide)), fmt.largest * np.sqrt(1 - (wide / fmt.largest) ** 2))
        choice = rng.choice(4, count, p=(0.3, 0.3, 0.1, 0.3))
        aimed = to_format(fmt, np.choose(choice, (power, ratio, curve * nudge, ratio)))
    return x, np.where((choice < 3) & ~np.isnan(aimed) & space.holds(aimed), aimed, y)


def _random_scalings(space: Space, x: Array, rng: np.random.Generator) -> Batch:
    """Pairs each x with any exponent that matters, one that makes the result subnormal, or any at all."""
    fmt, reach = space.fmt, _exponent_reach(space.fmt)
    with np.errstate(invalid="ignore"):
        subnormal = fmt.emin - np.frexp(widen(x))[1] - rng.integers(-2, fmt.precision + 2, len(x))
    kinds = [rng.integers(-reach, reach, len(x)), subnormal, rng.integers(-(2**31), 2**31, len(x))]
    return x, np.choose(rng.choice([0, 0, 0, 1, 1, 2], len(x)), kinds).astype(np.int32)


def _random_triples(space: Space, a: Array, *others: Array, rng: np.random.Generator) -> Batch:
    """Draws inputs for a * b + c.

    Short factors make ties, and c cancels the product or overlaps it by any number of bits.
    """
    fmt, count, (b, c) = space.fmt, len(a), others

    def shortened(x: Array) -> Array:
        dropped = rng.integers(0, fmt.precision, count) * rng.integers(0, 2, count)
        short = (x.view(fmt.signed.dtype) & (-1 << dropped).astype(fmt.signed.dtype)).view(fmt.dtype)
        return np.where(space.holds(short), short, x)

    with np.errstate(all="ignore"):
        tiny = to_format(fmt, np.ldexp(rng.uniform(1, 2, count), fmt.emin - rng.integers(-2, 8, count)) / widen(a))
        a, b = shortened(a), shortened(np.where((rng.random(count) < 0.125) & space.holds(tiny), tiny, b))
        product, gap = widen(a) * widen(b), rng.integers(-3 * fmt.precision, 2 * fmt.precision, count)
        choice = rng.integers(0, 4, count)
        aimed = to_format(fmt, np.where(choice == 0, -product, np.ldexp(product * rng.uniform(-2, 2, count), gap)))
    return a, b, shortened(np.where((choice < 3) & space.holds(aimed), aimed, c))


def around(space: Space, inputs: Sequence[tuple[float, ...]], count: int, rng: np.random.Generator) -> Batch:
    """Draws the inputs of the local search, which are scattered around the worst ones so far."""

    def scatter(column: Sequence[float], type: Type) -> Array:
        if type is space.fmt:
            return _scatter(space.fmt, to_format(space.fmt, column), count, rng)
        return np.resize(column, count).astype(type.dtype)

    return space.keep(tuple(map(scatter, zip(*inputs, strict=True), space.types)))
