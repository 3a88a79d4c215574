"""Reducing an angle: x = n steps + r, where a step is a quarter or half of a turn, and |r| is at most about half one.

Cody and Waite's method serves ordinary arguments and Payne and Hanek's the rest. A `phase` of 1 adds a quarter turn
to x, which makes a sine into a cosine. With the `unit` "2", x and r count in units of ln(2) radians.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._core.ir import Value, lookup, rare, rint, where
from nolibm._core.ir.claims import Angle, exact, state
from nolibm._math.blocks.bits import Rounded, round_to_step
from nolibm._math.blocks.doubleword import Double, fast_two_sum, multiply, two_product, two_sum
from nolibm._math.blocks.multiword import Words, collect, distil, product_levels
from nolibm._math.blocks.polynomial import mul_add
from nolibm._math.constants import Context, Stored

# What `_payne_hanek` claims of a rest in quarter turns: its reach, its error, and the size of its low word.
_HUGE_BOUNDS = {
    FLOAT64: (0.7855, 2.0**-118, 2.0**-80, ((2.0**-66, 2.0**-34),)),
    FLOAT32: (0.7860, 2.0**-55, 2.0**-32, ((2.0**-32, 2.0**-9),)),
}
_WORDS_BOUNDS = 0.7855, 2.0**-206, 2.0**-152, ((2.0**-112, 2.0**-52), (2.0**-165, 2.0**-103))  # and `reduce_in_words`


class CodyWaite(NamedTuple):
    limit: float
    inverse: float  # of the step
    exact: tuple[float, ...]  # the step's first pieces, whose multiples are subtracted without error
    rest: tuple[float, ...]


class PayneHanek(NamedTuple):
    row_bits: int  # 2**row_bits exponents share a row
    columns: tuple[tuple[float, ...], ...]
    turn: tuple[float, ...]


class Wide(NamedTuple):
    limit: float
    inverse: float
    pieces: tuple[float, ...]
    row_bits: int
    columns: tuple[tuple[float, ...], ...]


class InversePi(NamedTuple):
    words: tuple[float, ...]  # times `lifted_half_turn`


class Fits:
    quarter = Stored(CodyWaite)
    half = Stored(CodyWaite)
    far_quarter = Stored(CodyWaite)  # these two are for float32 with FMA. r passes half a step by up to 6%.
    far_half = Stored(CodyWaite)
    huge = Stored(PayneHanek)
    words = Stored(PayneHanek)
    inverse_pi = Stored(InversePi)
    wide = Stored(Wide)  # at the worst cancellation, r is good to about 2**-27 of itself
    wider = Stored(Wide)  # and here to 2**-40


def reduce_to_quarter(
    x: Value, offset: int = 0, table: Stored[CodyWaite] = Fits.quarter, unit: str = ""
) -> tuple[Double, Value]:
    """Returns r as a double-word, and a count of quarter turns whose low bits hold n + offset.

    -0.0 stays so in both words.
    """
    c = table(x, unit)
    n, count = round_to_step(x, times=c.inverse, offset=offset)
    subtract = _subtract_long_pieces if table is Fits.far_quarter else _subtract_short_pieces
    hi, lo = subtract(exact(subtract_multiple(x, n, c.exact)), n, c.rest)

    def reduce_huge() -> tuple[Value, Value, Value]:
        r, count = _payne_hanek(x, 0.25, 0, offset, unit)
        return *fast_two_sum(*r), count

    hi, lo, count = rare(abs(x) > c.limit, (hi, lo, count), reduce_huge)
    return Double(hi, lo), count


def quarter_for(where: Context) -> Stored[CodyWaite]:
    return Fits.far_quarter if where.format is FLOAT32 and where.can("fma") else Fits.quarter


def _subtract_short_pieces(hi: Value, n: Value, pieces: Sequence[float]) -> Double:
    """Subtracts n times the pieces by fast two-sums: each product is exact, and hi is a multiple of its ulp."""
    errors = []
    for piece in pieces[:-1]:
        before, hi = hi, mul_add(n, -piece, hi)
        errors.append(mul_add(n, -piece, -(hi - before)))
    return Double(hi, subtract_multiple(sum(errors[1:], errors[0]), n, pieces[-1:]))


def _subtract_long_pieces(x: Value, n: Value, pieces: Sequence[float]) -> Double:
    """The first product is a double-word, so n may be as long as it likes."""
    product = two_product(n, pieces[0])
    hi = x - product.hi
    return Double(hi, mul_add(n, -pieces[1], -(((hi - x) + product.hi) + product.lo)))


def reduce_plainly(
    x: Value, c: CodyWaite, step: float, phase: int = 0, largest: float = math.inf, unit: str = ""
) -> tuple[Value, Value]:
    """Returns r as one float, good to about an ulp, and a count of steps, given in turns.

    No finite |x| may pass `largest`.
    """
    n, count = nearest_zero(x, c.inverse, 1.0, phase)

    def reduce_huge() -> tuple[Value, Value]:
        r, count = _payne_hanek(x, step, phase, unit=unit)
        return r.hi + r.lo, count

    usual = subtract_multiple(x, n, c.exact + c.rest), count
    return usual if largest <= c.limit else rare(abs(x) > c.limit, usual, reduce_huge)


def reduce_in_float64(x: Value, phase: int = 0, table: Stored[Wide] = Fits.wide) -> tuple[Value, Value]:
    """Reduces a float32 x, and returns r in turns, as a float64, and a count of half turns."""
    c = table(x)
    wide = x.cast(FLOAT64)
    n, count = nearest_zero(wide, c.inverse, 0.5, phase)
    r = mul_add(wide, c.pieces[1], mul_add(wide, c.pieces[0], -n))

    def reduce_huge() -> tuple[Value, Value]:
        row = x.bits >> (x.format.mantissa_bits + c.row_bits)
        first, second, third, *more = (lookup(column, row, FLOAT64) for column in c.columns)
        whole, tail = wide * first, wide * third
        head = whole - rint(whole)  # an infinity becomes NaN here
        n, count = nearest_zero(mul_add(wide, second, head) + tail, None, 0.5, phase)
        r = mul_add(wide, second, head - n) + tail
        return mul_add(wide, more[0], r) if more else r, count

    return rare(abs(wide) > c.limit, (r, count), reduce_huge)


def reduce_in_words(x: Value, offset: int = 0, depth: int = 3) -> tuple[Words, Value]:
    """Returns r in turns, and a count of quarter turns plus `offset`.

    Three words of float64 are good to 2**-150 of r, and four to 2**-206 of a turn.
    """
    c = Fits.words(x)
    y, row = _move_to_first_row(x, c)
    small = abs(x) < 2  # the first row drops no bits, so it serves these too
    pieces = [where(small, column[0], piece) for column, piece in zip(c.columns, row, strict=True)]
    (whole,), top, *lower = product_levels([where(small, x, y)], pieces, len(pieces))
    top = [whole - rint(whole), *top]
    n, count = round_to_step(top[0] + top[1] + top[2], 0.25, offset=offset)
    r = distil(collect([[-n, *top], *lower]), depth)
    state(Angle(x, r, count, offset, (rint(whole), n), 2.0, *_WORDS_BOUNDS, in_turns=True))
    return r, count


def lifted_half_turn(fmt: Format) -> float:
    """Returns the unit of `to_half_turns`. In it, not even the low word of a subnormal angle underflows."""
    return 4.0**fmt.precision


def to_half_turns(start: Value, angle: Value, rest: Value) -> Double:
    """Computes start + (angle + rest) / pi, lifted. The start is already so, and is 0 or larger than the quotient."""
    high, low = Fits.inverse_pi(angle).words
    product = two_product(angle, high)
    head = fast_two_sum(start, product.hi)
    return Double(head.hi, mul_add(rest, high, mul_add(angle, low, product.lo) + head.lo))


def _move_to_first_row(x: Value, c: PayneHanek) -> tuple[Value, list[Value]]:
    """Returns x with its exponent brought into the first row's range, and the pieces of its own row, scaled to
    match.
    """
    fmt = x.format
    row_shift = fmt.mantissa_bits + c.row_bits
    pieces = [lookup(column, x.bits >> row_shift, fmt) for column in c.columns]
    return ((x.bits & (fmt.sign_bit + (1 << row_shift) - 1)) | fmt.encode(2.0)).bitcast(fmt), pieces


def subtract_multiple(x: Value, n: Value, pieces: Sequence[float]) -> Value:
    for piece in pieces:
        x = mul_add(n, -piece, x)
    return x


def nearest_zero(x: Value, times: float | None, half_turn: float, phase: int) -> Rounded:
    """Returns the zero of sin (phase 0) or of cos (phase 1) that is nearest to x * times, and the half turns up to
    it.
    """
    if not phase:
        return round_to_step(x, half_turn, times=times)
    quarter = half_turn / 2
    n, count = round_to_step(x + quarter if times is None else mul_add(x, times, quarter), half_turn)
    return Rounded(n - quarter, count)


def _payne_hanek(x: Value, step: float, phase: int, offset: int = 0, unit: str = "") -> tuple[Double, Value]:
    """Reduces an x with |x| >= 2 by a step that is given in turns.

    x's row holds the bits of 1 / (2 pi) that do not merely add whole turns, as four floats c0 to c3. With q the ulp
    of x times the last place of c0, every quantity down to `head` is a multiple of q below 2**precision q, so exact.
    """
    c = Fits.huge(x, unit)
    y, (c0, c1, c2, c3) = _move_to_first_row(x, c)
    p0, p1, p2 = two_product(y, c0), two_product(y, c1), two_product(y, c2)
    fraction = exact(exact(p0.hi - rint(p0.hi)) + p0.lo)
    estimate = fraction + p1.hi
    n, count = nearest_zero(estimate, None, step, phase) if phase else round_to_step(estimate, step, offset=offset)
    head = fast_two_sum(exact(exact(p1.hi - n) + fraction), p1.lo)
    hi, error = two_sum(head.hi, p2.hi)
    turns = Double(where(abs(x) < math.inf, hi, math.nan), (head.lo + error) + mul_add(y, c3, p2.lo))
    r = multiply(turns, c.turn)
    if step == 0.25 and not phase:
        state(Angle(x, r, count, offset, (rint(p0.hi), n), 2.0, *_HUGE_BOUNDS[x.format]))
    return r, count
