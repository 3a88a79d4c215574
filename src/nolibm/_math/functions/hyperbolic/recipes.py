"""The recipes of sinh, cosh, tanh and sigmoid."""

from nolibm._math.blocks import exponential
from nolibm._math.functions.hyperbolic import fused, kernels
from nolibm._math.functions.hyperbolic.kernels import Fits
from nolibm._math.functions.recipe import ALL, BF16, F16, F32, F64, LOOSE, STRICT, TUNED, WIDE, Row, row


def _half_sum(sign: int) -> list[Row]:
    return [
        row(LOOSE, WIDE, "fma", fused.sum_plainly, Fits.halves_loose, sign=sign),
        row(STRICT, F32, "fma", fused.sum_carefully, Fits.halves_loose, sign=sign),
        row(STRICT, F64, "fma", fused.sum_carefully, Fits.halves, sign=sign),
        row(TUNED, F16 | BF16, "avx2", fused.sum_plainly, Fits.halves_loose, sign=sign),
        row(LOOSE, ALL, "", kernels.half_sum, Fits.halves_loose, total=kernels.total_plainly, sign=sign),
        row(STRICT, WIDE, "", kernels.half_sum, Fits.halves, total=kernels.total_carefully, sign=sign),
    ]


RECIPES = {
    "sinh": _half_sum(-1),
    "cosh": _half_sum(1),
    "tanh": [
        row(LOOSE, F32, "fma div", kernels.tanh, Fits.tangent_loose, quotient=kernels.divide_plainly),
        row(LOOSE, ALL, "div", kernels.tanh, Fits.tangent, quotient=kernels.divide_plainly),
        row(STRICT, F32, "fma", fused.tanh_by_rows, Fits.rows),
        row(STRICT, WIDE, "", kernels.tanh, Fits.tangent, quotient=kernels.divide_carefully),
    ],
    "sigmoid": [
        row(LOOSE, ALL, "div", kernels.sigmoid_plainly, exponential.Fits.natural),
        row(STRICT, WIDE, "fma div", fused.sigmoid, Fits.eighths),
        row(STRICT, WIDE, "", kernels.sigmoid_carefully, exponential.Fits.natural),
    ],
}
