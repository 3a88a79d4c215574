"""Casts to the next narrower format that round up, down or toward zero."""

import math
from collections.abc import Callable

from nolibm._core.formats import BFLOAT16, FLOAT16, FLOAT32, INT32, UINT32, Format
from nolibm._core.ir import Value, minimum, where
from nolibm._math.blocks.directed import Toward, in_direction, step


def narrowed(y: Value, fmt: Format, toward: Toward, *, positive: bool = False) -> Value:
    """Rounding twice in one direction gives what rounding once would.

    Where processors can cast to nearest, a cast back shows the side. Other formats are cut from the bit pattern.
    """
    if fmt in (FLOAT32, FLOAT16):
        nearest = y.cast(fmt)
        back = nearest.cast(y.type)
        return step(nearest, y > back, y < back, abs(y) < abs(back), toward, positive=positive)
    return stored(where(y != y, fmt.nan_bits, cut(y, fmt, toward)), fmt)


def through_float32(body: Callable[..., Value]) -> Callable[..., Value]:
    """Extends to narrow formats a function of a direction and arguments."""

    def extended(toward: Toward, *inputs: Value) -> Value:
        y, fmt = body(toward, *(x.cast(FLOAT32) if x.type.is_narrow else x for x in inputs)), inputs[0].format
        return narrowed(y, fmt, toward) if fmt.is_narrow else y

    return extended


def cut(y: Value, fmt: Format, toward: Toward) -> Value:
    """Returns the narrow pattern of a float32 that is not NaN, in 32 bits."""
    shift, negative = FLOAT32.precision - fmt.precision, y.signed_bits < 0
    outward = {"up": ~negative, "down": negative, "zero": y.bits != y.bits}
    away = in_direction(toward, outward.__getitem__)
    if fmt is BFLOAT16:
        return where(away, y.bits + ((1 << shift) - 1), y.bits) >> shift
    size = abs(y)
    carried = where(away, size.signed_bits + ((1 << shift) - 1), size.signed_bits)
    normal = (carried >> shift) - ((FLOAT32.bias - fmt.bias) << fmt.mantissa_bits)
    greatest = where(away | (size == math.inf), fmt.overflow_bits, fmt.overflow_bits - 1, INT32)
    units = minimum(size, fmt.smallest_normal) * (1 / fmt.smallest)
    whole = units.cast(INT32)
    subnormal = where(away & (whole.cast(FLOAT32) < units), whole + 1, whole)
    magnitude = where(size < fmt.smallest_normal, subnormal, minimum(normal, greatest))
    return magnitude.bits | (y.bits >> (32 - fmt.bits)) & fmt.sign_bit


def stored(pattern: Value, fmt: Format) -> Value:
    return pattern.cast(fmt.unsigned).bitcast(fmt)


def truncated(y: Value, fmt: Format) -> Value:
    """Rounds toward zero, where the result is normal. Clearing the last bits makes the cast exact."""
    return (y.bits & -_dropped(y.format, fmt)).bitcast(y.type).cast(fmt)


def is_near_float(y: Value, fmt: Format, window: int) -> Value:
    """Says whether y is within `window` ulps of a float of a narrower format. The window is a power of two.

    The bits that are dropped then read 000... or 111... The test serves subnormal results too, since they are among
    the numbers that have those bits clear.
    """
    return (y.bits.cast(UINT32) + window) & (_dropped(y.format, fmt) - 2 * window) == 0


def _dropped(wide: Format, narrow: Format) -> int:
    return 1 << (wide.precision - narrow.precision)
