"""exp and its relatives. Each works on |x| and |y| where it can, and takes its signs from its symmetries."""

import math
from collections.abc import Callable

from nolibm._core.ir import Value, rare, where
from nolibm._math.blocks.bits import flip_sign, sign_of
from nolibm._math.functions.complex.arithmetic import Arithmetic, Formula, Pair, is_finite, is_infinite, overriding
from nolibm._math.functions.complex.cancelling import cancelled_real_part
from nolibm._math.functions.complex.elementary import exponential, of_radians

_CANCELS = 2.0**-8  # of its terms; expm1's real part then loses 8 of the 12 further bits that they have


def signed(x: Value, by: Value) -> Value:
    """Returns x, negated where the sign bit of `by` is set."""
    return flip_sign(x, sign_of(by))


def _is_undefined(x: Value, y: Value) -> Value:
    return (x != x) | ~is_finite(y)


def _exp_specials(x: Value, y: Value, real: Value, imag: Value, at_minus_infinity: float = 0.0) -> Pair:
    undefined, vanishes = _is_undefined(x, y), x == -math.inf
    limit = overriding(x.const(math.nan), (x == math.inf, math.inf), (vanishes, at_minus_infinity))
    return where(undefined, limit, real), where(undefined, where(vanishes | (y == 0), 0.0, math.nan, x.type), imag)


def exp(m: Arithmetic, x: Value, y: Value, unit: str = "") -> Pair:
    """e**z = e**x cos y + i e**x sin y. With the unit "2" it is 2**z."""
    size, turn = exponential(m, m.number(x), binary=bool(unit)).exp(), of_radians(m, abs(y), unit)
    real, imag = m.rounded(size * turn.cos), m.rounded(size * turn.sin)
    if m.guards_range:
        real, imag = _exp_specials(x, y, real, imag)
    return real, signed(imag, y)


def exp_with_cis(body: Callable[..., Pair], x: Value, y: Value, real: Callable[..., Pair]) -> Pair:
    """On the imaginary axis, which is not rare, exp has the bits of `cis`. A fused function can call that alone."""
    (sine, cosine), parts = real("sincos", y), body(x, y)
    return where(x == 0, cosine, parts[0]), where(x == 0, sine, parts[1])


def expm1(m: Arithmetic, x: Value, y: Value) -> Pair:
    """The real part is (e**x - 1) cos y - (1 - cos y), which cancels only near the curve x = -log(cos y)."""
    power, turn = exponential(m, m.number(x)), of_radians(m, abs(y))
    difference = power.expm1() * turn.cos - turn.versine
    real, imag = m.rounded(difference), m.rounded(power.exp() * turn.sin)
    cancels = m.is_less(abs(difference if m.guards_range else difference.tidy()), turn.versine, _CANCELS)
    m.avoid(cancels)
    if m.guards_range:
        real = rare(cancels, real, lambda: cancelled_real_part(m, x, abs(y)))
        real, imag = _exp_specials(x, y, where((x == 0) & (y == 0), 0.0, real), imag, at_minus_infinity=-1.0)
    return real, signed(imag, y)


def sinh(m: Arithmetic, x: Value, y: Value) -> Pair:
    """sinh z = sinh x cos y + i cosh x sin y."""
    (sinh_x, cosh_x), turn = exponential(m, m.number(abs(x)), 2).sinh_and_cosh(), of_radians(m, abs(y))
    real, imag = m.rounded(sinh_x * turn.cos), m.rounded(cosh_x * turn.sin)
    if m.guards_range:
        undefined = _is_undefined(x, y)
        real = where(undefined, where((x == 0) | is_infinite(x), abs(x), math.nan), real)
        imag = where(undefined, where(y == 0, 0.0, math.nan, x.type), imag)
    return signed(real, x), signed(imag, y)


def cosh(m: Arithmetic, x: Value, y: Value) -> Pair:
    """cosh z = cosh x cos y + i sinh x sin y."""
    (sinh_x, cosh_x), turn = exponential(m, m.number(abs(x)), 2).sinh_and_cosh(), of_radians(m, abs(y))
    real, imag = m.rounded(cosh_x * turn.cos), m.rounded(sinh_x * turn.sin)
    if m.guards_range:
        undefined = _is_undefined(x, y)
        real = where(undefined, where(is_infinite(x), math.inf, math.nan, x.type), real)
        imag = where(undefined, where((x == 0) | (y == 0), 0.0, math.nan, x.type), imag)
    return real, signed(signed(imag, x), y)


def tanh(m: Arithmetic, x: Value, y: Value) -> Pair:
    """tanh z = (sinh x cosh x + i sin y cos y) / (sinh**2 x + cos**2 y), in which nothing cancels."""
    (sinh_x, cosh_x), turn = exponential(m, m.number(abs(x)), 3).sinh_and_cosh(), of_radians(m, abs(y))
    bottom = (sinh_x * sinh_x).plus(turn.cos * turn.cos)
    real, imag = m.rounded(sinh_x * cosh_x / bottom), m.rounded(turn.sin * turn.cos / bottom)
    if m.guards_range:
        undefined = _is_undefined(x, y)
        real = where(undefined, overriding(x.const(math.nan), (is_infinite(x), 1.0), (x == 0, 0.0)), real)
        imag = where(undefined, where(is_infinite(x) | (y == 0), 0.0, math.nan, x.type), imag)
    return signed(real, x), signed(imag, y)


def mirrored(formula: Formula) -> Formula:
    """Returns -i f(i z) for an odd f, which is f with the parts of its argument and of its result exchanged."""
    return lambda m, x, y: formula(m, y, x)[::-1]


def cos(m: Arithmetic, x: Value, y: Value) -> Pair:
    """cos z = cosh(i z)."""
    return cosh(m, -y, x)
