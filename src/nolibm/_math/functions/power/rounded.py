"""The formula for correct rounding: e**(y log |x|), and a test for the powers that may be midpoints."""

import math

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, rare, where
from nolibm._math.blocks.bits import flip_sign, is_not_positive_normal, is_outside, is_whole, sign_of, unpack
from nolibm._math.blocks.directed import Flat, out_of_range
from nolibm._math.blocks.division import remainder
from nolibm._math.blocks.formula import Result, Rounding, is_odd, unless_settled
from nolibm._math.blocks.precise.logarithms import absolute_error, log
from nolibm._math.blocks.precise.number import Precise
from nolibm._math.blocks.precise.powers import exp
from nolibm._math.blocks.roots import square_root

_QUICK, _FAR = 700.0, 760.0  # of |y log x|
_HIGHEST = 35  # 3**35 is the first power that is longer than a midpoint


def _pow(x: Precise, y: Precise) -> Result:
    size, none = abs(x.hi), x.hi.const(0, FLOAT64.unsigned)

    def sign_and_fault() -> tuple[Value, Value]:
        negative = x.hi < 0
        sign = where(negative & ~is_whole(y.hi * 0.5), FLOAT64.sign_bit, none)
        return sign, (negative & ~is_whole(y.hi)) | is_outside(size, FLOAT64.smallest, FLOAT64.largest)

    sign, fault = rare(is_not_positive_normal(x.hi), (none, none != 0), sign_and_fault)
    logarithm = log(abs(x))
    v = logarithm * y
    power = exp(v)
    margin = power.margin(absolute_error(logarithm) * abs(y.hi))
    return Result(*power, sign, margin, fault | ~(abs(v.hi) < _QUICK), fault | (size == 1) | ~(abs(v.hi) < _FAR))


def _may_be_midpoint(x: Value, y: Value) -> Value:
    """An odd part above 1 needs y up to 35: whole, or in 32nds with a square x. A power of two may give 2**-1075."""
    mantissa, exponent = unpack(abs(x))
    even = where((exponent & 1) != 0, mantissa * 2, mantissa)
    root = square_root(even)
    rooted = is_whole(y * 32) & (remainder(even, root, root) == 0)
    return ((y > 0) & (y <= _HIGHEST) & (is_whole(y) | rooted)) | ((mantissa == 0.5) & is_whole(y * 1024))


def _flats(x: Value, y: Value, power: Value) -> list[Flat]:
    """|log x| is under 2**10, so a power with |y| under 2**-64 hugs 1."""
    regular = (x != 0) & (abs(x) < math.inf) & (abs(y) < math.inf)
    near_one = regular & (x > 0) & (abs(y) < 2.0**-64)
    return [Flat(near_one, 1, flip_sign(where(y == 0, 0, x - 1), sign_of(y))), *out_of_range(power, regular)]


def _of_integers(ordinary: Value, x: Precise, y: Precise) -> Value:
    power = unless_settled(ordinary, _pow(x, y))
    return where(is_odd(y), flip_sign(power, sign_of(x.hi)), power)


ROUNDINGS = {
    "pow": Rounding(_pow, midpoints=_may_be_midpoint, flats=_flats, exact=lambda x, y, power: _may_be_midpoint(x, y))
}
LARGE_INTEGERS = {"pow": _of_integers}
