"""From a float's bits to its parts, and back with one rounding."""

from typing import NamedTuple

from nolibm._core.formats import Format
from nolibm._core.ir import Value
from nolibm._core.soft.calls import subroutine
from nolibm._core.soft.integers import normalise, shift_down
from nolibm._core.soft.words import SIGN, WORD, Long, choose


class Unpacked(NamedTuple):
    """A size: `mantissa`, read with the point after its top bit, times 2**(exponent - bias). The exponent is signed."""

    mantissa: Long
    exponent: Value


def spare_bits(fmt: Format) -> int:
    """How many bits of an unpacked mantissa lie below the last place."""
    return fmt.bits - fmt.precision


def top_field(fmt: Format) -> int:
    """The exponent field of infinity and NaN."""
    return 2 * fmt.bias + 1


def sign_of(x: Long) -> Value:
    return x.high & SIGN


def size_of(x: Long) -> Long:
    return x.with_high(x.high & (SIGN - 1))


def signed(size: Long, sign: Value) -> Long:
    return size.with_high(size.high | sign)


def field_of(fmt: Format, x: Long) -> Value:
    return (x.high << 1 >> (WORD - spare_bits(fmt))).signed_bits


def is_zero(x: Long) -> Value:
    return x.with_high(x.high << 1) == 0


def is_special(fmt: Format, x: Long) -> Value:
    """Whether x is infinite or NaN."""
    return field_of(fmt, x) == top_field(fmt)


def is_nan(fmt: Format, x: Long) -> Value:
    return size_of(x) > fmt.overflow_bits


def unpack_normal(fmt: Format, x: Long) -> Unpacked:
    return Unpacked(signed(x << spare_bits(fmt), x.high.const(SIGN)), field_of(fmt, x))


def unpack(fmt: Format, x: Long) -> Unpacked:
    """Unpack a finite x, with the mantissa's top bit set.

    Zero has the mantissa 0, and an exponent below every product's.
    """
    usual = unpack_normal(fmt, x)
    fraction = x << (spare_bits(fmt) + 1)
    mantissa, count = normalise(fraction)
    tiny = Unpacked(mantissa, choose(fraction == 0, -4 * fmt.bias, -count))
    return choose(usual.exponent == 0, tiny, usual, rare=True)


def raised_once(x: Unpacked) -> Unpacked:
    """Normalise a mantissa whose leading bit is one of the top two."""
    return choose(x.mantissa.top_is_set, x, Unpacked(x.mantissa << 1, x.exponent - 1))


def in_field(fmt: Format, kept: Long, below: Value) -> Long:
    """A float's size. The leading bit of `kept` adds 1 to the exponent field `below`, or 2 if rounding has carried."""
    return kept.with_high(kept.high + (below << fmt.mantissa_bits % WORD))


def _rounded(fmt: Format, mantissa: Long, below: Value) -> Long:
    """Round a mantissa to nearest even, and put it under the exponent field."""
    spare = spare_bits(fmt)
    kept = mantissa >> spare
    up = ((mantissa.low & ((1 << spare) - 1)) + (kept.low & 1) + ((1 << (spare - 1)) - 1)) >> spare
    return in_field(fmt, kept, below) + up


@subroutine
def pack(fmt: Format, mantissa: Long, exponent: Value, sign: Value) -> Long:
    """The nearest float. The mantissa's top bit is set, and its last few bits may be sticky."""
    below = (exponent - 1).bits
    mantissa_and_field = choose(
        below >= top_field(fmt) - 1, _at_the_ends(fmt, mantissa, exponent), (mantissa, below), rare=True
    )
    return signed(_rounded(fmt, *mantissa_and_field), sign)


def _at_the_ends(fmt: Format, mantissa: Long, exponent: Value) -> tuple[Long, Value]:
    """The mantissa and the field that `_rounded` makes into infinity, or into a subnormal."""
    subnormal = shift_down(mantissa, (1 - exponent).bits, sticky=True), mantissa.low.const(0)
    return choose(exponent > 0, (0, top_field(fmt)), subnormal)
