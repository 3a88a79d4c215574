"""Division and the square root, by long division with digits of up to 11 bits.

Each digit is the remainder's leading 16 bits times a 16-bit estimate that is never too high. So the result falls short
by less than two units at every step, the remainder stays small and positive, and one correction ends it.
"""

from nolibm._core.formats import UINT32, Format
from nolibm._core.ir import Value
from nolibm._core.soft.calls import subroutine
from nolibm._core.soft.integers import product
from nolibm._core.soft.packing import (
    Unpacked,
    in_field,
    is_nan,
    is_special,
    is_zero,
    pack,
    raised_once,
    sign_of,
    signed,
    unpack,
)
from nolibm._core.soft.words import Long, choose

_DIGIT = 11  # bits; 2**_DIGIT times the estimates' error, and that of cutting to 16 bits, stays under one unit


def reciprocal(leading: Value) -> Value:
    """The estimate is at most 2**31 / (leading + 1), and within 2**-13 of it, for leading in [2**15, 2**16).

    Newton's rule, twice.
    """
    d = leading + 1
    r = round((8**0.5 / 2 + 1.5) * 2**15) - d  # the line of this slope whose relative error is least: 0.086
    for _ in range(2):
        r = r * (-(d * r) >> 16) >> 15
    return r


def reciprocal_root(leading: Value) -> Value:
    """The estimate is at most 2**23 / sqrt(leading + 1), and within 2**-13 of it, for leading in [2**14, 2**16)."""
    d = leading + 1
    y = (17 << 12) - (d * 19 >> 5)  # 17/16 - 19/128 x is within 0.09 of 1 / sqrt(x), relatively, from 1 to 4
    for _ in range(3):
        y = y * ((3 << 30) - (d * y >> 16) * y >> 16) >> 15
    return y - 2  # cutting d y short may have raised it by that much


def _digits(total: int) -> list[int]:
    return [min(_DIGIT, left) for left in range(total, 0, -_DIGIT)]


def _times(x: Long, digit: Value) -> Long:
    return product(x, Long([digit]), len(x))


@subroutine
def div(fmt: Format, a: Long, b: Long) -> Long:
    x, y = unpack(fmt, a), unpack(fmt, b)
    rest, divisor, quotient = x.mantissa >> 1, y.mantissa >> 1, a.like(0)
    estimate = reciprocal(y.mantissa.high >> 16)
    places = fmt.precision + 1  # after the point, so that a quotient under 1 still has a bit to round by
    for size in _digits(places):
        digit = (rest.high >> 16) * estimate >> (30 - size)
        rest, quotient = (rest << size) - _times(divisor, digit), (quotient << size) + digit
    rest, quotient = choose(rest < divisor, (rest, quotient), (rest - divisor, quotient + 1))
    mantissa = quotient << (fmt.bits - 1 - places) | (rest != 0).cast(UINT32)
    usual = pack(fmt, *raised_once(Unpacked(mantissa, x.exponent - y.exponent + fmt.bias)), sign_of(a ^ b))

    huge, tiny = is_special(fmt, a) | is_zero(b), is_zero(a) | is_special(fmt, b)
    invalid = is_nan(fmt, a) | is_nan(fmt, b) | (huge & tiny)
    special = choose(invalid, fmt.nan_bits, signed(choose(huge, fmt.overflow_bits, a.like(0)), sign_of(a ^ b)))
    return choose(huge | tiny, special, usual, rare=True)


@subroutine
def sqrt(fmt: Format, a: Long) -> Long:
    """The root is taken of a mantissa x in [1, 4).

    With `done` places of the root s known, `rest` is (x - s**2) 2**done, which is under 8.
    """
    mantissa, exponent = unpack(fmt, a)
    point = fmt.bits - 3
    x = choose((exponent & 1) == 0, mantissa >> 1, mantissa >> 2)  # the bias is odd
    estimate = reciprocal_root(x.high >> 15)
    rest, root, done = x, a.like(0), 0
    for size in [_DIGIT, _DIGIT - 2, *_digits(fmt.precision - 2 * _DIGIT + 2)]:  # the second also lacks its own square
        # The first digit is x / sqrt(x), and each other is rest / (2 sqrt(x)).
        digit = (rest.high >> 16) * estimate >> (30 - size) if done else (x.high >> 15) * estimate >> (30 - size)
        done += size
        grown = root + (a.like(digit) << (point - done))
        rest, root = (rest << size) - _times(root + grown, digit), grown
    unit = 1 << (point - done)
    root = choose(rest < (root << 1) + unit, root, root + unit)
    # A root is never halfway between two floats, nor out of range.
    usual = in_field(fmt, (root + unit) >> (point - done + 1), ((exponent + (fmt.bias - 2)) >> 1).bits)
    special = choose(is_zero(a) | (a == fmt.overflow_bits), a, a.like(fmt.nan_bits))
    return choose(a - 1 >= fmt.overflow_bits - 1, special, usual, rare=True)
