"""The true values of the complex functions, from MPC. They take `mpc` numbers and work in the active gmpy2 context."""

from collections.abc import Callable
from typing import Any

import gmpy2

_SATURATED = 4000  # from this real part on, e**x times any float has overflowed, and MPC would only be slow
_WHOLE_RANGE = 2200  # bits from 1 down to the square of the least float64
_EASY_POWERS = 2**16  # pow keeps its bound while |w log z| is under this


def _clamped(x: Any) -> Any:
    return gmpy2.copy_sign(gmpy2.mpfr(_SATURATED), x) if gmpy2.is_finite(x) and abs(x) > _SATURATED else x


def _of_exponential(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda z: function(gmpy2.mpc(_clamped(z.real), z.imag))


def _of_circular(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda z: function(gmpy2.mpc(z.real, _clamped(z.imag)))


def _with_more_bits(bits: int) -> Any:
    return gmpy2.context(precision=gmpy2.get_context().precision + bits)


def _size_bits(x: Any) -> int:
    return max(gmpy2.get_exp(x), 0) if gmpy2.is_regular(x) else 0


def _exp2(z: Any) -> Any:
    with _with_more_bits(_size_bits(z.imag) + 16):
        return gmpy2.exp(gmpy2.mpc(z.real * gmpy2.const_log2(), z.imag * gmpy2.const_log2()))


def _expm1(z: Any) -> Any:
    """Where the subtraction cancels, it is done again with bits for the whole range."""
    for bits in (64, _WHOLE_RANGE):
        with _with_more_bits(bits):
            power = gmpy2.exp(z)
            result = gmpy2.mpc(power.real - 1, power.imag)
        if not abs(result.real) < 2.0**-60:
            break
    return result


def _log1p(z: Any) -> Any:
    with _with_more_bits(_size_bits(1 / z.real)):
        return gmpy2.log(gmpy2.mpc(z.real + 1, z.imag))


def _tanh(z: Any) -> Any:
    """C23 keeps the zero of tanh(0 + i NaN), where MPC follows C99."""
    return gmpy2.mpc(z.real, gmpy2.nan()) if z.real == 0 and not gmpy2.is_finite(z.imag) else gmpy2.tanh(z)


def _tan(z: Any) -> Any:
    return gmpy2.mpc(gmpy2.nan(), z.imag) if z.imag == 0 and not gmpy2.is_finite(z.real) else gmpy2.tan(z)


def _acosh(z: Any) -> Any:
    """C23 gives acosh(0 + i NaN) the imaginary part pi/2, where MPC follows C99."""
    return gmpy2.mpc(z.imag, gmpy2.const_pi() / 2) if z.real == 0 and gmpy2.is_nan(z.imag) else gmpy2.acosh(z)


def _log2(z: Any) -> Any:
    natural = gmpy2.log(z)
    return gmpy2.mpc(natural.real / gmpy2.const_log2(), natural.imag / gmpy2.const_log2())


def _pow(z: Any, w: Any) -> Any:
    with _with_more_bits(max(_size_bits(w.real), _size_bits(w.imag)) + 16):
        return _of_exponential(gmpy2.exp)(w * gmpy2.log(z))


TRUTH: dict[str, Callable[..., Any]] = {
    "exp": _of_exponential(gmpy2.exp),
    "exp2": _of_exponential(_exp2),
    "expm1": _of_exponential(_expm1),
    "log": gmpy2.log,
    "log2": _log2,
    "log10": gmpy2.log10,
    "log1p": _log1p,
    "sqrt": gmpy2.sqrt,
    "sin": _of_circular(gmpy2.sin),
    "cos": _of_circular(gmpy2.cos),
    "tan": _of_circular(_tan),
    "sinh": _of_exponential(gmpy2.sinh),
    "cosh": _of_exponential(gmpy2.cosh),
    "tanh": _of_exponential(_tanh),
    "asin": gmpy2.asin,
    "acos": gmpy2.acos,
    "atan": gmpy2.atan,
    "asinh": gmpy2.asinh,
    "acosh": _acosh,
    "atanh": gmpy2.atanh,
    "absolute": abs,
    "angle": gmpy2.phase,
    "cis": lambda x: gmpy2.exp(gmpy2.mpc(0, x.real)),
    "multiply": lambda z, w: z * w,
    "divide": lambda z, w: z / w,
    "pow": _pow,
}
GROWTH: dict[str, Callable[..., Any]] = {"pow": lambda z, w: max(1, abs(w * gmpy2.log(z)) / _EASY_POWERS)}
"""These give the factor by which a function's bound grows at some arguments."""
