"""The records of erfc, ndtr, logaddexp and the activations: a constant or a line, plus a tail that falls off
exponentially.
"""

import math
from functools import partial
from typing import Any

from nolibm._math.functions.record import POSITIVE, REALS, Function, Input, Output, family
from nolibm._math.functions.standard import Standard, up_to

_FAR = 1000  # beyond it every slope has reached its limit, and its factors might overflow


def _density(m: Any, x: Any) -> Any:
    return m.exp(-0.5 * x * x) / math.sqrt(math.tau)


def _gate_slope(m: Any, v: Any, x_times_dv: Any) -> Any:
    """Returns the derivative of x sigmoid(v)."""
    return m.sigmoid(v) * (1 + m.times(x_times_dv, m.sigmoid(-v)))


def _clamped(m: Any, x: Any) -> Any:
    return m.where(abs(x) > _FAR, m.copysign(_FAR, m.held(x)), x)


def _gate_curvature(m: Any, v: Any, x: Any, dv: Any, ddv: Any) -> Any:
    """Returns the second derivative of x sigmoid(v).

    Near 0, sigmoid' is written so that its own derivative does not cancel.
    """
    half_secant = 0.5 / m.cosh(0.5 * m.where(abs(v) < 1, v, 0))
    bell = m.where(abs(v) < 1, half_secant * half_secant, m.sigmoid(v) * m.sigmoid(-v))
    return bell * (2 * dv + x * (ddv - dv * dv * m.tanh(0.5 * v)))


def _cubic(m: Any, x: Any) -> tuple[Any, Any, Any, Any]:
    """Returns gelu_tanh's v, the clamped x, and two derivatives of v."""
    x, linear = _clamped(m, x), math.sqrt(8 / math.pi)
    cubic = 0.044715 * linear
    return x * (linear + cubic * x * x), x, linear + 3 * cubic * x * x, 6 * cubic * x


def _gelu_tanh_slope(m: Any, x: Any, y: Any) -> Any:
    v, x, dv, _ = _cubic(m, x)
    return _gate_slope(m, v, x * dv)


def _gelu_curvature(m: Any, x: Any, y: Any, d: Any) -> Any:
    x = _clamped(m, x)
    return (2 - x * x) * _density(m, x)


def _shares(m: Any, a: Any, b: Any, y: Any) -> tuple[Any, Any]:
    gap = m.where((a == b) & (abs(a) == math.inf), 0, a - b)
    return m.sigmoid(gap), m.sigmoid(-gap)


_activation = partial(Function, inputs=[Input((-6, 6))])

erfc = Function(
    "erfc",
    "1 - erf(x), accurate far into the tail.",
    ([1.0, 27.0],),
    [Input((-3, 3))],
    [
        Output(
            lambda m, x, y: -2 / math.sqrt(math.pi) * m.exp(-x * x),
            (0.0, 2.0),
            lambda m, x, y, d: -2 * m.times(x, d),
            monotonic=REALS,
        )
    ],
    reduced_by=None,
    libm=Standard(up_to(8, 24), "1"),
    proofs=("standard",),
)
ndtr = Function(
    "ndtr",
    "The standard normal distribution function: the probability of a value below x.",
    ([0.0, -37.5],),
    [Input((-4, 4))],
    [Output(lambda m, x, y: _density(m, x), (0.0, 1.0), lambda m, x, y, d: -m.times(x, d), REALS)],
    reduced_by=None,
    proofs=("standard",),
    called={"svml": "cdfnorm", "mkl": "CdfNorm", "torch": "special.ndtr"},
)
logaddexp = Function(
    "logaddexp",
    "log(exp(x1) + exp(x2)).",
    ([0.0, -1000.0], -1000.0),
    [Input((-10, 10)), Input((-10, 10))],
    [Output(_shares, cancels=True)],
    reduced_by=None,
    tinygrad="EXP2",
)
softplus = _activation(
    "softplus",
    "log(1 + exp(x)).",
    ([0.0, 1000.0],),
    outputs=[Output(lambda m, x, y: m.sigmoid(x), POSITIVE, monotonic=REALS)],
    reduced_by="log(2)",
    called={"torch": "nn.functional.softplus"},
    tinygrad="EXP2",
)
silu = _activation(
    "silu",
    "x * sigmoid(x).",
    ([1.0, -1000.0],),
    outputs=[
        Output(
            lambda m, x, y: _gate_slope(m, x, _clamped(m, x)),
            second_derivative=lambda m, x, y, d: _gate_curvature(m, x, _clamped(m, x), 1, 0),
        )
    ],
    reduced_by="log(2)",
    called={"torch": "nn.functional.silu"},
    tinygrad="EXP2",
)
gelu = _activation(
    "gelu",
    "x * ndtr(x).",
    ([1.0, -6.0],),
    outputs=[Output(lambda m, x, y: m.ndtr(x) + m.times(x, _density(m, x)), second_derivative=_gelu_curvature)],
    reduced_by=None,
    called={"torch": "nn.functional.gelu", "jax": "", "tinygrad": "gelu approximate=none"},
    tinygrad="always",
)
gelu_tanh = _activation(
    "gelu_tanh",
    "x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x**3))), with one rounding.",
    ([1.0, -6.0],),
    outputs=[Output(_gelu_tanh_slope, second_derivative=lambda m, x, y, d: _gate_curvature(m, *_cubic(m, x)))],
    reduced_by=None,
    called={"torch": "nn.functional.gelu approximate=tanh", "jax": "gelu", "tinygrad": "gelu"},
    tinygrad="EXP2",
)

FAMILY = family(__name__, "Tails and activations", 110, [erfc, ndtr, logaddexp, softplus, silu, gelu, gelu_tanh])
