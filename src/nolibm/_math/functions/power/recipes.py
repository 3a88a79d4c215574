"""The recipes of pow."""

from nolibm._core.formats import FLOAT64
from nolibm._math.blocks import table_log
from nolibm._math.functions.logarithm.kernels import Fits as LogFits
from nolibm._math.functions.logarithm.kernels import in_float64
from nolibm._math.functions.power import kernels
from nolibm._math.functions.power.kernels import Fits, WideConstants, power, size_in_both_widths
from nolibm._math.functions.recipe import F32, LOOSE, NARROW, ROUNDED, STORED, STRICT, WIDE, Setting, row


def _short(s: Setting) -> WideConstants:
    return WideConstants(*in_float64(s, "2", LogFits.short, LogFits.short_quotient), *Fits.short_exp2(FLOAT64))


def _long(s: Setting) -> WideConstants:
    return WideConstants(*in_float64(s, "2", LogFits.loose, LogFits.loose_quotient), *Fits.long_exp2(FLOAT64))


RECIPES = {
    "pow": [
        row(LOOSE, F32, "fma float64 int64", power, _short, size=size_in_both_widths, exp2=kernels.power_in_float32),
        row(STRICT, F32, "fma float64 int64", power, _short, size=size_in_both_widths, exp2=kernels.rounded_power),
        row(STRICT, F32, "float64 int64", power, _short, size=kernels.size_in_float64),
        row(STRICT, WIDE, "", power, table_log.Fits.table, size=kernels.size_by_table),
        row(ROUNDED, NARROW, "float64 int64", power, _long, size=kernels.narrow_size_in_float64, result=STORED),
        row(ROUNDED, NARROW, "", power, Fits.double_words, size=kernels.size_in_double_words, result=STORED),
    ]
}
