"""The recipes of asin, acos, asinpi and acospi."""

from collections.abc import Callable
from typing import Any

from nolibm._math.blocks.circle import lifted_half_turn
from nolibm._math.functions.arcsine import kernels
from nolibm._math.functions.recipe import ALL, F32, LOOSE, STRICT, WIDE, Row, Setting, row


def _in_radians(body: Callable[..., Any]) -> list[Row]:
    return [
        row(LOOSE, F32, "fma", body, kernels.Fits.loose, add_series=kernels.add_plainly),
        row(LOOSE, ALL, "", body, kernels.Fits.arcsine, add_series=kernels.add_plainly),
        row(STRICT, WIDE, "", body, kernels.Fits.arcsine, add_series=kernels.add_carefully),
    ]


def _lifted(s: Setting) -> kernels.ArcsineConstants:
    return kernels.Fits.arcsine(s)._replace(quarter_turn=lifted_half_turn(s.format) / 2)


def _in_half_turns(body: Callable[..., Any]) -> list[Row]:
    return [
        row(LOOSE, WIDE, "fma", body, kernels.Fits.half_turns, add_series=kernels.add_in_half_turns),
        row(STRICT, WIDE, "", body, _lifted, add_series=kernels.add_and_convert),
    ]


RECIPES = {
    "asin": _in_radians(kernels.asin),
    "acos": _in_radians(kernels.acos),
    "asinpi": _in_half_turns(kernels.asin),
    "acospi": _in_half_turns(kernels.acos),
}
