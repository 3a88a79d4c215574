"""The records of sinh, cosh, tanh and sigmoid."""

import math
from functools import partial
from typing import Any

from nolibm._math.functions.record import REALS, UNIT, Function, Input, Output, family
from nolibm._math.functions.standard import EXPONENTS, Standard


def _bell(m: Any, x: Any) -> Any:
    """Returns sigmoid'(x). It is even, and on the side where sigmoid is small nothing cancels."""
    s = m.sigmoid(m.where(x < 0, x, -x))
    return s * (1 - s)


def _tanh_curvature(m: Any, x: Any, y: Any, d: Any) -> Any:
    return -2 * y * d


def _sigmoid_curvature(m: Any, x: Any, y: Any, d: Any) -> Any:
    return -m.tanh(0.5 * x) * d


_hyperbolic = partial(Function, reduced_by="log(2)", proofs=("standard",), tinygrad="EXP2")

sinh = _hyperbolic(
    "sinh",
    "The hyperbolic sine.",
    ([1.0],),
    [Input((-10, 10))],
    [Output(lambda m, x, y: m.cosh(x), monotonic=REALS, symmetry="odd")],
    libm=Standard(EXPONENTS, "x"),
    outgrows_integers=True,
)
cosh = _hyperbolic(
    "cosh",
    "The hyperbolic cosine.",
    ([1.0],),
    [Input((-10, 10))],
    [Output(lambda m, x, y: m.sinh(x), (1.0, math.inf), symmetry="even")],
    libm=Standard(EXPONENTS, "1", single_stage=28),
    outgrows_integers=True,
)
tanh = _hyperbolic(
    "tanh",
    "The hyperbolic tangent.",
    ([0.5, 100.0],),
    [Input((-4, 4))],
    [Output(lambda m, x, y: 4 * _bell(m, 2 * x), UNIT, _tanh_curvature, REALS, symmetry="odd")],
    libm=Standard(tiny="x"),
)
sigmoid = _hyperbolic(
    "sigmoid",
    "The logistic function, 1 / (1 + exp(-x)).",
    ([0.0, 100.0],),
    [Input((-10, 10))],
    [Output(lambda m, x, y: _bell(m, x), (0.0, 1.0), _sigmoid_curvature, monotonic=REALS)],
    called={"c": "1 / (1 + exp(-x))", "scipy": "expit", "jax": "logistic"},
)

FAMILY = family(__name__, "Hyperbolic and related", 80, [sinh, cosh, tanh, sigmoid])
