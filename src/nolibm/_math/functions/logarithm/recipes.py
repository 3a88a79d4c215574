"""The recipes of the logarithms. Only log and log2 have a loose one without FMA."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nolibm._math.functions.logarithm import cells, kernels
from nolibm._math.functions.logarithm.cells import CellFits
from nolibm._math.functions.logarithm.kernels import Fits, LogName, log1p, log1p_in_base, logarithm
from nolibm._math.functions.recipe import BF16, F16, F32, F64, LOOSE, STRICT, TUNED, WIDE, Row, row


def _loose(body: Callable[..., Any], name: LogName, needs: str) -> list[Row]:
    return [
        row(LOOSE, F64, f"{needs} div", body, Fits.loose_quotient.pick(name), series=kernels.loose_quotient),
        row(LOOSE, WIDE, needs, body, Fits.loose.pick(name), series=kernels.loose),
    ]


def _strict(body: Callable[..., Any], fits: LogName, **options: Any) -> list[Row]:
    return [
        row(STRICT, F32, "fma", body, Fits.fused.pick(fits), series=kernels.fused, **options),
        row(STRICT, F64, "fma div", body, Fits.quotient.pick(fits), series=kernels.quotient, **options),
    ]


def _unfused(body: Callable[..., Any], name: LogName) -> Row:
    return row(STRICT, WIDE, "", body, Fits.bent.pick(name), series=kernels.bent)


def _logarithm(name: LogName, loose_needs: str) -> list[Row]:
    return [*_loose(logarithm, name, loose_needs), *_strict(logarithm, name), _unfused(logarithm, name)]


def _of_one_plus(name: LogName) -> list[Row]:
    converted = partial(kernels.converted, name=name)
    unfused = row(STRICT, WIDE, "", log1p_in_base, Fits.converted.pick(name), series=converted, name=name)
    return [*_loose(log1p, name, "fma"), *_strict(log1p_in_base, name, name=name), unfused]


def _plainly(body: Callable[..., Any], name: LogName) -> Row:
    return row(LOOSE, F32, "fma", body, CellFits.plainly.pick(name), add_up=cells.plainly)


def _natural(body: Callable[..., Any], name: LogName) -> Row:
    return row(STRICT, F64, "fma div", body, Fits.natural_quotient.pick(name), series=kernels.natural_quotient)


RECIPES = {
    "log": [
        _plainly(cells.logarithm, "e"),
        *_loose(logarithm, "e", ""),
        row(STRICT, F32, "fma", cells.logarithm, CellFits.carefully, add_up=cells.carefully),
        _natural(logarithm, "e"),
        _unfused(logarithm, "e"),
        row(TUNED, F16, "avx2", cells.logarithm, CellFits.plainly.pick("e"), add_up=cells.plainly),
    ],
    "log2": [
        _plainly(cells.logarithm, "2"),
        *_logarithm("2", ""),
        row(TUNED, F16 | BF16, "", logarithm, lambda s: Fits.loose(s.stored, "2"), series=kernels.loose),
    ],
    "log10": _logarithm("10", "fma"),
    "log1p": [
        _plainly(cells.log1p, "1+"),
        *_loose(log1p, "1+", "fma"),
        row(STRICT, F32, "fma", log1p, Fits.fused.pick("1+"), series=kernels.fused),
        _natural(log1p, "1+"),
        _unfused(log1p, "1+"),
        row(TUNED, F16, "avx2", cells.log1p, CellFits.plainly.pick("1+"), add_up=cells.plainly),
    ],
    "log2p1": _of_one_plus("2"),
    "log10p1": _of_one_plus("10"),
}
