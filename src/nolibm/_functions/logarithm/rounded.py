"""Correctly rounded log and log2."""

import math
from functools import partial
from typing import NamedTuple

from nolibm._blocks import exponential, table_log
from nolibm._blocks.bits import frexp, is_not_positive_normal
from nolibm._blocks.doubleword import multiply
from nolibm._blocks.multiword import constant_terms, constant_words, distil, horner_words, multiply_add
from nolibm._blocks.table_log import add_logs, find_any_cell
from nolibm._blocks.ziv import Accurate, Fast, Short, Taylor, correctly_rounded
from nolibm._constants import Stored
from nolibm._formats import FLOAT32, FLOAT64
from nolibm._functions.logarithm.kernels import Fits, LogName, in_float64
from nolibm._functions.recipe import ROUNDED, Ladders, Recipe, Setting
from nolibm._ir import Value, rare, where


class Window(NamedTuple):
    ulps: int


class RoundedFits:
    window = Stored(Window)  # of the medium series
    slow = Stored(Taylor)  # log(1 + r) / r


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
    """To 2**-135 of itself."""
    (k, r, cell_log), (log_two, log2_e) = find_any_cell(x, table_log.Fits.table(x)), exponential.Fits.log_two(x)
    log_m = multiply_add([r], horner_words([r], constant_terms(x, RoundedFits.slow(x).terms)), distil(cell_log))
    if name == "2":
        return Accurate(multiply_add(log_m, constant_words(x, log2_e), [k]))
    return Accurate(multiply_add(distil([k * piece for piece in log_two]), [k.const(1)], log_m))


def logarithm(x: Value, _: None, name: LogName) -> Value:
    finite = correctly_rounded(x, partial(short, name=name), partial(fast, name=name), partial(accurate, name=name))

    def special() -> Value:
        return where(x > 0, where(x < math.inf, finite, x), where(x != 0, math.nan, -math.inf, FLOAT64))

    return rare(is_not_positive_normal(x), finite, special) if x.type is FLOAT64 else finite


def recipes(s: Setting, name: LogName) -> Ladders:
    yield [] if s.stored.is_narrow else [Recipe(ROUNDED, partial(logarithm, name=name))]
