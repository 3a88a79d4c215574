"""The recipes of sin, cos, sincos and tan."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value
from nolibm._math.blocks import circle
from nolibm._math.functions.recipe import ALL, BF16, F16, F32, F64, LOOSE, NARROW, STORED, STRICT, TUNED, WIDE, Row, row
from nolibm._math.functions.trigonometric import kernels, tangent
from nolibm._math.functions.trigonometric.kernels import Fits, sine_by_halves, sine_in_float64
from nolibm._math.functions.trigonometric.tangent import TangentFits


def _sine(with_fma: Callable[..., Value], **options: Any) -> list[Row]:
    """In float32 without FMA, double-words cost three times as much as float64 does.

    With div, that is the op set of the packages. Programs that move to them from another library may count on its
    nearly correctly rounded sinf, as glam's tests do, so there the polynomial has one more term.
    """
    return [
        row(LOOSE, F32, "fma", sine_by_halves, Fits.far_half, steps=circle.Fits.far_half, result=STORED, **options),
        row(LOOSE, ALL, "", sine_by_halves, Fits.half, steps=circle.Fits.half, result=STORED, **options),
        row(STRICT, F32, "fma", with_fma, Fits.far_quarter, **options),
        row(STRICT, F64, "fma", with_fma, Fits.quarter, **options),
        row(STRICT, F32, "float64 int64 div", sine_in_float64, Fits.finer_in_turns.pick(fmt=FLOAT64), **options),
        row(STRICT, F32, "float64 int64", sine_in_float64, Fits.in_turns.pick(fmt=FLOAT64), **options),
        row(STRICT, WIDE, "", kernels.sine_by_quarters, Fits.quarter, **options),
    ]


RECIPES = {
    "sin": _sine(kernels.sine_by_choice, phase=0),
    "cos": _sine(kernels.sine_by_choice, phase=1),
    "sincos": [r._replace(body=partial(kernels.sine_and_cosine, r.body)) for r in _sine(kernels.sine_by_quarters)],
    "tan": [  # without div, the plain quotient alone would spend the 3.5 ULP
        row(LOOSE, F32, "fma div", tangent.tan_in_one_word, TangentFits.far_cotangent),
        row(STRICT, F32, "fma div", tangent.tan_fused, TangentFits.far_cotangent),
        row(STRICT, F32, "fma", tangent.tan_carefully, TangentFits.far_cotangent),
        row(LOOSE, F64, "fma div", tangent.tan_in_one_word, TangentFits.cotangent),
        row(LOOSE, WIDE, "div", tangent.tan_plainly, TangentFits.cotangent),
        row(STRICT, F64, "fma div", tangent.tan_fused, TangentFits.cotangent),
        row(STRICT, WIDE, "", tangent.tan_carefully, TangentFits.cotangent),
        row(TUNED, F16 | BF16, "avx2", tangent.tan_in_one_word, TangentFits.far_cotangent),
        row(TUNED, NARROW, "", tangent.tan_plainly, TangentFits.cotangent),
    ],
}
