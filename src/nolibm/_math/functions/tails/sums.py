"""logaddexp, and softplus x = logaddexp(x, 0). With m the greater argument and t the distance between the two, it is

    m + log(1 + exp(-t)) = m + exp(-t + h(t)),

where rows give h. It rises from -0.37 to 0, and then stays.
"""

from typing import NamedTuple

from nolibm._core.formats import FLOAT32, Format
from nolibm._core.ir import Value, maximum, minimum, rare, where
from nolibm._math.blocks.bits import two_to
from nolibm._math.blocks.division import divide_double
from nolibm._math.blocks.doubleword import Double, fast_two_sum, horner_double, multiply, two_sum
from nolibm._math.blocks.exponential import Reduction
from nolibm._math.blocks.long_exp import long_exp
from nolibm._math.blocks.multiword import Words, add_words, cancelled_sum
from nolibm._math.blocks.narrowing import round_to_odd
from nolibm._math.blocks.polynomial import mul_add
from nolibm._math.blocks.rows import Rows, by_rows
from nolibm._math.blocks.table_exp import Power, Steps, lift, lift_exponent
from nolibm._math.constants import Stored
from nolibm._math.functions.tails import logistic
from nolibm._math.functions.tails.kernels import Tail

_CANCELLING = 1.0625  # the tail is at most this times its lead


class LongSeries(NamedTuple):
    """These series are in float32 double-words, and good to 2**-46."""

    log_two: tuple[float, ...]
    exp: tuple[tuple[float, ...], ...]
    atanh: tuple[tuple[float, ...], ...]  # 2 atanh(s) / s, in s**2


class Fits:
    softplus = Stored(Rows)
    softplus_loose = Stored(Rows)
    precise = Stored(LongSeries)


def softplus_plainly(x: Value, c: Tail) -> Value:
    return mul_add(_tail(_clamped(abs(x)), None, c).rounded(), 1 / lift(x.format), maximum(0, x))


def softplus_carefully(x: Value, c: Tail) -> Value:
    """Past the clamp the sum would fall short of x, which is then the result."""
    t = _clamped(abs(x))
    power, ramp = _tail(t, None, c), where(x > 0, t * lift(x.format), 0.0)
    head = fast_two_sum(maximum(ramp, power.lead), minimum(ramp, power.lead))
    return maximum(x, _add_excess(head, power))


def logaddexp(a: Value, b: Value, c: Tail) -> Value:
    """Where the greater argument is negative and under twice the tail, their sum is smaller than the tail."""
    greater, t = _order(a, b)
    reach, y = _tail(*t, c).lead * _CANCELLING, _plain_logaddexp(a, b, c)
    cancels = abs(greater * lift(a.format) + reach) < reach
    return rare(cancels, y, lambda: _refined(greater, minimum(a, b), y))


def _plain_logaddexp(a: Value, b: Value, c: Tail) -> Value:
    greater, t = _order(a, b)
    power = _tail(*t, c)
    return _unless_large(greater, _add_excess(two_sum(greater * lift(a.format), power.lead), power))


def _refined(a: Value, b: Value, y: Value) -> Value:
    """Takes one of Newton's steps in two words. Where the result has lost half a word or more, it is log1p of four."""
    fmt = a.format
    up = 2.0 ** (5 * fmt.precision)  # so that four words of a subnormal result are normal
    step, size = _surplus(two_sum(a, -y), two_sum(b, -y), 2, up)
    better = (y * up + step.hi) + step.lo

    def from_zero() -> Value:
        s, _ = _surplus([a], [b], 4, up)
        plain = s.hi * (1 / up)
        return s.hi + mul_add(s.hi * plain, mul_add(plain, fmt.round(1 / 3), -0.5), s.lo)

    return rare(abs(better) < size * 2.0 ** -(fmt.precision // 2), better, from_zero) * (1 / up)


def _surplus(a: Words, b: Words, depth: int, up: float) -> tuple[Double, Value]:
    """Returns e**a + e**b - 1, and the power of two nearest to e**b, both times `up`. a is the greater."""
    fmt = a[0].format
    first, second = long_exp(a, depth, up), long_exp(b, depth)
    share, size = two_to(first.n, fmt), two_to(second.n + 5 * fmt.precision, fmt)
    parts = [word * share for word in first.excess], [word * size for word in second.excess]
    return cancelled_sum(add_words(depth, [mul_add(share, up, -up)], [size], *parts)), size


def narrow_logaddexp(a: Value, b: Value, c: Tail, narrow: Format) -> Value:
    """Returns the float32 result, unless its error could carry it past a midpoint."""
    (greater, t), y = _order(a, b), _plain_logaddexp(a, b, c)
    doubt = mul_add(maximum(abs(greater), abs(y)), 2.0**-22, 2 * FLOAT32.smallest)
    low, high = (end.cast(narrow).cast(FLOAT32) for end in (y - doubt, y + doubt))

    def settle() -> Value:
        tail = _precise_tail(t)
        head = two_sum(greater * lift(FLOAT32), tail.hi)
        return _unless_large(greater, round_to_odd(two_sum(head.hi, head.lo + tail.lo), narrow) * (1 / lift(FLOAT32)))

    return rare(low < high, y, settle)


def _clamped(t: Value) -> Value:
    return minimum(logistic.Fits.logistic(t).silu_limits[0], t)


def _order(a: Value, b: Value) -> tuple[Value, Double]:
    """Returns the greater, and the distance. Both are NaN if either argument is."""
    greater = where(a != a, a, maximum(a, b))
    distance = two_sum(greater, -minimum(a, b))
    t = _clamped(distance.hi)
    return greater, Double(t, where(t < distance.hi, 0.0, distance.lo))


def _tail(t: Value, low: Value | None, c: Tail) -> Power:
    head, rest = by_rows(minimum(c.rows.limit, t), c.rows, low)
    rest = rest if low is None else rest - low
    steps = Steps((head - t) + rest, c.exp)
    return steps.exp((steps.subtract(0, head) - t) + rest)


def _add_excess(head: Double, power: Power) -> Value:
    return (head.hi + mul_add(power.lead, power.excess, head.lo)) * (1 / lift(head.hi.format))


def _unless_large(greater: Value, total: Value) -> Value:
    """A large argument absorbs the tail, and would overflow when lifted."""
    return where(abs(greater) < 2.0 ** (greater.format.precision + 2), total, greater)


def _precise_tail(t: Double) -> Double:
    """log(1 + E) = 2 atanh(E / (2 + E)), lifted."""
    c, up = Fits.precise(FLOAT32), lift(FLOAT32)
    steps = Reduction(-t.hi, FLOAT32.round(1 / sum(c.log_two)), c.log_two, bias=FLOAT32.bias + lift_exponent(FLOAT32))
    first = two_sum(steps.rest(1), steps.subtract(1))
    second = two_sum(first.hi, -t.lo)
    power = horner_double(fast_two_sum(second.hi, steps.subtract(2, first.lo + second.lo)), c.exp)
    e = Double(*(word * steps.power() for word in power))
    bottom = fast_two_sum(e.hi.const(2), e.hi * (1 / up))
    s = fast_two_sum(*divide_double(e, Double(bottom.hi, mul_add(e.lo, 1 / up, bottom.lo))))
    lowered = Double(s.hi * (1 / up), s.lo * (1 / up))
    return multiply(s, horner_double(multiply(lowered, lowered), c.atanh))
