"""sin and cos, of radians and of half turns."""

from itertools import zip_longest
from typing import NamedTuple

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, lookup, rint, where
from nolibm._math.blocks.bits import round_to_step
from nolibm._math.blocks.circle import reduce_in_words, reduce_to_quarter
from nolibm._math.blocks.doubleword import add_product
from nolibm._math.blocks.multiword import horner_words
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.blocks.precise.number import FAST, Precise, select
from nolibm._math.blocks.precise.tables import Fits, numbers

# The quarter reduction is off by less than 2**-136 |x| up to its limit of 2**20, and by less than 2**-116 beyond.
REDUCTION_LIMIT, REDUCTION_ERROR = 2.0**20, 2.0**-136


class Quadrant(NamedTuple):
    """This is an angle as n quarter turns and a rest r, which is in radians for a fast path and in turns for a slow
    one.
    """

    r: Precise
    counter: Value  # its low bits hold n + 1

    def sign(self) -> Value:
        """The sine of the whole angle is `value()`, with its sign flipped by this."""
        return ((self.counter - 1) & 2) << 62

    def value(self) -> Precise:
        """Returns sin r where n is even, and cos r where it is odd."""
        return self._from_table(slope=False) if self.r.is_fast else self._in_words((self.counter & 1) == 0)

    def tangent(self) -> Precise:
        """Returns the value over its own derivative."""
        if self.r.is_fast:
            return self.value() / self._from_table(slope=True)
        even = (self.counter & 1) != 0
        return self.value() / self._in_words(even).scaled(where(even, 1.0, -1.0, FLOAT64))

    def _from_table(self, *, slope: bool) -> Precise:
        """With a the table's point nearest to r = a + d: f(r) = f(a) cos d + f'(a) sin d."""
        r, c = self.r.double, Fits.fast_sine(self.r.hi)
        a, j = round_to_step(r.hi, 4 / len(c.columns[0]))
        f, f_lo, g, g_lo = (lookup(column, j + j + (self.counter & 1), FLOAT64) for column in c.columns)
        if slope:
            f, f_lo, g, g_lo = g, g_lo, -f, -f_lo
        d = r.hi - a
        z = d * d
        head = add_product(f, g, d)
        small = mul_add(r.lo, mul_add(-f, d, g), mul_add(g_lo, d, f_lo)) + head.lo
        bend = mul_add(f, horner(z, c.cosine), g * d * horner(z, c.sine))
        return Precise((head.hi, mul_add(z, bend, small)), FAST, c.error, loose=True)

    def _in_words(self, cosine: Value) -> Precise:
        t = self.r
        coefficients = [
            [where(cosine, a, b, FLOAT64) for a, b in zip_longest(for_cosine, for_sine, fillvalue=0.0)]
            for for_cosine, for_sine in zip_longest(Fits.cosine(t.hi).terms, Fits.sine(t.hi).terms, fillvalue=())
        ]
        return select(cosine, t.of(1), t) * Precise(horner_words((t * t).words, coefficients), t.depth)


def of_radians(x: Precise, phase: int = 0) -> Quadrant:
    """Reduces a float in radians, plus `phase` quarter turns.

    A slow path also takes an integer of 64 bits, in two words.
    """
    r, count = (reduce_to_quarter if x.is_fast else reduce_in_words)(x.hi, offset=1 + phase)
    if len(x.words) == 1:
        return Quadrant(Precise(r, x.depth), count)
    turns = x.of(x.words[1] * 0.5) * numbers().inverse_pi + Precise(r, x.depth)
    n, more = round_to_step(turns.hi, 0.25)
    return Quadrant((turns - n).tidy(), count + more)


def of_half_turns(x: Precise, phase: int = 0) -> Quadrant:
    """Reduces a float in half turns, plus `phase` quarter turns. r is exactly 0 at the multiples of 1/2."""
    within_a_turn = mul_add(rint(x.hi * 0.5), -2, x.hi)
    n, count = round_to_step(within_a_turn, 0.5, offset=1 + phase)
    rest = x.of(within_a_turn - n)
    return Quadrant(rest * numbers().pi if x.is_fast else rest.scaled(0.5), count)
