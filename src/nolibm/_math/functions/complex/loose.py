"""The usual paths at 3.5 ULP, in plain floats. Each gives its parts, and the condition under which they do not serve.

`real` has the real functions under 1 ULP. The records give none of these a relative error above 1.32 u, where u is that
of one rounding. So a rounded product of two is within 3.2 ULP.
"""

from collections.abc import Callable
from typing import TypeAlias

from nolibm._core.ir import Value, fma, sqrt, where
from nolibm._math.blocks.bits import is_outside
from nolibm._math.functions.complex.arithmetic import Pair, is_finite
from nolibm._math.functions.complex.exponentials import signed

Real: TypeAlias = Callable[..., tuple[Value, ...]]
"""This takes a real function's name and its arguments."""


def _is_beyond(x: Value, y: Value) -> Value:
    """Within these limits, e**x and e**-x are normal numbers."""
    return ~(abs(x) < float(x.format.bias * 2 // 3)) | ~is_finite(y)


def exp(real: Real, x: Value, y: Value) -> tuple[Pair, Value]:
    """e**0 is exactly 1, so on the imaginary axis this has the bits of `cis`."""
    (size,), (sine, cosine) = real("exp", x), real("sincos", y)
    return (size * cosine, size * sine), _is_beyond(x, y)


def sinh(real: Real, x: Value, y: Value) -> tuple[Pair, Value]:
    sine, cosine = real("sincos", y)
    return (real("sinh", x)[0] * cosine, real("cosh", x)[0] * sine), _is_beyond(x, y)


def cosh(real: Real, x: Value, y: Value) -> tuple[Pair, Value]:
    sine, cosine = real("sincos", y)
    return (real("cosh", x)[0] * cosine, real("sinh", x)[0] * sine), _is_beyond(x, y)


def sin(real: Real, x: Value, y: Value) -> tuple[Pair, Value]:
    (imag, own), is_beyond = sinh(real, y, x)
    return (own, imag), is_beyond


def cos(real: Real, x: Value, y: Value) -> tuple[Pair, Value]:
    return cosh(real, -y, x)


def square_root(real: Real, x: Value, y: Value) -> tuple[Pair, Value]:
    """Each root halves the error before it, which leaves t within 2.5 u, and the quotient within 3 ULP."""
    total, reach = fma(x, x, y * y), 2.0 ** (x.format.emax - 2 * x.format.precision)
    t = sqrt((sqrt(total) + abs(x)) * 0.5)
    other = abs(y) / (t + t)
    return (where(x < 0, other, t), signed(where(x < 0, t, other), y)), is_outside(total, 1 / reach, reach)
