"""The Bessel functions of integers that float64 does not hold. They have no formula for correct rounding."""

from functools import partial

from nolibm._core.ir import Value, where
from nolibm._math.blocks.bits import flip_sign, sign_of
from nolibm._math.blocks.precise.number import Precise
from nolibm._math.functions.bessel.kernels import LAGS, of_integer


def _of_integer(name: str, ordinary: Value, x: Precise) -> Value:
    sign = sign_of(x.hi)
    y = of_integer(name, *(flip_sign(word, sign) for word in x.words))
    return flip_sign(y, sign) if name == "j1" else where(ordinary == ordinary, y, ordinary)


LARGE_INTEGERS = {name: partial(_of_integer, name) for name in LAGS}
