"""The recipes of the logarithms. Only log and log2 have a loose one without FMA."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nolibm._math.functions.logarithm import kernels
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


def _logarithm(body: Callable[..., Any], name: LogName, loose_needs: str) -> list[Row]:
    unfused = row(STRICT, WIDE, "", body, Fits.bent.pick(name), series=kernels.bent)
    return [*_loose(body, name, loose_needs), *_strict(body, name), unfused]


def _of_one_plus(name: LogName) -> list[Row]:
    converted = partial(kernels.converted, name=name)
    unfused = row(STRICT, WIDE, "", log1p_in_base, Fits.converted.pick(name), series=converted, name=name)
    return [*_loose(log1p, name, "fma"), *_strict(log1p_in_base, name, name=name), unfused]


RECIPES = {
    "log": _logarithm(logarithm, "e", ""),
    "log2": [
        *_logarithm(logarithm, "2", ""),
        row(TUNED, F16 | BF16, "", logarithm, lambda s: Fits.loose(s.stored, "2"), series=kernels.loose),
    ],
    "log10": _logarithm(logarithm, "10", "fma"),
    "log1p": _logarithm(log1p, "1+", "fma"),
    "log2p1": _of_one_plus("2"),
    "log10p1": _of_one_plus("10"),
}
