"""Correctly rounded sin, cos, sincos and tan."""

from functools import partial

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, minimum
from nolibm._math.blocks import circle
from nolibm._math.blocks.bits import negate_if_odd
from nolibm._math.blocks.circle import reduce_in_float64
from nolibm._math.blocks.directed import Flat, is_small, like_x
from nolibm._math.blocks.formula import Result, Rounding, Stages, of_integers
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.blocks.precise.number import Precise
from nolibm._math.blocks.precise.sines import REDUCTION_ERROR, REDUCTION_LIMIT, of_radians
from nolibm._math.blocks.ziv import Short, ShortSeries
from nolibm._math.constants import Stored
from nolibm._math.functions.recipe import F32, F64, ROUNDED, Row, row
from nolibm._math.functions.trigonometric import first_stage
from nolibm._math.functions.trigonometric.first_stage import StageFits


class RoundedFits:
    short = Stored(ShortSeries)  # sin(2 pi t) / t, in t**2


def _short(x: Value, phase: int) -> Short:
    c = RoundedFits.short(FLOAT64)
    t, count = reduce_in_float64(x, phase, circle.Fits.wider)
    return Short(negate_if_odd(t, count) * horner(t * t, c.polynomial), c.window)


def _sine(x: Precise, phase: int) -> Result:
    """The fast path's margin also holds the error of the reduction, which grows with |x|."""
    angle = of_radians(x, phase)
    y = angle.value()
    if not x.is_fast:
        return Result(y, sign=angle.sign)
    scale = mul_add(minimum(REDUCTION_LIMIT, abs(x.hi)), REDUCTION_ERROR / y.error, abs(y.hi))
    return Result(y, sign=angle.sign, estimate=(y.error, scale))


def _guarded(stages: Stages, x: Value) -> Value:
    """A NaN fails float64's test, and needs no second try."""
    return stages.run([x], lambda unsure, rounded: unsure & (rounded == rounded) if x.type is FLOAT64 else unsure)


def _sine_of_integer(x: Precise, phase: int) -> Result:
    angle = of_radians(x, phase)
    return Result(angle.value(), sign=angle.sign())


def _tan(x: Precise) -> Result:
    """The fast path holds while the reduction's error is under 2**-72 of r."""
    angle = of_radians(x)
    least = minimum(REDUCTION_LIMIT, abs(x.hi)) * (REDUCTION_ERROR * 2.0**72)
    return Result(angle.tangent(), doubt=abs(angle.r.hi) < least)


def _first_of_sine(phase: int) -> list[Row]:
    return [
        row(ROUNDED, F32, "avx2", first_stage.short_sine, StageFits.short_sine, phase=phase),
        row(ROUNDED, F64, "avx512", first_stage.sine, StageFits.sines.pick("avx512"), phase=phase),
        row(ROUNDED, F64, "avx2", first_stage.sine, StageFits.sines, phase=phase),
    ]


FIRST_STAGES = {
    "sin": _first_of_sine(0),
    "cos": _first_of_sine(1),
    "tan": [
        row(ROUNDED, F32, "avx2", first_stage.short_tangent, StageFits.short_tangent),
        row(ROUNDED, F64, "avx512", first_stage.tangent, StageFits.tangents.pick("avx512")),
        row(ROUNDED, F64, "avx2", first_stage.tangent, StageFits.tangents),
    ],
}
_OWN_STAGES = partial(Rounding, guarded=_guarded, distils=False)
ROUNDINGS = {
    "sin": _OWN_STAGES(
        partial(_sine, phase=0),
        short=partial(_short, phase=0),
        flats=lambda x, y: [like_x(x, -x)],
        nearest_only=is_small,
    ),
    "cos": _OWN_STAGES(
        partial(_sine, phase=1),
        short=partial(_short, phase=1),
        flats=lambda x, y: [Flat(is_small(x), 1, -abs(x))],
        nearest_only=lambda x: abs(x) < 2.0**-24,  # the margin falls with x**2, and the shift's error does not
    ),
    "tan": Rounding(_tan, near_zero="x", flats=lambda x, y: [like_x(x, x)], nearest_only=is_small),
}
LARGE_INTEGERS = {
    "sin": of_integers(partial(_sine_of_integer, phase=0)),
    "cos": of_integers(partial(_sine_of_integer, phase=1)),
    "tan": of_integers(_tan),
}
