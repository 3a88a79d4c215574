"""sinh, cosh, tanh and sigmoid."""

import math
from typing import TYPE_CHECKING, Any

from nolibm._math.functions.record import REALS, UNIT, Family, Function, Input, Output, late

if TYPE_CHECKING:
    from nolibm._math.functions.hyperbolic import kernels as _kernels
    from nolibm._math.functions.hyperbolic import rounded as _rounded
    from nolibm._math.functions.hyperbolic import tolerant as _tolerant
    from nolibm._math.functions.hyperbolic import truth as _truth
else:
    _kernels, _rounded, _tolerant, _truth = late(__name__, "kernels", "rounded", "tolerant", "truth")


def _bell(m: Any, x: Any) -> Any:
    """sigmoid'(x). It is even, and on the side where sigmoid is small nothing cancels."""
    s = m.sigmoid(m.where(x < 0, x, -x))
    return s * (1 - s)


def _tanh_bend(m: Any, x: Any, y: Any, d: Any) -> Any:
    return -2 * y * d


def _sigmoid_bend(m: Any, x: Any, y: Any, d: Any) -> Any:
    return -m.tanh(0.5 * x) * d


sinh = Function(
    "sinh",
    "The hyperbolic sine.",
    ([1.0],),
    [Input((-10, 10))],
    [Output(lambda: _truth.sinh, lambda m, x, y: m.cosh(x), monotonic=REALS, symmetry="odd")],
    [lambda s: _kernels.sum_recipes(s, _kernels.sinh)],
    reduced_by="log(2)",
    formula=lambda: _rounded.sinh,
    outgrows_integers=True,
    tinygrad="EXP2",
)
cosh = Function(
    "cosh",
    "The hyperbolic cosine.",
    ([1.0],),
    [Input((-10, 10))],
    [Output(lambda: _truth.cosh, lambda m, x, y: m.sinh(x), (1.0, math.inf), symmetry="even")],
    [lambda s: _kernels.sum_recipes(s, _kernels.cosh)],
    reduced_by="log(2)",
    formula=lambda: _rounded.cosh,
    outgrows_integers=True,
    tinygrad="EXP2",
)
tanh = Function(
    "tanh",
    "The hyperbolic tangent.",
    ([0.5, 100.0],),
    [Input((-4, 4))],
    [Output(lambda: _truth.tanh, lambda m, x, y: 4 * _bell(m, 2 * x), UNIT, _tanh_bend, REALS, symmetry="odd")],
    [lambda s: _kernels.tanh_recipes(s), lambda s: _tolerant.tanh_recipes(s)],
    reduced_by="log(2)",
    formula=lambda: _rounded.tanh,
    tinygrad="EXP2",
)
sigmoid = Function(
    "sigmoid",
    "The logistic function, 1 / (1 + exp(-x)).",
    ([0.0, 100.0],),
    [Input((-10, 10))],
    [Output(lambda: _truth.sigmoid, lambda m, x, y: _bell(m, x), (0.0, 1.0), _sigmoid_bend, monotonic=REALS)],
    [lambda s: _kernels.sigmoid_recipes(s), lambda s: _tolerant.sigmoid_recipes(s)],
    reduced_by="log(2)",
    formula=lambda: _rounded.sigmoid,
    called={"c": "1 / (1 + exp(-x))", "scipy": "expit", "jax": "logistic"},
    tinygrad="EXP2",
)

FAMILY = Family("Hyperbolic and related", 80, [sinh, cosh, tanh, sigmoid])
