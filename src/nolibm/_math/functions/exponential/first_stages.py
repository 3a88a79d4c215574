"""First stages of correct rounding for processors that permute small tables in registers. README.md derives them."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from nolibm._core.formats import FLOAT32
from nolibm._core.ir import Value, fma
from nolibm._math.blocks.doubleword import add_product
from nolibm._math.blocks.exponential import Reduction
from nolibm._math.blocks.polynomial import horner
from nolibm._math.blocks.precise.powers import field_of
from nolibm._math.blocks.ziv import Fast, scale_normal
from nolibm._math.constants import Stored

Stage: TypeAlias = tuple[Fast, Value]


class Powers(NamedTuple):
    """b**r 2**(j / N) = T + A r + T (D + E r + r**2 p(r)). In base e, A is T and E is D."""

    powers: tuple[float, ...]  # T, rounded down so that D has the sign of the bend
    offsets: tuple[float, ...]  # D
    slopes: tuple[float, ...]  # A, in base 2
    slope_offsets: tuple[float, ...]  # E, in base 2
    polynomial: tuple[float, ...]
    error: float  # relative to the bend, T (r ln b)**2 / 2
    reach: float  # the largest |r ln b|

    @property
    def table_bits(self) -> int:
        return len(self.powers).bit_length() - 1


class StageFits:
    powers = Stored(Powers)  # for each base and length of table
    # For each length of table. Here e**r = 1 + r + r**2 (1 + r p(r)) / 2, and the error is relative to r**3 / 6.
    less_one = Stored(Powers)


def natural_series(steps: Reduction, c: Powers) -> tuple[Value, Value]:
    """Returns an exact r and a small rest, with e**x = 2**n T (1 + r + rest)."""
    r, low = steps.rest(1), steps.subtract(1, steps.entry(c.offsets))
    if r.type is FLOAT32:  # there low r**2 is no larger than the roundings of the bend
        return r, horner(r, (low, low, *c.polynomial))
    rounded = r + low
    return r, fma(rounded * rounded, horner(rounded, c.polynomial), low)


def normal_limit(x: Value) -> int:
    """Up to this |x|, e**x / 2 is normal. 11/16 is a little under ln(2)."""
    return (x.format.bias - 3) * 11 // 16


def scaled_entry(steps: Reduction, column: Sequence[float], sign: int = 1) -> Value:
    """Returns the column's entry times 2**(sign n). The index's share of the count is taken off the table."""
    fmt, shift = steps.x.format, steps.x.format.mantissa_bits - steps.table_bits
    bits = steps.entry([fmt.encode(entry) - sign * (j << shift) for j, entry in enumerate(column)], fmt.unsigned)
    return (bits + steps.field() if sign > 0 else bits - steps.field()).bitcast(fmt)


def exp(x: Value, c: Powers) -> Stage:
    steps = Reduction.in_base(x, "e", table_bits=c.table_bits)
    power, (r, rest) = steps.entry(c.powers), natural_series(steps, c)
    head = add_product(power, power, r)
    return _scaled(head.hi, fma(power, rest, head.lo), steps, c), ~(abs(x) < normal_limit(x))


def exp2(x: Value, c: Powers) -> Stage:
    steps = Reduction.in_base(x, "2", table_bits=c.table_bits)
    power, r = steps.entry(c.powers), steps.rest()
    head = add_product(power, steps.entry(c.slopes), r)
    rest = horner(r, (steps.entry(c.offsets), steps.entry(c.slope_offsets), *c.polynomial))
    return _scaled(head.hi, fma(power, rest, head.lo), steps, c), ~(abs(x) < x.format.bias - 3)


def _scaled(hi: Value, lo: Value, steps: Reduction, c: Powers) -> Fast:
    def finish(rounded: Value) -> Value:
        return scale_normal(rounded, field_of(steps))

    if hi.type is FLOAT32:
        return Fast(hi, lo, c.error, lo, finish)
    return Fast(hi, lo, c.error * c.reach**2, None, finish)


def series_less_one(steps: Reduction, c: Powers) -> tuple[Value, Value]:
    """Returns s, which is r + r**2 / 2 rounded, and a small rest, with e**x = 2**n T (1 + s + rest)."""
    r, low = steps.rest(1), steps.subtract(1, steps.entry(c.offsets))
    half = r * 0.5
    negated = add_product(-r, half, -r)  # in this form the sum keeps a -0.0
    return -negated.hi, fma(r, fma(half, horner(r, (low, *c.polynomial)), low), low - negated.lo)


def expm1(x: Value, c: Powers) -> Stage:
    """Up to the limit, 1 - T loses only the last bits of a small T. The signs are chosen to keep a -0.0."""
    steps = Reduction.in_base(x, "e", table_bits=c.table_bits)
    power, (s, rest) = scaled_entry(steps, c.powers), series_less_one(steps, c)
    start = 1 - power
    hi = fma(power, s, -start)
    lo = -fma(-power, rest, fma(-power, s, (hi + start) - (power + (start - 1))))
    limit = x.format.precision * 11 // 16  # T is under 2**precision
    if x.type is FLOAT32:
        return Fast(hi, lo, c.error, lo), ~(abs(x) < limit)
    return Fast(hi, lo, c.error * c.reach**2 / 6, hi), ~(abs(x) < limit)
