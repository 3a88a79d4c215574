"""Casts between float32 and the narrow formats, for targets that have no instruction for them."""

import math
from typing import cast

from nolibm._core.formats import FLOAT32, UINT32, Format, Type
from nolibm._core.ir import Value, minimum, where


def widen(x: Value) -> Value:
    """Convert a narrow float to float32. No step has a subnormal operand."""
    fmt = x.format
    bits = x.bits.cast(UINT32)
    shift = FLOAT32.precision - fmt.precision
    if fmt.bias == FLOAT32.bias:
        return (bits << shift).bitcast(FLOAT32)
    magnitude = (bits & (fmt.sign_bit - 1)).signed_bits
    normal = ((magnitude << shift) + ((FLOAT32.bias - fmt.bias) << FLOAT32.mantissa_bits)).bitcast(FLOAT32)
    size = where(magnitude < 1 << fmt.mantissa_bits, magnitude.cast(FLOAT32) * fmt.smallest, normal)
    if fmt.has_infinity:
        special = (normal.bits | FLOAT32.overflow_bits).bitcast(FLOAT32)
    else:
        special = size.const(math.nan)
    size = where(magnitude < fmt.overflow_bits, size, special)
    return (size.bits | (bits & fmt.sign_bit) << (32 - fmt.bits)).bitcast(FLOAT32)


def narrow(x: Value, type: Type) -> Value:
    """Round a float32 to a narrow format, to nearest even."""
    fmt = cast(Format, type)
    shift = FLOAT32.precision - fmt.precision
    if fmt.bias == FLOAT32.bias:
        bits = where(x != x, fmt.nan_bits, _shift_to_nearest(x.bits, shift))
    else:
        size = abs(x)
        normal = _shift_to_nearest(size.bits, shift) - ((FLOAT32.bias - fmt.bias) << fmt.mantissa_bits)
        aligner = fmt.smallest * 2.0**FLOAT32.mantissa_bits  # its last place is the format's smallest number
        subnormal = (size + aligner).bits - FLOAT32.encode(aligner)
        magnitude = where(size < fmt.smallest_normal, subnormal, minimum(normal, fmt.overflow_bits))
        bits = where(x != x, fmt.nan_bits, magnitude) | (x.bits >> (32 - fmt.bits)) & fmt.sign_bit
    return bits.cast(fmt.unsigned).bitcast(fmt)


def _shift_to_nearest(bits: Value, shift: int) -> Value:
    return (bits + ((1 << (shift - 1)) - 1) + ((bits >> shift) & 1)) >> shift
