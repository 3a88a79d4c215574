"""sin and cos. cos x is sin(x + pi/2), so each body takes a phase in quarter turns."""

from functools import partial
from typing import NamedTuple

from nolibm._blocks.bits import flip_sign, negate_if_odd
from nolibm._blocks.circle import reduce_in_float64, reduce_to_half, reduce_to_quarter
from nolibm._blocks.doubleword import Double, fast_two_sum
from nolibm._blocks.polynomial import Polynomial, horner, mul_add
from nolibm._constants import Stored
from nolibm._formats import FLOAT32, FLOAT64, Format
from nolibm._functions.recipe import LOOSE, STRICT, Ladders, Recipe, Setting, two_tiers
from nolibm._ir import Value, fma, maximum, minimum, where


class QuarterPolynomials(NamedTuple):
    sine: tuple[float, ...]
    cosine: tuple[float, ...]


class Fits:
    quarter = Stored(QuarterPolynomials)
    half = Stored(Polynomial)
    in_turns = Stored(Polynomial)


def sine_by_halves(x: Value, c: Polynomial, phase: int, result: Format) -> Value:
    """sin x = +-(r - r**3 p(r**2)), with |r| <= pi/2."""
    r, count = reduce_to_half(x, phase, result.largest)
    z = r * r
    cube = mul_add(r, z, 0.0)  # never -0.0, so that sin(-0.0) keeps its sign
    sine = mul_add(cube, horner(z, [-term for term in c.polynomial]), r)
    if not result.is_narrow:  # near pi/2 the roundings can pass 1, though never by a narrow format's half ulp
        sine = maximum(-1, minimum(1, sine))
    return negate_if_odd(sine, count)


def sine_in_float64(x: Value, c: Polynomial, phase: int) -> Value:
    """sin x = +-t p(t**2), with t in turns. float64 leaves only the polynomial's error and the last rounding."""
    t, count = reduce_in_float64(x, phase)
    return (negate_if_odd(t, count) * horner(t * t, c.polynomial)).cast(x.type)


def sine_by_quarters(x: Value, c: QuarterPolynomials, phase: int) -> Value:
    """sin x = +-sin r or +-cos r, with |r| <= pi/4 as a double-word.

    Evaluating both costs no more than picking each coefficient by lane, and sincos then gets its second result free.
    """
    r, count = reduce_to_quarter(x)
    both = _sine(r, c.sine), _cosine(r, c.cosine)
    value = where((count & 1) != 0, both[1 - phase], both[phase])
    return flip_sign(value, ((count + phase if phase else count) & 2) << (count.type.bits - 2))


def _sine(r: Double, p: tuple[float, ...]) -> Value:
    """sin r = hi - hi**3 p(hi**2) + lo cos r."""
    z = r.hi * r.hi
    if z.can("fma") and z.type is FLOAT64:
        excess = -r.lo  # taking cos r as 1 costs 0.15 ULP, which only this case can spare
    else:
        excess = r.lo * mul_add(z, 0.5, -1)
    return r.hi - mul_add(r.hi * z, horner(z, p), excess)


def _cosine(r: Double, q: tuple[float, ...]) -> Value:
    """cos r = 1 - hi (hi / 2 - hi**3 q(hi**2) + lo). Only one rounding of the large term hi**2 / 2 may count."""
    z = r.hi * r.hi
    rest = mul_add(r.hi * z, horner(z, q), -r.lo)
    if z.can("fma"):
        return fma(r.hi, fma(r.hi, -0.5, rest), 1)
    head = fast_two_sum(z.const(1), z * -0.5)
    return head.hi + (head.lo + r.hi * rest)


def recipes(s: Setting, phase: int) -> Ladders:
    by_halves = Recipe(LOOSE, partial(sine_by_halves, phase=phase, result=s.stored), Fits.half(s))
    by_quarters = Recipe(STRICT, partial(sine_by_quarters, phase=phase), Fits.quarter(s))
    in_float64 = Recipe(STRICT, partial(sine_in_float64, phase=phase), Fits.in_turns(FLOAT64))
    widens = s.format is FLOAT32 and not s.can("fma")  # then double-words cost three times as much as float64
    yield two_tiers(s, by_halves, *[in_float64] * widens, by_quarters)


def pair_recipes(s: Setting) -> Ladders:
    """The very recipes of sin and cos. The tracer records what they have in common only once."""

    def both(sine: Recipe, cosine: Recipe) -> Recipe:
        return sine._replace(body=lambda x, c: (sine(x), cosine(x)))

    return (list(map(both, *ladders)) for ladders in zip(recipes(s, 0), recipes(s, 1), strict=True))
