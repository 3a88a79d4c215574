"""The recipes of the exponentials. exp10 has no looser one, since a term less would spoil the exact powers of 10."""

from collections.abc import Callable
from typing import Any

from nolibm._core.formats import BFLOAT16
from nolibm._math.blocks import exponential as block
from nolibm._math.functions.exponential import fused, kernels
from nolibm._math.functions.exponential.kernels import Fits, add_carefully, add_plainly, split_binary, split_natural
from nolibm._math.functions.recipe import ALL, BF16, F16, F32, F64, LOOSE, STRICT, TUNED, WIDE, Row, row


def _by_natural_series(base: block.BaseName) -> list[Row]:
    return [
        row(STRICT, WIDE, "fma", fused.by_eighths, Fits.eighths.pick(base), base=base),
        row(TUNED, F16 if base == "e" else F16 | BF16, "avx2", fused.by_eighths, Fits.eighths.pick(base), base=base),
        row(STRICT, WIDE | BF16, "", kernels.exponential, block.Fits.natural, split=split_natural, base=base),
        row(TUNED, F16, "", kernels.in_float16, block.Fits.natural, split=split_natural, base=base),
    ]


def _less_one(body: Callable[..., Any], *fused_rows: Row, **options: Any) -> list[Row]:
    return [
        row(LOOSE, ALL, "", body, Fits.less_one_loose, add_up=add_plainly, **options),
        *fused_rows,
        row(STRICT, WIDE, "", body, Fits.less_one, add_up=add_carefully, **options),
    ]


RECIPES = {
    "exp": _by_natural_series("e"),
    "exp2": [
        row(LOOSE, F32, "fma", fused.exp2_in_float32, Fits.binary_loose),
        row(STRICT, F32, "fma", fused.exp2_in_float32, Fits.binary),
        row(STRICT, F64, "fma", fused.by_eighths, Fits.eighths.pick("2"), base="2"),
        row(LOOSE, WIDE, "", kernels.exponential, Fits.binary_loose, split=split_binary, base="2"),
        row(STRICT, WIDE, "", kernels.exponential, Fits.binary_past_half, split=kernels.split_binary_unfused, base="2"),
        row(TUNED, F16, "", kernels.in_float16, Fits.binary_loose, split=split_binary, base="2"),
        row(TUNED, BF16, "", kernels.exponential, Fits.binary_loose.pick(fmt=BFLOAT16), split=split_binary, base="2"),
    ],
    "exp10": _by_natural_series("10"),
    "expm1": [
        row(LOOSE, F32, "fma", fused.less_one_in_float32, Fits.less_one_loose),
        row(STRICT, F32, "fma", kernels.expm1, Fits.less_one_loose, add_up=add_carefully),
        row(LOOSE, F64, "fma", fused.less_one_plainly, Fits.less_one_eighths.pick("loose")),
        row(STRICT, F64, "fma", fused.less_one_carefully, Fits.less_one_eighths.pick("strict")),
        *_less_one(kernels.expm1),
    ],
    "exp2m1": _less_one(
        kernels.power_less_one,
        row(STRICT, F64, "fma", fused.binary_less_one, Fits.less_one_eighths.pick("strict")),
        base="2",
    ),
    "exp10m1": _less_one(kernels.power_less_one, base="10"),
}
