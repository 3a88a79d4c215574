"""The real functions that the complex ones are made of, each with bits to spare, in any `Arithmetic`."""

import math
from typing import NamedTuple

from nolibm._core.ir import Value, rint, where
from nolibm._math.blocks import circle
from nolibm._math.blocks.bits import round_to_step
from nolibm._math.blocks.doubleword import add_product, two_sum
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.blocks.precise.number import Precise
from nolibm._math.blocks.precise.tables import numbers
from nolibm._math.functions.complex.arithmetic import Arithmetic, Fits, Number, Terms

TILT = math.sqrt(2) - 1  # tan(pi / 8); a steeper slope is turned back by an eighth of a turn
LOWEST = math.sqrt(0.5)  # of a logarithm's mantissa


def constant(words: tuple[float, ...], power: float) -> tuple[float, ...]:
    """Returns a constant in words, times a power of two."""
    return tuple(word * power for word in words)


def _series(z: Precise, terms: Terms) -> Precise:
    """Evaluates a series whose terms fall by half or more. Only those with two words feel the low word of z."""
    long = [words for words in terms if len(words) == 2]
    hi, lo = horner(z.hi, [words[0] for words in terms[len(long) :]]), None
    for high, low in reversed(long):
        head = add_product(z.hi.const(high), z.hi, hi)
        rest = head.lo + low if low else head.lo
        if lo is not None:
            rest = mul_add(z.words[1], hi, mul_add(z.hi, lo, rest))
        hi, lo = head.hi, rest
    return Precise([hi] if lo is None else [hi, lo], z.depth)


def _odd(m: Arithmetic, t: Number, terms: Terms) -> Number:
    """Computes t p(t**2)."""
    return t * _series(m.plain(t * t), terms)


def _even(m: Arithmetic, t: Number, terms: Terms) -> Number:
    """Computes t**2 p(t**2)."""
    return t * t * _series(m.plain(t * t), terms)


class Circular(NamedTuple):
    sin: Number
    cos: Number
    versine: Number  # 1 - cos, which has not cancelled


def of_radians(m: Arithmetic, y: Value, unit: str = "") -> Circular:
    """Computes the circular functions of a float that is not negative. With the unit "2", the angle is y ln(2)."""
    wide = m.widened(y)
    if m.precision.depth == 1:
        rest, count = circle.reduce_plainly(wide, circle.Fits.quarter(wide, unit), 0.25, unit=unit)
        reduced = m.one.of(rest)
    else:
        words, count = circle.reduce_to_quarter(wide, unit=unit)
        reduced = Precise(words, m.precision.depth, loose=True).tidy()
    r = m.unless_tiny(m.number(y), reduced)
    return _in_quadrant(m, r * numbers().ln2 if unit else r, count)


def of_quarter_turns(m: Arithmetic, angle: Number) -> Circular:
    """Computes the circular functions of a number of quarter turns. They are exact where that is whole."""
    words = m.plain(angle, greatest=3 * m.precision.working.precision).tidy().words
    lead, *low = (mul_add(rint(word * 0.25), -4, word) for word in words)
    if low:
        lead, *low = two_sum(lead, low[0])
    n, count = round_to_step(lead)
    reduced = Precise([lead - n, *low], m.precision.depth, loose=bool(low)).tidy()
    return _in_quadrant(m, m.unless_tiny(angle, reduced) * constant(numbers().pi, 0.5), count)


def _in_quadrant(m: Arithmetic, r: Number, count: Value) -> Circular:
    """The angle is `count` quarter turns plus r radians, with |r| <= pi/4."""
    fmt = m.precision.working

    def sign(quarters: Value) -> Value:
        return (((quarters << (fmt.bits - 2)) & fmt.sign_bit) | fmt.encode(1.0)).bitcast(fmt)

    sine, fall = _odd(m, r, m.series.sin), _even(m, r, m.series.cos)
    cosine, swapped = m.of(1).plus(fall, ordered=True), (count & 1) != 0
    sin = m.select(swapped, cosine, sine).scaled(sign(count))
    cos = m.select(swapped, sine, cosine).scaled(sign(count + 1))
    return Circular(sin, cos, m.select((count & 3) == 0, -fall, m.of(1).plus(-cos, ordered=True)))


