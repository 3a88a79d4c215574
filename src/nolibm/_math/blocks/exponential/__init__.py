"""The steps of an exponential: b**x = 2**n * e**r, with n = round(x log2(b)) and |r| about ln(2) / 2 at most.

Bounds are in units of u = 2**-precision, which is one ULP of a number just under 1.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from nolibm._core.ir import Value, fma
from nolibm._core.ir.claims import exact
from nolibm._math.blocks.bits import ldexp, round_to_step
from nolibm._math.blocks.doubleword import Double, fast_two_sum, two_product
from nolibm._math.blocks.polynomial import Polynomial, horner, mul_add, split_horner
from nolibm._math.constants import Stored

BaseName: TypeAlias = Literal["2", "e", "10"]

_LONG = 8  # terms; beyond this, Horner's latency costs more than a second chain does


class Base(NamedTuple):
    inverse: float  # of the step
    step: tuple[float, ...]  # log_b(2); n times the first piece is subtracted without error
    log: tuple[float, ...]  # ln(b)
    normal_limit: float  # up to this |x|, 2**n is a normal number
    far_limit: float  # past this |x|, b**x rounds to 0 or infinity


class LogTwo(NamedTuple):
    """ln(2) to some 150 bits."""

    pieces: tuple[float, ...]  # each but the last has exact multiples for an n of 11 bits
    inverse: tuple[float, ...]  # three words


class Fits:
    base = Stored(Base)  # for each BaseName
    natural = Stored(Polynomial)  # e**r = 1 + r + r**2 p(r)
    log_two = Stored(LogTwo)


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
    base = Fits.base(x, name)
    n, count = round_to_step(x, step, times=None if name == "2" else base.inverse, offset=x.format.bias + offset)
    hi = exact(x - n if name == "2" else mul_add(n, -base.step[0], x))
    if name == "e":
        lo = n * -base.step[1] if low is None else mul_add(n, -base.step[1], low)
        rounded = mul_add(n, -base.step[1], hi) if low is None else hi + lo
    else:
        if name == "2":
            small = hi * base.log[1]
        else:
            small = mul_add(hi, base.log[1], n * -x.format.round(base.step[1] * base.log[0]))
        small = small if low is None else mul_add(low, base.log[0], small)
        product = two_product(hi, base.log[0])
        lo = product.lo + small
        rounded = fma(hi, base.log[0], small) if x.can("fma") else product.hi + lo
        hi = product.hi
    if not x.can("fma"):  # the step's first piece is short, which leaves lo large
        hi, lo = fast_two_sum(hi, lo)
        rounded = hi
    return Reduced(hi, lo, rounded, count)


def series(r: Value, coefficients: Sequence[float], plain: int = 2) -> Value:
    """A polynomial, by the faster scheme for its length. The `plain` lowest terms always keep Horner's order."""
    return split_horner(r, coefficients, plain) if len(coefficients) > _LONG else horner(r, coefficients)


def natural_power(r: Reduced, c: Polynomial) -> Value:
    """e**r = 1 + r + r**2 p(r), within 0.95 ULP with FMA and 0.77 without."""
    if r.hi.can("fma"):
        return series(r.rounded, (1.0, 1.0, *c.polynomial), 4)
    return _power_from_parts(r, c)


def _power_from_parts(r: Reduced, c: Polynomial) -> Value:
    """1 + r is carried exactly, so only terms under 0.07 round before the last sum."""
    one, p = r.hi.const(1), series(r.rounded, c.polynomial)
    hi, lo = fast_two_sum(one, r.hi)
    return hi + mul_add(r.rounded * r.rounded, p, lo + r.lo)


def scale_power(power: Value, count: Value, x: Value, name: BaseName) -> Value:
    """power * 2**n for the n that x was reduced by, with overflow and gradual underflow."""
    base = Fits.base(x, name)
    return ldexp(power, count, x, base.normal_limit, base.far_limit)


def exponential_of_double(x: Double, name: BaseName) -> Value:
    """b**(hi + lo) within 0.8 ULP, for |lo| <= 2**11 u. Past the far limit lo is ignored, so it may be NaN."""
    r = reduce_exponent(x.hi, name, low=x.lo)
    power = _power_from_parts(r, Fits.natural(x.hi))
    return scale_power(power, r.biased, x.hi, name)


def power_of_two(count: Value, like: Value, *, times: int = 1, plus: int = 0) -> Value:
    """2**(times * n + plus) for `times` of 1, -1 or -2. The exponent must be a normal number's."""
    fmt = like.format
    field = count << (fmt.mantissa_bits + abs(times) - 1)
    offset = ((1 - times) * fmt.bias + plus) << fmt.mantissa_bits
    return (offset - field if times < 0 else field + offset if offset else field).bitcast(fmt)
