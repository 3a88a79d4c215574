"""sinpi and cospi. Each is sin(pi r) for some |r| <= 1/2, and finding r needs no table, however large x is.

    sin(pi r) = r (linear + cubic r**2 + p(r**2))

The two leading terms carry nine tenths of the result, so under 1 ULP they are summed as a double-word.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from nolibm._core.ir import Value, fma, maximum, minimum, rint
from nolibm._math.blocks.bits import flip_sign, negate_if_odd, sign_of
from nolibm._math.blocks.doubleword import fast_two_sum
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.constants import Stored

# Only slopes that multiply a rounding error, so a rough value serves.
_CUBIC_SLOPE = -4.25  # of sin(pi r) / r against r**2: -5.2 at r = 0, and -4 at 1/2, where the error is largest
_COSINE_SLOPE = 32.0  # pi sin(pi f) / (f r), with r = 1/2 - f: 20 at f = 0, and 36 at 1/4, where it counts most


class HalfTurnConstants(NamedTuple):
    polynomial: tuple[float, ...]
    linear: float = 0.0
    cubic: float = 0.0


class Fits:
    loose = Stored(HalfTurnConstants)
    fused = Stored(HalfTurnConstants)
    unfused = Stored(HalfTurnConstants)


# Takes r, and a correction to add to p. Where r is a zero of either sign, gives +0.
Sine: TypeAlias = Callable[[Value, "Value | None", HalfTurnConstants], Value]


def sinpi(x: Value, c: HalfTurnConstants, sine: Sine) -> Value:
    """sin(pi |x|) = sin(+-pi (|x| - n)), by the parity of the nearest integer n. A zero takes the sign of x."""
    size = abs(x)
    count = (size + 2.0**x.format.mantissa_bits).bits  # wrong only where x is whole, and so r is 0
    return flip_sign(sine(negate_if_odd(size - rint(size), count), None, c), sign_of(x))


def cospi(x: Value, c: HalfTurnConstants, sine: Sine) -> Value:
    """cos(pi x) = sin(pi (1/2 - f)), where f is the distance to an even integer. 1/2 - f rounds only for f < 1/4."""
    f = abs(mul_add(rint(x * 0.5), -2, x))
    r = 0.5 - f
    return sine(r, ((0.5 - r) - f) * (f * _COSINE_SLOPE), c)


def sine_plainly(r: Value, correction: Value | None, c: HalfTurnConstants) -> Value:
    """Near r = 1/2 the roundings could pass 1, hence the clamp."""
    return maximum(-1, minimum(1, mul_add(r, horner(r * r, c.polynomial), 0.0)))


def sine_fused(r: Value, correction: Value | None, c: HalfTurnConstants) -> Value:
    """lead = linear + cubic z lies within a factor of 2 of linear, so a second FMA finds its rounding error."""
    constant, _, *upper = c.polynomial
    z = r * r
    lead = fma(z, c.cubic, c.linear)
    errors = fma(fma(r, r, -z), _CUBIC_SLOPE, constant if correction is None else correction + constant)
    rest = fma(z * z, horner(z, upper), fma(z, c.cubic, c.linear - lead) + errors)
    return fma(r, lead, fma(r, rest, 0.0))


def sine_unfused(r: Value, correction: Value | None, c: HalfTurnConstants) -> Value:
    """r = short + d, with so few bits in short that both leading terms of it are exact.

    All is scaled up on the way, so that a subnormal result is rounded only at the end.
    """
    fmt = r.format
    scale, kept = 2.0 ** (2 * fmt.precision), (fmt.precision - 3) // 3
    short = (r.bits & -(1 << (fmt.precision - kept))).bitcast(fmt)
    z, square = r * r, short * short
    linear, cubic = c.linear * scale, c.cubic * scale
    head = fast_two_sum(short * linear, short * cubic * square)
    from_d = (r - short) * (linear + cubic * (z + r * short + square))
    constant, *upper = c.polynomial
    p = horner(z, [constant if correction is None else correction + constant, *upper])
    return (head.hi + (r * scale * p + (from_d + head.lo))) * (1 / scale)
