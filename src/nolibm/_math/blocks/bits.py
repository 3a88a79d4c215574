"""Rounding, signs and exponents, through bit patterns."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from nolibm._core.formats import Format
from nolibm._core.ir import Value, maximum, minimum, rare, rint, where
from nolibm._core.ir.claims import Counts, Unpacks, exact, state
from nolibm._math.blocks.doubleword import product_plus
from nolibm._math.blocks.polynomial import mul_add


class Rounded(NamedTuple):
    """This holds a whole number of steps: as a float, and as a count in the low bits of an unsigned integer."""

    value: Value
    counter: Value


def round_to_step(x: Value, step: float = 1.0, *, times: float | None = None, offset: int = 0) -> Rounded:
    """Returns x, or x * times, rounded to a multiple of `step` (a power of two); `offset` is added to the count alone.

    Adding a number whose last place is one step does the rounding, for up to 2**(precision - 2) steps.
    """
    shifter = (1.5 * 2.0**x.format.mantissa_bits + offset) * step
    shifted = x + shifter if times is None else mul_add(x, times, shifter)
    state(Counts(shifted, step))
    return Rounded(exact(shifted - shifter), shifted.bits)


def flip_sign(x: Value, sign: Value) -> Value:
    """Returns x, negated where the top bit of the unsigned `sign` is set. Its other bits must be clear."""
    return (x.bits + sign).bitcast(x.type)  # on the top bit, add is xor, and every op set has it


def negate_if_odd(x: Value, count: Value) -> Value:
    return flip_sign(x, count << (x.type.bits - 1))


def sign_of(x: Value) -> Value:
    """Returns the sign bit alone, for `flip_sign`."""
    return x.bits & x.type.sign_bit


def is_outside(x: Value, low: float, high: float) -> Value:
    """Says whether x is NaN or not in [low, high], for 0 <= low <= high, by one comparison. -0.0 counts as negative."""
    fmt = x.format
    start, span = fmt.encode(low), fmt.encode(high) - fmt.encode(low)
    return x.signed_bits + (fmt.sign_bit - start) > span - fmt.sign_bit  # an unsigned comparison, made signed


def is_whole(x: Value) -> Value:
    return rint(x) == x


def is_not_positive_normal(x: Value) -> Value:
    return is_outside(x, x.format.smallest_normal, x.format.largest)


def ldexp(x: Value, biased: Value, argument: Value, normal_limit: float, far_limit: float) -> Value:
    """Computes x * 2**n for x near 1, where the low bits of `biased` hold n + bias, and n rises with `argument` through
    0.

    Up to |argument| = `normal_limit`, 2**n is normal. Past `far_limit`, the result is 0 or infinity. Between them it
    is scaled in two steps, of which only the second rounds.
    """
    fmt = x.format
    field = biased << fmt.mantissa_bits
    size = abs(argument)

    def scale_to_extremes() -> Value:
        down, step = argument < 0, (fmt.bias + 1) // 2
        first = field + where(down, step << fmt.mantissa_bits, -step << fmt.mantissa_bits, field.type)
        scaled = x * first.bitcast(fmt) * where(down, 2.0**-step, 2.0**step, fmt)
        return where(size > far_limit, where(down, 0.0, math.inf, fmt), scaled)

    return rare(size > normal_limit, x * field.bitcast(fmt), scale_to_extremes)


def frexp(x: Value, lowest: float) -> tuple[Value, Value]:
    """Returns m in [lowest, 2 * lowest) and k, both floats, with x = m * 2**k.

    Where x is not positive and finite, m is still in range and k is what log2(x) should be.
    """
    bits, shift = normalised_bits(x)
    m, k = frexp_normal(bits.bitcast(x.type), lowest)
    return m, k + shift


def normalised_bits(x: Value, offset: float = -0.0) -> tuple[Value, Value]:
    """Returns the bits of x / 2**k, which is normal, and k + offset. Unless x is positive and finite, k is log2(x)."""
    fmt = x.format

    def normalise() -> tuple[Value, Value]:
        positive = where(x < math.inf, fmt.round(offset + fmt.emin), math.inf, fmt)
        return scale_subnormal(x).signed_bits, where(x > 0, positive, where(x != 0, math.nan, -math.inf, fmt))

    return rare(is_not_positive_normal(x), (x.signed_bits, x.const(offset)), normalise)


def scale_subnormal(x: Value) -> Value:
    """Returns x / smallest_normal for a positive subnormal, with no subnormal operand, which some processors are slow
    on.
    """
    return (x.signed_bits | x.format.encode(1.0)).bitcast(x.type) - 1


def frexp_normal(x: Value, lowest: float) -> tuple[Value, Value]:
    """This is `frexp` for a positive normal x. On any other, m is still in range and k is finite."""
    fmt = x.format
    start = fmt.encode(lowest)
    if fmt.bits == 32:
        offset = x.signed_bits - start
        k = (offset >> fmt.mantissa_bits).cast(fmt)
    else:  # AVX2 cannot convert an int64, so the biased exponent is written into a float's last places
        offset, whole = x.bits + (fmt.encode(1.0) - start), 2.0**fmt.mantissa_bits
        k = ((offset >> fmt.mantissa_bits) | fmt.encode(whole)).bitcast(fmt) - (whole + fmt.bias)
    return ((offset & ((1 << fmt.mantissa_bits) - 1)) + start).bitcast(fmt), k


def copy_sign(x: Value, sign: Value) -> Value:
    """Gives x the sign of `sign`. The sign bit of x must be clear, or be that sign already."""
    return (x.bits | sign_of(sign)).bitcast(x.type)


def scale_by(x: Value, n: Value) -> Value:
    """Computes x * 2**n for any x and any signed integer n of its width, rounded once.

    The longest step down comes last. If an earlier one underflows, the result is 0 whatever it lost.
    """
    fmt, steps = x.format, []
    for _ in range(3):
        steps.append(maximum(fmt.emin, minimum(fmt.emax, n)))
        n = n - steps[-1]
    for step in reversed(steps):
        x = x * two_to(step, fmt)
    return x


def two_to(n: Value, fmt: Format) -> Value:
    """Returns 2**n, for a signed integer n of the format's width. The power must be normal."""
    return ((n + fmt.bias) << fmt.mantissa_bits).bitcast(fmt)


