"""erfc, ndtr and gelu. With t = |x|, the tail is

    exp(-slope t + h(t)),

where the slope is t or t / 2, and rows give the slowly varying h. The whole exponent is reduced at once, so the tail
has one rounding. README.md adds up the errors.
"""

from typing import NamedTuple

from nolibm._core.formats import Format
from nolibm._core.ir import Value, fma, lookup, maximum, minimum, rare, where
from nolibm._core.ir.claims import Raises, state
from nolibm._math.blocks import table_exp
from nolibm._math.blocks.division import remainder
from nolibm._math.blocks.doubleword import Double, product_plus
from nolibm._math.blocks.polynomial import mul_add
from nolibm._math.blocks.rows import Rows, by_rows, find_row, row_value
from nolibm._math.blocks.table_exp import Steps, TableExp, lift
from nolibm._math.constants import Stored

# A narrow x / 2 may be a tie, which x**2 breaks. Up to this |x| the gate is held, so that float32 sees the difference.
_NARROW_LEAST = 2.0**-13


class Fits:
    erfc = Stored(Rows)
    erfc_loose = Stored(Rows)
    normal = Stored(Rows)
    normal_loose = Stored(Rows)
    erfc_far = Stored(Rows)
    normal_far = Stored(Rows)
    erfc_centred = Stored(Rows)  # these two hold p, where h = head + d p(d)
    normal_centred = Stored(Rows)


class Tail(NamedTuple):
    rows: Rows
    exp: TableExp
    far: Rows | None = None  # float64's tail is too long for one table. This one starts at the limit of the first.

    def clamped(self, x: Value) -> Value:
        return minimum(self.rows.limit + (self.far.limit if self.far else 0), abs(x))

    def rest(self, t: Value) -> Double:
        """Computes h(t)."""
        near = by_rows(t, self.rows)
        if not (far := self.far):
            return near
        return Double(*rare(t > self.rows.limit, near, lambda: by_rows(t - self.rows.limit, far)))


def erfc(x: Value, c: Tail) -> Value:
    t = c.clamped(x)
    tail = _lowered(t, t, c.rest(t), c.exp)
    return where(x < 0, 2 - tail, tail)


def ndtr(x: Value, c: Tail) -> Value:
    t = c.clamped(x)
    return from_lower_tail(x, _lowered(t, t * 0.5, c.rest(t), c.exp))


def erfc_centred(x: Value, c: Rows) -> Value:
    tail = _centred_tail(x, 1, c)
    return where(x < 0, 2 - tail, tail)


def ndtr_centred(x: Value, c: Rows) -> Value:
    return from_lower_tail(x, _centred_tail(x, 0.5, c))


def _centred_tail(x: Value, rate: float, c: Rows) -> Value:
    """At each row's centre h is its head, so h = head + d p(d), and that product need not be rounded.

    This leaves room in the bound for rows twice as wide. With eight of them, a coefficient is one AVX2 permute.
    """
    t = minimum(c.limit, abs(x))
    slope, row = t if rate == 1 else t * rate, find_row(t, c.slope, c.split_bits)
    d = t - lookup(c.centres, row, x.type)
    head, p = row_value(d, row, c)
    steps = Steps(fma(d, p, fma(-slope, t, head)), table_exp.Fits.eighths(x))
    return steps.exp(fma(d, p, fma(-slope, t, steps.subtract(0, head)))).rounded() * (1 / lift(x.format))


def far_tail(size: Value, rate: float, start: float, far: Rows, exp: TableExp) -> Value:
    """Computes the tail whose bell is exp(-rate t**2), from the rows that begin at `start`."""
    t = minimum(start + far.limit, size)
    return _lowered(t, t if rate == 1 else t * rate, by_rows(t - start, far), exp)


def gelu(x: Value, c: Tail, stored: Format) -> Value:
    t = c.clamped(x)
    clamped = clamped_for(stored, t)
    steps, left = _exponent(clamped, clamped * 0.5, c.rest(clamped), c.exp)
    lead, excess = steps.exp(left)
    return relu_minus(x, product_plus(t, lead, (t * lead) * excess), lift(x.format))


def _lowered(t: Value, slope: Value, h: Double, exp: TableExp) -> Value:
    steps, left = _exponent(t, slope, h, exp)
    tail = steps.exp(left).rounded() * (1 / lift(t.format))
    state(Raises(tail, steps.x, left, (-752, 0.125), 0.34375 * 2.0**-t.format.precision, (steps.n, exp.step[0])))
    return tail


def _exponent(t: Value, slope: Value, h: Double, exp: TableExp) -> tuple[Steps, Value]:
    steps = Steps(mul_add(-slope, t, h.hi) + h.lo, exp)
    return steps, remainder(steps.subtract(0, h.hi), slope, t) + h.lo


def clamped_for(stored: Format, t: Value) -> Value:
    return maximum(_NARROW_LEAST, t) if stored.is_narrow else t


def from_lower_tail(x: Value, tail: Value) -> Value:
    """Returns a distribution function, from its value at -|x|."""
    return where(x > 0, 1 - tail, tail)


def relu_minus(x: Value, drop: Value, lifted: float) -> Value:
    """Computes max(x, 0) - drop, since x g(x) = x - x g(-x) for each gate g. With no drop, a negative x gives -0."""
    return mul_add(drop, -1 / lifted, maximum(-0.0, x))
