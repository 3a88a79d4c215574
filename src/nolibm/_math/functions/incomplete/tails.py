"""The incomplete gamma and beta functions, and Student's distribution. Each takes the smaller tail from one regime."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from nolibm._core.formats import BOOL, FLOAT64
from nolibm._core.ir import Value, maximum, minimum, rare, where
from nolibm._math.blocks.bits import frexp_normal, is_outside, is_whole
from nolibm._math.blocks.doubleword import fast_two_sum
from nolibm._math.blocks.polynomial import mul_add
from nolibm._math.blocks.precise.number import Precise, select
from nolibm._math.blocks.precise.powers import exp
from nolibm._math.blocks.precise.tables import numbers
from nolibm._math.functions.incomplete.regimes import (
    LARGE,
    SMALL,
    WHOLE,
    WIDTH,
    Point,
    Tail,
    by_binomial,
    by_expansion,
    by_fraction,
    by_series,
)
from nolibm._math.functions.incomplete.stirling import double

LIFT = 200  # doublings, for a number whose low word would underflow
TINY = 2.0**-850  # a tail is proportional to a shape below this
RAISE = 2.0**474  # takes shapes under 2**-550 to between 2**-600 and 2**-76
_HUGE = 2.0**960  # sums of shapes above this might overflow
_VANISHES = -800.0  # no factor lifts this power of e to the subnormals


def is_not_positive(x: Value) -> Value:
    """Says whether x is anything but positive and finite."""
    return is_outside(x, FLOAT64.smallest, FLOAT64.largest)


def is_not_inside(x: Value) -> Value:
    """Says whether x is anything but strictly between 0 and 1."""
    return is_outside(x, FLOAT64.smallest, math.nextafter(1, 0))


def point(x: Value) -> Point:
    is_tiny = x < 2.0**-800
    return Point(x * where(is_tiny, 2.0**LIFT, 1.0, FLOAT64), x.const(0), where(is_tiny, -LIFT, 0.0, FLOAT64))


def raised(a: Value, b: Value) -> tuple[Value, Value]:
    """If both shapes are tiny, only their ratio counts. This scales them, so that at most one is below TINY."""
    scale = where(maximum(a, b) < 2.0**-550, RAISE, 1.0, FLOAT64)
    return a * scale, b * scale


def _tamed(a: Value, b: Value | None, x: Point) -> tuple[Value, Value, Value, Value]:
    """Scales extreme shapes by powers of two. Returns them, x's new doublings, and those of the tail.

    Huge shapes keep b x / a. They also keep a**3 / b**2, which gives the tail where b x is exactly a.
    """
    other = a if b is None else b
    is_huge, is_far_left = maximum(a, other) > _HUGE, (x.hi * x.power < 2.0**-100) | x.hi.const(b is None, BOOL)
    a_falls, b_falls = is_huge & (a > 2.0**400), is_huge & (other > 2.0**400)
    a_scale = where(a < TINY, 2.0**180, where(a_falls, where(is_far_left, 2.0**-32, 2.0**-48, FLOAT64), 1.0))
    b_scale = where(other < TINY, 2.0**180, where(b_falls, 2.0**-48, 1.0, FLOAT64))
    shift = where(a_falls, -32.0, 0.0, FLOAT64)
    if b is not None:
        shift = where(is_far_left, shift + where(b_falls, 48.0, 0.0, FLOAT64), 0.0)
    return a * a_scale, other * b_scale, x.doublings + shift, where(minimum(a, other) < TINY, -180.0, 0.0, FLOAT64)


def tail(a: Value, b: Value | None, x: Point, unless: Value | None = None) -> Tail:
    """Computes the smaller tail, for positive finite shapes that are `raised`. With a b, x must be at most 1/2.

    Where `unless` holds, no regime runs.
    """
    is_extreme = is_outside(a, TINY, _HUGE) if b is None else is_outside(a, TINY, _HUGE) | is_outside(b, TINY, _HUGE)
    usual = a, a if b is None else b, x.doublings, a.const(0)
    a, other, doublings, fall = rare(is_extreme, usual, partial(_tamed, a, b, x))
    b, x = None if b is None else other, x._replace(doublings=doublings)

    scaled = x.times(b).hi
    excess = scaled - a if b is None else mul_add(a, x.times().hi - 1, scaled)
    least = minimum(a, other)
    is_small, is_central = (a <= SMALL) & (scaled <= SMALL), (least >= LARGE) & (abs(excess) <= least * WIDTH)
    is_outer, is_upper = ~(is_small | is_central), excess > 0
    regimes: list[tuple[Value, Callable[..., Sequence[Value]]]] = [
        (is_small, by_series),
        (is_central, by_expansion),
        (is_outer & is_upper, partial(by_fraction, True)),
        (is_outer & ~is_upper, partial(by_fraction, False)),
    ]
    found = Tail(*(a.const(0, BOOL if name == "is_upper" else FLOAT64) for name in Tail._fields))
    for applies, regime in regimes:
        found = rare(applies if unless is None else applies & ~unless, found, partial(regime, a, b, *x))
    exponent = double(found.exponent, found.exponent_lo)
    hi, lo = rare(
        is_extreme, tuple(exponent.words), lambda: (exponent + exponent.of(numbers().ln2) * fall).tidy().words
    )
    return found._replace(exponent=hi, exponent_lo=lo)


def beta_tail(a: Value, b: Value, x: Point, is_mirrored: Value, unless: Value | None = None) -> Tail:
    """Computes the smaller tail at x, or at 1 - x where `is_mirrored` holds."""
    found = tail(where(is_mirrored, b, a), where(is_mirrored, a, b), x, unless)
    return found._replace(
        is_upper=found.is_upper != is_mirrored, excess=where(is_mirrored, -found.excess, found.excess)
    )


def lifted(found: Tail) -> Precise:
    """Returns the tail times 2**LIFT. Far out, a regime may have overflowed to NaN, which also stands for 0."""
    power = exp(double(found.exponent, found.exponent_lo))
    scale = (power.field + FLOAT64.encode(2.0**LIFT)).bitcast(FLOAT64)
    return select(found.exponent > _VANISHES, (power.value * double(found.hi, found.lo)).scaled(scale), 0.0)


def offset(start: Value, weight: Value, found: Tail) -> Value:
    """Computes start + weight * tail, where start is 0 or the larger."""
    hi, lo = lifted(found).scaled(weight).words
    total = fast_two_sum(start * 2.0**LIFT, hi)
    return (total.hi + (total.lo + lo)) * 2.0**-LIFT


def _side(found: Tail, upper: bool) -> Value:
    is_wanted = found.is_upper if upper else ~found.is_upper
    return offset(where(is_wanted, 0.0, 1.0, FLOAT64), where(is_wanted, 1.0, -1.0, FLOAT64), found)


def gamma_arguments(a: Value, x: Value) -> tuple[Value, Value, Point]:
    """Returns whether the arguments lie on an edge or outside, and arguments that do not."""
    is_edge = is_not_positive(a) | is_not_positive(x)
    return is_edge, where(is_edge, 1.0, a), point(where(is_edge, 1.0, x))


def gammainc(a: Value, x: Value, upper: bool) -> Value:
    is_edge, shape, inside = gamma_arguments(a, x)

    def on_edge() -> Value:
        is_defined = (a >= 0) & (x >= 0) & (a != x)
        return where(is_defined, where(x > a, float(not upper), float(upper), FLOAT64), math.nan)

    return rare(is_edge, _side(tail(shape, None, inside), upper), on_edge)


def beta_arguments(a: Value, b: Value, x: Value) -> tuple[Value, Value, Value, Point, Value]:
    """Returns whether the arguments lie on an edge or outside, and then arguments for `beta_tail` that do not."""
    is_edge = is_not_positive(a) | is_not_positive(b) | is_not_inside(x)
    a, b, x = (where(is_edge, 2.0**-10, each) for each in (a, b, x))
    return is_edge, *raised(a, b), point(minimum(x, 1 - x)), x > 0.5


def betainc(a: Value, b: Value, x: Value, upper: bool) -> Value:
    is_edge, first, second, inside, is_mirrored = beta_arguments(a, b, x)

    def on_edge() -> Value:
        """A shape of 0 or infinity puts all the mass at one end."""
        is_defined = (a >= 0) & (b >= 0) & (x >= 0) & (x <= 1) & ~((a == b) & is_not_positive(a))
        is_past = (x == 1) | ((x > 0) & (a < b))
        return where(is_defined, where(is_past, float(not upper), float(upper), FLOAT64), math.nan)

    is_binomial = is_whole(a) & is_whole(b) & (a + b <= WHOLE) & (minimum(x, 1 - x) > 2.0**-14) & ~is_edge
    usual = _side(beta_tail(first, second, inside, is_mirrored, unless=is_binomial | is_edge), upper)
    whole = where(is_binomial, a, 1.0), where(is_binomial, b, 1.0)
    usual = rare(is_binomial, usual, lambda: by_binomial(upper, *whole, x)[0])
    return rare(is_edge, where((a == b) & (x == 0.5), 0.5, usual), on_edge)


def degrees_of_freedom(df: Value) -> Value:
    """Beyond these limits the distribution no longer changes in float64."""
    return minimum(2.0**100, where(df > 2.0**-200, df, 2.0**-200))


def student_arguments(df: Value, t: Value) -> tuple[Value, Point, Value]:
    """P(|T| > |t|) is I_x(df / 2, 1/2) at x = df / (df + t**2). Returns df, and x as `beta_tail` takes it."""
    df, size = degrees_of_freedom(df), minimum(FLOAT64.largest, where(abs(t) > 2.0**-200, abs(t), 2.0**-200))
    mantissa, exponent = frexp_normal(size, 1.0)
    is_far = exponent > LIFT
    size = where(is_far, mantissa * 2.0**LIFT, size)
    square = double(size) * size
    is_mirrored = square.hi < df
    x = select(is_mirrored, square, df) / (square + df)
    return df, Point(*fast_two_sum(*x.words), where(is_far, (LIFT - exponent) * 2, 0.0)), is_mirrored


def stdtr(df: Value, t: Value) -> Value:
    held, x, is_mirrored = student_arguments(df, t)
    found, is_left = beta_tail(held * 0.5, df.const(0.5), x, is_mirrored), t < 0
    start = where(found.is_upper, 0.5, where(is_left, 0.0, 1.0, FLOAT64))
    usual = offset(start, where(found.is_upper != is_left, 0.5, -0.5, FLOAT64), found)

    def on_edge() -> Value:
        return where((df > 0) & (t == t), where(is_left, 0.0, 1.0, FLOAT64), math.nan)

    return rare(~((df > 0) & (abs(t) < math.inf)), usual, on_edge)
