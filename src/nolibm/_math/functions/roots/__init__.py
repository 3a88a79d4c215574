"""The records of sqrt, rsqrt, cbrt and hypot."""

from functools import partial
from typing import Any

from nolibm._math.functions.record import POSITIVE, REALS, Function, Input, Output, family
from nolibm._math.functions.standard import Reach, Standard

_MODERATE = Reach((2.0**-60, 2.0**-500), (2.0**60, 2.0**500))

_POSITIVE = [Input((-14, 14), POSITIVE, logarithmic=True)]


def _hypot_slopes(m: Any, a: Any, b: Any, y: Any) -> tuple[Any, Any]:
    """Returns the cosine and sine of the point's angle. Written so, their own derivatives do not cancel."""

    def share(own: Any, other: Any) -> Any:
        leading = abs(own) > abs(other)
        ratio = m.where(leading, other, 0) / m.where(leading, own, 1)
        return m.where(leading, m.copysign(m.rsqrt(1 + ratio * ratio), own), m.where(y == 0, 0, own / y))

    return share(a, b), share(b, a)


_root = partial(Function, reduced_by=None, large_integers=True)

sqrt = _root(
    "sqrt",
    "The square root.",
    (2.25,),
    _POSITIVE,
    [Output(lambda m, x, y: 0.5 / y, POSITIVE, monotonic=REALS)],
    proofs=("standard",),
    tinygrad="SQRT",
)
rsqrt = _root(
    "rsqrt",
    "1 / sqrt(x).",
    (16.0,),
    _POSITIVE,
    [Output(lambda m, x, y: -0.5 * y / x, monotonic=REALS)],
    libm=Standard((_MODERATE._replace(floor=0),), traits=("POLES",)),
    proofs=("standard",),
    called={"svml": "invsqrt", "mkl": "InvSqrt"},
    tinygrad="always",
)
cbrt = _root(
    "cbrt",
    "The cube root.",
    (-27.0,),
    [Input((-14, 14), logarithmic=True)],
    [
        Output(
            lambda m, x, y: 1 / (3 * y * y),
            second_derivative=lambda m, x, y, d: -2 / 3 * d / x,
            monotonic=REALS,
            symmetry="odd",
        )
    ],
    libm=Standard((_MODERATE,), "zero"),
    proofs=("standard",),
    called={"torch": ""},
)
hypot = _root(
    "hypot",
    "sqrt(x1**2 + x2**2), with no overflow or underflow on the way.",
    ([3.0, 3e300], [4.0, 4e300]),
    [Input((-10, 10)), Input((-10, 10))],
    [Output(_hypot_slopes, POSITIVE, symmetry="even")],
    libm=Standard((Reach(), Reach())),
    proofs=("standard",),
)

FAMILY = family(__name__, "Roots", 100, [sqrt, rsqrt, cbrt, hypot])
