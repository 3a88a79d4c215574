"""The steps of an exponential: b**x = 2**n * e**r, with n = round(x log2(b)) and |r| about ln(2) / 2 at most.

Bounds are in units of u = 2**-precision, which is one ULP of a number just under 1.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from nolibm._core.formats import Format, Type
from nolibm._core.ir import Value, fma, lookup
from nolibm._core.ir.claims import exact
from nolibm._math.blocks.bits import ldexp, round_to_step
from nolibm._math.blocks.doubleword import Double, fast_two_sum, two_product
from nolibm._math.blocks.polynomial import Polynomial, horner_by_length, mul_add
from nolibm._math.constants import Stored

BaseName: TypeAlias = Literal["2", "e", "10"]


class Base(NamedTuple):
    inverse: float  # of the step
    step: tuple[float, ...]  # log_b(2); n times the first piece is subtracted without error
    log: tuple[float, ...]  # ln(b)
    normal_limit: float  # up to this |x|, 2**n is a normal number
    far_limit: float  # past this |x|, b**x rounds to 0 or infinity


class LogTwo(NamedTuple):
    """This is ln(2) to some 150 bits."""

    pieces: tuple[float, ...]  # each but the last has exact multiples for an n of 11 bits
    inverse: tuple[float, ...]  # three words


class Fits:
    base = Stored(Base)  # for each BaseName
    natural = Stored(Polynomial)  # e**r = 1 + r + r**2 p(r)
    log_two = Stored(LogTwo)


class Reduction:
    """Every exponential starts here, with x = n steps + r by Cody and Waite's method.

    n is x times the step's `inverse`, rounded to a multiple of `unit`. The step comes in `pieces`; with neither, it
    is 1. The low bits of `count` hold n in units: first an index of `table_bits` bits, and then the exponent of a power
    of two, plus `bias`. Each method records its operations when it is called, so the caller decides their order.
    """

    def __init__(
        self,
        x: Value,
        inverse: float | None = None,
        pieces: Sequence[float] = (),
        *,
        table_bits: int = 0,
        bias: int = 0,
        unit: float = 1.0,
    ) -> None:
        self.x, self.pieces, self.table_bits = x, pieces, table_bits
        self.n, self.count = round_to_step(x, unit, times=inverse, offset=bias << table_bits)

    @staticmethod
    def in_base(x: Value, name: BaseName, *, table_bits: int = 0, bias: int = 0, unit: float = 1.0) -> "Reduction":
        """Reduces for b**x. The step is log_b(2), and with a table n is a multiple of 2**-table_bits."""
        inverse, pieces = (None, ()) if name == "2" else Fits.base(x, name)[:2]
        return Reduction(x, inverse, pieces, table_bits=table_bits, bias=bias, unit=unit / 2**table_bits)

    def subtract(self, k: int, part: Value | None = None) -> Value:
        """Subtracts n times the step's piece k from `part`, or from 0."""
        return self.n * -self.pieces[k] if part is None else mul_add(self.n, -self.pieces[k], part)

    def rest(self, words: int = 2) -> Value:
        """Returns r as one float, from this many of the step's pieces. With the first alone it is exact."""
        r = self.x if self.pieces else self.x - self.n
        for k in range(min(words, len(self.pieces))):
            r = self.subtract(k, r)
        return r

    def rest_in_doublings(self, inverse: Sequence[float]) -> Value:
        """Returns r over the step, from these words of the step's inverse."""
        r = -self.n
        for word in inverse:
            r = mul_add(self.x, word, r)
        return r

    def entry(self, column: Sequence[float], type: Type | None = None) -> Value:
        return lookup(column, self.count, type or self.x.type)

    def field(self, fmt: Format | None = None) -> Value:
        """Moves the exponent into the exponent field of x's format, or of `fmt`. The table's index lies below it."""
        fmt = fmt or self.x.format
        return self.count.cast(fmt.unsigned) << (fmt.mantissa_bits - self.table_bits)

    def power(self) -> Value:
        """Returns 2**n, where there is no table and the count has the format's bias."""
        return self.field().bitcast(self.x.type)


class Reduced(NamedTuple):
    """r = hi + lo, where lo may reach 2**11 u. `rounded` is r as one float, within u / 4."""

    hi: Value
    lo: Value
    rounded: Value
    biased: Value  # its low bits hold n + bias + offset


def reduce_exponent(
    x: Value, name: BaseName = "e", *, low: Value | None = None, step: float = 1.0, offset: int = 0
) -> Reduced:
    """r = (x + low) ln(b) - n step ln(2), by Cody and Waite's method. Meaningful up to the base's `far_limit`."""
    base, steps = Fits.base(x, name), Reduction.in_base(x, name, bias=x.format.bias + offset, unit=step)
    hi = exact(steps.rest(1))
    if name == "e":
        lo = steps.subtract(1, low)
        rounded = steps.rest() if low is None else hi + lo
    else:
        small = hi * base.log[1] if name == "2" else decimal_correction(steps, hi)
        small = small if low is None else mul_add(low, base.log[0], small)
        product = two_product(hi, base.log[0])
        lo = product.lo + small
        rounded = fma(hi, base.log[0], small) if x.can("fma") else product.hi + lo
        hi = product.hi
    if not x.can("fma"):  # the step's first piece is short, which leaves lo large
        hi, lo = fast_two_sum(hi, lo)
        rounded = hi
    return Reduced(hi, lo, rounded, steps.count)


def decimal_correction(steps: Reduction, hi: Value) -> Value:
    """In base 10, this is what r lacks beside the product of `hi` and the first word of ln(10)."""
    base = Fits.base(hi, "10")
    return mul_add(hi, base.log[1], steps.n * -hi.format.round(base.step[1] * base.log[0]))


def natural_power(r: Reduced, c: Polynomial) -> Value:
    """e**r = 1 + r + r**2 p(r), within 0.95 ULP with FMA and 0.77 without."""
    if r.hi.can("fma"):
        return horner_by_length(r.rounded, (1.0, 1.0, *c.polynomial), 4)
    return _power_from_parts(r, c)


def _power_from_parts(r: Reduced, c: Polynomial) -> Value:
    """1 + r is carried exactly, so only terms under 0.07 round before the last sum."""
    one, p = r.hi.const(1), horner_by_length(r.rounded, c.polynomial)
    hi, lo = fast_two_sum(one, r.hi)
    return hi + mul_add(r.rounded * r.rounded, p, lo + r.lo)


def scale_power(power: Value, count: Value, x: Value, name: BaseName) -> Value:
    """Computes power * 2**n for the n that x was reduced by, with overflow and gradual underflow."""
    base = Fits.base(x, name)
    return ldexp(power, count, x, base.normal_limit, base.far_limit)


def exponential_of_double(x: Double, name: BaseName) -> Value:
    """Computes b**(hi + lo) within 0.8 ULP, for |lo| <= 2**11 u. Past the far limit lo is ignored, so it may be NaN."""
    r = reduce_exponent(x.hi, name, low=x.lo)
    power = _power_from_parts(r, Fits.natural(x.hi))
    return scale_power(power, r.biased, x.hi, name)


def power_of_two(count: Value, like: Value, *, times: int = 1, plus: int = 0) -> Value:
    """Computes 2**(times * n + plus) for `times` of 1, -1 or -2. The exponent must be a normal number's."""
    fmt = like.format
    field = count << (fmt.mantissa_bits + abs(times) - 1)
    offset = ((1 - times) * fmt.bias + plus) << fmt.mantissa_bits
    return (offset - field if times < 0 else field + offset if offset else field).bitcast(fmt)
