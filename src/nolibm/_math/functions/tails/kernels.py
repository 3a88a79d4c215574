"""erfc, ndtr and gelu. With t = |x|, the tail is

    exp(-slope t + h(t)),

where the slope is t or t / 2, and rows give the slowly varying h. The whole exponent is reduced at once, so the tail
has one rounding. README.md adds up the errors.
"""

from typing import NamedTuple

from nolibm._core.formats import Format
from nolibm._core.ir import Value, maximum, minimum, rare, where
from nolibm._core.ir.claims import Raises, state
from nolibm._math.blocks.division import remainder
from nolibm._math.blocks.doubleword import product_plus
from nolibm._math.blocks.polynomial import mul_add
from nolibm._math.blocks.rows import Rows, by_rows
from nolibm._math.blocks.table_exp import Power, Steps, TableExp, lift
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


class Tail(NamedTuple):
    rows: Rows
    exp: TableExp
    far: Rows | None = None  # float64's tail is too long for one table. This one starts at the limit of the first.

    def clamped(self, x: Value) -> Value:
        return minimum(self.rows.limit + (self.far.limit if self.far else 0), abs(x))


def erfc(x: Value, c: Tail) -> Value:
    t = c.clamped(x)
    steps, left = _exponent(t, t, c)
    tail = steps.exp(left).rounded() * (1 / lift(x.format))
    state(Raises(tail, steps.x, left, (-752, 0.125), 0.34375 * 2.0**-x.format.precision, (steps.n, c.exp.step[0])))
    return where(x < 0, 2 - tail, tail)


def ndtr(x: Value, c: Tail) -> Value:
    t = c.clamped(x)
    return from_lower_tail(x, _gaussian(t, t * 0.5, c).rounded() * (1 / lift(x.format)))


def gelu(x: Value, c: Tail, stored: Format) -> Value:
    t = c.clamped(x)
    clamped = clamped_for(stored, t)
    lead, excess = _gaussian(clamped, clamped * 0.5, c)
    return relu_minus(x, product_plus(t, lead, (t * lead) * excess), lift(x.format))


def _gaussian(t: Value, slope: Value, c: Tail) -> Power:
    steps, left = _exponent(t, slope, c)
    return steps.exp(left)


def _exponent(t: Value, slope: Value, c: Tail) -> tuple[Steps, Value]:
    head, rest = near = by_rows(t, c.rows)
    if far := c.far:
        head, rest = rare(t > c.rows.limit, near, lambda: by_rows(t - c.rows.limit, far))
    steps = Steps(mul_add(-slope, t, head) + rest, c.exp)
    return steps, remainder(steps.subtract(0, head), slope, t) + rest


def clamped_for(stored: Format, t: Value) -> Value:
    return maximum(_NARROW_LEAST, t) if stored.is_narrow else t


def from_lower_tail(x: Value, tail: Value) -> Value:
    """Returns a distribution function, from its value at -|x|."""
    return where(x > 0, 1 - tail, tail)


def relu_minus(x: Value, drop: Value, lifted: float) -> Value:
    """Computes max(x, 0) - drop, since x g(x) = x - x g(-x) for each gate g. With no drop, a negative x gives -0."""
    return mul_add(drop, -1 / lifted, maximum(-0.0, x))
