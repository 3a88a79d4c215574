"""erfcx, log_ndtr, logit and log_expit. README.md says why each has its form."""

import math

from nolibm._core.ir import Value, maximum, minimum, rare, where
from nolibm._math.blocks import table_exp
from nolibm._math.blocks.bits import flip_sign, sign_of
from nolibm._math.blocks.division import reciprocal
from nolibm._math.blocks.doubleword import Double, two_product
from nolibm._math.blocks.long_rows import Grid, LongRows, evaluate
from nolibm._math.constants import Stored
from nolibm._math.functions.regions import (
    Rounder,
    add,
    by_regions,
    either,
    log,
    moderated,
    negated,
    times_exp,
    with_edges,
)
from nolibm._math.functions.tails import sums
from nolibm._math.functions.tails.kernels import Tail

NORMAL = Grid(1 / 2, 64.0)
ODDS = Grid(1 / 16, 1 / 2)
_UPPER = 15  # the first row of log_ndtr for a positive x


class Fits:
    rows = Stored(LongRows)  # for each function but log_expit
    far_tail = Stored(LongRows)  # log_ndtr(-t) + t**2 / 2 + log t, in 1 / t**2


def erfcx(x: Value, rounded: Rounder) -> Value:
    """For a negative x, erfcx(x) = 2 exp(x**2) - erfcx(-x)."""
    t, scale = moderated(abs(x), -1, large=True)
    y = by_regions(t, Fits.rows(x, "erfcx"))

    def reflected() -> Value:
        size = minimum(32, t)  # the result has overflowed by then
        twice, up = times_exp(Double(x.const(2), x.const(0)), two_product(size, size))
        return where(x > 0, 0.0, rounded(add(twice, either(up == 1, negated(y), (0, 0)))) * up)

    return rare((x < 0) | (x == math.inf), rounded(y) * scale, reflected)


def log_ndtr(x: Value, rounded: Rounder) -> Value:
    """This is R(x) - x**2 / 2 for a negative x, and R(x) exp(-x**2 / 2) for a positive one."""
    fmt, upper = x.format, x > 0
    t = minimum(NORMAL.last - 1 / 64, abs(x))
    rest = evaluate(Fits.rows(x, "log_ndtr"), t, NORMAL.row(t) + where(upper, _UPPER, 0, fmt.unsigned))
    exponent = two_product(t, t * -0.5)
    product, scale = times_exp(rest, exponent)

    def far_tail() -> Value:
        size, up = moderated(maximum(1, -x), 2, large=True)
        w = reciprocal(size)
        small = add(evaluate(Fits.far_tail(x), w * w), negated(log(size, normal=True)))
        return rounded(add(two_product(size, size * -0.5), small)) * up

    y = rounded(either(upper, product, add(exponent, rest))) * where(upper, scale, 1.0)
    return rare(x < 1 / 64 - NORMAL.last, y, far_tail)


def logit(x: Value, rounded: Rounder) -> Value:
    """With t = min(x, 1 - x), its size is log(2 - 2t) - log(2t). Neither term is negative, and rows hold the first."""
    t = minimum(1 - x, x)
    y = add(evaluate(Fits.rows(x, "logit"), t, ODDS.row(t)), negated(log(t + t)))
    return flip_sign(abs(with_edges(t, rounded(y), math.inf, math.nan)), sign_of(x - 0.5))


def log_expit(x: Value) -> Value:
    return -sums.softplus_carefully(-x, Tail(sums.Fits.softplus(x), table_exp.Fits.eighths(x), None))
