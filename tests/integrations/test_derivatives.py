"""Derivatives to the third order, against differences of MPFR's values."""

import math
from functools import cache
from itertools import combinations_with_replacement

import gmpy2
import numpy as np
import pytest

import nolibm
from nolibm._math.functions import FAMILIES, FUNCTIONS

torch = pytest.importorskip("torch")

TRUE = {
    "sinpi": lambda x: gmpy2.sin(gmpy2.const_pi() * x),
    "cospi": lambda x: gmpy2.cos(gmpy2.const_pi() * x),
    "sigmoid": lambda x: 1 / (1 + gmpy2.exp(-x)),
    "rsqrt": gmpy2.rec_sqrt,
    "pow": pow,
    "sincos": lambda x: gmpy2.sin(x) + 2 * gmpy2.cos(x),
}
SIZES = [0.0, 1e-30, 1e-9, 0.25, 0.3, 0.5, 1 - 2**-20, 1.0, 2.5, 8.0, 20.0, 80.0, 1e5, 1e30]
PAIRS = [(a, b) for a in (1e-9, 0.3, 1.0, 2.5, 1e5) for b in (0.0, 1.0, 2.0, -0.75, 3.0)] + [(0.5, 1e-9)]
INF = math.inf
SMOOTH = [f.name for family in FAMILIES.values() if family.title != "Exact" for f in family.functions]
SMOOTH = [name for name in SMOOTH if not FUNCTIONS[name].special]  # those have tests of their own


def derivatives(name, points, dtype):
    """By the variables differentiated in, such as (0, 0, 1)."""
    xs = [torch.tensor(column, dtype=dtype, requires_grad=True) for column in zip(*points, strict=True)]
    y = getattr(nolibm, name)(*xs)
    found = {(): y[0] + 2 * y[1] if name == "sincos" else y}
    for order in (1, 2, 3):
        for variables in combinations_with_replacement(range(len(xs)), order):
            (found[variables],) = torch.autograd.grad(found[variables[:-1]].sum(), xs[variables[-1]], create_graph=True)
    return {variables: d.tolist() for variables, d in found.items() if variables}


@cache
def true_values(name):
    """The differences of each order, and both formats, share most of their points."""
    return cache(TRUE.get(name) or FUNCTIONS[name].outputs[0].truth().exact)


def difference(function, point, variables):
    """Central differences, with a step of 2**-200 and bits to spare for every cancellation."""
    if not variables:
        return function(*point)
    step, k = gmpy2.exp2(-200), variables[0]
    above, below = ([x + sign * step * (i == k) for i, x in enumerate(point)] for sign in (1, -1))
    return (difference(function, above, variables[1:]) - difference(function, below, variables[1:])) / (2 * step)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", SMOOTH)
@pytest.mark.thinned
def test_three_orders_at_zeros_and_in_the_tails(name, dtype):
    """The tolerance is 16 ULP of the derivative, and the effect on it of 2 ULP in an argument of up to 100."""
    true, limits = true_values(name), np.finfo(dtype)
    points = PAIRS if FUNCTIONS[name].arity == 2 else [(sign * x,) for x in SIZES for sign in (1, -1)]
    points = np.array(points, dtype).tolist()
    compared = 0
    with gmpy2.context(precision=1500):
        for variables, values in derivatives(name, points, getattr(torch, dtype)).items():
            for point, value in zip(points, values, strict=True):
                at = [gmpy2.mpfr(x) for x in point]
                right = difference(true, at, variables)
                if not abs(right) < limits.max / 16 or not abs(true(*at)) < limits.max or (name, *at) == ("cbrt", 0):
                    continue  # a pole, an edge or an overflow
                drift = sum(min(abs(x), 100) * abs(difference(true, at, (*variables, k))) for k, x in enumerate(at))
                allowed = float(limits.eps) * (16 * abs(right) + 2 * drift) + max(float(limits.tiny), 2.0**-380)
                assert abs(value - right) <= allowed, (point, variables, value, float(right))
                compared += 1
    assert compared >= (30 if FUNCTIONS[name].inputs[0].domain[0] < 0 or len(points[0]) > 1 else 16)


@pytest.mark.parametrize(
    ("name", "point", "limits"),
    [
        ("tanh", [0.0], [1, 0, -2]),
        ("sigmoid", [0.0], [0.25, 0, -0.125]),
        *((name, [x], [0, 0, 0]) for name in ("tanh", "sigmoid", "erf", "atan") for x in (INF, -INF, 1e300)),
        *((name, [-INF], [0, 0, 0]) for name in ("exp", "exp2", "exp10", "expm1")),
        *((name, [INF], [0, 0, 0]) for name in ("log", "log2", "log10", "log1p", "sqrt", "rsqrt", "cbrt")),
        *((name, [0.0], [INF, -INF, INF]) for name in ("log", "log2", "log10", "sqrt", "cbrt")),
        *((name, [INF], [INF, INF, INF]) for name in ("exp", "sinh", "cosh")),
        ("rsqrt", [0.0], [-INF, INF, -INF]),
        ("log1p", [-1.0], [INF, -INF, INF]),
        ("asin", [1.0], [INF, INF, INF]),
        ("asin", [-1.0], [INF, -INF, INF]),
        ("acos", [1.0], [-INF, -INF, -INF]),
        *(("pow", [0.0, n], limits) for n, limits in enumerate([[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 6]])),
        ("pow", [-2.0, 3.0], [12, -12, 6]),
        ("atan2", [0.0, 0.0], [0, 0, 0]),
        ("atan2", [INF, 1.0], [0, 0, 0]),
        *((name, [x], [0, 0, 0]) for name in ("erfc", "ndtr") for x in (INF, -INF)),
        *((name, [x], [x > 0, 0, 0]) for name in ("softplus", "silu", "gelu", "gelu_tanh") for x in (INF, -INF, 1e300)),
        ("ndtri", [0.0], [INF, -INF, INF]),
        ("erfinv", [1.0], [INF, INF, INF]),
        ("logaddexp", [1.0, -INF], [1, 0, 0]),
        ("logaddexp", [-INF, -INF], [0.5, 0, 0]),
        ("hypot", [0.0, 0.0], [0, 0, 0]),
        ("hypot", [-INF, 1.0], [-1, 0, 0]),
    ],
)
def test_edges_give_the_limits_from_inside(name, point, limits):
    found = derivatives(name, [point], torch.float64)
    assert [found[(0,) * order][0] for order in (1, 2, 3)] == limits


@pytest.mark.parametrize(
    ("name", "point", "slopes"),
    [
        *((name, [2.3], [0]) for name in ("floor", "ceil", "trunc", "rint")),
        ("copysign", [-2.0, 3.0], [-1, 0]),
        ("nextafter", [1.0, 2.0], [1, 0]),
        ("fmod", [-7.5, 2.0], [1, 3]),
        ("remainder", [-7.5, 2.0], [1, 4]),
        ("fma", [2.0, 3.0, 4.0], [3, 2, 1]),
        ("modf", [2.3], [1]),
        ("frexp", [12.0], [1 / 16]),
        ("ldexp", [3.0, -4], [1 / 16]),
    ],
)
def test_the_exact_functions(name, point, slopes):
    xs = [torch.tensor(x, requires_grad=isinstance(x, float)) for x in point]
    y = getattr(nolibm, name)(*xs)
    (y[0] + y[1] if isinstance(y, tuple) else y).backward()
    assert [x.grad.item() for x in xs if x.requires_grad] == slopes