def unpack(x: Value) -> tuple[Value, Value]:
    """Returns m with x's sign and 1/2 <= |m| < 1, and a signed integer e, with x = m * 2**e.

    For a finite x that is not 0.
    """
    fmt, size = x.format, abs(x)
    tiny = size < fmt.smallest_normal
    m, e = unpack_normal(where(tiny, copy_sign(scale_subnormal(size), x), x))
    state(claim := Unpacks(x, m, e + where(tiny, fmt.emin, 0, e.type)))
    return m, claim.exponent


def unpack_normal(x: Value) -> tuple[Value, Value]:
    fmt = x.format
    field = x.bits & fmt.overflow_bits
    return (x.bits - field + fmt.encode(0.5)).bitcast(fmt), (field >> fmt.mantissa_bits).signed_bits - (fmt.bias - 1)


def estimate_quotient(a: Value, b: Value) -> Value:
    """Estimates a / b to 13%, from the bit patterns. It is exact where that is a power of two."""
    return (a.bits - b.bits + a.format.encode(1.0)).bitcast(a.type)


def is_tiny(x: Value) -> Value:
    """Says whether x is 0, or so small that the low word of a product with it may be subnormal."""
    return abs(x) < x.format.smallest_normal * 4.0**x.format.precision


def tiny_product(x: Value, factor: Sequence[float]) -> Value:
    """Returns a tiny x times a positive double-word, within 0.75 ULP. A zero keeps its sign."""
    scale = 4.0**x.format.precision
    size = abs(x) * scale
    return copy_sign(product_plus(size, factor[0], size * factor[1]) * (1 / scale), x)
