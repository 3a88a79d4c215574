"""First stages of correct rounding for processors that permute small tables in registers. README.md derives them."""

from typing import NamedTuple

from nolibm._core.ir import Value, fma, lookup, minimum
from nolibm._math.blocks.bits import copy_sign
from nolibm._math.blocks.doubleword import add_product, fast_two_sum
from nolibm._math.blocks.exponential import Reduction
from nolibm._math.blocks.polynomial import horner
from nolibm._math.blocks.rows import find_row, row_polynomial
from nolibm._math.blocks.ziv import Fast
from nolibm._math.constants import Stored
from nolibm._math.functions.exponential.first_stages import Powers, normal_limit, scaled_entry, series_less_one

STRETCH, SPLIT_BITS = 3.3125, 3  # of tanh's 32 rows, which then reach 9.05
_FLAT_FLOAT32, FLAT_FLOAT64 = 9.03125, 19.25  # from these on tanh rounds to 1
_LEAST = 2.0**-20


class PowerPairs(NamedTuple):
    """For a = j ln(2) / N, e**a / 2 = P e**d and e**-a / 2 = Q (1 + t) e**-d, where P and Q are floats."""

    rising: tuple[float, ...]  # P
    falling: tuple[float, ...]  # Q
    offsets: tuple[float, ...]  # d
    tails: tuple[float, ...]  # t
    even: tuple[float, ...]  # cosh r = 1 + z even(z), with z = r**2
    odd: tuple[float, ...]  # sinh r = r + r z odd(z)
    error: float  # relative


class Tangents(NamedTuple):
    """tanh(centre + d) = head + slope d + (low + d**2 p(d))."""

    centres: tuple[float, ...]
    heads: tuple[float, ...]
    slopes: tuple[float, ...]
    lows: tuple[float, ...]
    columns: tuple[tuple[float, ...], ...]
    error: float  # relative to the bracket


class StageFits:
    pairs = Stored(PowerPairs)  # for each length of table
    tangents = Stored(Tangents)


def sinh(x: Value, c: PowerPairs) -> tuple[Fast, Value]:
    """sinh |x| = (P - K) cosh r + (P + K) sinh r - lost e**-r, where K is as much of Q as P + K holds."""
    size = abs(x)
    steps = Reduction.in_base(size, "e", table_bits=len(c.offsets).bit_length() - 1)
    rising, falling = scaled_entry(steps, c.rising), scaled_entry(steps, c.falling, -1)
    total = rising + falling
    kept = total - rising
    difference, lost = rising - kept, fma(falling, steps.entry(c.tails), falling - kept)
    hi, lo = steps.rest(1), steps.subtract(1, steps.entry(c.offsets))
    head, r = add_product(difference, total, hi), hi + lo
    z = r * r
    even, odd = z * horner(z, c.even), fma(r * z, horner(z, c.odd), lo)
    small = fma(difference, even, fma(total, odd, fma(lost, r - even, head.lo - lost)))
    y = Fast(head.hi, small, c.error, head.hi + difference, lambda y: copy_sign(y, x))
    return y, ~(size < normal_limit(x))


def tanh_by_tangents(x: Value, c: Tangents) -> tuple[Fast, None]:
    size = minimum(_FLAT_FLOAT32, abs(x))
    row = find_row(size, STRETCH, SPLIT_BITS)
    d = size - lookup(c.centres, row, x.type)
    head = add_product(lookup(c.heads, row, x.type), lookup(c.slopes, row, x.type), d)
    lo = fma(d * d, row_polynomial(d, row, c.columns), head.lo + lookup(c.lows, row, x.type))
    return Fast(head.hi, lo, c.error, lo, lambda y: copy_sign(y, x)), None


def tanh_by_quotient(x: Value, c: Powers) -> tuple[Fast, Value]:
    """tanh |x| = h / (h + 1), with h = (e**(2 |x|) - 1) / 2. A quotient y leaves the remainder h (1 - y) - y."""
    size = minimum(FLAT_FLOAT64, abs(x))
    twice = size + size
    steps = Reduction.in_base(twice, "e", table_bits=c.table_bits)
    power, (s, rest) = scaled_entry(steps, [entry / 2 for entry in c.powers]), series_less_one(steps, c)
    hi, lo = add_product(power - 0.5, power, s)
    lo = fma(power, rest, lo)
    h = hi + lo
    inverse = 1 / (h + 1)
    y = h * inverse
    gap, lost = fast_two_sum(x.const(1), -y)
    left = fma(h, lost, fma(lo, gap, fma(hi, gap, -y)))
    return Fast(y, left * inverse, c.error * c.reach**2 / 6, y, lambda y: copy_sign(y, x)), twice < _LEAST
