"""Correctly rounded sin, cos, sincos and tan."""

from functools import partial

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, minimum
from nolibm._math.blocks import circle
from nolibm._math.blocks.bits import flip_sign, negate_if_odd
from nolibm._math.blocks.circle import reduce_in_float64
from nolibm._math.blocks.formula import Result, Rounding, of_integers
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.blocks.precise.number import FAST, Precise
from nolibm._math.blocks.precise.sines import REDUCTION_ERROR, REDUCTION_LIMIT, of_radians
from nolibm._math.blocks.ziv import Accurate, Fast, Short, ShortSeries, correctly_rounded
from nolibm._math.constants import Stored
from nolibm._math.functions.recipe import Ladders, Setting, by_ziv


class RoundedFits:
    short = Stored(ShortSeries)  # sin(2 pi t) / t, in t**2


def short(x: Value, phase: int) -> Short:
    c = RoundedFits.short(FLOAT64)
    t, count = reduce_in_float64(x, phase, circle.Fits.wider)
    return Short(negate_if_odd(t, count) * horner(t * t, c.polynomial), c.window)


def fast(x: Value, phase: int) -> Fast:
    angle = of_radians(Precise([x], FAST), phase)
    y = angle.value()
    scale = mul_add(minimum(REDUCTION_LIMIT, abs(x)), REDUCTION_ERROR / y.error, abs(y.hi))
    return Fast(*y.double, y.error, scale, lambda rounded: flip_sign(rounded, angle.sign()))


def accurate(x: Value, phase: int) -> Accurate:
    angle = of_radians(Precise([x], 3), phase)
    return Accurate(angle.value().words, lambda rounded: flip_sign(rounded, angle.sign()))


def sine(x: Value, _: None, phase: int) -> Value:
    def doubt(unsure: Value, rounded: Value) -> Value:
        """A NaN fails float64's test, and needs no second try."""
        return unsure & (rounded == rounded) if x.type is FLOAT64 else unsure

    stages = partial(short, phase=phase), partial(fast, phase=phase), partial(accurate, phase=phase)
    return correctly_rounded([x], *stages, doubt)


def recipes(s: Setting, phase: int) -> Ladders:
    yield by_ziv(s, partial(sine, phase=phase))


def pair_recipes(s: Setting) -> Ladders:
    yield by_ziv(s, lambda x, _: (sine(x, None, 0), sine(x, None, 1)))


def _tan(x: Precise) -> Result:
    """The fast path holds while the reduction's error is under 2**-72 of r."""
    angle = of_radians(x)
    least = minimum(REDUCTION_LIMIT, abs(x.hi)) * (REDUCTION_ERROR * 2.0**72)
    return Result(angle.tangent(), doubt=abs(angle.r.hi) < least)


def _sine(x: Precise, phase: int) -> Result:
    angle = of_radians(x, phase)
    return Result(angle.value(), sign=angle.sign())


def sincos_of_integers(ordinary: tuple[Value, Value], x: Precise) -> tuple[Value, Value]:
    return sin_of_integers(ordinary[0], x), cos_of_integers(ordinary[1], x)


tan = Rounding(_tan, near_zero="x")
sin_of_integers, cos_of_integers = (of_integers(partial(_sine, phase=phase)) for phase in (0, 1))
tan_of_integers = of_integers(_tan)
