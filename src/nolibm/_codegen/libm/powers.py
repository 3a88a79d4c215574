"""compoundn and rootn, which the library has only here. Each takes its integer as the exact sum of two float64s."""

import math
from collections.abc import Callable

from nolibm._core.formats import FLOAT64, Format
from nolibm._core.ir import Graph, OpSet, Value, trace, where
from nolibm._math.blocks.doubleword import two_sum
from nolibm._math.blocks.formula import Result, Rounding, Stages
from nolibm._math.blocks.precise.logarithms import log, log1p
from nolibm._math.blocks.precise.number import FAST, Precise
from nolibm._math.blocks.precise.powers import exp

_QUICK, _FAR = 700.0, 760.0  # of the exponent: below one the result is normal, and beyond the other 0 or infinite
_ARITHMETIC = 2.0**-96  # holds the error of a double-word product or quotient
_LARGE = 2.0**1000  # from here up, a logarithm of several words has no fast path
_MIDPOINTS = 1075  # of |n|: (1/2)**1075 is the highest power that is a midpoint


def _log1p(x: Precise) -> Precise:
    """A large x is scaled into the fast path's reach. The 1 then counts 2**64, far too little to show."""
    is_large = x.hi > _LARGE
    return log1p(x.scaled(where(is_large, 2.0**-64, 1.0, FLOAT64)), where(is_large, 64.0, 0.0, FLOAT64))


EXPONENTS: dict[str, Callable[[Precise, Precise], Precise]] = {
    "compoundn": lambda x, n: _log1p(x) * n,
    "rootn": lambda x, n: log(x) / n,
}


def power_graph(name: str, fmt: Format) -> Graph:
    """The graph that raises e to the function's exponent, for a finite x inside the domain and an n other than 0."""

    def exponent(x: Precise, high: Precise, low: Precise) -> Precise:
        return EXPONENTS[name](x, Precise(two_sum(high.hi, low.hi), x.depth))

    def formula(x: Precise, high: Precise, low: Precise) -> Result:
        v = exponent(x, high, low)
        power, size = exp(v), abs(v.hi)
        margin = power.margin(size * (v.error + _ARITHMETIC))
        return Result(*power, margin=margin, doubt=~(size < _QUICK) | (x.hi > _LARGE), settled=~(size < _FAR))

    def roughly(*inputs: Value) -> Value:
        v = exponent(*(Precise([x], FAST) for x in inputs))
        power = exp(v)
        return where(abs(v.hi) < _QUICK, power.value.tidy().hi * power.power(), where(v.hi < 0, 0, math.inf, FLOAT64))

    def may_be_midpoint(x: Value, high: Value, low: Value) -> Value:
        return abs(high + low) <= _MIDPOINTS

    stages = Stages(Rounding(formula, midpoints=may_be_midpoint if name == "compoundn" else None), roughly)
    return trace(name, stages.rounded, [fmt, FLOAT64, FLOAT64], OpSet.STANDARD.without("fma"))
