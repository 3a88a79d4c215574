"""An exponential with bits to spare: e**v = T (1 + q), where T is a float near 2**(n / 8) and |q| < 0.045.

T comes lifted by a power of two, so that neither it nor the low word of a product with it is ever subnormal. One last
multiplication lowers the result, and makes any underflow.
"""

from typing import NamedTuple

from nolibm._core.formats import Format
from nolibm._core.ir import Value, lookup
from nolibm._math.blocks.bits import round_to_step
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.constants import Stored


class TableExp(NamedTuple):
    inverse: float  # of the step
    step: tuple[float, ...]  # the first piece is a multiple of 2**grid_place, so its multiples are exact
    patterns: tuple[int, ...]  # of each T, less 1's and its index's share of the count
    offsets: tuple[float, ...]  # j step - log T
    polynomial: tuple[float, ...]  # q = r + r**2 p(r)


class Fits:
    eighths = Stored(TableExp)  # 1 + q is good to 0.1 u
    wholes = Stored(TableExp)  # T is 2**n, and 1 + q is good to 1 u


class Power(NamedTuple):
    """lead (1 + excess), lifted."""

    lead: Value
    excess: Value

    def rounded(self) -> Value:
        return mul_add(self.lead, self.excess, self.lead)


def lift_exponent(fmt: Format) -> int:
    return 3 * fmt.precision


def lift(fmt: Format) -> float:
    return 2.0 ** lift_exponent(fmt)


def grid_place(fmt: Format) -> int:
    """Multiples of 2**this add exactly, as far as any exponential reaches."""
    return fmt.bits - 2 * fmt.precision


class Steps:
    """The whole number of steps that is nearest to an estimate of v. The caller takes them from v's parts."""

    def __init__(self, estimate: Value, c: TableExp, *, lifted: bool = True) -> None:
        self.c, self.format = c, estimate.format
        doublings = self.format.bias + lift_exponent(self.format) * lifted
        self.n, self.count = round_to_step(estimate, times=c.inverse, offset=len(c.patterns) * doublings)

    def taken(self) -> Value:
        """Exact."""
        return self.n * -self.c.step[0]

    def taken_from(self, part: Value) -> Value:
        """Exact if that part lies on the grid, or is nearly all of v."""
        return mul_add(self.n, -self.c.step[0], part)

    def power(self, left: Value) -> Power:
        """From all that is left of v, once the steps are taken from one part."""
        c, fmt = self.c, self.format
        field = self.count << (fmt.precision - len(c.patterns).bit_length())
        if len(c.patterns) == 1:
            r, pattern = mul_add(self.n, -c.step[1], left), field
        else:
            r = left + mul_add(self.n, -c.step[1], lookup(c.offsets, self.count, fmt))
            pattern = field + lookup(c.patterns, self.count, fmt.unsigned)
        return Power(pattern.bitcast(fmt), mul_add(r * r, horner(r, c.polynomial), r))
