"""The first stages of correctly rounded sin, cos and tan.

float32 takes short formulas in float64. float64 writes x as a table's angle plus a rest r, and works in double-words.
"""

from typing import NamedTuple

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, fma, lookup, minimum, where
from nolibm._math.blocks.bits import flip_sign, negate_if_odd, round_to_step
from nolibm._math.blocks.circle import nearest_zero, subtract_multiple
from nolibm._math.blocks.division import divide_double
from nolibm._math.blocks.doubleword import Double, add_product, fast_two_sum
from nolibm._math.blocks.polynomial import horner
from nolibm._math.blocks.ziv import Fast, Short
from nolibm._math.constants import Stored

SHORT_LIMIT, LIMIT = 2.0**12, 2.0**20  # of |x|, in float32 and in float64


class ShortFormula(NamedTuple):
    """The function of r is r p(r**2) / q(r**2), within `window` ulps of float64."""

    inverse: float  # of the step, in float32
    step: tuple[float, ...]
    numerator: tuple[float, ...]
    denominator: tuple[float, ...]
    window: int


class Angles(NamedTuple):
    """The rows part a half turn into equal steps. Each angle is shifted a little, so that its entries are floats."""

    inverse: float  # of the step
    step: tuple[float, ...]
    shifts: tuple[float, ...]
    columns: tuple[tuple[float, ...], ...]
    polynomials: tuple[tuple[float, ...], ...]
    floor: float  # what the errors that do not shrink with r add to |r|**3
    error: float  # relative to that sum


class StageFits:
    short_sine = Stored(ShortFormula)
    short_tangent = Stored(ShortFormula)
    sines = Stored(Angles)
    tangents = Stored(Angles)


def short_sine(x: Value, c: ShortFormula, phase: int) -> tuple[Short, Value]:
    """The half turns are counted in float32, where each operation serves twice as many lanes."""
    n, count = nearest_zero(x, c.inverse, 1.0, phase)
    r = subtract_multiple(x.cast(FLOAT64), n.cast(FLOAT64), c.step)
    sine = r * horner(r * r, c.numerator)
    return Short(sine, c.window, lambda y: negate_if_odd(y, count)), abs(x) > SHORT_LIMIT


def short_tangent(x: Value, c: ShortFormula) -> tuple[Short, Value]:
    """After an odd number of quarter turns, the quotient is inverted and negated."""
    n, count = round_to_step(x, times=c.inverse)
    r = subtract_multiple(x.cast(FLOAT64), n.cast(FLOAT64), c.step)
    z, odd = r * r, (count & 1) != 0
    top, bottom = r * horner(z, c.numerator), horner(z, c.denominator)
    tangent = where(odd, bottom, top) / where(odd, top, bottom)
    return Short(tangent, c.window, lambda y: negate_if_odd(y, count)), abs(x) > SHORT_LIMIT


class _Rest(NamedTuple):
    """x lies hi + lo beyond the angle of `row`. The words are not normalised, and `whole` is their rounded sum."""

    hi: Value
    lo: Value
    whole: Value
    square: Value
    row: Value
    uncertainty: Value  # the error of a series in r is in proportion to this


def _reduce(x: Value, c: Angles, phase: int = 0) -> _Rest:
    """Near 0 the floor falls with x, lest small arguments all fail the test."""
    n, row = round_to_step(x, times=c.inverse, offset=phase * len(c.shifts) // 2)
    hi, lo = fma(n, -c.step[0], x), fma(n, -c.step[1], -lookup(c.shifts, row, FLOAT64))
    r = hi + lo
    z = r * r
    return _Rest(hi, lo, r, z, row, fma(abs(r), z, minimum(c.floor, x * x)))


def sine(x: Value, c: Angles, phase: int) -> tuple[Fast, Value]:
    """sin(a + r) = S + r (C - S r / 2) + r**3 (C p(r**2) - S r q(r**2) / 2), with S = sin a and C = cos a."""
    r = _reduce(x, c, phase)
    half, cosine = (lookup(column, r.row, FLOAT64) for column in c.columns)  # the first is S / 2
    p, q = (horner(r.square, polynomial) for polynomial in c.polynomials)
    chord = add_product(cosine, -half, r.hi)
    head = add_product(half + half, r.hi, chord.hi)
    bend = fma(r.square, fma(cosine, p, -(half * r.whole) * q), fma(-half, r.lo, chord.lo))
    lo = fma(r.whole, bend, fma(r.lo, chord.hi, head.lo))
    sign = (r.row << (FLOAT64.bits - len(c.shifts).bit_length())) & FLOAT64.sign_bit
    return Fast(head.hi, lo, c.error, r.uncertainty, lambda y: flip_sign(y, sign)), abs(x) > LIMIT


def tangent(x: Value, c: Angles) -> tuple[Fast, Value]:
    """tan(a + r) = (T + t) / (1 - T t), with T = tan a and t = tan r. An error in r grows by 1 + tan(x)**2."""
    r = _reduce(x, c)
    entry = lookup(c.columns[0], r.row, FLOAT64)
    t = fast_two_sum(r.hi, fma(r.whole * r.square, horner(r.square, c.polynomials[0]), r.lo))
    top, bottom = fast_two_sum(entry, t.hi), add_product(x.const(1), -entry, t.hi)
    hi, lo = divide_double(Double(top.hi, top.lo + t.lo), Double(bottom.hi, fma(-entry, t.lo, bottom.lo)))
    return Fast(hi, lo, c.error, fma(r.uncertainty * hi, hi, r.uncertainty)), abs(x) > LIMIT
