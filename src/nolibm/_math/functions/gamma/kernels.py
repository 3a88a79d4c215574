"""lgamma and tgamma. Both start from log Gamma(y) as a double-word, for y = |x|:

    y < 5/8:   -log y + R(y)
    y < 19/8:  (y - 1) (y - 2) R(y)
    beyond:    (y - 1/2) (log y - 1) + R(y)

One table of rows holds the three R. A negative x takes a rare path, by reflection. README.md adds up the errors.
"""

import math
from typing import NamedTuple

from nolibm._core.ir import Value, lookup, maximum, minimum, rare, rint, where
from nolibm._core.ir.claims import Allowance, Computes, Raises, state
from nolibm._math.blocks import exponential, table_exp
from nolibm._math.blocks.bits import copy_sign, flip_sign, is_outside, negate_if_odd, round_to_step, sign_of
from nolibm._math.blocks.division import reciprocal
from nolibm._math.blocks.doubleword import (
    Double,
    fast_two_sum,
    horner_double,
    multiply,
    product_plus,
    two_product,
    two_sum,
)
from nolibm._math.blocks.polynomial import mul_add
from nolibm._math.blocks.precise import logarithms
from nolibm._math.blocks.precise.number import FAST, Precise
from nolibm._math.blocks.rows import Rows, row_polynomial, row_value
from nolibm._math.blocks.table_exp import Steps
from nolibm._math.constants import Stored

# y's row is that of y + SHIFT, held from FIRST to LAST. The forms change at rows' ends, and the last row takes 1 / y.
SHIFT, FIRST, PRODUCT, STIRLING, LAST = 1 / 8, 7 / 16, 3 / 4, 5 / 2, 6.0
WINDOW = 1 / 32  # of results around a negative zero, in which its own series serves
_SHRINK = 2.0**-12  # so that nothing overflows before the last product


class Zeros(NamedTuple):
    """lgamma has one zero in each half unit below -2. lgamma(zero + d) = d (slope + p(slope d))."""

    words: tuple[tuple[float, ...], ...]  # three columns
    slopes: tuple[float, ...]
    columns: tuple[tuple[float, ...], ...]


class Sinc(NamedTuple):
    terms: tuple[tuple[float, ...], ...]  # sin(pi r) / (pi r), in r**2


class Fits:
    rows = Stored(Rows)
    zeros = Stored(Zeros)
    sinc = Stored(Sinc)


def lgamma(x: Value, c: Rows) -> Value:
    fmt, y = x.format, abs(x)
    log = _log(y)
    shrunk = _log_gamma(y, log, c, _SHRINK)

    def beyond() -> Value:
        r = y - rint(y)
        hi, lo = _reflect(r, log, Double(*(word * (1 / _SHRINK) for word in shrunk)))
        value = where(abs(hi) < WINDOW, _near_zero(x), hi + lo)
        result = where(x != x, x, where(abs(r) > 0, value, math.inf))
        _claim_log_sine(x, r)
        return result

    return rare(is_outside(x, fmt.smallest, fmt.largest), (shrunk.hi + shrunk.lo) * (1 / _SHRINK), beyond)


def tgamma(x: Value, c: Rows) -> Value:
    """Computes the exponential of log Gamma's double-word.

    Past the clamp, Gamma overflows, or vanishes even beside a pole.
    """
    fmt, y = x.format, minimum(c.limit, abs(x))
    log = _log(y)
    positive, special = _log_gamma(y, log, c, 1), is_outside(x, fmt.smallest, fmt.largest)
    r = abs(x) - rint(abs(x))
    exponent = fast_two_sum(*rare(special, positive, lambda: _reflect(r, log, positive)))
    usual = _exp(exponent)
    state(Raises(usual, *exponent, (-1400, 1400), 0.25 * 2.0**-fmt.precision))

    def with_sign() -> Value:
        sine = negate_if_odd(r, (abs(x) + 2.0**fmt.mantissa_bits).bits)
        pole = where(x == 0, copy_sign(x.const(math.inf), x), where(x > 0, x, math.nan))
        result = where(abs(r) > 0, flip_sign(usual, sign_of(-sine)), pole)
        _claim_log_sine(x, r, sign_of(-sine))
        return result

    return rare(special, usual, with_sign)


