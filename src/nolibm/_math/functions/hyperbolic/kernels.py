"""sinh, cosh, tanh and sigmoid. README.md derives each form, and adds up its errors."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from nolibm._core.ir import Value, maximum, minimum
from nolibm._math.blocks import exponential
from nolibm._math.blocks.bits import flip_sign, sign_of
from nolibm._math.blocks.division import reciprocal, remainder
from nolibm._math.blocks.doubleword import add_product
from nolibm._math.blocks.exponential import Reduced, power_of_two, reduce_exponent
from nolibm._math.blocks.polynomial import Polynomial, horner, horner_by_length, mul_add, split_horner
from nolibm._math.constants import Stored
from nolibm._math.functions.exponential.fused import Eighths
from nolibm._math.functions.hyperbolic import fused
from nolibm._math.functions.hyperbolic.fused import Halves


class Fits:
    halves = Stored(Halves)
    halves_loose = Stored(Halves)
    eighths = Stored(Eighths)  # for sigmoid, where 1 + p(r) is c e**r
    rows = Stored(fused.TanhRows)
    tangent = Stored(Polynomial)  # tanh r = r + r**3 p(r**2)
    tangent_loose = Stored(Polynomial)  # for float32 with FMA


class Terms(NamedTuple):
    """With |x| = n ln(2) + r: (e**|x| +- e**-|x|) / 2 = 2**(n - 1) (a cosh r + b sinh r). a, b = 1 +- t, 1 -+ t."""

    r: Reduced
    t: Value  # 4**-n
    z: Value
    even: Value
    odd: Value


Total: TypeAlias = Callable[[Terms, int], Value]  # a cosh r + b sinh r, for the upper signs (1) or the lower (-1)


def half_sum(x: Value, c: Halves, total: Total, sign: int) -> Value:
    """This is cosh for a `sign` of 1, and sinh for -1."""
    terms = _terms(x, c)
    half = total(terms, sign)
    # 2**(n - 1) is applied in two steps, since that power itself may overflow.
    return fused.with_sign((half + half) * power_of_two(terms.r.biased, x, plus=-2), x, sign)


def _terms(x: Value, c: Halves) -> Terms:
    fmt = x.format
    r = reduce_exponent(minimum(_steps(x, fmt.bias + 2.25), abs(x)))  # the result overflows from bias + 2 steps on
    # The count, read as a float, rises with n. Stopping it where t no longer matters keeps t a normal number.
    last = 1.5 * 2.0**fmt.mantissa_bits + fmt.bias + fmt.precision
    t = power_of_two(minimum(r.biased.bitcast(fmt), last).bits, x, times=-2)
    z = r.rounded * r.rounded
    return Terms(r, t, z, horner(z, c.even), horner(z, c.polynomial))


def _weights(t: Value, sign: int) -> tuple[Value, Value]:
    return (1 + t, 1 - t) if sign > 0 else (1 - t, 1 + t)


def total_plainly(terms: Terms, sign: int) -> Value:
    r, t, z, even, odd = terms
    a, b = _weights(t, sign)
    return a + mul_add(b, mul_add(r.rounded * z, odd, r.rounded), a * z * mul_add(z, even, 0.5))


def total_carefully(terms: Terms, sign: int) -> Value:
    """a + b r cancels for sinh at n = 1, so it is a double-word, and only the terms from r**2 up round on the way."""
    r, t, z, even, odd = terms
    kept = (1 + t) - 1  # t, or 0 where 1 +- t cannot hold it; either way a and b are exact
    a, b = _weights(kept, sign)
    lost = t - kept if sign > 0 else kept - t  # what a lacks and b has too much, so it counts (1 - r) times
    head = add_product(a, b, r.hi)  # where it falls under a / 2, a - hi is under 1/2 and so still exact
    small = mul_add(b, mul_add(r.rounded * z, odd, r.lo), head.lo + mul_add(-lost, r.hi, lost))
    return head.hi + mul_add(a, mul_add(z, 0.5, z * z * even), small)


def tanh(x: Value, c: Polynomial, quotient: Callable[[Reduced, Value, Value, Value], Value]) -> Value:
    """For |x| = n ln(2) / 2 + r, t = 2**-n, h = tanh r: tanh |x| = ((1 - t) + (1 + t) h) / ((1 + t) + (1 - t) h)."""
    r = reduce_exponent(minimum(x.format.precision / 2, abs(x)), step=0.5)  # from there on the result rounds to 1
    z = r.rounded * r.rounded
    cube, p = r.rounded * z, horner(z, c.polynomial)
    return flip_sign(quotient(r, cube, p, power_of_two(r.biased, x, times=-1)), sign_of(x))


def divide_plainly(r: Reduced, cube: Value, p: Value, t: Value) -> Value:
    h = mul_add(cube, p, r.rounded)
    return mul_add(1 + t, h, 1 - t) / mul_add(1 - t, h, 1 + t)


def divide_carefully(r: Reduced, cube: Value, p: Value, t: Value) -> Value:
    """The quotient is rounded to a short q, which makes 1 - q and t (1 + q) exact. What q lacks is then the remainder
    ((1 - q) - t (1 + q)) + ((1 - q) + t (1 + q)) h over the same divisor, and needs few bits.
    """
    tail = mul_add(cube, p, r.lo)
    h = r.hi + tail
    inverse = reciprocal(mul_add(1 - t, h, 1 + t))
    shifter = 1.5 * 2.0 ** (t.format.precision // 4)  # adding it drops a quarter of the bits
    gap = mul_add(mul_add(-t, h, t), inverse + inverse, shifter) - shifter  # 1 - q = 2 t (1 - h) / divisor
    q, scaled = 1 - gap, t * (2 - gap)
    rest = mul_add(gap + scaled, tail, remainder(gap - scaled, -r.hi, gap + scaled))
    return mul_add(rest, inverse, q)


def sigmoid_plainly(x: Value, c: Polynomial) -> Value:
    """1 / (1 + e**-x) = t / (t + e**-r), with t = 2**n."""
    r = _reduce_for_sigmoid(x)
    p, t = horner_by_length(r.rounded, (-1.0, *_mirrored(c)), 1), _lowered_power(r)
    return t / mul_add(r.rounded, p, 1 + t)


def sigmoid_carefully(x: Value, c: Polynomial) -> Value:
    """The divisor is a double-word, and its reciprocal is corrected by its remainder."""
    r = _reduce_for_sigmoid(x)
    p, t = split_horner(r.rounded, _mirrored(c), 0), _lowered_power(r)  # latency limits it, even in float32
    start = 1 + t
    lost = t - (start - 1)  # exact up to t = 2**precision, past which the result is within 0.71 ULP of 1
    hi = start - r.hi
    lo = mul_add(r.rounded * r.rounded, p, (lost - r.lo) + ((start - hi) - r.hi))
    q = reciprocal(hi + lo)
    return mul_add(q, mul_add(-q, lo, remainder(1, q, hi)), q) * t


def _reduce_for_sigmoid(x: Value) -> Reduced:
    """The count holds n + 2 precision, so that 2**n can be made in two steps, and be subnormal."""
    lowest, highest = -exponential.Fits.base(x, "e").far_limit, _steps(x, x.format.precision + 3)  # beyond: 0 and 1
    return reduce_exponent(maximum(lowest, minimum(highest, x)), offset=2 * x.format.precision)


def _lowered_power(r: Reduced) -> Value:
    return power_of_two(r.biased, r.hi) * 4.0**-r.hi.format.precision


def _mirrored(c: Polynomial) -> list[float]:
    """e**-r = 1 - r + r**2 mirrored(r)."""
    return [term * (-1) ** k for k, term in enumerate(c.polynomial)]


def _steps(x: Value, count: float) -> float:
    """Returns about count * ln(2)."""
    return x.format.round(count * exponential.Fits.base(x, "e").step[0])
