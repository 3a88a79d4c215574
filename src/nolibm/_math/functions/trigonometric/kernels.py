"""sin and cos. cos x is sin(x + pi/2), so each body takes a phase in quarter turns."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from nolibm._core.formats import FLOAT64, Format
from nolibm._core.ir import Operand, Value, fma, lookup, maximum, minimum, where
from nolibm._math.blocks.bits import flip_sign, negate_if_odd
from nolibm._math.blocks.circle import CodyWaite, quarter_for, reduce_in_float64, reduce_plainly, reduce_to_quarter
from nolibm._math.blocks.doubleword import Double, fast_two_sum
from nolibm._math.blocks.polynomial import Polynomial, horner, mul_add
from nolibm._math.constants import Stored

_LOW_WORD_WEIGHT = 3 / 8


class QuarterPolynomials(NamedTuple):
    sine: tuple[float, ...]
    cosine: tuple[float, ...]


class Fits:
    quarter = Stored(QuarterPolynomials)
    half = Stored(Polynomial)
    far_quarter = Stored(QuarterPolynomials)  # on the wider intervals that the far reductions leave
    far_half = Stored(Polynomial)
    in_turns = Stored(Polynomial)
    finer_in_turns = Stored(Polynomial)


def sine_by_halves(x: Value, c: Polynomial, phase: int, result: Format, steps: Stored[CodyWaite]) -> Value:
    """sin x = +-(r - r**3 p(r**2)), with |r| <= pi/2."""
    r, count = reduce_plainly(x, steps(x), 0.5, phase, result.largest)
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
    """sin x = +-sin r or +-cos r, with |r| <= pi/4 as a double-word. sincos gets its second result nearly free."""
    r, count = reduce_to_quarter(x, table=quarter_for(x))
    both = _sine(r, c.sine), _cosine(r, c.cosine)
    value = where((count & 1) != 0, both[1 - phase], both[phase])
    return flip_sign(value, ((count + phase if phase else count) & 2) << (count.type.bits - 2))


def sine_by_choice(x: Value, c: QuarterPolynomials, phase: int) -> Value:
    """This gives the bits of `sine_by_quarters` with FMA, from one polynomial whose coefficients each lane picks."""
    r, count = reduce_to_quarter(x, table=quarter_for(x))
    pairs = zip(c.cosine, c.sine, strict=True) if phase else zip(c.sine, c.cosine, strict=True)
    rest = _rest(r, [lookup(pair, count, x.type) for pair in pairs])
    both = r.hi - rest, fma(r.hi, fma(r.hi, -0.5, rest), 1)
    value = where((count & 1) != 0, both[1 - phase], both[phase])
    return flip_sign(value, ((count + phase if phase else count) << (count.type.bits - 2)) & count.type.sign_bit)


def _rest(r: Double, p: Sequence[Operand]) -> Value:
    """Computes hi**3 p(hi**2) - lo (1 - w hi**2), with FMA. w should be 1/2 for sin and 1/6 for cos.

    float64 can do without.
    """
    z = r.hi * r.hi
    if z.type is FLOAT64:
        return fma(r.hi * z, horner(z, p), -r.lo)
    return fma(z, fma(r.hi, horner(z, p), r.lo * _LOW_WORD_WEIGHT), -r.lo)


def _sine(r: Double, p: tuple[float, ...]) -> Value:
    """sin r = hi - hi**3 p(hi**2) + lo cos r."""
    if r.hi.can("fma"):
        return r.hi - _rest(r, p)
    z = r.hi * r.hi
    excess = r.lo * mul_add(z, 0.5, -1)
    return r.hi - mul_add(r.hi * z, horner(z, p), excess)


def _cosine(r: Double, q: tuple[float, ...]) -> Value:
    """cos r = 1 - hi (hi / 2 - hi**3 q(hi**2) + lo). Only one rounding of the large term hi**2 / 2 may count."""
    if r.hi.can("fma"):
        return fma(r.hi, fma(r.hi, -0.5, _rest(r, q)), 1)
    z = r.hi * r.hi
    rest = mul_add(r.hi * z, horner(z, q), -r.lo)
    head = fast_two_sum(z.const(1), z * -0.5)
    return head.hi + (head.lo + r.hi * rest)


def sine_and_cosine(sine: Callable[..., Value], x: Value, c: Any, **options: Any) -> tuple[Value, Value]:
    """These are the very bits of sin and cos. The tracer records what they have in common only once."""
    return sine(x, c, phase=0, **options), sine(x, c, phase=1, **options)
