"""NumPy's integer division and shifts. A graph has them only for constants, so the rest is spelled out."""

from collections.abc import Callable

from nolibm._core.formats import FLOAT64, INT32, UINT64, Type
from nolibm._core.ir import Value, maximum, minimum, where

_LOW = 1 - 2.0**-50  # it outweighs four roundings, so that an estimate of a quotient is never too large


def floor_divide(a: Value, b: Value) -> Value:
    """The floor of a / b, or 0 where b is 0."""
    quotient = _truncated(a, b)
    return where(b == 0, 0, quotient - _is_opposed(a - quotient * b, b).cast(a.type))


def remainder(a: Value, b: Value) -> Value:
    rest = fmod(a, b)
    return where(_is_opposed(rest, b), rest + b, rest)


def fmod(a: Value, b: Value) -> Value:
    return where(b == 0, 0, a - _truncated(a, b) * b)


def _is_opposed(rest: Value, b: Value) -> Value:
    return (rest != 0) & ((rest < 0) != (b < 0))


def _truncated(a: Value, b: Value) -> Value:
    """Two estimates in float64 leave the quotient short by at most 1."""
    if b.node.op == "const" and b.type.decode(b.node.bits) > 0:
        return a.idiv(b)
    top, bottom = (where(x < 0, -x, x).bits.cast(UINT64) for x in (a, b))
    bottom = maximum(bottom, 1)

    def estimate(rest: Value) -> Value:
        return (rest.cast(FLOAT64) / bottom.cast(FLOAT64) * _LOW).cast(UINT64)

    quotient = estimate(top)
    if a.type.bits == 64:
        quotient = quotient + estimate(top - quotient * bottom)
    quotient = (quotient + (top - quotient * bottom >= bottom).cast(UINT64)).cast(a.type)
    return where((a < 0) != (b < 0), -quotient, quotient)


def left_shift(a: Value, count: Value) -> Value:
    return _shift(a, count, Value.__lshift__, a.const(0))


def right_shift(a: Value, count: Value) -> Value:
    return _shift(a, count, Value.__rshift__, a >> a.type.bits - 1 if a.type.kind == "int" else a.const(0))


def _shift(a: Value, count: Value, shift: Callable[[Value, int], Value], beyond: Value) -> Value:
    """A negative count, or one past the width, shifts every bit out."""
    if count.node.op == "const":
        return shift(a, count.node.bits) if count.node.bits < a.type.bits else beyond
    for bit in range(a.type.bits.bit_length() - 1):
        a = where((count & (1 << bit)) != 0, shift(a, 1 << bit), a)
    return where(count.bits < a.type.bits, a, beyond)


def saturate(x: Value, type: Type) -> Value:
    """A float32 or float64 cut to an integer. Processors disagree out of range, so there it saturates; NaN gives 0."""
    fmt, low = x.format, -type.sign_bit if type.kind == "int" else 0
    end = low + (1 << type.bits)
    inside = where(x == x, maximum(low, minimum(fmt.decode(fmt.encode(end) - 1), x)), 0)
    return where(x >= end, end - 1, inside.cast(type if type.bits >= 32 else INT32).cast(type))
