"""What the kernels of the special functions of one argument share. For t > 0, such a function has three regions:

    near 0:       R(t) + A(t) log t + a / t
    in between:   R(t)
    far out:      R(1 / t) / t,  or  R(1 / t) / sqrt(t)

One table of rows holds the three R. The function may have a factor exp(t), exp(-t) or exp(t**2) besides. Every step
works in double-words of the format itself, and the result is rounded once.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from nolibm._core.formats import Format
from nolibm._core.ir import Operand, Value, maximum, minimum, rare, sqrt, where
from nolibm._math.blocks import table_exp, table_log
from nolibm._math.blocks.bits import is_outside
from nolibm._math.blocks.division import reciprocal, remainder
from nolibm._math.blocks.doubleword import Double, fast_two_sum, multiply, two_product, two_sum
from nolibm._math.blocks.long_rows import Grid, LongRows, evaluate
from nolibm._math.blocks.narrowing import make_odd
from nolibm._math.blocks.polynomial import mul_add
from nolibm._math.blocks.precise.number import Precise
from nolibm._math.blocks.roots import reciprocal_root
from nolibm._math.functions.recipe import NARROW, STRICT, WIDE, Row, row

Rounder: TypeAlias = Callable[[Double], Value]

GRID = Grid(1 / 4, 32.0)
"""This has 16 rows, which AVX-512 reads with one permute for each coefficient."""
VANISHED = 800.0
"""From here on, a result with a factor exp(t) or exp(-t) is infinite or 0 in every format."""


def recipes(body: Callable[..., Value], **options: Any) -> list[Row]:
    """Returns a kernel's rows. For a narrow format it rounds to odd, so that the second rounding does no harm."""
    return [
        row(STRICT, WIDE, "", body, rounded=lambda y: y.hi + y.lo, **options),
        row(STRICT, NARROW, "", body, rounded=lambda y: make_odd(fast_two_sum(*y)), **options),
    ]


def as_power(body: Callable[..., Value], degree: float, **options: Any) -> Callable[[Value, Precise], Value]:
    """Makes an entry of LARGE_INTEGERS for a kernel whose function is about a multiple of |x|**degree beyond 2**53.

    The integer's low word then changes the result by a known share, which is added before the rounding.
    """

    def of_integer(ordinary: Value, x: Precise) -> Value:
        high, low = x.words
        share = low * reciprocal(high) * degree
        return body(high, rounded=lambda y: y.hi + mul_add(y.hi, share, y.lo), **options)

    return of_integer


def add(a: Double, b: Double) -> Double:
    hi, error = two_sum(a.hi, b.hi)
    return Double(hi, error + (a.lo + b.lo))


def negated(a: Double) -> Double:
    return Double(-a.hi, -a.lo)


def either(condition: Value, a: Sequence[Operand], b: Sequence[Operand]) -> Double:
    """Selects one of two double-words, of which one may be a pair of numbers."""
    return Double(where(condition, a[0], b[0]), where(condition, a[1], b[1]))


def inverse(t: Value) -> Double:
    """Computes 1 / t, where neither word of that is subnormal."""
    q = reciprocal(t)
    return Double(q, remainder(1, q, t) * q)


def inverse_root(t: Value) -> Double:
    """Computes 1 / sqrt(t), for t from 1 to the largest float, by one step of Newton's method."""
    shrink = 2.0**-t.format.precision
    s = t * shrink**2
    y = sqrt(1 / s) if t.can("sqrt") else reciprocal_root(s)
    root = two_product(s, y)
    return Double(y * shrink, mul_add(-root.lo, y, remainder(1, root.hi, y)) * (y * (shrink / 2)))


def log(t: Value, *, normal: bool = False) -> Double:
    """Computes log t, for a positive t, to about 12 bits beyond the format's precision."""
    c = table_log.Fits.table(t)
    return fast_two_sum(*table_log.add_logs((table_log.find_cell if normal else table_log.find_any_cell)(t, c), c))


def by_regions(t: Value, c: LongRows, *, root: bool = False, offset: Value | None = None) -> Double:
    """Computes R, with its factor far out. The rows are those of `GRID`, from `offset` on."""
    far, large, index = t >= GRID.last, maximum(GRID.last, t), GRID.row(t)
    factor = inverse_root(large) if root else inverse(large)
    argument = where(far, factor.hi * factor.hi if root else factor.hi, t)
    return multiply(evaluate(c, argument, index if offset is None else index + offset), either(far, factor, (1, 0)))


def with_singularity(t: Value, rest: Double, logs: LongRows, pole: Sequence[float] = ()) -> Double:
    """Adds A(t) log t + a / t in the first row of `GRID`. `logs` holds A, and `pole` the words of a."""

    def near_zero() -> Double:
        total = add(rest, multiply(evaluate(logs, t), log(t, normal=bool(pole))))
        return add(total, multiply(inverse(t), tuple(pole))) if pole else total

    return rare(t < GRID.first, rest, near_zero)


def moderated(t: Value, degree: int, *, large: bool = False) -> tuple[Value, Value]:
    """Moves a tiny t, or a huge one, toward 1, for a function that is a multiple of t**degree there.

    Returns the new t, and the factor for the function's value at it. The overflow or underflow then happens in one
    last product.
    """
    fmt, sign = t.format, 1 if large else -1
    limit, step = 2.0 ** (sign * (2 * fmt.precision + 12)), 2.0 ** (sign * (fmt.precision + 4))
    extreme = t > limit if large else t < limit
    moved = where(extreme, t * (1 / step), t)
    if abs(degree) == 2:  # past this, the result overflows anyway
        moved = (minimum if large else maximum)(2.0 ** (sign * (fmt.emax // 2 - 3)), moved)
    return moved, where(extreme, step**degree, 1.0, fmt)


def times_exp(value: Double, v: Value | Double) -> tuple[Double, Value]:
    """Computes value * e**v, as a double-word and a power of two by which to multiply it once it is rounded."""
    high = v.hi if isinstance(v, Double) else v
    fmt, up = high.format, table_exp.lift(high.format)
    limit = float(int((fmt.emax + 2 * fmt.precision) * math.log(2)))
    high = maximum(-limit, minimum(limit, high))
    steps = table_exp.Steps(high, table_exp.Fits.eighths(high), lifted=False)
    left = steps.subtract(0, high)
    power = steps.exp(left + v.lo if isinstance(v, Double) else left)
    scale = where(high > 48, up, where(high < -48, 1 / up, 1.0, fmt))
    hi, lo = multiply(value, ((power.lead.bits + fmt.encode(1.0) - scale.bits).bitcast(fmt),))
    return Double(hi, mul_add(hi, power.excess, mul_add(lo, power.excess, lo))), scale


def with_edges(t: Value, y: Value, at_zero: Operand, at_infinity: Operand) -> Value:
    """Returns y for a positive finite t, these values at 0 and at infinity, and NaN for any other t."""
    fmt = t.format

    def edges() -> Value:
        return where(t == 0, at_zero, where(t == math.inf, at_infinity, math.nan, fmt))

    return rare(is_outside(t, fmt.smallest, fmt.largest), y, edges)


def with_slope_of_half(t: Value, y: Value, stored: Format, side: int) -> Value:
    """Returns y, or t / 2 where t is tiny. `side` is 1 for a function that lies above t / 2 there, and -1 below.

    In a narrow format t / 2 may be a tie, so it is moved to that side by less than the format can see.
    """
    limit = max(4.0**-t.format.precision, 2 * stored.smallest_normal)
    return rare(t < limit, y, lambda: t * (0.5 + side * 2.0**-16 if stored.is_narrow else 0.5))
