"""The logarithms, the square root and the inverse circular and hyperbolic functions.

Each works in the upper half plane and gives its imaginary part the sign of y, so a zero picks the side of a cut.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from nolibm._core.ir import Value, maximum, minimum, where
from nolibm._math.blocks.precise.tables import numbers
from nolibm._math.functions.complex.arithmetic import Arithmetic, Number, Pair, is_infinite, overriding
from nolibm._math.functions.complex.elementary import angle, half_log, plus_squares
from nolibm._math.functions.complex.exponentials import signed


def _has_nan(x: Value, y: Value) -> Value:
    return (x != x) | (y != y)


def _size_beside_nan(x: Value, y: Value) -> Value:
    """An infinite part makes a number infinite, even if the other is NaN."""
    return where(is_infinite(x) | is_infinite(y), math.inf, math.nan, x.type)


def _is_negative(x: Value) -> Value:
    return x.signed_bits < 0


def sqrt(m: Arithmetic, x: Value, y: Value) -> Pair:
    """With t = sqrt((|z| + |x|) / 2), the parts are t and |y| / 2t, of which t is the real one unless x < 0."""
    a, b = m.number(abs(x)), m.number(abs(y))
    m.avoid((x == 0) & (y == 0))
    t = (a * a).plus(b * b).sqrt().plus(a, ordered=True).scaled(0.5).sqrt()
    large, small = m.rounded(t), m.rounded(b / t.scaled(2))
    if m.guards_range:
        large = where(_has_nan(x, y), _size_beside_nan(x, y), large)
        small = where(_has_nan(x, y), where(is_infinite(y), math.inf, math.nan, x.type), small)
    return where(x < 0, small, large), signed(where(x < 0, large, small), y)


def log_of_size(m: Arithmetic, x: Value, y: Value) -> Number:
    """log |z| = log(x**2 + y**2) / 2. Near the unit circle, it comes from the exact x**2 + y**2 - 1."""
    m.avoid((x == 0) & (y == 0))
    a, b = m.number(maximum(abs(x), abs(y))), m.number(minimum(abs(y), abs(x)))  # a NaN reaches one of them
    return half_log(m, (a * a).plus(b * b, ordered=True), plus_squares(m, m.of(-1), a, b))


def log(m: Arithmetic, x: Value, y: Value, kernel: Callable[..., tuple[Value]]) -> Pair:
    """The imaginary part is the real function atan2, as `angle` is."""
    real = m.rounded(log_of_size(m, x, y))
    return where(_has_nan(x, y), _size_beside_nan(x, y), real) if m.guards_range else real, kernel(y, x)[0]


def log_in_base(m: Arithmetic, x: Value, y: Value, base: int) -> Pair:
    slope = numbers().inverse_ln2 if base == 2 else numbers().inverse_ln10
    width = where((x == 0) & (y == 0), 1.0, abs(x)) if m.guards_range else abs(x)  # 0 has the angle of the real axis
    turn = angle(m, m.number(abs(y)), m.number(width), _is_negative(x)).radians()
    return _log_specials(m, x, y, m.rounded(log_of_size(m, x, y) * slope), m.rounded(turn * slope))


def log1p(m: Arithmetic, x: Value, y: Value) -> Pair:
    """|1 + z|**2 - 1 is 2x + y**2 + x**2. Left of -1/2, 1 + x is exact near the circle, and it is found as in log."""
    is_pole = (x == -1) & (y == 0)
    m.avoid(is_pole)
    shifted, height = m.number(x) + 1, m.number(abs(y))
    is_left, width = x < -0.5, abs(1 + x)
    a, b = where(is_left, maximum(width, abs(y)), y), where(is_left, minimum(abs(y), width), x)
    excess = plus_squares(m, m.select(is_left, m.of(-1), m.number(x).scaled(2)), m.number(a), m.number(b))
    real = m.rounded(half_log(m, (shifted * shifted).plus(height * height), excess))
    imag = m.rounded(angle(m, height, abs(shifted), x < -1).radians())
    if m.guards_range:
        real, imag = where((x == 0) & (y == 0), 0.0, real), where(is_pole, 0.0, imag)
    return _log_specials(m, x, y, real, imag)


def _log_specials(m: Arithmetic, x: Value, y: Value, real: Value, imag: Value) -> Pair:
    if m.guards_range:
        real, imag = where(_has_nan(x, y), _size_beside_nan(x, y), real), where(_has_nan(x, y), math.nan, imag)
    return real, signed(imag, y)


class _Arcsine(NamedTuple):
    """asin(|x| + i |y|) = u + i v, where u is the angle of the point (run, rise)."""

    rise: Number
    run: Number
    v: Value


def _arcsine(m: Arithmetic, x: Value, y: Value) -> _Arcsine:
    """With R = |z + 1| and S = |z - 1|, cosh v is A = (R + S) / 2 (Hull, Fairgrieve and Tang).

    The run is sqrt(A**2 - x**2) and sinh v is sqrt(A**2 - 1), and their product is y A. The larger comes from
    2 (A - min(x, 1)) = y**2 / (R + x + 1) + S + |x - 1|, in which nothing cancels.
    """
    m.avoid((abs(x) == 1) & (y == 0))
    a, b, is_inside = m.number(abs(x)), m.number(abs(y)), abs(x) < 1
    far, near, square = a.plus(1), abs(a - 1) if m.guards_range else abs((a - 1).tidy()), b * b
    r, s = (far * far).plus(square).sqrt(), (near * near).plus(square).sqrt()
    cosh = r.plus(s, ordered=True).scaled(0.5)
    gap = s.plus(near, ordered=True).plus(square / r.plus(far, ordered=True), ordered=True)
    larger = (gap.scaled(0.5) * cosh.plus(m.select(is_inside, a, m.of(1)), ordered=True)).sqrt()
    smaller = b.scaled(2) * cosh / larger.scaled(2)  # the root has found this divisor's reciprocal already
    sinh = m.select(is_inside, smaller, larger)
    v = half_log(m, cosh.plus(sinh, ordered=True), sinh, cosh.plus(1, ordered=True)).scaled(2)
    return _Arcsine(a, m.select(is_inside, larger, smaller), m.rounded(v))


def asin(m: Arithmetic, x: Value, y: Value) -> Pair:
    rise, run, imag = _arcsine(m, x, y)
    real = m.rounded(angle(m, rise, run).radians())
    if m.guards_range:
        real = where(_has_nan(x, y), where(x == 0, 0.0, math.nan, x.type), real)
        imag = where(_has_nan(x, y), _size_beside_nan(x, y), imag)
    return signed(real, x), signed(imag, y)


def _arccosine(m: Arithmetic, x: Value, y: Value) -> Pair:
    """Returns the real part of acos z, and the size of its imaginary part."""
    rise, run, size = _arcsine(m, x, y)
    real = m.rounded(angle(m, run, rise, x < 0).radians())
    if m.guards_range:
        real = where(_has_nan(x, y), where(x == 0, m.stored.round(math.pi / 2), math.nan, x.type), real)
        size = where(_has_nan(x, y), _size_beside_nan(x, y), size)
    return real, size


def acos(m: Arithmetic, x: Value, y: Value) -> Pair:
    real, size = _arccosine(m, x, y)
    return real, signed(-size, y)


def acosh(m: Arithmetic, x: Value, y: Value) -> Pair:
    imag, real = _arccosine(m, x, y)
    return real, signed(imag, y)


def atanh(m: Arithmetic, x: Value, y: Value) -> Pair:
    """The real part is log(1 + 4x / |1 - z|**2) / 4, and the imaginary one half the angle of (1 - x**2 - y**2, 2y)."""
    is_pole = (abs(x) == 1) & (y == 0)
    m.avoid(is_pole)
    a, b = m.number(abs(x)), m.number(abs(y))
    near, square = m.of(1) - a, b * b
    bottom = (near * near).plus(square)
    growth = a.scaled(4) / bottom
    real = m.rounded(half_log(m, growth.plus(1), growth).scaled(0.5))
    run = near * a.plus(1) - square
    run = run if m.guards_range else run.tidy()
    imag = m.rounded(angle(m, b.scaled(2), abs(run), m.is_less(run, -run)).radians().scaled(0.5))
    if m.guards_range:
        real = where(_has_nan(x, y), where((x == 0) | is_infinite(x) | is_infinite(y), 0.0, math.nan, x.type), real)
        limit = where(is_infinite(y), m.stored.round(math.pi / 2), math.nan, x.type)
        imag = overriding(imag, (is_pole, 0.0), (_has_nan(x, y), limit))
    return signed(real, x), signed(imag, y)
