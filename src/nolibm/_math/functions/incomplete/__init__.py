"""The records of the incomplete gamma and beta functions, Student's distribution, their inverses, and betaln."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nolibm._math.functions.record import POSITIVE, REALS, Function, Input, Output, family

_PROBABILITY = (0.0, 1.0)
_SHAPE, _FRACTION = Input((-3, 7), POSITIVE, logarithmic=True), Input((0.001, 0.999), _PROBABILITY)


def _slopes(distribution: str, sign: int) -> Callable[..., Any]:
    """Only a gradient needs the module `slopes`, so `import nolibm` does not wait for it."""

    def derivative(m: Any, *arguments: Any) -> tuple[Any, ...]:
        from nolibm._math.functions.incomplete.slopes import slopes

        return tuple(sign * slope for slope in slopes(m, distribution, *arguments[:-1]))

    return derivative


def _inverse_slopes(distribution: str, sign: int) -> Callable[..., Any]:
    """An inverse keeps its distribution function at p, which gives its slopes from that function's."""

    def derivative(m: Any, *arguments: Any) -> tuple[Any, ...]:
        *shapes, p, x = arguments
        *by_shapes, density = _slopes(distribution, 1)(m, *shapes, x, p)
        return *(-m.share(slope, density) for slope in by_shapes), sign / density

    return derivative


def _betaln_slopes(m: Any, a: Any, b: Any, y: Any) -> tuple[Any, Any]:
    from nolibm._math.functions.incomplete.slopes import betaln_slope

    return betaln_slope(m, a, b), betaln_slope(m, b, a)


def _called(torch: str = "", jax: str = "") -> dict[str, str]:
    return {"torch": torch, "jax": jax}


_function = partial(Function, reduced_by=None, special=True, bound=8.0, called=_called())
_inverse = partial(_function, bound=16.0)
_GAMMA, _BETA = [_SHAPE, _SHAPE], [_SHAPE, _SHAPE, _FRACTION]

FUNCTIONS = [
    _function(
        "betaln",
        "The logarithm of the beta function's magnitude.",
        (2.0, 1.0),
        [Input(_SHAPE.typical, REALS, logarithmic=True)] * 2,
        [Output(_betaln_slopes, cancels=True)],
        called=_called(jax="betaln"),
    ),
    _function(
        "gammainc",
        "The regularised lower incomplete gamma function P(a, x), for the shape a and then x.",
        (1.0, 1.0),
        _GAMMA,
        [Output(_slopes("gamma", 1), _PROBABILITY)],
        called=_called("igamma", "gammainc"),
    ),
    _function(
        "gammaincc",
        "The regularised upper incomplete gamma function Q(a, x), which is 1 - P(a, x).",
        (1.0, 100.0),
        _GAMMA,
        [Output(_slopes("gamma", -1), _PROBABILITY)],
        called=_called("igammac", "gammaincc"),
    ),
    _inverse(
        "gammaincinv",
        "The x at which gammainc(a, x) is p, for a and then p.",
        (1.0, 0.5),
        [_SHAPE, _FRACTION],
        [Output(_inverse_slopes("gamma", 1), POSITIVE)],
    ),
    _inverse(
        "gammainccinv",
        "The x at which gammaincc(a, x) is q, for a and then q.",
        (1.0, 1e-100),
        [_SHAPE, _FRACTION],
        [Output(_inverse_slopes("gamma", -1), POSITIVE)],
    ),
    _function(
        "betainc",
        "The regularised incomplete beta function I(a, b, x), for the shapes a and b and then x.",
        (2.0, 3.0, 0.5),
        _BETA,
        [Output(_slopes("beta", 1), _PROBABILITY)],
        called=_called(jax="betainc"),
    ),
    _function(
        "betaincc",
        "The complement of the regularised incomplete beta function, 1 - betainc(a, b, x).",
        (1.0, 100.0, 0.5),
        _BETA,
        [Output(_slopes("beta", -1), _PROBABILITY)],
    ),
    _inverse(
        "betaincinv",
        "The x at which betainc(a, b, x) is p, for a, b and then p.",
        (2.0, 1.0, 0.25),
        _BETA,
        [Output(_inverse_slopes("beta", 1), _PROBABILITY)],
    ),
    _inverse(
        "betainccinv",
        "The x at which betaincc(a, b, x) is q, for a, b and then q.",
        (1.0, 2.0, 0.0625),
        _BETA,
        [Output(_inverse_slopes("beta", -1), _PROBABILITY)],
    ),
    _function(
        "stdtr",
        "The distribution function of Student's t, for the degrees of freedom and then t.",
        (1.0, 1.0),
        [_SHAPE, Input((-5, 5))],
        [Output(_slopes("student", 1), _PROBABILITY)],
    ),
    _inverse(
        "stdtrit",
        "The t at which stdtr(df, t) is p, for df and then p.",
        (1.0, 0.75),
        [Input((0, 7), POSITIVE, logarithmic=True), _FRACTION],
        [Output(_inverse_slopes("student", 1), cancels=True)],
    ),
]

FAMILY = family(__name__, "Distributions", 180, FUNCTIONS)
