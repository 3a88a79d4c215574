"""The formulas for correct rounding. rsqrt and cbrt correct the ordinary kernel's result by a binomial series."""

import math
from functools import partial

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import Value, maximum, minimum, rare, where
from nolibm._math.blocks.bits import is_outside, is_tiny, scale_by, unpack
from nolibm._math.blocks.directed import Flat, Sided, Toward
from nolibm._math.blocks.directed_casts import narrowed
from nolibm._math.blocks.division import divide, remainder
from nolibm._math.blocks.formula import Result, Rounding, of_integers, rounded_result
from nolibm._math.blocks.precise.number import Precise
from nolibm._math.blocks.precise.tables import numbers
from nolibm._math.blocks.roots import square_root
from nolibm._math.functions.recipe import ROUNDED, WIDE, row
from nolibm._math.functions.roots import first_stage
from nolibm._math.functions.roots.kernels import is_extreme, moderate

_SMALL, _LARGE = 2.0**-400, 2.0**400
_SHIFT = 600  # a multiple of 2 and of 3


def _centred(x: Precise, y: Precise, power: float) -> tuple[Precise, Precise, Value | None]:
    """For a slow path, this brings x towards 1 and y = x**power with it, and gives the field that takes y back."""
    if x.is_fast:
        return x, y, None
    small, large, step = abs(x.hi) < _SMALL, abs(x.hi) > _LARGE, round(_SHIFT * power)
    up, along = (where(small, 2.0**n, where(large, 2.0**-n, 1.0, FLOAT64)) for n in (_SHIFT, step))
    return x.scaled(up), y.scaled(along), FLOAT64.encode(1.0) - along.bits


def _corrected(y: Precise, e: Precise, first: Precise, second: float) -> Precise:
    """Computes y (1 + first e + second e**2), where e is a few ulps of 1."""
    if y.is_fast:
        return Precise((y.hi, y.hi * first.hi * e.hi), y.depth)
    return y.plus(y * e * first.plus(e.hi * second))


def _rsqrt(x: Precise, y: Precise) -> Result:
    x, y, field = _centred(x, y, -1 / 2)
    e = (x * y * y).plus(-1, ordered=True, cancels=True)
    value = _corrected(y, x.of(e.hi + e.words[1]) if x.is_fast else e.tidy(), x.of(-1 / 2), 3 / 8)
    return Result(value, field)


def _cbrt(x: Precise, y: Precise) -> Result:
    x, y, field = _centred(x, y, 1 / 3)
    excess = (y * y * y).plus(-x, ordered=True, cancels=True)
    e = x.of(divide(excess.hi + excess.words[1], x.hi)) if x.is_fast else excess / x
    value = _corrected(y, e, -x.of(numbers().third), 2 / 9)
    return Result(value, field, settled=x.hi == 0)


def _hypot(x: Precise, y: Precise) -> Result:
    """What is not a midpoint may come within 2**-164 of one, so the slow path has four words."""
    a, b = abs(x.hi).signed_bits, abs(y.hi).signed_bits  # as integers, NaN is the largest
    large, small, field = maximum(a, b).bitcast(FLOAT64), minimum(a, b).bitcast(FLOAT64), None
    doubt, settled = is_outside(large, _SMALL, _LARGE), is_outside(large, FLOAT64.smallest, FLOAT64.largest)
    if not x.is_fast:
        large, exponent = unpack(large)
        small, field = scale_by(small, -exponent), exponent.bits << FLOAT64.mantissa_bits
    value = (x.of(large) * large).plus(x.of(small) * small, ordered=True).sqrt()
    return Result(value, field, doubt=doubt, settled=settled)


def _hypot_flats(x: Value, y: Value, root: Value) -> list[Flat]:
    """A side under 2**-27 of the other adds less than a quarter of an ulp."""
    large, small = maximum(abs(x), abs(y)), minimum(abs(x), abs(y))
    return [Flat((abs(x) < math.inf) & (abs(y) < math.inf) & (small * 2.0**27 < large), large, small)]


def _directed_sqrt(toward: Toward, x: Value) -> Value:
    """What is left of x after taking the root's square has the right sign, unless it underflows.

    A narrow number's root is a narrow float or more than half an ulp of float32 from any, so float32 shows the side.
    """
    if x.type.is_narrow:
        return narrowed(square_root(x.cast(FLOAT32)), x.format, toward)
    root = square_root(x)

    def rescaled() -> Value:
        m, scale = moderate(x, 2)
        return where((x > 0) & (x < math.inf), remainder(m, root * scale, root * scale), 0.0)

    rest = rare(is_tiny(x) if x.can("fma") else is_extreme(x), remainder(x, root, root), rescaled)
    return Sided(root, rest).rounded(toward, positive=True)


def _cbrt_of_integers(ordinary: Value, x: Precise) -> Value:
    return rounded_result(_cbrt(x, x.of(ordinary)))


def _hypot_of_integers(ordinary: Value, x: Precise, y: Precise) -> Value:
    return where(ordinary < _LARGE, rounded_result(Result((x * x + y * y).sqrt())), ordinary)


# An exact root comes exact from the ordinary kernel, and its correction is then 0.
_ROOT = partial(Rounding, fast_limit=_LARGE, least=_SMALL, refines=True, float32_limit=2.0**60, flats=lambda x, y: [])
ROUNDINGS = {
    "rsqrt": _ROOT(_rsqrt, low=0),
    "cbrt": _ROOT(_cbrt),
    "hypot": Rounding(
        _hypot, midpoints=lambda x, y: x == x, depth=4, flats=_hypot_flats, exact=lambda x, y, root: x == x
    ),
}
FIRST_STAGES = {"cbrt": [row(ROUNDED, WIDE, "avx2", first_stage.cbrt, first_stage.Fits.binomial)]}
DIRECTED = {"sqrt": _directed_sqrt}
LARGE_INTEGERS = {
    "sqrt": of_integers(lambda x: Result(x.sqrt())),
    "rsqrt": of_integers(lambda x: Result(x.of(1) / x.sqrt())),
    "cbrt": _cbrt_of_integers,
    "hypot": _hypot_of_integers,
}
