"""The true values that blocks claim and that families build on, as enclosures of forms.

They owe nothing to the kernels: each is Arb's, or an identity over Arb's.
"""

from __future__ import annotations

from collections.abc import Callable

from flint import arb, arb_series

from nolibm._math.enclosures.balls import ONE, ZERO, floor, two_to
from nolibm._math.enclosures.boxes import UndecidedError
from nolibm._math.enclosures.forms import Form, M

Truth = Callable[..., Form]
Series = Callable[[arb_series], arb_series]
log_two = arb(2).log
_NEAR = 2.0**-30
_FAR = 2000  # e**this is beyond every format


class BeyondError(Exception):
    """The true value is past the format's range, with this sign."""

    def __init__(self, sign: int = 1) -> None:
        self.sign = sign


def monotonic(value: Callable[[arb], arb], series: Series) -> Truth:
    """Encloses a monotonic function. On a box too wide for a series, the values at its ends still bound it."""

    def truth(x: Form) -> Form:
        if x.is_tiny:
            return x.composed(value, series)
        a, b = map(value, x.bounds)
        ends = x.space.between(min(a.lower(), b.lower()), max(a.upper(), b.upper()))
        if not (a.is_finite() and b.is_finite()):
            raise UndecidedError("the true value has no finite enclosure")
        if ends.noise <= ends.least * two_to(-x.space.truncation.bits):
            return ends
        try:
            mapped = x.composed(value, series)
        except (ValueError, ZeroDivisionError):
            return ends
        return mapped.within(*ends.span) if mapped.noise < ends.noise else ends

    return truth


def _reusing_claims(function: str, moved: Callable[[Form, Form, Form], Form | None]) -> Callable[[Truth], Truth]:
    """Where a block has brought in the value at a nearby argument, the truth starts from it, so that its symbols
    cancel.
    """

    def decorate(truth: Truth) -> Truth:
        def reusing(x: Form) -> Form:
            nearby = (known for known in x.space.applied if known.function == function)
            return next(filter(None, (moved(at, value, x - at) for _, at, value in nearby)), None) or truth(x)

        return reusing

    return decorate


def _growth(value: Form, step: Form) -> Form | None:
    """Returns value (e**step - 1)."""
    size = max(map(abs, step.bounds))
    return value * (step + step * step * 0.5).widened(step.size * size * size) if size < _NEAR else None


def _exp_nearby(at: Form, value: Form, step: Form) -> Form | None:
    return (more := _growth(value, step)) and value + more


def _expm1_nearby(at: Form, value: Form, step: Form) -> Form | None:
    is_near = step.at_scale(at.scale).size <= at.size * _NEAR
    return (more := _growth(value + 1, step)) and value + more if is_near else None


def _log_nearby(at: Form, value: Form, step: Form) -> Form | None:
    ratio = step.ratio_bound(at)
    return value + at.space.constant(0).widened(ratio * (1 + 2 * ratio)) if ratio < _NEAR else None


def _same_argument(at: Form, value: Form, step: Form) -> Form | None:
    return value if step.size.is_zero() else None


def integral(derivative: Series) -> Series:
    return lambda x: derivative(x).integral()


def _periods(x: Form, period: arb) -> tuple[int, Form]:
    """Returns the whole number a, and x less a m periods."""
    if M not in x.terms:
        return 0, x
    count = floor((x.terms[M][0] * 2 / (x.space.last - x.space.first) / period).mid() + 0.5)
    return count, x - x.space.linear(count, 0) * period


@_reusing_claims("exp", _exp_nearby)
def exp(x: Form) -> Form:
    low, high = x.bounds
    if low > _FAR:
        raise BeyondError
    if high < -_FAR:
        return x.space.between(ZERO, arb(-_FAR).exp().upper())
    if max(-low, high) > 2 * _FAR:
        raise UndecidedError("the true value has no useful enclosure")
    octaves, rest = _periods(x, arb.const_log2())
    return monotonic(arb.exp, arb_series.exp)(rest).times_power(octaves)


@_reusing_claims("expm1", _expm1_nearby)
def expm1(x: Form) -> Form:
    return monotonic(arb.expm1, arb_series.exp)(x) if x.size < 1 or x.is_tiny else exp(x) - 1


@_reusing_claims("log", _log_nearby)
def log(x: Form) -> Form:
    octaves: Form = x.space.linear(x.scale, 0) * arb.const_log2()
    return monotonic(arb.log, arb_series.log)(x.times_power(-x.scale)) + octaves


def log1p(x: Form) -> Form:
    if (x.scale and not x.is_tiny) or any(known.function == "log" for known in x.space.applied):
        return log(x + 1)
    return monotonic(arb.log1p, lambda s: (1 + s).log())(x)


def odd(positive: Truth) -> Truth:
    def truth(x: Form) -> Form:
        if x.span[0] > 0:
            return positive(x)
        try:
            return -positive(-x)
        except BeyondError:
            raise BeyondError(-1) from None

    return truth


def sin(x: Form) -> Form:
    return _periods(x, 2 * arb.pi())[1].composed(arb.sin, arb_series.sin)


def cos(x: Form) -> Form:
    return _periods(x, 2 * arb.pi())[1].composed(arb.cos, arb_series.cos)


def quotient(a: Form, b: Form) -> Form:
    if b.least.is_zero():
        raise UndecidedError("the true value has no finite enclosure")
    return a / b


def _of_half_turns(x: Form, phase: int) -> Form:
    """The nearest multiple of 1/2 is taken away exactly, so that the zeros are exact."""
    rest = _periods(x, arb(2))[1]
    quarters = 0 if rest.scale else floor(rest.poly[0].mid() * 2 + 0.5)
    wave = (sin, cos)[(quarters + phase) % 2]((rest - arb(quarters) / 2 if quarters else rest) * arb.pi())
    return -wave if (quarters + phase) % 4 > 1 else wave


@_reusing_claims("sinpi", _same_argument)
def sinpi(x: Form) -> Form:
    return _of_half_turns(x, 0)


def cospi(x: Form) -> Form:
    return _of_half_turns(x, 1)


@_reusing_claims("|sinpi|", _same_argument)
def sinpi_size(x: Form) -> Form:
    return magnitude(sinpi(x))


def is_negative(x: Form) -> bool:
    if x.span[0] < 0 < x.span[1]:
        raise UndecidedError("a true value may have either sign")
    return bool(x.span[0] < 0)


def magnitude(x: Form) -> Form:
    return -x if is_negative(x) else x


def by_ends(series: Series) -> Series:
    """For a function whose every derivative is monotonic, the ends of a ball bound each coefficient but the first."""

    def at_ball(s: arb_series) -> arb_series:
        if s[0].is_exact():
            return series(s)
        low, high = (series(arb_series([end, 1], prec=s.prec)) for end in (s[0].lower(), s[0].upper()))
        return arb_series([low[k].union(high[k]) for k in range(s.prec)], prec=s.prec)

    return at_ball


def over(truth: Truth, divisor: Callable[[], arb]) -> Truth:
    """The divisor is a function, so that it is computed at the proof's precision."""
    return lambda *x: truth(*x) * (ONE / divisor())
