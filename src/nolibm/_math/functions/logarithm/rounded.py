"""Correct rounding. log and log2 have a first stage of their own in float32, for speed."""

import math
from functools import partial
from typing import NamedTuple

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import Value, rare, where
from nolibm._math.blocks.bits import frexp, is_not_positive_normal
from nolibm._math.blocks.formula import Result, Rounding, of_integers
from nolibm._math.blocks.precise import logarithms
from nolibm._math.blocks.precise.number import FAST, Precise
from nolibm._math.blocks.precise.tables import numbers
from nolibm._math.blocks.ziv import Accurate, Fast, Short, correctly_rounded, tried_first
from nolibm._math.constants import Stored
from nolibm._math.functions.logarithm.kernels import Fits, LogName, in_float64
from nolibm._math.functions.recipe import Ladders, Setting, by_ziv


class Window(NamedTuple):
    ulps: int


class RoundedFits:
    window = Stored(Window)  # of the medium series


def short(x: Value, name: LogName) -> Short:
    series, c = in_float64(x, name, Fits.medium, Fits.medium_quotient)
    m, k = frexp(x, FLOAT32.round(c.lowest))  # k carries the special values, which are near no midpoint
    return Short(series((m - 1).cast(FLOAT64), k.cast(FLOAT64), c), RoundedFits.window(FLOAT64).ulps)


def fast(x: Value, name: LogName) -> Fast:
    y = _in_base(logarithms.log(Precise([x], FAST)), name)
    return Fast(*y.value.double, *((y.value.error, y.value.hi) if y.margin is None else (1, y.margin)))


def accurate(x: Value, name: LogName) -> Accurate:
    return Accurate(_in_base(logarithms.log(Precise([x], 3)), name).value.words)


def logarithm(x: Value, _: None, name: LogName) -> Value:
    stages = partial(short, name=name), partial(fast, name=name), partial(accurate, name=name)
    retry = partial(correctly_rounded, [x], *stages)
    if x.type is FLOAT32:
        return tried_first(fast(x, name), is_not_positive_normal(x), retry) if x.can("fma") else retry()
    finite = retry()

    def special() -> Value:
        return where(x > 0, where(x < math.inf, finite, x), where(x != 0, math.nan, -math.inf, FLOAT64))

    return rare(is_not_positive_normal(x), finite, special)


def recipes(s: Setting, name: LogName) -> Ladders:
    yield by_ziv(s, partial(logarithm, name=name))


def _in_base(y: Precise, name: LogName) -> Result:
    if name != "e":
        y = y * (numbers().inverse_ln2 if name == "2" else numbers().inverse_ln10)
    return Result(y, margin=logarithms.single_margin(y))


def _one_plus(x: Precise, name: LogName) -> Result:
    return _in_base(logarithms.log1p(x), name)


log10 = Rounding(lambda x: _in_base(logarithms.log(x), "10"), low=0, single=FLOAT32.largest)
log1p = Rounding(partial(_one_plus, name="e"), low=-1, quick=2.0**1000, near_zero="x", single=2.0**60)
log2p1 = Rounding(partial(_one_plus, name="2"), low=-1, quick=2.0**1000, near_zero="linear")
log10p1 = Rounding(partial(_one_plus, name="10"), low=-1, quick=2.0**1000, near_zero="linear")

log_of_integers = of_integers(lambda x: _in_base(logarithms.log(x), "e"))
log2_of_integers = of_integers(lambda x: _in_base(logarithms.log(x), "2"))
log10_of_integers, log1p_of_integers, log2p1_of_integers, log10p1_of_integers = (
    of_integers(formula.evaluate) for formula in (log10, log1p, log2p1, log10p1)
)
