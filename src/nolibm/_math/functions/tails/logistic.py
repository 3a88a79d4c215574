"""silu and gelu_tanh. Each is x sigmoid(v), for an odd v. With t = |x| and E = exp(-v(t)), it lies below the ramp by

t E / (1 + E).
"""

from collections.abc import Callable
from typing import NamedTuple

from nolibm._core.formats import Format
from nolibm._core.ir import Value, fma, maximum, minimum, rare
from nolibm._math.blocks import table_exp
from nolibm._math.blocks.bits import is_tiny
from nolibm._math.blocks.division import reciprocal, remainder
from nolibm._math.blocks.doubleword import add_product, two_product
from nolibm._math.blocks.polynomial import mul_add
from nolibm._math.blocks.table_exp import Power, Steps, TableExp, lift
from nolibm._math.constants import Stored
from nolibm._math.functions.tails.kernels import clamped_for, relu_minus


class Logistic(NamedTuple):
    silu_limits: tuple[float, ...]
    gelu_limits: tuple[float, ...]
    linear: tuple[float, ...]  # v = t (linear + cubic t**2), as double-words. The first word lies on the grid.
    cubic: tuple[float, ...]


class Slopes(NamedTuple):
    """These are v's coefficients in three words, for correct rounding."""

    linear: tuple[float, ...]
    cubic: tuple[float, ...]


class Fits:
    logistic = Stored(Logistic)
    slopes = Stored(Slopes)


class Gate(NamedTuple):
    """`exp` gives exp(-v(x)). `limits` picks the greatest t, and the greatest for which exp(v(t)) is finite."""

    exp: Callable[[Value, TableExp, bool], Power]
    limits: Callable[[Logistic], tuple[float, ...]]


def _exp_of_linear(x: Value, c: TableExp, lifted: bool) -> Power:
    steps = Steps(-x, c, lifted=lifted)
    return steps.exp(steps.subtract(0, -x))


def _exp_of_cubic(x: Value, table: TableExp, lifted: bool) -> Power:
    """v reaches 750, so its slope is a double-word."""
    c, square = Fits.logistic(x), two_product(x, x)
    slope, error = add_product(x.const(c.linear[0]), square.hi, c.cubic[0])
    low = mul_add(square.lo, c.cubic[0], mul_add(square.hi, c.cubic[1], c.linear[1])) + error
    steps = Steps(slope * -x, table, lifted=lifted)
    return steps.exp(mul_add(low, -x, remainder(steps.subtract(0), slope, x)))


SILU, GELU_TANH = Gate(_exp_of_linear, lambda c: c.silu_limits), Gate(_exp_of_cubic, lambda c: c.gelu_limits)


def carefully(x: Value, gate: Gate, stored: Format) -> Value:
    """y leaves out the 1 + q above, and the remainder restores it: t T - y (1 + T) + q (t T - y T)."""
    t, up = minimum(gate.limits(Fits.logistic(x))[0], abs(x)), lift(x.format)
    e = gate.exp(clamped_for(stored, t), table_exp.Fits.eighths(x), True)
    lead = maximum(e.lead, 1) * (1 / up)  # held where it no longer counts, since some processors are slow on subnormals
    top, inverse = two_product(t, e.lead), reciprocal(1 + mul_add(lead, e.excess, lead))
    y = top.hi * inverse
    rest = remainder(top.hi - y, y, lead) + top.lo
    return relu_minus(x, mul_add(mul_add(mul_add(-y, lead, top.hi), e.excess, rest), inverse, y), up)


def plainly(x: Value, gate: Gate, stored: Format) -> Value:
    """Computes x / (1 + exp(-v)), until that would overflow.

    The careful form also takes a narrow x / 2 that may tie.
    """
    limit = gate.limits(Fits.logistic(x))[1]
    lead, excess = gate.exp(minimum(limit, x), table_exp.Fits.wholes(x), False)
    doubtful = (x < -limit) | is_tiny(x) if stored.is_narrow else x < -limit
    return rare(doubtful, x / fma(1 + excess, lead, 1), lambda: carefully(x, gate, stored))
