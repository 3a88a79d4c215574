"""Fitting a polynomial to each row of a table, for `_math/blocks/rows.py`."""

from collections.abc import Callable, Sequence
from itertools import count, pairwise
from typing import NamedTuple

from nolibm._core.formats import Format
from nolibm._math.constants.minimax import Curve, Real, Sample, errors, remez, round_coefficients, sample

_POINTS_PER_TERM = 10


class FittedPiece(NamedTuple):
    centre: float
    head: float
    polynomial: tuple[float, ...]


def row_ends(first: float, split_bits: int, count: int) -> list[float]:
    """Returns the floats from `first`, a power of two, at which the leading bits change."""
    steps = 1 << split_bits
    return [first * 2 ** (k // steps) * (1 + k % steps / steps) for k in range(count + 1)]


def row_spans(fmt: Format, first: float, slope: float, split_bits: int, count: int) -> list[tuple[float, float]]:
    """Returns each row's t, with room for the roundings of slope t + first."""
    slack = 2.0 ** (3 - fmt.precision)
    ends = pairwise(row_ends(first, split_bits, count))
    return [(max(low * (1 - slack) - first, 0) / slope, (high * (1 + slack) - first) / slope) for low, high in ends]


def fit_piece(
    fmt: Format,
    function: Curve,
    span: tuple[Real, Real],
    terms: int,
    tolerance: float,
    *,
    centre: float | None = None,
    head: float | None = None,
    head_of: Callable[[Real], float] | None = None,
) -> FittedPiece:
    """function(centre + d) = head + p(d), within `tolerance` times 2**-precision.

    With `head_of`, which rounds the head, that error is absolute. Otherwise it is relative, and the head is any float.
    """
    low, high = span
    centre = fmt.round((low + high) / 2) if centre is None else centre
    samples = sample(function, lambda t: 1, span, _POINTS_PER_TERM * (terms + 1))
    weights = [1 if head_of else 1 / abs(at.target) for at in samples]
    samples = [Sample(at.x - centre, at.target, weight) for at, weight in zip(samples, weights, strict=True)]
    constant, *higher = remez(samples, terms)
    head = (head_of or fmt.round)(constant) if head is None else head
    samples = [at._replace(target=at.target - head) for at in samples]
    polynomial = round_coefficients([constant - head, *higher], samples, fmt)
    if (error := max(map(abs, errors(polynomial, samples))) * 2**fmt.precision) > tolerance:
        raise ArithmeticError(f"{terms} terms leave {float(error):.3f} u in {fmt}, from {float(low)} to {float(high)}")
    return FittedPiece(centre, head, polynomial)


def as_columns(
    pieces: Sequence[FittedPiece],
) -> tuple[tuple[float, ...], tuple[float, ...], tuple[tuple[float, ...], ...]]:
    """Returns the centres, the heads, and a column for each power."""
    centres, heads, polynomials = zip(*pieces, strict=True)
    return centres, heads, tuple(zip(*polynomials, strict=True))


def accurate_point(fmt: Format, function: Curve, inverse: Curve, near: Real) -> tuple[float, float]:
    """Returns a float close to `near` at which a positive function is within 1/64 ulp of a float, and that float
    (Gal).
    """
    for bits in count(fmt.encode(fmt.round(function(near)))):
        value = fmt.decode(bits)
        point = fmt.round(inverse(value))
        if abs(function(point) - value) < (fmt.decode(bits + 1) - value) / 64:
            break
    return point, value
