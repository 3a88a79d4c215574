"""The recipes of atan, atan2, atanpi and atan2pi. Without div, a plain quotient alone would spend the 3.5 ULP."""

from collections.abc import Callable
from typing import Any

from nolibm._math.functions.arctangent import by_rows, half_turns, kernels
from nolibm._math.functions.arctangent.kernels import Fits, atan, atan2
from nolibm._math.functions.recipe import (
    BF16,
    F16,
    F32,
    F64,
    LOOSE,
    NARROW,
    ROUNDED,
    STORED,
    STRICT,
    TUNED,
    WIDE,
    Row,
    row,
)


def _by_octants(body: Callable[..., Any]) -> list[Row]:
    return [
        row(LOOSE, F32, "div", body, Fits.whole_octant, angle=kernels.angle_directly),
        row(LOOSE, F64, "div", body, Fits.tilted, angle=kernels.angle_by_tilt),
        row(STRICT, WIDE, "", body, Fits.careful, angle=kernels.angle_carefully),
    ]


RECIPES = {
    "atan": [
        row(LOOSE, WIDE, "fma div", by_rows.atan_plainly, Fits.tilts.pick("loose")),
        row(STRICT, WIDE, "fma div", by_rows.atan_carefully, Fits.tilts.pick("strict")),
        *_by_octants(atan),
        row(TUNED, F16, "avx2", by_rows.atan_plainly, Fits.tilts.pick("loose")),
        row(TUNED, F16 | BF16, "", atan, lambda s: Fits.whole_octant(s.stored), angle=kernels.angle_directly),
    ],
    "atan2": [
        *_by_octants(atan2),
        row(ROUNDED, NARROW, "", atan2, Fits.whole_octant, angle=kernels.angle_for_narrow, narrow=STORED),
    ],
    "atanpi": [
        row(LOOSE, WIDE, "fma div", by_rows.atan_plainly, Fits.tilts.pick("half turns")),
        row(STRICT, WIDE, "", atan, Fits.half_turns, angle=half_turns.angle_carefully),
    ],
    "atan2pi": [
        row(LOOSE, WIDE, "fma div", atan2, Fits.half_turns_loose, angle=half_turns.angle_plainly),
        row(STRICT, WIDE, "", atan2, Fits.half_turns, angle=half_turns.angle_carefully),
        row(ROUNDED, NARROW, "", atan2, Fits.half_turns, angle=half_turns.angle_for_narrow, narrow=STORED),
    ],
}
