"""Comparisons of floats, and conversions between floats and integers."""

from nolibm._core.formats import Format, Type
from nolibm._core.ir import Value
from nolibm._core.soft.calls import subroutine
from nolibm._core.soft.integers import normalise, shift_down
from nolibm._core.soft.packing import (
    is_nan,
    is_special,
    is_zero,
    pack,
    sign_of,
    signed,
    size_of,
    unpack,
    unpack_normal,
)
from nolibm._core.soft.words import WORD, Long, choose


def _rank(x: Long) -> Long:
    """An unsigned integer that is ordered as the float x is. Both zeros have the same rank."""
    return choose(x.top_is_set, -x, x.sign_flipped)


def _are_numbers(fmt: Format, a: Long, b: Long) -> Value:
    return ~is_nan(fmt, a) & ~is_nan(fmt, b)


@subroutine
def less(fmt: Format, a: Long, b: Long) -> Value:
    return (_rank(a) < _rank(b)) & _are_numbers(fmt, a, b)


@subroutine
def at_most(fmt: Format, a: Long, b: Long) -> Value:
    return (_rank(a) <= _rank(b)) & _are_numbers(fmt, a, b)


@subroutine
def equal(fmt: Format, a: Long, b: Long) -> Value:
    return ((a == b) & ~is_nan(fmt, a)) | is_zero(a | b)


def _fitted(mantissa: Long, bits: int) -> Long:
    """The mantissa at another size, with its leading bit still at the top."""
    count = bits // WORD
    return mantissa.upper(count) if bits < mantissa.bits else mantissa.resized(count) << (bits - mantissa.bits)


@subroutine
def convert(source: Format, fmt: Format, x: Long) -> Long:
    mantissa, exponent = unpack(source, x)
    usual = pack(fmt, _fitted(mantissa, fmt.bits), exponent + (fmt.bias - source.bias), sign_of(x))
    special = signed(choose(is_zero(x), 0, usual.like(fmt.overflow_bits)), sign_of(x))
    special = choose(is_nan(source, x), fmt.nan_bits, special)
    return choose(is_zero(x) | is_special(source, x), special, usual, rare=True)


@subroutine
def from_integer(source: Type, fmt: Format, x: Long) -> Long:
    sign = sign_of(x) if source.kind == "int" else x.low.const(0)
    mantissa, count = normalise(choose(sign != 0, -x, x))
    return choose(x == 0, 0, pack(fmt, _fitted(mantissa, fmt.bits), fmt.bias + x.bits - 1 - count, sign))


@subroutine
def to_integer(fmt: Format, result: Type, x: Long) -> Long:
    """Convert toward zero, for an x whose whole part the result can hold, signed or not."""
    mantissa, exponent = unpack_normal(fmt, x)
    mantissa = _fitted(mantissa, max(fmt.bits, result.bits))
    size = shift_down(mantissa, (fmt.bias + mantissa.bits - 1 - exponent).bits).resized(result.bits // WORD)
    return choose(size_of(x) < fmt.encode(1.0), 0, choose(x.top_is_set, -size, size))
