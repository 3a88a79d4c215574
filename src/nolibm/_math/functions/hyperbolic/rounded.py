"""The formulas for correct rounding. With e**|x| = 2**n P, the number 1 is worth u = 2**-n beside P."""

import math

from nolibm._core.ir import Value, minimum
from nolibm._math.blocks.bits import is_outside, sign_of
from nolibm._math.blocks.directed import SMALL, Flat, beyond, is_small, levels_off, like_x
from nolibm._math.blocks.formula import Result, Rounding
from nolibm._math.blocks.precise.gates import logistic
from nolibm._math.blocks.precise.number import Precise
from nolibm._math.blocks.precise.powers import Scaled, exp, expm1
from nolibm._math.functions.exponential.first_stages import StageFits as ExpFits
from nolibm._math.functions.hyperbolic import first_stages
from nolibm._math.functions.hyperbolic.first_stages import StageFits
from nolibm._math.functions.recipe import F32, F64, ROUNDED, WIDE, row

_FLAT = 20.0  # from here tanh is 1


def _halved(grown: Scaled) -> Value:
    return grown.field - (1 << grown.value.hi.format.mantissa_bits)


def _sinh(x: Precise) -> Result:
    """Computes D + u D / P, where D = P - u."""
    grown = expm1(abs(x), positive=True)
    d, u = grown.value.tidy(), grown.unit(abs(x))
    return Result(d.plus((d / d.plus(u)).scaled(u), ordered=True), _halved(grown), sign_of(x.hi))


def _cosh(x: Precise) -> Result:
    grown = exp(abs(x))
    p, u = grown.value.tidy(), grown.unit(abs(x))
    return Result(p.plus(x.of(u * u) / p, ordered=True), _halved(grown))


def _tanh(x: Precise) -> Result:
    """tanh |x| = D / (D + 2 u), where D and u are those of 2 |x|."""
    v = x.of(minimum(_FLAT, abs(x.hi)) * 2)
    grown = expm1(v, positive=True)
    d = grown.value.tidy()
    return Result(d / d.plus(grown.unit(v) * 2), sign=sign_of(x.hi))


def _cosh_flats(x: Value, y: Value) -> list[Flat]:
    return [Flat(is_small(x), 1, abs(x)), beyond(abs(x), 711, math.inf, -1)]


def _sigmoid_flats(x: Value, y: Value) -> list[Flat]:
    return [Flat(abs(x) < 2.0**-54, 0.5, x), beyond(x, 38, 1, -1), beyond(x, -746, 0, 1)]


ROUNDINGS = {
    "sinh": Rounding(
        _sinh,
        -712,
        712,
        fast_limit=700,
        near_zero="x",
        flats=lambda x, y: [like_x(x, x), levels_off(x, 711, math.inf)],
        nearest_only=is_small,
    ),
    "cosh": Rounding(_cosh, -712, 712, fast_limit=700, float32_limit=86, flats=_cosh_flats),
    "tanh": Rounding(
        _tanh,
        near_zero="x",
        flats=lambda x, y: [like_x(x, -x), levels_off(x, _FLAT, 1)],
        nearest_only=lambda x: is_outside(abs(x), SMALL, first_stages.FLAT_FLOAT64),
    ),
    "sigmoid": Rounding(lambda x: Result(*logistic(x)), -760, 760, fast_limit=600, flats=_sigmoid_flats),
}
FIRST_STAGES = {
    "sinh": [
        row(ROUNDED, F32, "avx512", first_stages.sinh, StageFits.pairs.pick("32")),
        row(ROUNDED, F64, "avx512", first_stages.sinh, StageFits.pairs.pick("16")),
        row(ROUNDED, WIDE, "avx2", first_stages.sinh, StageFits.pairs.pick("8")),
    ],
    "tanh": [
        row(ROUNDED, F32, "avx512", first_stages.tanh_by_tangents, StageFits.tangents),
        row(ROUNDED, F64, "avx512", first_stages.tanh_by_quotient, ExpFits.less_one.pick("16")),
        row(ROUNDED, F64, "avx2", first_stages.tanh_by_quotient, ExpFits.less_one.pick("8")),
    ],
}
