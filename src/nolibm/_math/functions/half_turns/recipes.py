"""The recipes of sinpi, cospi and tanpi."""

from collections.abc import Callable
from typing import Any

from nolibm._math.functions.half_turns import kernels, tangent
from nolibm._math.functions.recipe import ALL, LOOSE, STRICT, WIDE, Row, row


def _sine(body: Callable[..., Any]) -> list[Row]:
    return [
        row(LOOSE, ALL, "", body, kernels.Fits.loose, sine=kernels.sine_plainly),
        row(STRICT, WIDE, "fma", body, kernels.Fits.fused, sine=kernels.sine_fused),
        row(STRICT, WIDE, "", body, kernels.Fits.unfused, sine=kernels.sine_unfused),
    ]


RECIPES = {
    "sinpi": _sine(kernels.sinpi),
    "cospi": _sine(kernels.cospi),
    "tanpi": [
        row(LOOSE, WIDE, "div", tangent.tanpi, tangent.TanpiFits.cotangent, quotient=tangent.divide_plainly),
        row(STRICT, WIDE, "", tangent.tanpi, tangent.TanpiFits.cotangent, quotient=tangent.divide_carefully),
    ],
}
