"""ndtr and the activations, for a tolerance and in bfloat16. Eight rows hold short polynomials in t = |x|.

For an absolute error they give the tail itself, and the last row is 0. For a relative one they give its logarithm.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple, TypeAlias, get_args

from nolibm._core.formats import BFLOAT16, FLOAT32, Format
from nolibm._core.ir import Value, maximum, minimum
from nolibm._math.blocks.exponential import Reduction
from nolibm._math.blocks.polynomial import Polynomial, horner, mul_add
from nolibm._math.blocks.rows import find_row, row_polynomial
from nolibm._math.blocks.table_exp import lift, lift_exponent
from nolibm._math.constants import Rungs, Stored
from nolibm._math.functions.exponential import tolerant as exponential
from nolibm._math.functions.ladders import rungs
from nolibm._math.functions.recipe import Ladders, Recipe, Setting, Tolerance
from nolibm._math.functions.tails.kernels import clamped_for, from_lower_tail, relu_minus

TailName: TypeAlias = Literal["ndtr", "softplus", "silu", "gelu", "gelu_tanh"]
_LOG_2 = 0.72  # rounded up, with room for the square of an error: the relative error in 2**v for each unit in v


class RowRung(NamedTuple):
    slope: float
    split_bits: int
    limit: float
    columns: tuple[tuple[float, ...], ...]
    errors: tuple[float, float]  # with FMA and without


class TolerantFits:
    absolute = Stored(Rungs)  # for each TailName
    logarithm = Stored(Rungs)


Finish: TypeAlias = Callable[[Value, Value, Value, float], Value]  # from x, t, the tail, and what that is lifted by


def _distribution(x: Value, t: Value, tail: Value, lifted: float) -> Value:
    return from_lower_tail(x, tail if lifted == 1 else tail * (1 / lifted))


def _relu_plus(x: Value, t: Value, tail: Value, lifted: float) -> Value:
    return mul_add(tail, 1 / lifted, maximum(0, x))


def _gated(x: Value, t: Value, tail: Value, lifted: float) -> Value:
    return relu_minus(x, t * tail, lifted)


_FINISHES: dict[TailName, Finish] = {"ndtr": _distribution, "softplus": _relu_plus}


def _by_rows(t: Value, c: RowRung) -> Value:
    return row_polynomial(t, find_row(t, c.slope, c.split_bits), c.columns)


def directly(x: Value, c: RowRung, finish: Finish) -> Value:
    t = minimum(c.limit, abs(x))
    return finish(x, t, maximum(0, _by_rows(t, c)), 1)


def by_logarithm(x: Value, power: Polynomial, c: RowRung, finish: Finish, stored: Format = FLOAT32) -> Value:
    fmt, t = x.format, minimum(c.limit, abs(x))
    v = _by_rows(clamped_for(stored, t), c)
    steps = Reduction(v, bias=fmt.bias + lift_exponent(fmt))
    return finish(x, t, horner(steps.rest(), power.polynomial) * steps.power(), lift(fmt))


def in_bfloat16(x: Value, power: Polynomial, name: TailName) -> Value:
    """Five terms for each polynomial are so near that tuning does the rest."""
    c = next(c for c in map(RowRung._make, TolerantFits.logarithm(x, name).steps) if len(c.columns) == 5)
    return by_logarithm(x, power, c, _FINISHES.get(name, _gated), FLOAT32 if name in _FINISHES else BFLOAT16)


def bfloat16_power(s: Setting) -> Polynomial:
    return next(Polynomial(r.numerator) for r in rungs(exponential.TolerantFits.power, s) if len(r.numerator) == 5)


def ladders(s: Setting, name: TailName) -> Ladders:
    """With an absolute error, the last sum rounds only while t is under the limit, since the tail is then 0."""
    finish = _FINISHES.get(name, _gated)
    fused = 0 if s.can("fma") else 1
    yield [
        Recipe((Tolerance(c.errors[fused] + s.u * (c.limit + 2)),), partial(directly, finish=finish), c)
        for c in map(RowRung._make, TolerantFits.absolute(s, name).steps)
    ]
    for c in map(RowRung._make, TolerantFits.logarithm(s, name).steps):
        body, rest = partial(by_logarithm, c=c, finish=finish), _LOG_2 * c.errors[fused] + 3 * s.u
        ladder = rungs(exponential.TolerantFits.power, s)
        yield [
            Recipe((Tolerance(0, rest + power.error * (1 + rest)),), body, Polynomial(power.numerator))
            for power in ladder
        ]


LADDERS = {name: partial(ladders, name=name) for name in get_args(TailName)}
