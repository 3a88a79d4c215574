"""asin and acos, in radians and half turns. Up to |x| = 1/2 a series gives asin x. Beyond,
 with z = (1 - |x|) / 2 and w = 2 sqrt(z),

    acos |x| = 2 asin sqrt(z) = w + w z p(z).

Either way the result is the magnitude of start + v + v z p(z), where start is 0, -pi/2 or -pi.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from nolibm._core.ir import Value, fma, minimum, where
from nolibm._math.blocks.bits import flip_sign, sign_of
from nolibm._math.blocks.circle import lifted_half_turn, to_half_turns
from nolibm._math.blocks.division import remainder
from nolibm._math.blocks.doubleword import fast_two_sum
from nolibm._math.blocks.polynomial import horner_by_length, mul_add
from nolibm._math.blocks.roots import square_root
from nolibm._math.constants import Stored


class ArcsineConstants(NamedTuple):
    polynomial: tuple[float, ...]
    quarter_turn: float
    shortfall: float  # of quarter_turn, relative to itself
    mirror: float


class Fits:
    arcsine = Stored(ArcsineConstants)
    loose = Stored(ArcsineConstants)  # for float32 with FMA
    half_turns = Stored(ArcsineConstants)  # asin(v) / (pi v), in v**2


class Folded(NamedTuple):
    outer: Value  # whether |x| > 1/2, so that v is w
    v: Value
    z: Value
    w: Value
    w_squared: Value  # exact where `outer` holds


Summation: TypeAlias = Callable[[Value, Folded, ArcsineConstants], Value]
"""A summation returns the magnitude of start + v + v z p(z), in radians or in half turns."""


def asin(x: Value, c: ArcsineConstants, add_series: Summation) -> Value:
    r = _reduce(abs(x))
    return flip_sign(add_series(where(r.outer, -c.quarter_turn, 0.0, x.type), r, c), sign_of(x))


def acos(x: Value, c: ArcsineConstants, add_series: Summation) -> Value:
    r = _reduce(x)
    start = where(r.outer, where(x < 0, -2 * c.quarter_turn, 0.0, x.type), -c.quarter_turn)
    return add_series(start, r, c)


def _reduce(x: Value) -> Folded:
    """Past 1, the root is NaN."""
    size = abs(x)
    outer, w_squared = size > 0.5, mul_add(size, -2, 2)
    w = square_root(w_squared)
    return Folded(outer, where(outer, w, x), minimum(x * x, w_squared * 0.25), w, w_squared)


def add_plainly(start: Value, r: Folded, c: ArcsineConstants) -> Value:
    return abs(mul_add(r.v * r.z, horner_by_length(r.z, c.polynomial), start + r.v))


def _root_error(r: Folded, c: ArcsineConstants) -> Value:
    """The rounding of w is remainder / (2 w), which is needed only to 5%."""
    fmt = r.w.format
    rough_inverse = (fmt.encode(c.mirror) - r.w.bits).bitcast(fmt)
    return where(r.outer, remainder(r.w_squared, r.w, r.w) * rough_inverse, 0.0)


def add_and_convert(start: Value, r: Folded, c: ArcsineConstants) -> Value:
    """Divides the series in radians by pi, and adds a start that is in lifted half turns."""
    hi, lo = to_half_turns(start, r.v, mul_add(r.v * r.z, horner_by_length(r.z, c.polynomial), _root_error(r, c)))
    return abs(hi + lo) * (1 / lifted_half_turn(hi.format))


def add_in_half_turns(start: Value, r: Folded, c: ArcsineConstants) -> Value:
    return abs(fma(r.v, horner_by_length(r.z, c.polynomial), start))


def add_carefully(start: Value, r: Folded, c: ArcsineConstants) -> Value:
    """Restores the roundings of pi/2, of start + v and of w."""
    root_error = _root_error(r, c)
    head = fast_two_sum(start, r.v)
    errors = mul_add(start, c.shortfall, head.lo) + root_error
    return abs(head.hi + mul_add(r.v * r.z, horner_by_length(r.z, c.polynomial), errors))
