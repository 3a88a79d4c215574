"""The true values that blocks claim and that families build on, as enclosures of forms.

They owe nothing to the kernels: each is Arb's, or an identity over Arb's.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from flint import arb, arb_series

from nolibm._math.enclosures.balls import ONE, ZERO, floor, floor_log2, two_to
from nolibm._math.enclosures.boxes import UndecidedError
from nolibm._math.enclosures.forms import Form

Truth = Callable[..., Form]
Series = Callable[[arb_series], arb_series]
log_two = arb(2).log
_NEAR = 2.0**-30
_FAINT = 2.0**-66  # a smaller step is not worth following
_FAR = 2000  # e**this is beyond every format


class BeyondError(Exception):
    """The true value is past the format's range, with this sign."""

    def __init__(self, sign: int = 1) -> None:
        self.sign = sign


class UndefinedError(UndecidedError):
    """The true value is NaN."""

    def __init__(self) -> None:
        super().__init__("the true value is NaN")


class Exponential(NamedTuple):
    """This is a true value, as offset + sign e**exponent."""

    exponent: Form
    sign: int = 1
    offset: int = 0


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


def _claimed(function: str, x: Form) -> Iterator[tuple[Form, Form, Form]]:
    """Yields each argument at which a block's claim has brought in the function, the value there, and the step to x.

    If the step is small, the true value starts from that value, so that its symbols cancel.
    """
    return ((at, value, x - at) for name, at, value in x.space.applied if name == function)


def _growth(value: Form, step: Form) -> Form | None:
    """Returns value (e**step - 1), if the step is small."""
    size = max(map(abs, step.bounds))
    return value * (step + step * step * 0.5).widened(step.size * size * size) if size < _NEAR else None


def integral(derivative: Series) -> Series:
    return lambda x: derivative(x).integral()


def exp(x: Form) -> Form:
    for _, value, step in sorted(_claimed("exp", x), key=lambda found: max(map(abs, found[2].bounds))):
        if more := _growth(value, step):
            return value + more
    low, high = x.bounds
    if low > _FAR:
        raise BeyondError
    if high < -_FAR:
        return x.space.between(ZERO, arb(-_FAR).exp().upper())
    if max(-low, high) > 2 * _FAR:
        raise UndecidedError("the true value has no useful enclosure")
    octaves, rest = x.without_periods(arb.const_log2())
    return monotonic(arb.exp, arb_series.exp)(rest).times_power(octaves)


def expm1(x: Form) -> Form:
    for at, value, step in _claimed("expm1", x):
        if step.at_scale(at.scale).size <= at.size * _NEAR and (more := _growth(value + 1, step)):
            return value + more
    return monotonic(arb.expm1, arb_series.exp)(x) if x.size < 1 or x.is_tiny else exp(x) - 1


def log(x: Form) -> Form:
    for at, value, step in _claimed("log", x):
        if (ratio := step.ratio_bound(at)) < _NEAR:
            if ratio > _FAINT and at.size < 2 * at.least and not at.is_wide:
                return (value + step / at).widened(ratio * ratio)
            return value + x.space.constant(0).widened(ratio * (1 + 2 * ratio))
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
    return x.without_periods(2 * arb.pi())[1].composed(arb.sin, arb_series.sin)


def cos(x: Form) -> Form:
    return x.without_periods(2 * arb.pi())[1].composed(arb.cos, arb_series.cos)


def quotient(a: Form, b: Form) -> Form:
    if b.least.is_zero():
        raise UndecidedError("the true value has no finite enclosure")
    return a * inverse(b)


def inverse(x: Form) -> Form:
    if negated := _named("inverse", -x):
        return -negated
    return _named("inverse", x) or x.inverse_root(1)


def root(x: Form) -> Form:
    """A slow path may have taken the root of x over a power of four."""
    for at, _, _ in _claimed("root", x) if x.least > 0 else ():
        n = (x.scale - at.scale) // 2, (floor_log2((x.size / at.size).mid()) + 1) // 2
        if value := _named("root", x.times_power(-2 * n[0]) * two_to(-2 * n[1])):
            return (value * x.space.constant(two_to(n[1]))).times_power(n[0])
    return x.sqrt()


def _named(function: str, x: Form) -> Form | None:
    """Returns an inverse or a root that a slow path has named. Neither magnifies a small relative step."""
    for at, value, step in _claimed(function, x):
        if (ratio := step.ratio_bound(at)) < _NEAR:
            return value + value * x.space.between(-ratio, ratio) * (1 + 2 * _NEAR)
    return None


def _of_half_turns(x: Form, phase: int) -> Form:
    """The nearest multiple of 1/2 is taken away exactly, so that the zeros are exact."""
    is_even = not x.scale and x.least >= two_to(53)  # x is a float
    rest = x.space.constant(0) if is_even else x.without_periods(arb(2))[1]
    quarters = 0 if rest.scale else floor(rest.poly[0].mid() * 2 + 0.5)
    wave = (sin, cos)[(quarters + phase) % 2]((rest - arb(quarters) / 2 if quarters else rest) * arb.pi())
    return -wave if (quarters + phase) % 4 > 1 else wave


def _claimed_at(function: str, x: Form) -> Form | None:
    """Returns the value that a block's claim has brought in for this very argument, if there is one."""
    return next((value for _, value, step in _claimed(function, x) if step.size.is_zero()), None)


def known_result(x: Form) -> Form | None:
    """Returns the function's value, in a box that is laid out by results."""
    return _claimed_at("result", x)


def sinpi(x: Form) -> Form:
    return _claimed_at("sinpi", x) or _of_half_turns(x, 0)


def cospi(x: Form) -> Form:
    return _of_half_turns(x, 1)


def sinpi_size(x: Form) -> Form:
    return _claimed_at("|sinpi|", x) or magnitude(sinpi(x))


def log_sine(x: Form) -> Form:
    """Encloses log(|sin(pi x)| / pi)."""
    return _claimed_at("log sine", x) or log(magnitude(sinpi(x)) * (1 / arb.pi()))


def wholeness(x: Form) -> bool | None:
    """Gives the case that the box has chosen, if the graph asks whether x is whole."""
    return next((whole for form, whole in x.space.wholes if form.equals(x)), None)


def is_whole(x: Form) -> bool:
    if (answer := wholeness(x)) is None:
        raise UndecidedError("an argument may be whole or not")
    return answer


def is_negative(x: Form) -> bool:
    if x.span[0] < 0 < x.span[1]:
        raise UndecidedError("a true value may have either sign")
    return bool(x.span[0] < 0) or x in x.space.negative_zeros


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
