"""tanh and sigmoid: an odd approximation that is cut off at the limits, or else a quotient of exponentials."""

import math
from functools import partial
from itertools import chain

from nolibm._core.ir import Value, maximum, minimum, where
from nolibm._math.blocks.bits import flip_sign, sign_of
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.constants import Rungs, Stored
from nolibm._math.functions.exponential.tolerant import less_one_ladders, power_ladders
from nolibm._math.functions.ladders import Rung, cut_off_ladders, rungs, slope_to_saturation
from nolibm._math.functions.recipe import Ladders, Recipe, Setting, Tolerance, Ulps


class TolerantFits:
    polynomial = Stored(Rungs)  # tanh(x) / x
    rational = Stored(Rungs)
    over_one_plus = Stored(Rungs)  # 1 / (1 + x) on [0, 1]


def sigmoid_cut_off(x: Value, rung: Rung) -> Value:
    """Computes 1/2 + tanh(x / 2) / 2. The halvings go into the coefficients, exactly."""
    above = tuple(math.ldexp(term, -2 * k - 2) for k, term in enumerate(rung.numerator))
    below = tuple(math.ldexp(term, -2 * k) for k, term in enumerate(rung.denominator))
    return maximum(
        0, minimum(1, mul_add(x, slope_to_saturation(x, Rung(above, below, rung.error, 4 * rung.reach)), 0.5))
    )


def sigmoid_by_quotient(x: Value, exp: Recipe, limit: float) -> Value:
    power: Value = exp(minimum(limit, x))
    return power / (1 + power)


def sigmoid_by_product(x: Value, over_one_plus: Rung, exp: Recipe) -> Value:
    power = exp(-abs(x))
    return where(x < 0, power, 1) * horner(power, over_one_plus.numerator)


def tanh_by_product(x: Value, over_one_plus: Rung, expm1: Recipe) -> Value:
    """tanh |x| = (1 - E) / (1 + E), with E = exp(-2 |x|)."""
    less_one = expm1(abs(x) * -2)
    return flip_sign(-less_one * horner(1 + less_one, over_one_plus.numerator), sign_of(x))


def _tolerance_of(recipe: Recipe) -> Tolerance:
    assert not isinstance(recipe.bound, Ulps)
    return recipe.bound[0]


def tanh_ladders(s: Setting) -> Ladders:
    """A relative error in E - 1 counts 2 / (1 + E) times."""
    yield from cut_off_ladders(s, TolerantFits.polynomial, TolerantFits.rational)
    for expm1 in () if s.can("div") else chain(*less_one_ladders(s._replace(low=-math.inf, high=0.0))):
        body, rest = partial(tanh_by_product, expm1=expm1), 2 * _tolerance_of(expm1).relative + 2 * s.u
        yield [Recipe((Tolerance(0, r.error + rest),), body, r) for r in rungs(TolerantFits.over_one_plus, s)]


def sigmoid_ladders(s: Setting) -> Ladders:
    """A relative error in the exponential counts y (1 - y) times in the result y."""

    def bounds(exp: Recipe, rest: float) -> tuple[Tolerance, ...]:
        flushed, error = _tolerance_of(exp)
        return Tolerance(flushed, error + rest), Tolerance(flushed + 0.26 * error, rest)

    for stored in (TolerantFits.polynomial, TolerantFits.rational):
        yield [Recipe((Tolerance(r.error / 2 + s.u),), sigmoid_cut_off, r) for r in rungs(stored, s)]
    if s.can("div"):
        limit = float(s.format.precision)  # its exponential absorbs the 1
        for ladder in power_ladders(s._replace(stored=s.format, high=min(s.high, limit)), "e"):
            yield [Recipe(bounds(exp, 2 * s.u), partial(sigmoid_by_quotient, limit=limit), exp) for exp in ladder]
        return
    for exp in chain(*power_ladders(s._replace(low=min(s.low, -s.high), high=0.0), "e")):
        body = partial(sigmoid_by_product, exp=exp)
        yield [Recipe(bounds(exp, 1.04 * r.error + s.u), body, r) for r in rungs(TolerantFits.over_one_plus, s)]


LADDERS = {"tanh": tanh_ladders, "sigmoid": sigmoid_ladders}
