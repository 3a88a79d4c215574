"""Sums and products, rounded to nearest even. Every NaN that they make is the positive quiet one.

An operand that is shifted right keeps a sticky last bit. That is enough where the other operand's last bits are clear
and little cancels: the sum is then rounded to odd, far enough below the last place not to disturb the real rounding.
"""

from nolibm._core.formats import Format
from nolibm._core.ir import Value
from nolibm._core.soft.calls import subroutine
from nolibm._core.soft.integers import normalise, product, shift_down
from nolibm._core.soft.packing import (
    Unpacked,
    field_of,
    is_nan,
    is_special,
    is_zero,
    pack,
    raised_once,
    sign_of,
    signed,
    size_of,
    spare_bits,
    unpack,
    unpack_normal,
)
from nolibm._core.soft.words import Long, choose


def _unpack_in_place(fmt: Format, x: Long) -> Unpacked:
    """Unpack x without normalising it, so that a subnormal keeps its leading zeros."""
    field = field_of(fmt, x)
    return choose(field == 0, (x << spare_bits(fmt), 1), unpack_normal(fmt, x), rare=True)


def _opposed(a: Value, b: Value) -> Value:
    return (a ^ b).signed_bits < 0


def _combined(big: Unpacked, small: Unpacked, opposed: Value) -> Unpacked:
    """The sum or difference, one place down to leave room for a carry. big's last two bits are clear."""
    aligned = shift_down(small.mantissa, (big.exponent + 1 - small.exponent).bits, sticky=True)
    half = big.mantissa >> 1
    return Unpacked(choose(opposed, half - aligned, half + aligned), big.exponent + 1)


def _normalised(x: Unpacked) -> Unpacked:
    mantissa, count = normalise(x.mantissa)
    return Unpacked(mantissa, x.exponent - count)


def _raised_twice(x: Unpacked) -> Unpacked:
    return choose(x.mantissa.top_is_set, x, raised_once(Unpacked(x.mantissa << 1, x.exponent - 1)))


@subroutine
def add(fmt: Format, a: Long, b: Long) -> Long:
    a, b = choose(size_of(a) < size_of(b), (b, a), (a, b))
    opposed = _opposed(a.high, b.high)
    total = _combined(_unpack_in_place(fmt, a), _unpack_in_place(fmt, b), opposed)
    raised = choose(total.mantissa.high >> 29 == 0, _normalised(total), _raised_twice(total), rare=True)
    finite = choose(total.mantissa == 0, 0, pack(fmt, *raised, sign_of(a)), rare=True)
    finite = choose(is_zero(b), choose(is_zero(a), a & b, a), finite, rare=True)
    special = choose(is_nan(fmt, a) | (opposed & is_special(fmt, b)), fmt.nan_bits, a)
    return choose(is_special(fmt, a), special, finite, rare=True)


def _whole_product(fmt: Format, a: Long, b: Long) -> Unpacked:
    """The exact product, in twice the words. Its leading bit is one of the top two."""
    x, y = unpack(fmt, a), unpack(fmt, b)
    return Unpacked(product(x.mantissa, y.mantissa, 2 * len(a)), x.exponent + y.exponent - (fmt.bias - 1))


def _is_irregular(fmt: Format, a: Long, b: Long) -> Value:
    return is_zero(a) | is_special(fmt, a) | is_zero(b) | is_special(fmt, b)


@subroutine
def irregular_product(fmt: Format, a: Long, b: Long) -> Long:
    """The product, where a factor is zero, infinite or NaN."""
    special = is_special(fmt, a) | is_special(fmt, b)
    invalid = is_nan(fmt, a) | is_nan(fmt, b) | (special & (is_zero(a) | is_zero(b)))
    return choose(invalid, fmt.nan_bits, signed(choose(special, fmt.overflow_bits, a.like(0)), sign_of(a ^ b)))


@subroutine
def mul(fmt: Format, a: Long, b: Long) -> Long:
    whole = _whole_product(fmt, a, b)
    usual = pack(fmt, *raised_once(Unpacked(whole.mantissa.upper(len(a)), whole.exponent)), sign_of(a ^ b))
    return choose(_is_irregular(fmt, a, b), irregular_product(fmt, a, b), usual, rare=True)


@subroutine
def irregular_fma(fmt: Format, a: Long, b: Long, c: Long) -> Long:
    """The result of fma, where the product is zero, infinite or NaN, or c is infinite or NaN."""
    term = choose(_is_irregular(fmt, a, b), irregular_product(fmt, a, b), a.like(0))
    opposed = _opposed(term.high, c.high)
    invalid = is_nan(fmt, term) | is_nan(fmt, c) | (opposed & is_special(fmt, term) & is_special(fmt, c))
    finite = choose(is_zero(c), term & c, c)
    return choose(invalid, fmt.nan_bits, choose(is_special(fmt, term), term, finite))


@subroutine
def fma(fmt: Format, a: Long, b: Long, c: Long) -> Long:
    """In twice the words, both terms end in many clear bits. So whatever can cancel is aligned exactly."""
    whole, (mantissa, exponent) = _whole_product(fmt, a, b), unpack(fmt, c)
    terms = (whole, sign_of(a ^ b)), (Unpacked(mantissa.resized(2 * len(c)) << fmt.bits, exponent), sign_of(c))
    (big, sign), (small, other_sign) = choose(whole.exponent < exponent, terms[::-1], terms)
    opposed = _opposed((a ^ b).high, c.high)
    total, exponent = _combined(big, small, opposed)
    total, sign = choose(opposed & total.top_is_set, (-total, other_sign), (total, sign))
    mantissa, exponent = _normalised(Unpacked(total, exponent))
    usual = choose(mantissa.top_is_set, pack(fmt, mantissa.upper(len(c)), exponent, sign), c.like(0))
    return choose(_is_irregular(fmt, a, b) | is_special(fmt, c), irregular_fma(fmt, a, b, c), usual, rare=True)
