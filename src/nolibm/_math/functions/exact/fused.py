"""fma, also where the op set has none. It follows Boldo and Melquiond's emulation by rounding to odd."""

import math

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._core.ir import Value, maximum, minimum, where
from nolibm._math.blocks.bits import copy_sign, scale_by, two_to, unpack
from nolibm._math.blocks.doubleword import Double, two_product, two_sum
from nolibm._math.blocks.multiword import round_sum
from nolibm._math.blocks.narrowing import make_odd, round_to_odd


def in_float64(a: Value, b: Value, c: Value, result: Format) -> Value:
    """The product of two float32 is exact there, and far from the ends of the range."""
    total = two_sum(a.cast(FLOAT64) * b.cast(FLOAT64), c.cast(FLOAT64))
    return where(abs(total.hi) < math.inf, round_to_odd(total, result), total.hi).cast(FLOAT32)


def from_parts(a: Value, b: Value, c: Value, result: Format) -> Value:
    """The mantissas are multiplied and added, and the exponent is applied last."""
    total, exponent = sum_of_parts(a, b, c)
    rounded = round_to_odd(total, result) if result.is_narrow else _rounded_for(total, exponent)
    regular = (a != 0) & (b != 0) & (abs(a) < math.inf) & (abs(b) < math.inf)
    return where(regular, where(abs(c) < math.inf, scale_by(rounded, exponent), c), a * b + c)


def sum_of_parts(a: Value, b: Value, c: Value) -> tuple[Double, Value]:
    """Returns a b + c as a double-word that rounds as it does, and an exponent. All must be finite, and a b not 0.

    A term that lies wholly below the other's last place only breaks ties, so it is moved up to stay in range.
    """
    fmt = a.format
    (ma, ea), (mb, eb), (mc, ec) = unpack(a), unpack(b), unpack(c)
    exponent = where(c == 0, ea + eb, maximum(ea + eb, ec - (fmt.precision + 4)))
    addend = where(c == 0, c, mc * two_to(maximum(ec - exponent, -2 * fmt.precision - 4), fmt))
    product = two_product(ma, mb)
    head = two_sum(addend, product.hi)
    return two_sum(head.hi, make_odd(two_sum(head.lo, product.lo))), exponent


def _rounded_for(total: Double, exponent: Value) -> Value:
    """Rounds the total at the place that it has once scaled.

    For a subnormal, adding the smallest normal number finds that.
    """
    fmt = total.hi.format
    reach = 3 * fmt.precision  # the total is 0, or lies well within 2**+-reach
    least_normal = two_to(maximum(-reach, minimum(reach, fmt.emin - exponent)), fmt)
    anchor = copy_sign(where(abs(total.hi) < least_normal, least_normal, 0.0), total.hi)
    return copy_sign(abs(round_sum([anchor, *total]) - anchor), total.hi)
