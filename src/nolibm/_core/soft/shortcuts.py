"""Short ways to a product, for a processor that runs one element at a time. They give the same bits.

With normal operands, a mantissa that is a few units off settles the rounding unless it lies near a midpoint. The rest
goes to the general operation. On a GPU some lane always would, so shaders do without these.
"""

from nolibm._core.formats import Format
from nolibm._core.ir import Value
from nolibm._core.soft import arithmetic
from nolibm._core.soft.calls import subroutine
from nolibm._core.soft.integers import high_product, normalise, product, rough_product, shift_down, shift_up
from nolibm._core.soft.packing import (
    Unpacked,
    field_of,
    in_field,
    sign_of,
    signed,
    spare_bits,
    top_field,
    unpack_normal,
)
from nolibm._core.soft.words import SIGN, Long, choose


def _is_abnormal(fmt: Format, exponent: Value) -> Value:
    return (exponent - 1).bits >= top_field(fmt) - 1


def _rough(fmt: Format, a: Long, b: Long) -> Unpacked:
    """The product's upper half: under 3 units short in one word, and under 7 in two."""
    (x, first), (y, second) = unpack_normal(fmt, a), unpack_normal(fmt, b)
    if len(x) == 1:
        mantissa = Long([rough_product(x.low, y.low)])
    else:
        mantissa = Long([x.high * y.high, high_product(x.high, y.high)])
        mantissa = mantissa + rough_product(x.high, y.low) + rough_product(x.low, y.high)
    return Unpacked(mantissa, first + second - (fmt.bias - 1))


def _raised(x: Unpacked, error: int, places: int) -> tuple[Unpacked, Value]:
    """Normalise x, if that takes no more than `places`, and scale the bound on its error alike."""
    stays = x, x.mantissa.low.const(error)
    if not places:
        return stays
    moves = _raised(Unpacked(x.mantissa << 1, x.exponent - 1), 2 * error, places - 1)
    return choose(x.mantissa.top_is_set, stays, moves)


def _settled(fmt: Format, x: Unpacked, sign: Value, places: int) -> tuple[Long, Value]:
    """The float nearest to a size that is under 4 units a word off, and whether that is in doubt.

    The error stays under a quarter of the last place, so it does not matter if the truth lies in the binade below.
    """
    (mantissa, exponent), error = _raised(x, 4 * len(x.mantissa), places)
    spare = spare_bits(fmt)
    near_a_midpoint = (mantissa.low + error - (1 << (spare - 1))) & ((1 << spare) - 1) < error << 1
    result = signed(in_field(fmt, ((mantissa >> (spare - 1)) + 1) >> 1, (exponent - 1).bits), sign)
    return result, ~mantissa.top_is_set | near_a_midpoint | _is_abnormal(fmt, exponent)


def _any_abnormal(fmt: Format, a: Long, *others: Long) -> Value:
    found = _is_abnormal(fmt, field_of(fmt, a))
    return found | _any_abnormal(fmt, *others) if others else found


def _or_else(abnormal: Value, result: Long, doubt: Value, general: Long) -> Long:
    """The operands are tested first, and the general operation is called from one place."""
    result, doubt = choose(abnormal, (0, 1), (result, doubt), rare=True)
    return choose(doubt, general, result, rare=True)


@subroutine
def quick_mul(fmt: Format, a: Long, b: Long) -> Long:
    settled = _settled(fmt, _rough(fmt, a, b), sign_of(a ^ b), 1)
    return _or_else(_any_abnormal(fmt, a, b), *settled, arithmetic.mul(fmt, a, b))


@subroutine
def quick_fma(fmt: Format, a: Long, b: Long, c: Long) -> Long:
    terms = _rough(fmt, a, b), unpack_normal(fmt, c)
    signs = (a ^ b).high, c.high
    big, small, sign = choose(terms[0].exponent < terms[1].exponent, (*terms[::-1], signs[1]), (*terms, signs[0]))
    distance = (big.exponent - small.exponent).bits
    aligned = choose(distance < fmt.bits, shift_down(small.mantissa, distance), a.like(0))
    total = big.mantissa + aligned
    carried = Unpacked(signed(total >> 1, sign.const(SIGN)), big.exponent + 1)
    together = choose(total < aligned, carried, Unpacked(total, big.exponent))
    size, other_sign = choose(big.mantissa < aligned, (aligned - big.mantissa, ~sign), (big.mantissa - aligned, sign))
    opposed = (signs[0] ^ signs[1]).signed_bits < 0
    total_, sign = choose(opposed, (Unpacked(size, big.exponent), other_sign), (together, sign))
    settled = _settled(fmt, total_, sign & SIGN, 3)
    return _or_else(_any_abnormal(fmt, a, b, c), *settled, arithmetic.fma(fmt, a, b, c))


@subroutine
def product_error(fmt: Format, a: Long, b: Long, rounded: Long) -> Long:
    """Compute a b - rounded, where `rounded` is the rounded product.

    The difference is small, so the low words give all of it.
    """
    spare = spare_bits(fmt)
    (x, first), (y, second), (z, third) = (unpack_normal(fmt, each) for each in (a, b, rounded))
    unit = first + second - fmt.bias - fmt.mantissa_bits
    difference = product(x >> spare, y >> spare, len(a)) - shift_up(z >> spare, (third - unit).bits)
    mantissa, count = normalise(choose(difference.top_is_set, -difference, difference))
    below = unit + spare - 1 - count
    result = signed(in_field(fmt, mantissa >> spare, below.bits), sign_of(rounded ^ difference))
    doubt = _any_abnormal(fmt, a, b, rounded) | (unit <= fmt.mantissa_bits)
    general = arithmetic.fma(fmt, a, b, rounded.sign_flipped)
    return choose(doubt, general, choose(difference == 0, 0, result), rare=True)
