"""fmod and remainder. README.md shows that every step is exact."""

import math
from collections.abc import Callable

from nolibm._core.ir import Value, rare, rint, where
from nolibm._math.blocks import division
from nolibm._math.blocks.bits import copy_sign, is_outside, scale_by, two_to, unpack
from nolibm._math.blocks.doubleword import two_product
from nolibm._math.blocks.polynomial import mul_add


def fmod(x: Value, y: Value, divide: Callable[[Value, Value], Value] = division.divide) -> Value:
    return copy_sign(modulo(abs(x), abs(y), divide), x)


def remainder(x: Value, y: Value, divide: Callable[[Value, Value], Value] = division.divide) -> Value:
    """Where the signs differ, the subtraction may round."""
    rest = modulo(abs(x), abs(y), divide)
    opposed = ((x.signed_bits ^ y.signed_bits) < 0) & (rest > 0)
    return copy_sign(abs(where(opposed, abs(y) - rest, rest)), y)


def modulo(x: Value, y: Value, divide: Callable[[Value, Value], Value]) -> Value:
    """Computes x mod y, for x, y >= 0. While the quotient is short, it is found to within 1, and the rest is exact."""
    fmt = x.format
    quotient = divide(x, y)
    rest = division.remainder(x, rint(quotient), y)
    moderate = fmt.smallest_normal * 4.0**fmt.precision, 2.0 ** (fmt.emax - fmt.precision)
    hard = is_outside(y, *moderate) | ~(quotient < 2.0 ** (fmt.precision - 5))
    return rare(hard, _not_negative(rest, y), lambda: _modulo_by_powers(x, y))


def _not_negative(rest: Value, modulus: Value) -> Value:
    return rest + where(rest < 0, modulus, 0.0)


def _modulo_by_powers(x: Value, y: Value) -> Value:
    """With x = a 2**(e + gap) and y = m 2**e for whole a and m, it is 2**e (a 2**gap mod m). Squaring gives 2**gap."""
    fmt = x.format
    (a, top), (m, bottom) = unpack(x), unpack(y)
    a, m, gap = a * 2.0**fmt.precision, m * 2.0**fmt.precision, top - bottom
    residues = _Residues(m)
    squarings = ((fmt.emax - fmt.emin + fmt.precision) // fmt.precision).bit_length()
    power = residues.reduce(two_to((gap >> squarings) & 63, fmt))
    for bit in reversed(range(squarings)):
        power = residues.reduce(residues.multiply(power, power) * where((gap & (1 << bit)) != 0, 2.0, 1.0, fmt))
    rest = scale_by(_not_negative(residues.multiply(power, residues.reduce(a)), m), bottom - fmt.precision)
    return where((x < math.inf) & (y > 0), where(x < y, x, rest), math.nan)


class _Residues:
    """This is arithmetic modulo a whole m of `precision` bits.

    A residue has either sign, and is at most about m / 2.
    """

    def __init__(self, m: Value) -> None:
        self.m, self.inverse = m, division.divide_double(m.const(1), m)

    def reduce(self, a: Value) -> Value:
        """Reduces an a whose size is at most a few m."""
        return division.remainder(a, rint(a * self.inverse.hi), self.m)

    def multiply(self, a: Value, b: Value) -> Value:
        product = two_product(a, b)
        quotient = rint(mul_add(product.hi, self.inverse.hi, product.hi * self.inverse.lo))
        return self.reduce(self.reduce(division.remainder(product.hi, quotient, self.m)) + product.lo)
