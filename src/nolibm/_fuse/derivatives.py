"""The derivatives of the library's functions: `m` has the functions, x is the argument and y the result."""

import math
from collections.abc import Callable
from typing import Any

_LN2, _LN10 = 0.6931471805599453, 2.302585092994046
_ERF_SLOPE = 1.1283791670955126  # 2 / sqrt(pi)


def _bell(m: Any, x: Any) -> Any:
    """sigmoid'(x), in a form that does not cancel where sigmoid is near 1."""
    e = m.exp(-abs(x))
    return e / ((1 + e) * (1 + e))


def _angle(m: Any, y: Any, x: Any, angle: Any) -> tuple[Any, Any]:
    """Scaled, so that the squares neither overflow nor vanish. At the origin and at infinity both are 0."""
    scale = m.held(m.where(abs(x) > abs(y), abs(x), abs(y)))
    u, v, flat = x / scale, y / scale, (scale == 0) | (scale == math.inf)
    return m.where(flat, 0, u / (u * u + v * v) / scale), m.where(flat, 0, -v / (u * u + v * v) / scale)


def _power(m: Any, a: Any, b: Any, y: Any) -> tuple[Any, Any]:
    return m.times(b, m.pow(a, b - 1)), m.where((a == 0) & (b == 0), 0, m.times(y, m.log(a)))


FIRST: dict[str, Callable[..., Any]] = {
    "sin": lambda m, x, y: m.cos(x),
    "cos": lambda m, x, y: -m.sin(x),
    "tan": lambda m, x, y: 1 + y * y,
    "sinpi": lambda m, x, y: math.pi * m.cospi(x),
    "cospi": lambda m, x, y: -math.pi * m.sinpi(x),
    "asin": lambda m, x, y: m.rsqrt((1 - x) * (1 + x)),
    "acos": lambda m, x, y: -m.rsqrt((1 - x) * (1 + x)),
    "atan": lambda m, x, y: 1 / (1 + x * x),
    "atan2": _angle,
    "exp": lambda m, x, y: y,
    "exp2": lambda m, x, y: _LN2 * y,
    "exp10": lambda m, x, y: _LN10 * y,
    "expm1": lambda m, x, y: m.exp(x),
    "log": lambda m, x, y: 1 / x,
    "log2": lambda m, x, y: 1 / _LN2 / x,
    "log10": lambda m, x, y: 1 / _LN10 / x,
    "log1p": lambda m, x, y: 1 / (1 + x),
    "pow": _power,
    "sinh": lambda m, x, y: m.cosh(x),
    "cosh": lambda m, x, y: m.sinh(x),
    "tanh": lambda m, x, y: 4 * _bell(m, 2 * x),
    "sigmoid": lambda m, x, y: _bell(m, x),
    "erf": lambda m, x, y: _ERF_SLOPE * m.exp(-x * x),
    "sqrt": lambda m, x, y: 0.5 / y,
    "rsqrt": lambda m, x, y: -0.5 * y / x,
    "cbrt": lambda m, x, y: 1 / (3 * y * y),
}
# Given where differentiating the formula above would cancel, or meet a corner or 0 * inf. d is the first derivative.
SECOND: dict[str, Callable[..., Any]] = {
    "asin": lambda m, x, y, d: x * d * d * d,
    "acos": lambda m, x, y, d: x * d * d * d,
    "atan": lambda m, x, y, d: -2 * m.times(x, d) * d,
    "tanh": lambda m, x, y, d: -2 * y * d,
    "sigmoid": lambda m, x, y, d: -m.tanh(0.5 * x) * d,
    "erf": lambda m, x, y, d: -2 * m.times(x, d),
    "cbrt": lambda m, x, y, d: -2 / 3 * d / x,
}
