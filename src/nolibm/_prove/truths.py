"""The true functions, on forms. They owe nothing to the kernels: each is Arb's, or an identity over Arb's."""

from __future__ import annotations

from collections.abc import Callable

from flint import arb, arb_series

from nolibm._prove.balls import ONE, ZERO, floor, two_to
from nolibm._prove.cases import UndecidedError
from nolibm._prove.forms import Form, M

Truth = Callable[[Form], Form]
_FAR = 2000  # e**this is beyond every format


class BeyondError(Exception):
    """The true value is past the format's range, with this sign."""

    def __init__(self, sign: int = 1) -> None:
        self.sign = sign


def _monotonic(value: Callable[[arb], arb], series: Callable[[arb_series], arb_series]) -> Truth:
    """On a box too wide for a series, its ends still bound it."""

    def truth(x: Form) -> Form:
        if x.is_tiny:
            return x.mapped(value, series)
        a, b = map(value, x.bounds)
        ends = x.space.between(min(a.lower(), b.lower()), max(a.upper(), b.upper()))
        if not (a.is_finite() and b.is_finite()):
            raise UndecidedError("the true value has no finite enclosure")
        if ends.noise <= ends.least * two_to(-x.space.effort.bits):
            return ends
        try:
            mapped = x.mapped(value, series)
        except (ValueError, ZeroDivisionError):
            return ends
        return mapped.within(*ends.span) if mapped.noise < ends.noise else ends

    return truth


def _integral(derivative: Callable[[arb_series], arb_series]) -> Callable[[arb_series], arb_series]:
    return lambda x: derivative(x).integral()


def _periods(x: Form, period: arb) -> tuple[int, Form]:
    """a, and x less a m periods."""
    if M not in x.terms:
        return 0, x
    count = floor((x.terms[M][0] * 2 / (x.space.last - x.space.first) / period).mid() + 0.5)
    return count, x - x.space.linear(count, 0) * period


def exp(x: Form) -> Form:
    low, high = x.bounds
    if low > _FAR:
        raise BeyondError
    if high < -_FAR:
        return x.space.between(ZERO, arb(-_FAR).exp().upper())
    if max(-low, high) > 2 * _FAR:
        raise UndecidedError("the true value has no useful enclosure")
    octaves, rest = _periods(x, arb.const_log2())
    return _monotonic(arb.exp, arb_series.exp)(rest).times_power(octaves)


def expm1(x: Form) -> Form:
    return _monotonic(arb.expm1, arb_series.exp)(x) if x.size < 1 or x.is_tiny else exp(x) - 1


def log(x: Form) -> Form:
    octaves = x.space.linear(x.scale, 0) * arb.const_log2()
    return _monotonic(arb.log, arb_series.log)(x.times_power(-x.scale)) + octaves


def log1p(x: Form) -> Form:
    return log(x + 1) if x.scale and not x.is_tiny else _monotonic(arb.log1p, lambda s: (1 + s).log())(x)


def _odd(positive: Truth) -> Truth:
    def truth(x: Form) -> Form:
        if x.span[0] > 0:
            return positive(x)
        try:
            return -positive(-x)
        except BeyondError:
            raise BeyondError(-1) from None

    return truth


@_odd
def sinh(x: Form) -> Form:
    return (expm1(x) - expm1(-x)) * 0.5


def cosh(x: Form) -> Form:
    return (exp(x) + exp(-x)) * 0.5


@_odd
def tanh(x: Form) -> Form:
    less_one = expm1(x * -2)
    return -less_one / (less_one + 2)


def sigmoid(x: Form) -> Form:
    small = exp(x if x.span[1] < 0 else -x)
    return (small if x.span[1] < 0 else x.space.constant(1)) / (small + 1)


@_odd
def asinh(x: Form) -> Form:
    if x.bounds[0] >= 2:
        return log(x) + log((_inverse_square(x) + 1).sqrt() + 1)
    return _monotonic(arb.asinh, _integral(lambda s: (1 + s * s).rsqrt()))(x)


def acosh(x: Form) -> Form:
    if x.bounds[0] >= 2:
        return log(x) + log((1 - _inverse_square(x)).sqrt() + 1)
    return _monotonic(arb.acosh, _integral(lambda s: ((s - 1) * (s + 1)).rsqrt()))(x)


def _inverse_square(x: Form) -> Form:
    inverse = x.inverse_root(1)
    return (inverse * inverse).at_scale(0)


def _wave(phase: int) -> Truth:
    def truth(x: Form) -> Form:
        return _periods(x, 2 * arb.pi())[1].mapped(*[(arb.sin, arb_series.sin), (arb.cos, arb_series.cos)][phase])

    return truth


sin, cos = _wave(0), _wave(1)


def tan(x: Form) -> Form:
    if (divisor := cos(x)).least.is_zero():
        raise UndecidedError("the true value has no finite enclosure")
    return sin(x) / divisor


atanh = _monotonic(arb.atanh, _integral(lambda s: ((1 - s) * (1 + s)).inv()))
asin = _monotonic(arb.asin, _integral(lambda s: ((1 - s) * (1 + s)).rsqrt()))
acos = _monotonic(arb.acos, _integral(lambda s: -((1 - s) * (1 + s)).rsqrt()))
atan = _monotonic(arb.atan, arb_series.atan)
erf = _monotonic(arb.erf, arb_series.erf)
erfc = _monotonic(arb.erfc, arb_series.erfc)


@_odd
def cbrt(x: Form) -> Form:
    inverse = x.inverse_root(3)
    return x * inverse * inverse


def in_base(truth: Truth, base: int) -> Truth:
    """For an exponential."""
    return lambda x: truth(x * arb(base).log())


def over(truth: Truth, divisor: Callable[[], arb]) -> Truth:
    return lambda x: truth(x) * (ONE / divisor())
