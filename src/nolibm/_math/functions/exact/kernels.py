"""Whole numbers, signs, neighbours and exponents."""

import math

from nolibm._core.formats import FLOAT32
from nolibm._core.ir import Value, maximum, minimum, rare, rint, where
from nolibm._math.blocks.bits import copy_sign, is_outside, scale_by, sign_of, two_to, unpack, unpack_normal


def floor(x: Value) -> Value:
    nearest = rint(x)
    return where(x < nearest, nearest - 1, nearest)


def ceil(x: Value) -> Value:
    """This goes by way of -x, since -1 + 1 would lose the sign of a zero."""
    return -floor(-x)


def trunc(x: Value) -> Value:
    return copy_sign(floor(abs(x)), x)


def modf(x: Value) -> tuple[Value, Value]:
    size = minimum(x.format.largest, abs(x))  # an infinity has no fraction either
    return copy_sign(size - floor(size), x), trunc(x)


def copysign(x: Value, y: Value) -> Value:
    return ((x.bits & (x.type.sign_bit - 1)) | sign_of(y)).bitcast(x.type)


def nextafter(x: Value, y: Value) -> Value:
    """Away from 0 the bit pattern rises by one, and towards it falls."""
    a, b = (value.cast(FLOAT32) if value.type.is_narrow else value for value in (x, y))
    moved = where(a == 0, sign_of(y) | 1, x.bits + where((a < b) != (a < 0), 1, -1, x.type.unsigned))
    return where((a < b) | (b < a), moved, where(a != a, x.bits, y.bits)).bitcast(x.type)


def ldexp(x: Value, n: Value) -> Value:
    fmt = x.format
    beyond = (n + fmt.emax - 1).bits > 2 * fmt.emax - 1  # below emin, the sum wraps round

    def in_steps() -> Value:
        return scale_by(x, maximum(-3 * fmt.bias, minimum(3 * fmt.bias, n)).cast(fmt.signed))

    return rare(beyond, x * two_to(n.cast(fmt.signed), fmt), in_steps)


def frexp(x: Value) -> tuple[Value, Value]:
    fmt, size = x.format, abs(x)

    def of_any() -> tuple[Value, Value]:
        (m, e), regular = unpack(x), (size > 0) & (size < math.inf)
        return where(regular, m, x), where(regular, e, 0)

    return rare(is_outside(size, fmt.smallest_normal, fmt.largest), unpack_normal(x), of_any)
