"""The true functions, on forms. They owe nothing to the kernels: each is Arb's, or an identity over Arb's."""

from __future__ import annotations

from collections.abc import Callable

from flint import arb, arb_series

from nolibm._analysis.prove.balls import ONE, ZERO, floor, two_to
from nolibm._analysis.prove.cases import UndecidedError
from nolibm._analysis.prove.forms import Form, M, horner

Truth = Callable[..., Form]
Series = Callable[[arb_series], arb_series]
_NEAR = 2.0**-30
_STIRLING_FROM = 28
_FAR = 2000  # e**this is beyond every format


class BeyondError(Exception):
    """The true value is past the format's range, with this sign."""

    def __init__(self, sign: int = 1) -> None:
        self.sign = sign


def _monotonic(value: Callable[[arb], arb], series: Series) -> Truth:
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


def _recalled(function: str, moved: Callable[[Form, Form, Form], Form | None]) -> Callable[[Truth], Truth]:
    """Where a block has brought in the value at an argument nearby, that value is moved, so that its name cancels."""

    def decorate(truth: Truth) -> Truth:
        def recalling(x: Form) -> Form:
            nearby = (known for known in x.space.applied if known.function == function)
            return next(filter(None, (moved(at, value, x - at) for _, at, value in nearby)), None) or truth(x)

        return recalling

    return decorate


def _growth(value: Form, step: Form) -> Form | None:
    """value (e**step - 1)."""
    size = max(map(abs, step.bounds))
    return value * (step + step * step * 0.5).blurred(step.size * size * size) if size < _NEAR else None


def _moved_exp(at: Form, value: Form, step: Form) -> Form | None:
    return (more := _growth(value, step)) and value + more


def _moved_expm1(at: Form, value: Form, step: Form) -> Form | None:
    is_near = step.at_scale(at.scale).size <= at.size * _NEAR
    return (more := _growth(value + 1, step)) and value + more if is_near else None


def _moved_log(at: Form, value: Form, step: Form) -> Form | None:
    ratio = step.over(at)
    return value + at.space.constant(0).blurred(ratio * (1 + 2 * ratio)) if ratio < _NEAR else None


def _unmoved(at: Form, value: Form, step: Form) -> Form | None:
    return value if step.size.is_zero() else None


def _integral(derivative: Series) -> Series:
    return lambda x: derivative(x).integral()


def _periods(x: Form, period: arb) -> tuple[int, Form]:
    """a, and x less a m periods."""
    if M not in x.terms:
        return 0, x
    count = floor((x.terms[M][0] * 2 / (x.space.last - x.space.first) / period).mid() + 0.5)
    return count, x - x.space.linear(count, 0) * period


@_recalled("exp", _moved_exp)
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


@_recalled("expm1", _moved_expm1)
def expm1(x: Form) -> Form:
    return _monotonic(arb.expm1, arb_series.exp)(x) if x.size < 1 or x.is_tiny else exp(x) - 1


@_recalled("log", _moved_log)
def log(x: Form) -> Form:
    octaves: Form = x.space.linear(x.scale, 0) * arb.const_log2()
    return _monotonic(arb.log, arb_series.log)(x.times_power(-x.scale)) + octaves


def log1p(x: Form) -> Form:
    if (x.scale and not x.is_tiny) or any(known.function == "log" for known in x.space.applied):
        return log(x + 1)
    return _monotonic(arb.log1p, lambda s: (1 + s).log())(x)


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


def _quotient(a: Form, b: Form) -> Form:
    if b.least.is_zero():
        raise UndecidedError("the true value has no finite enclosure")
    return a / b


def tan(x: Form) -> Form:
    return _quotient(sin(x), cos(x))


def _of_half_turns(x: Form, phase: int) -> Form:
    """The nearest multiple of 1/2 is taken away exactly, so that the zeros are exact."""
    rest = _periods(x, arb(2))[1]
    quarters = 0 if rest.scale else floor(rest.poly[0].mid() * 2 + 0.5)
    wave = (sin, cos)[(quarters + phase) % 2]((rest - arb(quarters) / 2 if quarters else rest) * arb.pi())
    return -wave if (quarters + phase) % 4 > 1 else wave


@_recalled("sinpi", _unmoved)
def sinpi(x: Form) -> Form:
    return _of_half_turns(x, 0)


def cospi(x: Form) -> Form:
    return _of_half_turns(x, 1)


def tanpi(x: Form) -> Form:
    return _quotient(sinpi(x), cospi(x))


def _is_negative(x: Form) -> bool:
    if x.span[0] < 0 < x.span[1]:
        raise UndecidedError("a true value may have either sign")
    return bool(x.span[0] < 0)


def _magnitude(x: Form) -> Form:
    return -x if _is_negative(x) else x


