"""Correct rounding. log and log2 have a first stage of their own in float32, for speed."""

import math
from functools import partial
from typing import NamedTuple

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import Value, rare, where
from nolibm._math.blocks.bits import frexp, is_not_positive_normal, is_whole, unpack
from nolibm._math.blocks.directed import Flat, is_small
from nolibm._math.blocks.formula import Result, Rounding, Stages, of_integers
from nolibm._math.blocks.precise import logarithms
from nolibm._math.blocks.precise.number import Precise
from nolibm._math.blocks.precise.tables import numbers
from nolibm._math.blocks.ziv import Short, tried_first
from nolibm._math.constants import Stored
from nolibm._math.functions.logarithm import cells
from nolibm._math.functions.logarithm.cells import CellFits
from nolibm._math.functions.logarithm.kernels import Fits, LogName, in_float64
from nolibm._math.functions.recipe import F32, ROUNDED, WIDE, row


class Window(NamedTuple):
    ulps: int


class RoundedFits:
    window = Stored(Window)  # of the medium series


def _short(x: Value, name: LogName) -> Short:
    series, c = in_float64(x, name, Fits.medium, Fits.medium_quotient)
    m, k = frexp(x, FLOAT32.round(c.lowest))  # k carries the special values, which are near no midpoint
    return Short(series((m - 1).cast(FLOAT64), k.cast(FLOAT64), c), RoundedFits.window(FLOAT64).ulps)


def _logarithm(x: Precise, name: LogName) -> Result:
    """The table's error holds the roundings of the low word too, so it needs nothing added."""
    y = _in_base(logarithms.log(x), name)
    return y._replace(estimate=(y.value.error, y.value.hi)) if y.margin is None else y


def _guarded(stages: Stages, x: Value) -> Value:
    """float32's short stage has the special values already."""
    if x.type is FLOAT32:
        retry = partial(stages.run, [x])
        return tried_first(stages.fast(x), is_not_positive_normal(x), retry) if x.can("fma") else retry()
    finite = stages.run([x])

    def special() -> Value:
        return where(x > 0, where(x < math.inf, finite, x), where(x != 0, math.nan, -math.inf, FLOAT64))

    return rare(is_not_positive_normal(x), finite, special)


def _in_base(y: Precise, name: LogName) -> Result:
    if name != "e":
        y = y * (numbers().inverse_ln2 if name == "2" else numbers().inverse_ln10)
    return Result(y, margin=logarithms.single_margin(y))


def _one_plus(x: Precise, name: LogName) -> Result:
    return _in_base(logarithms.log1p(x), name)


def _at_powers_of_two(x: Value, y: Value, least: float, side: float) -> list[Flat]:
    mantissa, exponent = unpack(x)
    return [Flat((mantissa == 0.5) & (x >= least) & (x < math.inf), (exponent - 1).cast(FLOAT64), side)]


def _rational(x: Value, y: Value) -> Value:
    """A logarithm is rational only where it is whole."""
    return is_whole(y)


_OF_X = partial(Rounding, low=0, float32_limit=FLOAT32.largest, flats=lambda x, y: [Flat(x == 1, 0, 0)])
_OWN_STAGES = partial(_OF_X, guarded=_guarded, distils=False, nearest_only=lambda x: x == 1)
_OF_ONE_PLUS = partial(Rounding, low=-1, fast_limit=2.0**1000, near_zero="linear")
ROUNDINGS = {
    "log": _OWN_STAGES(partial(_logarithm, name="e"), short=partial(_short, name="e")),
    "log2": _OWN_STAGES(
        partial(_logarithm, name="2"),
        short=partial(_short, name="2"),
        flats=partial(_at_powers_of_two, least=FLOAT64.smallest, side=0),
    ),
    "log10": _OF_X(lambda x: _in_base(logarithms.log(x), "10"), exact=_rational),
    "log1p": _OF_ONE_PLUS(
        partial(_one_plus, name="e"),
        near_zero="x",
        float32_limit=2.0**60,
        flats=lambda x, y: [Flat(abs(x) < 2.0**-54, x, -abs(x))],
        nearest_only=is_small,
    ),
    "log2p1": _OF_ONE_PLUS(
        partial(_one_plus, name="2"), flats=partial(_at_powers_of_two, least=2.0**53, side=1), exact=_rational
    ),
    "log10p1": _OF_ONE_PLUS(partial(_one_plus, name="10"), flats=lambda x, y: [], exact=_rational),
}
FIRST_STAGES = {
    function: [
        row(ROUNDED, WIDE, "avx512", stage, CellFits.first_stage.pick(f"{name} avx512")),
        row(ROUNDED, F32, "avx2", stage, CellFits.first_stage.pick(f"{name} avx2")),
    ]
    for function, name, stage in (
        ("log", "e", cells.first_stage),
        ("log2", "2", cells.first_stage),
        ("log1p", "e", cells.first_stage_of_log1p),
    )
}
LARGE_INTEGERS = {name: of_integers(formula.evaluate) for name, formula in ROUNDINGS.items()}
