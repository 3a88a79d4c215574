"""Shorter forms for op sets with FMA. README.md derives them."""

from typing import NamedTuple

from nolibm._core.ir import Value, fma, lookup, minimum, rare, where
from nolibm._math.blocks import exponential
from nolibm._math.blocks.bits import flip_sign, sign_of
from nolibm._math.blocks.doubleword import add_product, fast_two_sum
from nolibm._math.blocks.exponential import Reduced, Reduction, reduce_exponent
from nolibm._math.blocks.polynomial import horner
from nolibm._math.blocks.rows import find_row, row_polynomial
from nolibm._math.functions.exponential.fused import Eighths

STRETCH, RISING = 3.0, 2  # of tanh's rows; those whose head is |x|
_TANH_LIMIT = 9.875  # in the last row, where the result rounds to 1
_LOWERED = 8  # binades by which the powers are kept from overflow


class Halves(NamedTuple):
    """cosh r = 1 + z / 2 + z**2 even(z) and sinh r = r + r z polynomial(z), with z = r**2."""

    even: tuple[float, ...]
    polynomial: tuple[float, ...]


class TanhRows(NamedTuple):
    """tanh(centre + d) = head + d p(d)."""

    centres: tuple[float, ...]
    heads: tuple[float, ...]
    columns: tuple[tuple[float, ...], ...]


class Powers(NamedTuple):
    """(e**|x| +- e**-|x|) / 2 = scale ((rising +- falling) cosh r + (rising -+ falling) sinh r)."""

    r: Reduced
    rising: Value
    falling: Value
    scale: Value


def sum_plainly(x: Value, c: Halves, sign: int) -> Value:
    """Computes cosh for a `sign` of 1, and sinh for -1."""
    (_, _, r, _), rising, falling, scale = _powers(x)
    (a, b), z = _weights(rising, falling, sign), r * r
    rest = fma(b, fma(r * z, horner(z, c.polynomial), r), a * z * horner(z, (0.5, *c.even)))
    return with_sign((a + rest) * scale, x, sign)


def sum_carefully(x: Value, c: Halves, sign: int) -> Value:
    r, rising, falling, scale = _powers(x)
    z = r.rounded * r.rounded
    if sign > 0:  # nothing cancels, so r and sinh r may round
        a, b = _weights(rising, falling, sign)
        head, lost = add_product(a, b, r.rounded), falling - (a - rising)
        small = fma(b, r.rounded * z * horner(z, c.polynomial), head.lo + lost)
    else:
        a = rising - falling
        kept = rising - a  # `falling`, or as much of it as a holds
        b = rising + falling
        head, lost = add_product(a, b, r.hi), kept - falling
        small = fma(
            b, fma(r.rounded * z, horner(z, c.polynomial), r.lo), head.lo + fma(falling - (b - rising), r.hi, lost)
        )
    return with_sign((head.hi + fma(a * z, horner(z, (0.5, *c.even)), small)) * scale, x, sign)


def _powers(x: Value) -> Powers:
    fmt, step = x.format, exponential.Fits.base(x, "e").step[0]
    large = abs(x) > fmt.round((fmt.bias - 3) * step)
    size = rare(large, abs(x), lambda: minimum(abs(x), fmt.round((fmt.bias + 2.25) * step)))  # which overflows
    r = reduce_exponent(size, offset=-1)
    field = r.biased << fmt.mantissa_bits
    usual = field.bitcast(fmt), (2 * fmt.encode(0.5) - field).bitcast(fmt), x.const(1.0)

    def lowered() -> tuple[Value, float, float]:
        return (field - (_LOWERED << fmt.mantissa_bits)).bitcast(fmt), 0.0, 2.0**_LOWERED

    return Powers(r, *rare(large, usual, lowered))


def _weights(rising: Value, falling: Value, sign: int) -> tuple[Value, Value]:
    total, difference = rising + falling, rising - falling
    return (total, difference) if sign > 0 else (difference, total)


def with_sign(total: Value, x: Value, sign: int) -> Value:
    return total if sign > 0 else flip_sign(total, sign_of(x))


def sigmoid(x: Value, c: Eighths) -> Value:
    """1 / (1 + e**-x) = N / (N + T), where T is the table's power and N = 1 + p(r) is near 1.

    A quotient q leaves the remainder N (1 - q) - q T. That is divided by N + T, for which 1 / q is near enough.
    """
    fmt, base = x.format, exponential.Fits.base(x, "e")
    clamped = minimum(fmt.precision * 0.75, x)  # from there on the result rounds to 1
    steps = Reduction(clamped, -base.inverse, [-piece for piece in base.step], table_bits=3, bias=fmt.bias, unit=1 / 8)
    bits, p = steps.field() + steps.entry(c.patterns, fmt.unsigned), horner(steps.rest(), c.polynomial)

    def quotient(power: Value) -> Value:
        q = (1 + p) / (1 + p + power)
        gap, lost = fast_two_sum(x.const(1), -q)
        return fma(q, fma(gap, p, fma(-q, power, gap)) + lost, q)

    def beside_underflow() -> Value:
        step = (fmt.bias + 1) // 2
        lifted = quotient((bits - (step << fmt.mantissa_bits)).bitcast(fmt))
        return where(x < -base.far_limit, 0.0, lifted * 2.0**-step)

    return rare(x < 2 - base.normal_limit, quotient(bits.bitcast(fmt)), beside_underflow)


def tanh_by_rows(x: Value, c: TanhRows) -> Value:
    size = minimum(_TANH_LIMIT, abs(x))
    row = find_row(size, STRETCH, 1)
    centre = lookup(c.centres, row, x.type)
    d, head = size - centre, where(centre == 0, size, lookup(c.heads, row, x.type))
    return flip_sign(fma(d, row_polynomial(d, row, c.columns), head), sign_of(x))