def _log(y: Value) -> Double:
    return fast_two_sum(*logarithms.log(Precise([y], FAST)).words)


def _log_gamma(y: Value, log: Double, c: Rows, scale: float) -> Double:
    """Computes log Gamma(y) times `scale`."""
    fmt, place = y.format, maximum(FIRST, minimum(LAST, y + SHIFT))
    row = place.bits >> (fmt.mantissa_bits - c.split_bits)
    argument = where(place < LAST, y, reciprocal(maximum(1, minimum(4.0**fmt.precision, y))))
    rest = fast_two_sum(*row_value(argument - lookup(c.centres, row, fmt), row, c))

    small, large = place < PRODUCT, place >= STIRLING
    less_half, less_two = y - 0.5, y - 2
    factor = Double(where(small, -1.0, less_half), where(small, 0.0, (y - less_half) - 0.5))
    product = multiply(_times(factor, scale), (where(small, log.hi, log.hi - 1), log.lo))
    outer = _add(product, _times(rest, scale))
    inner = _times(multiply(multiply(Double(less_two, y - (less_two + 2)), (y - 1,)), rest), scale)
    return Double(*(where(small | large, a, b) for a, b in zip(outer, inner, strict=True)))


def _times(a: Double, scale: float) -> Double:
    return a if scale == 1 else Double(a.hi * scale, a.lo * scale)


def _add(a: Double, b: Double) -> Double:
    hi, error = two_sum(a.hi, b.hi)
    return Double(hi, error + (a.lo + b.lo))


def _reflect(r: Value, log: Double, log_gamma: Double) -> Double:
    """log |Gamma(-y)| = -log Gamma(y) - log y - log(|sin pi r| / pi), where r is y less the nearest whole number."""
    sine, correction = _sine(r)
    hi, lo = _add(_add(log_gamma, log), _log(sine))
    return two_sum(-hi, -(lo + correction))


def _sine(r: Value) -> tuple[Value, Value]:
    """Returns |sin pi r| / pi, and what its logarithm lacks."""
    fmt, size = r.format, abs(r)
    sinc = horner_double(two_product(r, r), Fits.sinc(r).terms)
    sine = multiply(sinc, (size,))
    return sine.hi, where(size < 2.0**-fmt.precision, 0.0, sine.lo * reciprocal(sine.hi))


def _claim_log_sine(x: Value, r: Value, sign: Value | None = None) -> None:
    """Tells the prover what the reflection's last term is. The tracer finds the steps that `_reflect` has recorded."""
    fmt, (sine, correction) = x.format, _sine(r)
    allowance = Allowance(absolute=2.0 ** -(fmt.precision + 11))
    words, domain = [*_log(sine), correction], (-fmt.largest, -fmt.smallest)
    state(Computes(words, "log sine", [x], domain, allowance, sign=sign, regular=abs(r) > 0))


def _near_zero(x: Value) -> Value:
    fmt, c = x.format, Fits.zeros(x)
    _, row = round_to_step(mul_add(x, -2, -4.5))
    first, second, third = (lookup(column, row, fmt) for column in c.words)
    d, error = two_sum(x - first, -second)
    d, error = fast_two_sum(d, error - third)
    slope = lookup(c.slopes, row, fmt)
    rest = row_polynomial(slope * d, row, c.columns)
    return product_plus(d, slope, mul_add(d, rest, error * (slope + rest)))


def _exp(v: Double) -> Value:
    """Computes e**v. The table's scaling is taken back, or reversed where the result may overflow."""
    fmt = v.hi.format
    up, far = table_exp.lift(fmt), exponential.Fits.base(v.hi, "e").far_limit + 1
    hi = maximum(-far, minimum(far, v.hi))
    steps = Steps(hi, table_exp.Fits.eighths(hi))
    power = steps.exp(steps.subtract(0, hi) + v.lo)
    twice = 2 * (fmt.encode(up) - fmt.encode(1.0))
    lead = (power.lead.bits - where(hi > 0, twice, 0, fmt.unsigned)).bitcast(fmt)
    return power._replace(lead=lead).rounded() * where(hi > 0, up, 1 / up, fmt)
