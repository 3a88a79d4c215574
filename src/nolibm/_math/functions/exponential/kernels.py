"""exp, exp2 and exp10, and each less one. README.md adds up their errors."""

from collections.abc import Callable
from typing import TypeAlias

from nolibm._core.ir import Value, maximum, minimum, rare, where
from nolibm._core.ir.claims import exact, within
from nolibm._math.blocks import exponential as block
from nolibm._math.blocks.bits import copy_sign, is_outside, is_tiny, tiny_product
from nolibm._math.blocks.doubleword import fast_two_sum
from nolibm._math.blocks.exponential import BaseName, Reduced, Reduction, power_of_two, reduce_exponent
from nolibm._math.blocks.polynomial import Polynomial, horner_by_length, mul_add
from nolibm._math.constants import Stored
from nolibm._math.functions.exponential import fused

# A split returns b**x / 2**n, and a count that holds n + bias.
Split: TypeAlias = Callable[[Value, Polynomial, BaseName], tuple[Value, Value]]
Sum: TypeAlias = Callable[[Reduced, Value, Value, Value], Value]


class Fits:
    binary = Stored(Polynomial)  # 2**r = 1 + r p(r)
    binary_loose = Stored(Polynomial)
    binary_past_half = Stored(Polynomial)  # 2**r = 1 + r / 2 + r p(r)
    less_one = Stored(Polynomial)  # e**r - 1 = r + r**2 / 2 + r**3 p(r)
    less_one_loose = Stored(Polynomial)
    less_one_eighths = Stored(Polynomial)  # e**r - 1 = r + r**2 p(r), on an eighth of that interval
    eighths = Stored(fused.Eighths)  # for each base


def exponential(x: Value, c: Polynomial, split: Split, base: BaseName) -> Value:
    return block.scale_power(*split(x, c, base), x, base)


def in_float16(x: Value, c: Polynomial, split: Split, base: BaseName) -> Value:
    """float32 holds every power that float16 tells from 0 and infinity, so a clamp replaces the rare path."""
    limit = block.Fits.base(x, base).normal_limit / 4
    power, count = split(maximum(-limit, minimum(limit, x)), c, base)
    return power * power_of_two(count, x)


def split_natural(x: Value, c: Polynomial, base: BaseName) -> tuple[Value, Value]:
    reduced = reduce_exponent(x, base)
    return block.natural_power(reduced, c), reduced.biased


def split_binary(x: Value, c: Polynomial, base: BaseName) -> tuple[Value, Value]:
    """x - n is exact as it stands, so the factor ln(2) goes into the polynomial."""
    steps = Reduction(x, bias=x.format.bias)
    return mul_add(steps.rest(), horner_by_length(steps.rest(), c.polynomial, 3), 1), steps.count


def split_binary_unfused(x: Value, c: Polynomial, base: BaseName) -> tuple[Value, Value]:
    """r / 2 is exact, and leaves a product small enough to round."""
    steps = Reduction(x, bias=x.format.bias)
    r = within(exact(steps.rest()), -0.5, 0.5)
    p = horner_by_length(r, c.polynomial, 3)
    return 1 + (r * 0.5 + r * p), steps.count


def expm1(x: Value, c: Polynomial, add_up: Sum) -> Value:
    """e**x - 1 = 2**n ((1 - 2**-n) + r + r**2 / 2 + r**3 p(r))."""
    fmt = x.format
    # Below the clamp the result rounds to -1, and above it overflows; n then stays within bias + 1.
    lowest, highest = -0.75 * (fmt.precision + 2), fmt.round((fmt.bias + 1.25) * block.Fits.base(x, "e").step[0])
    r = reduce_exponent(maximum(lowest, minimum(highest, x)))
    total = _less_one(r, c, add_up)
    result = (total + total) * power_of_two(r.biased, x, plus=-1)
    return copy_sign(result, x)  # only -0.0 lacks its sign


def power_less_one(x: Value, c: Polynomial, add_up: Sum, base: BaseName) -> Value:
    """This is `expm1` for the bases 2 and 10.

    A tiny x ln(b) needs a rare path, which then takes the clamps and the two steps too.
    """
    fmt, b = x.format, block.Fits.base(x, base)
    lowest, highest = (fmt.round(steps * b.step[0]) for steps in (-fmt.precision - 3, fmt.bias + 1.25))
    extreme = is_outside(abs(x), fmt.smallest_normal * 4.0**fmt.precision, b.normal_limit - 3)
    r = reduce_exponent(rare(extreme, x, lambda: maximum(lowest, minimum(highest, x))), base)
    total = _less_one(r, c, add_up)

    def at_extremes() -> Value:
        return where(is_tiny(x), tiny_product(x, b.log), (total + total) * power_of_two(r.biased, x, plus=-1))

    return rare(extreme, total * power_of_two(r.biased, x), at_extremes)


def _less_one(r: Reduced, c: Polynomial, add_up: Sum) -> Value:
    """Returns e**r - 2**-n. It uses 4 * 2**-n, which is normal for every n that the clamps allow."""
    square, p = r.rounded * r.rounded, horner_by_length(r.rounded, c.polynomial, 1)
    return add_up(r, square, p, power_of_two(r.biased, r.hi, times=-1, plus=2))


def add_plainly(r: Reduced, square: Value, p: Value, inverse: Value) -> Value:
    return mul_add(inverse, -0.25, 1) + mul_add(square, mul_add(r.rounded, p, 0.5), r.rounded)


def add_carefully(r: Reduced, square: Value, p: Value, inverse: Value) -> Value:
    """1 - 2**-n and r can cancel, so they are added exactly, and r**2 / 2 is kept clear of other roundings."""
    start = mul_add(inverse, -0.25, 1)
    head = fast_two_sum(start, r.hi)
    lost = head.lo + mul_add(inverse, -0.25, 1 - start)
    small = mul_add(square * r.rounded, p, mul_add(r.lo, r.hi, r.lo) + lost)
    return head.hi + mul_add(r.hi, r.hi * 0.5, small)
