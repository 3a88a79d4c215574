"""The magnitude, the product and the quotient.

As Annex G asks, an operand with an infinite part is infinite even beside a NaN.
"""

import math
from collections.abc import Callable

from nolibm._core.ir import Value, fma, rare, where
from nolibm._math.blocks.bits import is_outside
from nolibm._math.blocks.estimates import inverse_root_estimate
from nolibm._math.functions.complex.arithmetic import Arithmetic, Pair, is_finite, is_infinite, overriding
from nolibm._math.functions.complex.exponentials import signed


def absolute(x: Value, y: Value, kernel: Callable[..., tuple[Value]]) -> Value:
    """Two of Newton's steps find the root, and the second makes good the rounding of y**2.

    That of the sum costs up to 0.36 ULP, so the error stays under 0.95. The slower hypot serves the range's ends.
    """
    fmt, square = x.format, y * y
    total = fma(x, x, square)
    inverse, reach = inverse_root_estimate(total, 2), 2.0 ** (fmt.emax - 2 * fmt.precision)
    rough, slope = total * inverse, inverse * 0.5
    root = fma(rough, fma(-rough, slope, 0.5), rough)
    usual = fma(fma(-root, root, total) + fma(y, y, -square), slope, root)
    is_zero = (x.bits | y.bits) & (fmt.sign_bit - 1) == 0  # the estimate is finite there, so the steps give 0
    return rare(is_outside(total, 1 / reach, reach) & ~is_zero, usual, lambda: kernel(x, y)[0])


def plain_product(a: Value, b: Value, c: Value, d: Value) -> Pair:
    """Each product is rounded, so the factors commute, z times its conjugate is real, and FMA changes no bit."""
    return a * c - b * d, a * d + b * c


def multiply(a: Value, b: Value, c: Value, d: Value) -> Pair:
    """(a + ib)(c + id) = (ac - bd) + i (ad + bc)."""
    real, imag = plain_product(a, b, c, d)
    return rare(~is_finite(real + imag), (real, imag), lambda: _repaired_product(a, b, c, d))


def _repaired_product(a: Value, b: Value, c: Value, d: Value) -> Pair:
    """A part that has overflowed on the way is found again from smaller factors, whose products cannot overflow."""
    plain, step = plain_product(a, b, c, d), 2.0 ** (a.format.emax // 2 + 2)
    smaller = plain_product(*(part * (1 / step) for part in (a, b, c, d)))
    overflowed = is_finite(a) & is_finite(b) & is_finite(c) & is_finite(d)
    real, imag = (where(overflowed & ~is_finite(p), s * step * step, p) for p, s in zip(plain, smaller, strict=True))
    is_lost = (real != real) & (imag != imag) & (_has_infinity(a, b) | _has_infinity(c, d))
    directed = plain_product(*_direction(a, b), *_direction(c, d))
    return where(is_lost, directed[0] * math.inf, real), where(is_lost, directed[1] * math.inf, imag)


def _has_infinity(x: Value, y: Value) -> Value:
    return is_infinite(x) | is_infinite(y)


def _direction(x: Value, y: Value) -> Pair:
    """Returns an infinite number as parts of size 1 or 0, and any other with 0 for a NaN."""

    def part(v: Value) -> Value:
        return where(_has_infinity(x, y), signed(where(is_infinite(v), 1.0, 0.0, v.type), v), where(v != v, 0.0, v))

    return part(x), part(y)


def divide(m: Arithmetic, a: Value, b: Value, c: Value, d: Value) -> Pair:
    """(a + ib) / (c + id) = ((ac + bd) + i (bc - ad)) / (c**2 + d**2), with exact products."""
    p, q, r, s = map(m.number, (a, b, c, d))
    bottom = (r * r).plus(s * s)
    # A part whose sum cancels need not be normalised, since its error counts beside the other part.
    real, imag = (m.rounded(top / bottom) for top in ((p * r).plus(q * s), (q * r).plus(-(p * s))))
    if not m.guards_range:
        m.avoid(bottom.hi == 0)
        return real, imag
    # A zero has the sign that the formula gives in floats, which decides the side of a later branch cut.
    by_zero = (c == 0) & (d == 0)
    plain = a * c + b * d, b * c - a * d
    real, imag = (where((part == 0) & (top == 0), top, part) for part, top in zip((real, imag), plain, strict=True))
    top_is_finite, bottom_is_finite = is_finite(a) & is_finite(b), is_finite(c) & is_finite(d)
    (e, f), (g, h) = _direction(a, b), _direction(c, d)

    def special(part: Value, own: Value, directed: Value) -> Value:
        return overriding(
            part,
            (~(top_is_finite & bottom_is_finite), math.nan),
            (_has_infinity(a, b) & bottom_is_finite, directed * math.inf),
            (top_is_finite & _has_infinity(c, d), signed(part.const(0), directed)),
            (by_zero, signed(own * math.inf, c)),
        )

    return special(real, a, e * g + f * h), special(imag, b, f * g - e * h)
