"""The formulas for correct rounding. A fast path may add 1 and take it away again; a slow one has no bits to spare."""

from nolibm._core.formats import FLOAT64
from nolibm._core.ir import Value, maximum
from nolibm._math.blocks.bits import sign_of
from nolibm._math.blocks.directed import like_x
from nolibm._math.blocks.division import reciprocal
from nolibm._math.blocks.formula import Result, Rounding, of_integers
from nolibm._math.blocks.precise.logarithms import log, log1p, single_margin
from nolibm._math.blocks.precise.number import Precise

_STRAIGHT = 2.0**-27  # below it, the cubic term is under a quarter of an ulp
_FAR = 2.0**100  # beyond it, doubling x only adds log 2


def _clamped(x: Precise) -> tuple[Precise, Value]:
    """Returns x under twice `_FAR`, so that its square is finite, and the doublings taken from it."""
    field = maximum(0, x.hi.signed_bits - FLOAT64.encode(_FAR)) & FLOAT64.overflow_bits
    return x.of((x.hi.signed_bits - field).bitcast(FLOAT64)), (field >> FLOAT64.mantissa_bits).cast(FLOAT64)


def _asinh(x: Precise) -> Result:
    size, doublings = (abs(x), None) if x.is_fast else _clamped(abs(x))
    square = size * size
    root = square.plus(1).sqrt()
    y = log(root.plus(size, ordered=True)) if x.is_fast else log1p(size.plus(square / root.plus(1)), doublings)
    return Result(y, sign=sign_of(x.hi), margin=single_margin(y))


def _acosh(x: Precise) -> Result:
    x, doublings = (x, None) if x.is_fast else _clamped(x)
    root = (x * x).plus(-1, ordered=True, cancels=True).sqrt()
    y = log(x.plus(root, ordered=True)) if x.is_fast else log1p((x - 1).plus(root), doublings)
    return Result(y, margin=single_margin(y))


def _atanh(x: Precise) -> Result:
    ratio = abs(x).scaled(2) / x.of(1).plus(-abs(x), ordered=True)
    y = log1p(ratio).scaled(0.5)
    return Result(y, sign=sign_of(x.hi), margin=single_margin(y))


def _far_out(x: Precise, quarter: float) -> Result:
    """Beyond 2**53, the series of both functions are log 2x and one more term."""
    return Result(log(abs(x).scaled(2)) + reciprocal(x.hi * x.hi) * quarter, sign=sign_of(x.hi))


ROUNDINGS = {
    "asinh": Rounding(
        _asinh,
        fast_limit=2.0**500,
        near_zero="x",
        least=_STRAIGHT,
        float32_limit=2.0**30,
        flats=lambda x, y: [like_x(x, -x)],
    ),
    "acosh": Rounding(_acosh, low=1, fast_limit=2.0**500, float32_limit=2.0**30, flats=lambda x, y: []),
    "atanh": Rounding(
        _atanh, -1, 1, near_zero="x", least=_STRAIGHT, float32_limit=1, flats=lambda x, y: [like_x(x, x)]
    ),
}
LARGE_INTEGERS = {
    "asinh": of_integers(lambda x: _far_out(x, 1 / 4)),
    "acosh": of_integers(lambda x: _far_out(x, -1 / 4)),
}
