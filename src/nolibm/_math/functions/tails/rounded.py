"""The formulas for correct rounding. All but erfc serve float32 only, and see no argument whose result is plain."""

from nolibm._core.ir import Value, maximum
from nolibm._math.blocks import gauss
from nolibm._math.blocks.directed import Flat, beyond
from nolibm._math.blocks.formula import Result, Rounding
from nolibm._math.blocks.precise.logarithms import log1p
from nolibm._math.blocks.precise.number import FAST, Precise
from nolibm._math.blocks.precise.powers import decay, logistic
from nolibm._math.functions.tails.logistic import Fits


def _gelu_tanh(x: Precise) -> Result:
    c = Fits.logistic(x.hi)
    linear = x.of(c.linear[0]).plus(c.linear[1], ordered=True)
    return Result(x * logistic(x * (x * x * c.cubic).plus(linear)))


def _erfc_flats(x: Value, y: Value) -> list[Flat]:
    return [Flat(abs(x) < 2.0**-55, 1, -x), beyond(x, -6, 2, -1), beyond(x, 27.5, 0, 1)]


ROUNDINGS = {
    "erfc": Rounding(lambda x: Result(*gauss.erfc(x)), -26, 28, fast_limit=26, flats=_erfc_flats),
    "ndtr": Rounding(lambda x: Result(gauss.ndtr(x)), depth=FAST),
    "softplus": Rounding(lambda x: Result(log1p(decay(x)).plus(maximum(0, x.hi))), depth=FAST),
    "silu": Rounding(lambda x: Result(x * logistic(x)), depth=FAST),
    "gelu": Rounding(lambda x: Result(x * gauss.ndtr(x)), depth=FAST),
    "gelu_tanh": Rounding(_gelu_tanh, depth=FAST),
}
