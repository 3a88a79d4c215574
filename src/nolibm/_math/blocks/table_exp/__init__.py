"""An exponential with bits to spare: e**v = T (1 + q), where T is a float near 2**(n / 8) and |q| < 0.045.

T comes lifted by a power of two, so that neither it nor the low word of a product with it is ever subnormal. One last
multiplication lowers the result, and makes any underflow.
"""

from typing import NamedTuple

from nolibm._core.formats import Format
from nolibm._core.ir import Value
from nolibm._math.blocks.exponential import Reduction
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
    """This holds lead (1 + excess), lifted."""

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


class Steps(Reduction):
    """n is the whole number of steps nearest to an estimate of v. The caller subtracts them from one part of v.

    Subtracting the step's first piece is exact if that part lies on the grid, or is nearly all of v.
    """

    def __init__(self, estimate: Value, c: TableExp, *, lifted: bool = True) -> None:
        fmt, self.c = estimate.format, c
        bias = fmt.bias + lift_exponent(fmt) if lifted else fmt.bias
        super().__init__(estimate, c.inverse, c.step, table_bits=len(c.patterns).bit_length() - 1, bias=bias)

    def exp(self, left: Value) -> Power:
        """Returns e**v from all that is left of v, once the step's first piece has been subtracted."""
        c, pattern = self.c, self.field()
        if self.table_bits:
            r = left + self.subtract(1, self.entry(c.offsets))
            pattern = pattern + self.entry(c.patterns, pattern.type)
        else:
            r = self.subtract(1, left)
        return Power(pattern.bitcast(r.type), mul_add(r * r, horner(r, c.polynomial), r))
