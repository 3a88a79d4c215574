"""The recipes of the tails. In float64 a loose one would gain under a tenth, except for silu and gelu_tanh."""

from collections.abc import Callable
from typing import Any

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value
from nolibm._math.blocks import table_exp
from nolibm._math.blocks.rows import Rows
from nolibm._math.constants import Stored
from nolibm._math.functions.recipe import (
    ALL,
    BF16,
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
    Setting,
    row,
)
from nolibm._math.functions.tails import grid, kernels, logistic, sums, tolerant
from nolibm._math.functions.tails.kernels import Fits, Tail


def _loose(rows: Stored[Rows]) -> Callable[[Setting], Tail]:
    return lambda s: Tail(rows(s), table_exp.Fits.wholes(s))


def _strict(rows: Stored[Rows], far: Stored[Rows] | None = None) -> Callable[[Setting], Tail]:
    return lambda s: Tail(rows(s), table_exp.Fits.eighths(s), far(s) if far and s.format is FLOAT64 else None)


def _normal(name: tolerant.TailName, body: Callable[..., Value], *fused: Row, **options: Any) -> list[Row]:
    return [
        row(TUNED, BF16, "", tolerant.in_bfloat16, tolerant.bfloat16_power, name=name),
        row(LOOSE, F32, "", body, _loose(Fits.normal_loose), **options),
        *fused,
        row(STRICT, ALL, "", body, _strict(Fits.normal, Fits.normal_far), **options),
    ]


def _gated(gate: logistic.Gate) -> list[Row]:
    """With the loose recipe, float16 would have too many near misses."""
    return [
        row(LOOSE, WIDE | BF16, "fma div", logistic.plainly, gate=gate, stored=STORED),
        row(STRICT, ALL, "", logistic.carefully, gate=gate, stored=STORED),
    ]


RECIPES = {
    "erfc": [
        row(LOOSE, F32, "", kernels.erfc, _loose(Fits.erfc_loose)),
        row(STRICT, F32, "fma", kernels.erfc_centred, Fits.erfc_centred),
        row(STRICT, F64, "fma", grid.erfc, grid.Fits.erfc_grid),
        row(STRICT, ALL, "", kernels.erfc, _strict(Fits.erfc, Fits.erfc_far)),
    ],
    "ndtr": _normal(
        "ndtr",
        kernels.ndtr,
        row(STRICT, F32, "fma", kernels.ndtr_centred, Fits.normal_centred),
        row(STRICT, F64, "fma", grid.ndtr, grid.Fits.normal_grid),
    ),
    "gelu": _normal("gelu", kernels.gelu, stored=STORED),
    "logaddexp": [
        row(STRICT, WIDE, "", sums.logaddexp, _strict(sums.Fits.softplus)),
        row(ROUNDED, NARROW, "", sums.narrow_logaddexp, _strict(sums.Fits.softplus), narrow=STORED),
    ],
    "softplus": [
        row(TUNED, BF16, "", tolerant.in_bfloat16, tolerant.bfloat16_power, name="softplus"),
        row(LOOSE, F32, "", sums.softplus_plainly, _loose(sums.Fits.softplus_loose)),
        row(STRICT, WIDE, "", sums.softplus_carefully, _strict(sums.Fits.softplus)),
    ],
    "silu": _gated(logistic.SILU),
    "gelu_tanh": _gated(logistic.GELU_TANH),
}
