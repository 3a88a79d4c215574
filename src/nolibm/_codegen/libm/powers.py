"""compoundn and rootn, which the library has only here. Each takes its integer as the exact sum of two float64s."""

import math
from collections.abc import Callable
from functools import cache

from nolibm._codegen.libm.kernels import UNFUSED
from nolibm._codegen.libm.slow_paths import calling, slow_path
from nolibm._core.formats import FLOAT64, UINT32, Format
from nolibm._core.ir import Graph, Value, trace, where
from nolibm._math.blocks.directed import Flat
from nolibm._math.blocks.doubleword import two_sum
from nolibm._math.blocks.formula import Result, Rounding, Stages
from nolibm._math.blocks.precise.logarithms import log, log1p
from nolibm._math.blocks.precise.number import FAST, Precise
from nolibm._math.blocks.precise.powers import exp
from nolibm._math.catalog.directed import Directed

_QUICK, _FAR = 700.0, 760.0  # of the exponent: below one the result is normal, and beyond the other 0 or infinite
_ARITHMETIC = 2.0**-96  # holds the error of a double-word product or quotient
_LARGE = 2.0**1000  # from here up, a logarithm of several words has no fast path
_MIDPOINTS = 1075  # of |n|: (1/2)**1075 is the highest power that is a midpoint
_LEAST_SHARE = 2.0**-120  # of a result; the slow path takes what is under 2**-122 for its own error


def _log1p(x: Precise) -> Precise:
    """A large x is scaled into the fast path's reach. The 1 then counts 2**64, far too little to show.

    Where the power of x alone is a float or a midpoint, the 1 decides the rounding. So it counts for a least share.
    """
    is_large = x.hi > _LARGE
    logarithm = log1p(x.scaled(where(is_large, 2.0**-64, 1.0, FLOAT64)), where(is_large, 64.0, 0.0, FLOAT64))
    if x.depth == FAST:
        return logarithm
    return logarithm + Precise([where(x.hi > 1 / _LEAST_SHARE, _LEAST_SHARE, 0.0, FLOAT64)], x.depth)


EXPONENTS: dict[str, Callable[[Precise, Precise], Precise]] = {
    "compoundn": lambda x, n: _log1p(x) * n,
    "rootn": lambda x, n: log(x) / n,
}


def power_graph(name: str, fmt: Format) -> Graph:
    """The graph that raises e to the function's exponent, for a finite x inside the domain and an n other than 0."""
    return calling(_slow_path(name), trace(name, _stages(name).rounded, [fmt, FLOAT64, FLOAT64], UNFUSED))


def directed_power_graph(name: str) -> Graph:
    """The same in float64, with a direction as its last input."""

    def body(x: Value, high: Value, low: Value, toward: Value) -> Value:
        return Directed(_stages(name), toward, positive=True).in_float64(x, high, low)

    return calling(_slow_path(name), trace(name, body, [FLOAT64, FLOAT64, FLOAT64, UINT32], UNFUSED))


@cache
def _slow_path(name: str) -> Graph:
    return slow_path(name, _stages(name), 3)


def _stages(name: str) -> Stages:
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

    def flats(x: Value, high: Value, low: Value, _: Value) -> list[Flat]:
        v = exponent(*(Precise([each], FAST) for each in (x, high, low))).hi
        return [Flat(v >= _FAR, math.inf, -1), Flat(v <= -_FAR, 0, 1)]

    def may_be_exact(x: Value, high: Value, low: Value, _: Value) -> Value:
        return may_be_midpoint(x, high, low)

    midpoints = may_be_midpoint if name == "compoundn" else None
    return Stages(Rounding(formula, midpoints=midpoints, flats=flats, exact=may_be_exact), roughly)
