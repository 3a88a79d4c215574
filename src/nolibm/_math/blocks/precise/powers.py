"""The exponential. It leaves a power of two aside, so that nothing overflows or underflows before the rounding."""

from typing import NamedTuple

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._core.ir import Value, where
from nolibm._core.ir.claims import Allowance, Computes, state
from nolibm._math.blocks import exponential
from nolibm._math.blocks.doubleword import Double, add_product, fast_two_sum, two_product
from nolibm._math.blocks.exponential import Reduction
from nolibm._math.blocks.multiword import add_words, distil
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.blocks.precise.number import FAST, Precise
from nolibm._math.blocks.precise.tables import FastExp, Fits
from nolibm._math.blocks.ziv import scale_normal

_NEGLIGIBLE = {FLOAT32: 30.0, FLOAT64: 200.0}  # e**-this counts for nothing beside 1


class Scaled(NamedTuple):
    """This holds value * 2**n. The field holds n as an exponent field would, without the bias."""

    value: Precise
    field: Value

    def power(self) -> Value:
        """Returns 2**n, which must be normal."""
        return scale_normal(self.value.hi.const(1), self.field)

    def unit(self, v: Precise) -> Value:
        """Returns what 1 is worth beside the value of e**v: 2**-n, or 0 if that is negligible. v must be above -700."""
        fmt = v.hi.format
        return where(v.hi < _NEGLIGIBLE[fmt], (fmt.encode(1.0) - self.field).bitcast(fmt), 0.0)

    def margin(self, drift: Value) -> Value:
        """Returns the absolute error of a fast e**v's value, where v itself is off by up to `drift`."""
        return mul_add(drift, self.value.hi * 1.01, self.value.error)


def exp(v: Precise) -> Scaled:
    """Computes e**v, for |v| under 1400. The value is from 0.7 to 2. Its error leaves out what v's own error brings."""
    if not v.is_fast:
        excess, field = _in_words(v)
        value = Precise(add_words(v.depth + 1, [v.hi.const(1)], excess), v.depth)
        state(Computes(value.words, "exp", v.tidy().words, (-1400, 1400), Allowance(2.0**-147), field))
        return Scaled(value, field)
    c = Fits.fast_exp(v.hi)
    power, r, steps = _reduce(v, c)
    words, field = times_exp(power, r, c), field_of(steps)
    state(Computes(words, "exp", v.tidy().words, (-1100, 1100), Allowance(absolute=c.error), field))
    return Scaled(Precise(words, FAST, c.error, loose=True), field)


def expm1(v: Precise, *, positive: bool = False) -> Scaled:
    """Computes e**v - 1, for v from -700, with the field of e**v."""
    if not v.is_fast:
        excess, field = _in_words(v)
        start = v.of(1) - Scaled(v, field).unit(v)
        return Scaled(Precise(add_words(v.depth + 1, start.words, excess), v.depth), field)
    c = Fits.fast_exp(v.hi)
    power, reduced, steps = _reduce(v, c)
    r, field = fast_two_sum(*reduced), field_of(steps)
    q = add_product(r.hi, r.hi, r.hi * 0.5)
    tail = mul_add(r.hi * r.hi * r.hi, horner(r.hi, c.cubic), mul_add(r.lo, q.hi, r.lo + q.lo))
    product = two_product(power, q.hi)
    excess_of_power = Precise((product.hi, mul_add(power, tail, product.lo)), FAST, c.cubic_error, loose=True)
    start = v.of(power).plus(-Scaled(v, field).unit(v), ordered=positive)
    y, domain = start.plus(excess_of_power, ordered=True), (0 if positive else -50, 720)
    state(Computes(y.words, "expm1", v.tidy().words, domain, Allowance(c.cubic_error), field))
    return Scaled(y, field)


def decay(v: Precise) -> Precise:
    """Computes e**-|v| as a number, for |v| under 600."""
    shrunk = exp(-abs(v))
    return shrunk.value.tidy().scaled(shrunk.power())


def times_exp(power: Value, r: Double, c: FastExp) -> Double:
    """Computes power * e**r, for an r within half the table's step."""
    rounded = r.hi + r.lo
    head = add_product(power, power, r.hi)
    return Double(head.hi, mul_add(power, mul_add(rounded * rounded, horner(rounded, c.polynomial), r.lo), head.lo))


def field_of(steps: Reduction) -> Value:
    """Returns the exponent field without the table's index below it."""
    return (steps.count & -1 << steps.table_bits) << (steps.x.format.mantissa_bits - steps.table_bits)


def _reduce(v: Precise, c: FastExp) -> tuple[Value, Double, Reduction]:
    """Writes e**v = 2**n T e**r, where T comes from the table and r has an exact high word."""
    v = v.tidy()
    steps = Reduction(v.hi, c.inverse, c.step, table_bits=c.table_bits)
    power, offset = map(steps.entry, c.columns)
    return power, Double(steps.rest(1), steps.subtract(1, sum(v.words[1:], offset))), steps


def _in_words(v: Precise) -> tuple[list[Value], Value]:
    """Returns e**v / 2**n - 1, and the field. Where n is 0, the leading term r is added exactly."""
    (pieces, log2_e), v = exponential.Fits.log_two(v.hi), v.tidy()
    steps = Reduction(v.hi, log2_e[0], pieces)
    r = Precise(
        distil([v.hi - steps.n * pieces[0], *map(steps.subtract, range(1, len(pieces))), *v.words[1:]]), v.depth
    )
    bend = r * r * r.series(Fits.exp(v.hi).terms)
    return list(add_words(v.depth + 1, r.words, bend.words)), steps.field()
