"""Correct rounding. log and log2 have a first stage of their own in float32, for speed."""

import math
from functools import partial
from typing import NamedTuple

from nolibm._blocks import exponential, table_log
from nolibm._blocks.bits import frexp, is_not_positive_normal
from nolibm._blocks.doubleword import multiply
from nolibm._blocks.formula import Formula, Result
from nolibm._blocks.precise import logarithms
from nolibm._blocks.precise.number import Precise
from nolibm._blocks.precise.tables import numbers
from nolibm._blocks.table_log import add_logs, find_any_cell
from nolibm._blocks.ziv import Accurate, Fast, Short, correctly_rounded
from nolibm._constants import Stored
from nolibm._formats import FLOAT32, FLOAT64
from nolibm._functions.logarithm.kernels import Fits, LogName, in_float64
from nolibm._functions.recipe import ROUNDED, Ladders, Recipe, Setting
from nolibm._ir import Value, rare, where


class Window(NamedTuple):
    ulps: int


class RoundedFits:
    window = Stored(Window)  # of the medium series


def short(x: Value, name: LogName) -> Short:
    series, c = in_float64(x, name, Fits.medium, Fits.medium_quotient)
    m, k = frexp(x, FLOAT32.round(c.lowest))  # k carries the special values, which are near no midpoint
    return Short(series((m - 1).cast(FLOAT64), k.cast(FLOAT64), c), RoundedFits.window(FLOAT64).ulps)


def fast(x: Value, name: LogName) -> Fast:
    c = table_log.Fits.table(x)
    log = add_logs(find_any_cell(x, c), c)
    hi, lo = multiply(log, exponential.Fits.log_two(x).inverse) if name == "2" else log
    return Fast(hi, lo, c.error, hi)


def accurate(x: Value, name: LogName) -> Accurate:
    return Accurate(_in_base(logarithms.log(Precise([x], 3)), name).value.words)


def logarithm(x: Value, _: None, name: LogName) -> Value:
    finite = correctly_rounded([x], *(partial(stage, name=name) for stage in (short, fast, accurate)))

    def special() -> Value:
        return where(x > 0, where(x < math.inf, finite, x), where(x != 0, math.nan, -math.inf, FLOAT64))

    return rare(is_not_positive_normal(x), finite, special) if x.type is FLOAT64 else finite


def recipes(s: Setting, name: LogName) -> Ladders:
    yield [] if s.stored.is_narrow else [Recipe(ROUNDED, partial(logarithm, name=name))]


def _in_base(y: Precise, name: LogName) -> Result:
    return Result(y if name == "e" else y * (numbers().inverse_ln2 if name == "2" else numbers().inverse_ln10))


def _one_plus(x: Precise, name: LogName) -> Result:
    return _in_base(logarithms.log1p(x), name)


log10 = Formula(lambda x: _in_base(logarithms.log(x), "10"), low=0)
log1p = Formula(partial(_one_plus, name="e"), low=-1, quick=2.0**1000, near_zero="x")
log2p1 = Formula(partial(_one_plus, name="2"), low=-1, quick=2.0**1000, near_zero="linear")
log10p1 = Formula(partial(_one_plus, name="10"), low=-1, quick=2.0**1000, near_zero="linear")