class Exponential(NamedTuple):
    """This holds e**v = 2**n e**r, as n and the odd and even parts of e**r - 1."""

    m: Arithmetic
    n: Value
    odd: Number
    even: Number

    def _excess(self) -> Number:
        return self.odd.plus(self.even, ordered=True)

    def exp(self) -> Number:
        return self.m.shifted(self.m.of(1).plus(self._excess(), ordered=True), self.n)

    def expm1(self) -> Number:
        """e**v - 1 = 2**n ((1 - 2**-n) + (e**r - 1)). The first bracket is 0 or the larger."""
        m = self.m
        return m.shifted((m.of(1) - m.shifted(m.of(1), -self.n)).plus(self._excess(), ordered=True), self.n)

    def sinh_and_cosh(self) -> tuple[Number, Number]:
        """With t = 4**-n and v >= 0, these are 2**(n - 1) ((1 -+ t) + ((e**r - 1) -+ t (e**-r - 1)))."""
        m, down = self.m, self.n * -2
        t, mirrored = m.shifted(m.of(1), down), m.shifted((-self.odd).plus(self.even, ordered=True), down)

        def combined(whole: Number, small: Number) -> Number:
            return m.shifted(whole.plus(self._excess().plus(small, ordered=True), ordered=True), self.n - 1)

        return combined(m.of(1) - t, -mirrored), combined(m.of(1).plus(t, ordered=True), mirrored)


def exponential(m: Arithmetic, v: Number, powers: int = 1, *, binary: bool = False) -> Exponential:
    """Reduces v for e**v, or for 2**v. The usual path leaves room for so many `powers` of that, times a sine."""
    x, fmt = m.plain(v).tidy(), m.precision.working
    m.avoid(abs(x.hi) > float(fmt.bias * 4 // (9 * powers)))
    if binary:
        n = round_to_step(x.hi).value
        r = m.unless_tiny(v, x.of(x.hi - n)) * numbers().ln2
    else:
        n = round_to_step(x.hi, times=fmt.round(numbers().inverse_ln2[0])).value
        first, second = Fits.log_two(fmt).pieces
        lead = mul_add(n, -first, x.hi)  # exact
        low = mul_add(n, -second, x.words[1]) if len(x.words) > 1 else n * -second
        r = m.unless_tiny(v, x.of(lead).plus(low))
    return Exponential(m, n, _odd(m, r, m.series.sinh), _even(m, r, m.series.cosh))


def half_log(m: Arithmetic, s: Number, top: Number, bottom: Number | None = None) -> Number:
    """Computes log(s) / 2 = k log(2) / 2 + atanh((f - 1) / (f + 1)), where s = 2**k f.

    Near 1, s itself has too few digits. There the quotient is top / bottom, and the bottom is s + 1 unless given.
    """
    f, k = m.frexp(s, m.precision.working.round(LOWEST))
    is_near_one, above = k == 0, f.plus(1)
    t = m.select(is_near_one, top, f - 1) / (above if bottom is None else m.select(is_near_one, bottom, above))
    whole = m.number(k) if m.guards_range else m.of(k)  # only the first takes an infinity
    return (whole * constant(numbers().ln2, 0.5)).plus(_odd(m, t, m.series.atanh), ordered=True)


def plus_squares(m: Arithmetic, c: Number, a: Number, b: Number) -> Number:
    """Computes c + a**2 + b**2 for floats, however far it cancels. a**2 must be the nearer to -c.

    The squares are exact in two words, and so is each addition for as long as the sum goes on cancelling.
    """
    for words in zip(m.words(a * a), m.words(b * b), strict=True):
        for word in words:
            c = c + word
    return c


class Angle(NamedTuple):
    """This holds an angle from 0 to pi, as a whole number of eighths of a turn and a rest in radians."""

    m: Arithmetic
    eighths: Value
    rest: Number

    def radians(self) -> Number:
        return (self.m.of(self.eighths) * constant(numbers().pi, 0.25)).plus(self.rest, ordered=True)


def angle(m: Arithmetic, y: Number, x: Number, backward: Value | None = None) -> Angle:
    """Finds the angle of the point (x, y), where neither is negative, or of (-x, y) where `backward` holds."""
    fmt = m.precision.working
    steep = m.is_less(x, y)
    small, large = m.select(steep, x, y), m.select(steep, y, x)
    level = m.is_less(small, large, TILT)
    top = m.select(level, small, small - large)
    bottom = m.select(level, large, large.plus(small, ordered=True))
    start = where(steep, 2.0, 0.0 if backward is None else where(backward, 4.0, 0.0, fmt), fmt)
    sense = where(steep if backward is None else steep != backward, -1.0, 1.0, fmt)
    return Angle(m, where(level, start, start + sense), _odd(m, top / bottom, m.series.atan).scaled(sense))
