"""The recipes of asin, acos, asinpi and acospi."""

from collections.abc import Callable
from typing import Any

from nolibm._math.functions.arcsine import kernels
from nolibm._math.functions.recipe import ALL, F32, LOOSE, STRICT, WIDE, Row, row


def _in_radians(body: Callable[..., Any]) -> list[Row]:
    return [
        row(LOOSE, F32, "fma", body, kernels.Fits.loose, add_series=kernels.add_plainly),
        row(LOOSE, ALL, "", body, kernels.Fits.arcsine, add_series=kernels.add_plainly),
        row(STRICT, WIDE, "", body, kernels.Fits.arcsine, add_series=kernels.add_carefully),
    ]


def _in_half_turns(body: Callable[..., Any], in_radians: Callable[..., Any]) -> list[Row]:
    """The loose recipe is the body for radians, with constants in half turns."""
    loose = row(LOOSE, WIDE, "fma", in_radians, kernels.Fits.half_turns, add_series=kernels.add_in_half_turns)
    return [loose, row(STRICT, WIDE, "", body, kernels.Fits.arcsine)]


RECIPES = {
    "asin": _in_radians(kernels.asin),
    "acos": _in_radians(kernels.acos),
    "asinpi": _in_half_turns(kernels.asinpi, kernels.asin),
    "acospi": _in_half_turns(kernels.acospi, kernels.acos),
}
