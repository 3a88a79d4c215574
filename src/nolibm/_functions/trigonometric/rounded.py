"""Correctly rounded sin and cos."""

from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from nolibm._blocks import circle
from nolibm._blocks.bits import flip_sign, negate_if_odd, round_to_step
from nolibm._blocks.circle import reduce_in_float64, reduce_in_words, reduce_to_quarter
from nolibm._blocks.doubleword import add_product
from nolibm._blocks.multiword import horner_words, multiply_add
from nolibm._blocks.polynomial import horner, mul_add
from nolibm._blocks.ziv import Accurate, Fast, Short, ShortSeries, Taylor, correctly_rounded
from nolibm._constants import Stored
from nolibm._formats import FLOAT64
from nolibm._functions.recipe import ROUNDED, Ladders, Recipe, Setting
from nolibm._ir import Value, lookup, minimum, where

# The quarter reduction is off by less than 2**-136 |x| up to its limit of 2**20, and by less than 2**-116 beyond.
_REDUCTION_LIMIT, _REDUCTION_ERROR = 2.0**20, 2.0**-136


class FastSine(NamedTuple):
    columns: tuple[tuple[float, ...], ...]
    cosine: tuple[float, ...]
    sine: tuple[float, ...]
    error: float


class RoundedFits:
    short = Stored(ShortSeries)  # sin(2 pi t) / t, in t**2
    fast = Stored(FastSine)
    sine = Stored(Taylor)  # the same as `short`
    cosine = Stored(Taylor)  # cos(2 pi t), in t**2


def short(x: Value, phase: int) -> Short:
    c = RoundedFits.short(FLOAT64)
    t, count = reduce_in_float64(x, phase, circle.Fits.wider)
    return Short(negate_if_odd(t, count) * horner(t * t, c.polynomial), c.window)


def fast(x: Value, phase: int) -> Fast:
    """With f = sin or cos, and a the table's point nearest to r = a + d: f(r) = f(a) cos d + f'(a) sin d."""
    c = RoundedFits.fast(x)
    r, count = reduce_to_quarter(x, offset=1 + phase)  # odd where f is sin
    a, j = round_to_step(r.hi, 4 / len(c.columns[0]))
    value, value_lo, slope, slope_lo = (lookup(column, j + j + (count & 1), FLOAT64) for column in c.columns)
    d = r.hi - a
    z = d * d
    head = add_product(value, slope, d)
    small = mul_add(r.lo, mul_add(-value, d, slope), mul_add(slope_lo, d, value_lo)) + head.lo
    bend = mul_add(value, horner(z, c.cosine), slope * d * horner(z, c.sine))
    scale = mul_add(minimum(_REDUCTION_LIMIT, abs(x)), _REDUCTION_ERROR / c.error, abs(head.hi))
    return Fast(head.hi, mul_add(z, bend, small), c.error, scale, partial(_with_sign, count - 1))


def accurate(x: Value, phase: int) -> Accurate:
    """To 2**-145 of itself."""
    t, count = reduce_in_words(x, offset=phase)
    cosine = (count & 1) != 0
    coefficients = [
        [where(cosine, a, b, FLOAT64) for a, b in zip_longest(for_cosine, for_sine, fillvalue=0.0)]
        for for_cosine, for_sine in zip_longest(RoundedFits.cosine(x).terms, RoundedFits.sine(x).terms, fillvalue=())
    ]
    factor = [where(cosine, one, word) for one, word in zip((1.0, 0.0, 0.0), t, strict=True)]
    words = multiply_add(factor, horner_words(multiply_add(t, t, []), coefficients), [])
    return Accurate(words, partial(_with_sign, count))


def _with_sign(quarters: Value, y: Value) -> Value:
    return flip_sign(y, (quarters & 2) << 62)


def sine(x: Value, _: None, phase: int) -> Value:
    def doubt(unsure: Value, rounded: Value) -> Value:
        """A NaN fails float64's test, and needs no second try."""
        return unsure & (rounded == rounded) if x.type is FLOAT64 else unsure

    stages = partial(short, phase=phase), partial(fast, phase=phase), partial(accurate, phase=phase)
    return correctly_rounded(x, *stages, doubt)


def recipes(s: Setting, phase: int) -> Ladders:
    yield [] if s.stored.is_narrow else [Recipe(ROUNDED, partial(sine, phase=phase))]
