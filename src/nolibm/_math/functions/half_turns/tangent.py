"""tanpi. With r the distance to the nearest zero or pole, and D = r cot(pi r), its size is r / D or D / r."""

import math
from collections.abc import Callable
from typing import NamedTuple

from nolibm._core.ir import Value, minimum, rare, rint, where
from nolibm._math.blocks.bits import flip_sign, negate_if_odd, sign_of, tiny_product
from nolibm._math.blocks.division import divide_double
from nolibm._math.blocks.doubleword import Double, add_product, two_product
from nolibm._math.blocks.polynomial import horner_by_length, mul_add
from nolibm._math.constants import Stored

_SLOPE = -9 / 8  # of D against r**2, which runs from -1.05 to -1.14; it multiplies only a rounding error


class Cotangent(NamedTuple):
    """D = 1 / pi + z p(z), with z = r**2."""

    polynomial: tuple[float, ...]
    inverse_pi: tuple[float, ...]
    pi: tuple[float, ...]


class TanpiFits:
    cotangent = Stored(Cotangent)


def tanpi(x: Value, c: Cotangent, quotient: Callable[[Value, Value, Cotangent], Value]) -> Value:
    """Ties go to the even neighbour, which gives each pole the sign that C23 asks for."""
    fmt, turn = x.format, x - rint(x)
    steep, r = abs(turn) > 0.25, minimum(0.5 - abs(turn), abs(turn))

    def at_zeros_and_poles() -> Value:
        parity = where(abs(x) < 2.0**fmt.mantissa_bits, abs(x) + 2.0**fmt.mantissa_bits, abs(x)).bits
        zero = negate_if_odd(x * 0, where(abs(x) < 2.0**fmt.precision, parity, 0))
        return where(steep, turn * math.inf, where(turn == 0, zero, tiny_product(turn, c.pi)))

    tiny = r < fmt.smallest_normal * 4.0**fmt.precision
    return rare(tiny, flip_sign(quotient(r, steep, c), sign_of(turn)), at_zeros_and_poles)


def divide_plainly(r: Value, steep: Value, c: Cotangent) -> Value:
    z = r * r
    d = mul_add(z, horner_by_length(z, c.polynomial, 1), c.inverse_pi[1]) + c.inverse_pi[0]
    return where(steep, d, r) / where(steep, r, d)


def divide_carefully(r: Value, steep: Value, c: Cotangent) -> Value:
    z, z_error = two_product(r, r)
    d, d_error = add_product(r.const(c.inverse_pi[0]), z, horner_by_length(z, c.polynomial, 1))
    low = mul_add(z_error, _SLOPE, c.inverse_pi[1]) + d_error
    top, bottom = Double(where(steep, d, r), where(steep, low, 0.0)), Double(where(steep, r, d), where(steep, 0.0, low))
    hi, lo = divide_double(top, bottom)
    return hi + lo
