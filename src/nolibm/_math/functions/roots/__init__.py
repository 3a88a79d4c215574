"""sqrt, rsqrt, cbrt and hypot."""

from typing import TYPE_CHECKING, Any

from nolibm._math.functions.record import POSITIVE, REALS, Family, Function, Input, Output, late

if TYPE_CHECKING:
    from nolibm._math.functions.roots import kernels as _kernels
    from nolibm._math.functions.roots import rounded as _rounded
    from nolibm._math.functions.roots import truth as _truth
else:
    _kernels, _rounded, _truth = late(__name__, "kernels", "rounded", "truth")

_POSITIVE = [Input((-14, 14), POSITIVE, logarithmic=True)]


def _hypot_slopes(m: Any, a: Any, b: Any, y: Any) -> tuple[Any, Any]:
    """The cosine and sine of the point's angle. Written so, their own derivatives do not cancel."""

    def share(own: Any, other: Any) -> Any:
        leading = abs(own) > abs(other)
        ratio = m.where(leading, other, 0) / m.where(leading, own, 1)
        return m.where(leading, m.copysign(m.rsqrt(1 + ratio * ratio), own), m.where(y == 0, 0, own / y))

    return share(a, b), share(b, a)


sqrt = Function(
    "sqrt",
    "The square root.",
    (2.25,),
    _POSITIVE,
    [Output(lambda: _truth.sqrt, lambda m, x, y: 0.5 / y, POSITIVE, monotonic=REALS)],
    [lambda s: _kernels.sqrt_recipes(s)],
    reduced_by=None,
    large_integers=lambda: _rounded.sqrt_of_integers,
    tinygrad="SQRT",
)
rsqrt = Function(
    "rsqrt",
    "1 / sqrt(x).",
    (16.0,),
    _POSITIVE,
    [Output(lambda: _truth.rsqrt, lambda m, x, y: -0.5 * y / x, monotonic=REALS)],
    [lambda s: _kernels.rsqrt_recipes(s)],
    reduced_by=None,
    formula=lambda: _rounded.rsqrt,
    large_integers=lambda: _rounded.rsqrt_of_integers,
    called={"svml": "invsqrt", "mkl": "InvSqrt"},
    tinygrad="always",
)
cbrt = Function(
    "cbrt",
    "The cube root.",
    (-27.0,),
    [Input((-14, 14), logarithmic=True)],
    [
        Output(
            lambda: _truth.cbrt,
            lambda m, x, y: 1 / (3 * y * y),
            second_derivative=lambda m, x, y, d: -2 / 3 * d / x,
            monotonic=REALS,
            symmetry="odd",
        )
    ],
    [lambda s: _kernels.cbrt_recipes(s)],
    reduced_by=None,
    formula=lambda: _rounded.cbrt,
    large_integers=lambda: _rounded.cbrt_of_integers,
)
hypot = Function(
    "hypot",
    "sqrt(x1**2 + x2**2), with no overflow or underflow on the way.",
    ([3.0, 3e300], [4.0, 4e300]),
    [Input((-10, 10)), Input((-10, 10))],
    [Output(lambda: _truth.hypot, _hypot_slopes, POSITIVE, symmetry="even")],
    [lambda s: _kernels.hypot_recipes(s)],
    reduced_by=None,
    formula=lambda: _rounded.hypot,
    large_integers=lambda: _rounded.hypot_of_integers,
)

FAMILY = Family("Roots", 100, [sqrt, rsqrt, cbrt, hypot])