@_recalled("|sinpi|", _unmoved)
def _sinpi_size(x: Form) -> Form:
    return _magnitude(sinpi(x))


atanh = _monotonic(arb.atanh, _integral(lambda s: ((1 - s) * (1 + s)).inv()))
asin = _monotonic(arb.asin, _integral(lambda s: ((1 - s) * (1 + s)).rsqrt()))
acos = _monotonic(arb.acos, _integral(lambda s: -((1 - s) * (1 + s)).rsqrt()))
atan = _monotonic(arb.atan, arb_series.atan)
erf = _monotonic(arb.erf, arb_series.erf)


def atan2(y: Form, x: Form) -> Form:
    rise, run = _magnitude(y), _magnitude(x)
    angle = atan(_quotient(rise, run)) if rise.size <= run.size else arb.pi() / 2 - atan(_quotient(run, rise))
    angle = arb.pi() - angle if x.span[0] < 0 else angle
    return -angle if y.span[0] < 0 else angle


def sqrt(x: Form) -> Form:
    return x.sqrt()


def rsqrt(x: Form) -> Form:
    return x.inverse_root(2)


def hypot(x: Form, y: Form) -> Form:
    return (x * x + y * y).sqrt()


def pow(x: Form, y: Form) -> Form:
    def is_whole(z: Form) -> bool:
        known = (whole for form, whole in z.space.wholes if (form - z).size.is_zero())
        if (answer := next(known, None)) is None:
            raise UndecidedError("the true value's sign is not known")
        return answer

    size = exp(y * log(_magnitude(x)))
    if y.least >= two_to(54):  # so it is even
        return size
    if x.span[0] < 0 and not is_whole(y):
        raise UndecidedError("the true value is NaN")
    return -size if x.span[0] < 0 and not is_whole(y * 0.5) else size


def _by_ends(series: Series) -> Series:
    """For a function whose every derivative is monotonic, the ends of a ball bound each coefficient but the first."""

    def at_ball(s: arb_series) -> arb_series:
        if s[0].is_exact():
            return series(s)
        low, high = (series(arb_series([end, 1], prec=s.prec)) for end in (s[0].lower(), s[0].upper()))
        return arb_series([low[k].union(high[k]) for k in range(s.prec)], prec=s.prec)

    return at_ball


_plain_erfc = _monotonic(arb.erfc, arb_series.erfc)
_scaled_erfc = _monotonic(lambda t: t.erfc() * (t * t).exp(), _by_ends(lambda s: s.erfc() * (s * s).exp()))


def erfc(x: Form) -> Form:
    if not 2.0**-5 <= x.least <= x.size < 30 or x.scale:
        return _plain_erfc(x)
    tail = exp(-(x * x)) * _scaled_erfc(_magnitude(x))
    return 2 - tail if x.span[0] < 0 else tail


def _stirling(t: Form) -> Form:
    """The series errs by less than its first omitted term."""
    inverse, terms = t.inverse_root(1), list[arb]()
    while True:
        k = len(terms) + 1
        terms.append(arb.bernoulli(2 * k) / (2 * k * (2 * k - 1)))
        if (omitted := abs(terms[-1]) * inverse.size ** (2 * k - 1)) < two_to(-100):
            break
    series = inverse * horner(inverse * inverse, [*terms[:-1], ZERO])
    constant = t.space.constant((2 * arb.pi()).log() / 2)
    return ((t - 0.5) * log(t) - t + constant + series).blurred(omitted)


def lgamma(x: Form) -> Form:
    """Of the magnitude. Gamma(x) = Gamma(1 + x) / x, and Gamma(-t) = -pi / (t sin(pi t) Gamma(t))."""
    t = _magnitude(x)
    if x.span[0] < 0 and any(known.function == "|sinpi|" for known in x.space.applied):
        return -(lgamma(t) + log(_sinpi_size(x) * t * (1 / arb.pi())))
    if x.span[0] >= _STIRLING_FROM:
        return _stirling(t)
    if not x.span[0] > -0.5 or t.size > 2 * _STIRLING_FROM:
        raise UndecidedError("the true value has no useful enclosure")
    return (x + 1).mapped(arb.lgamma, _by_ends(arb_series.lgamma)) - log(t)


def tgamma(x: Form) -> Form:
    size = exp(lgamma(x))
    return -size if x.span[0] < 0 and (x.size <= two_to(-200) or _is_negative(sinpi(x))) else size


@_odd
def cbrt(x: Form) -> Form:
    inverse = x.inverse_root(3)
    return x * inverse * inverse


def in_base(truth: Truth, base: int) -> Truth:
    """For an exponential."""
    return lambda x: truth(x * arb(base).log())


def over(truth: Truth, divisor: Callable[[], arb]) -> Truth:
    return lambda *x: truth(*x) * (ONE / divisor())


OF_BLOCKS = {"exp": exp, "expm1": expm1, "log": log}
