"""The functions whose results need no approximation."""

import math
from functools import partial
from typing import Any

from nolibm._core.formats import INT32
from nolibm._math.functions.record import REALS, UNIT, Function, Input, Output, family

_NUMBER, _DIVISOR = Input((-100, 100)), Input((-3, 3), logarithmic=True)


def _flat(m: Any, *values: Any) -> None:
    return None


def _remainder_slopes(m: Any, a: Any, b: Any, y: Any) -> tuple[Any, Any]:
    return 1, -m.rint((a - y) / b)


def _mantissa_slope(m: Any, x: Any, y: Any) -> Any:
    return m.held(m.where((x == 0) | (abs(x) == math.inf), 1, y / x))


_of_one = partial(Function, inputs=[_NUMBER], reduced_by=None)
_of_two = partial(Function, inputs=[_NUMBER, _NUMBER], reduced_by=None)
_remainder = partial(
    Function, inputs=[_NUMBER, _DIVISOR], reduced_by=None, large_integers=True, needs_every_digit=(0, 1)
)

floor = _of_one(
    "floor",
    "The greatest whole number that is not above x.",
    ([-0.5, 2.5],),
    outputs=[Output(_flat, monotonic=REALS)],
)
ceil = _of_one(
    "ceil",
    "The least whole number that is not below x.",
    ([-0.5, 2.5],),
    outputs=[Output(_flat, monotonic=REALS)],
)
trunc = _of_one(
    "trunc",
    "x without its fraction.",
    ([-0.5, 2.5],),
    outputs=[Output(_flat, monotonic=REALS, symmetry="odd")],
)
rint = _of_one(
    "rint",
    "The nearest whole number; of two, the even one.",
    ([-0.5, 2.5, 3.5],),
    outputs=[Output(_flat, monotonic=REALS, symmetry="odd")],
    called={"torch": "round", "tinygrad": "round"},
    tinygrad="always",
)
copysign = _of_two(
    "copysign",
    "The magnitude of x1 with the sign of x2.",
    (2.0, [-0.0, 1.0]),
    outputs=[Output(lambda m, a, b, y: (m.copysign(1, a) * m.copysign(1, b), None), symmetry="even")],
    called={"mkl": "CopySign"},
    tinygrad="always",
)
nextafter = _of_two(
    "nextafter",
    "The float that follows x1 on the way to x2.",
    (0.0, [1.0, -1.0]),
    outputs=[Output(lambda m, a, b, y: (1, None))],
    called={"mkl": "NextAfter"},
)
fmod = _remainder(
    "fmod",
    "The remainder of x1 / x2, with the sign of x1.",
    ([1e300, -9.0], 7.0),
    outputs=[Output(_remainder_slopes, symmetry="odd", cancels=True)],
    tinygrad="always",
)
remainder = _remainder(
    "remainder",
    "The remainder of x1 / x2, with the sign of x2: Python's %, and not C's remainder.",
    ([1e300, -9.0], 7.0),
    outputs=[Output(_remainder_slopes, cancels=True)],
    called={"c": "", "mkl": "", "tinygrad": "mod"},
    tinygrad="always",
)
ldexp = Function(
    "ldexp",
    "x1 * 2**x2, for integers x2.",
    (0.75, [3, -1074]),
    [_NUMBER, Input((-8, 8), type=INT32)],
    [Output(lambda m, x, n, y: (m.ldexp(m.number(1, x), n), None), symmetry="odd")],
    reduced_by=None,
    outgrows_integers=True,
)
frexp = _of_one(
    "frexp",
    "The pair m and e with x = m * 2**e, where 1/2 <= |m| < 1. At 0, infinity and NaN, they are x and 0.",
    ([6.0, 5e-324],),
    outputs=[
        Output(_mantissa_slope, symmetry="odd", name="mantissa"),
        Output(_flat, symmetry="even", type=INT32, name="exponent"),
    ],
)
modf = _of_one(
    "modf",
    "The pair of x's fraction and its whole part, each with its sign.",
    (-2.75,),
    outputs=[Output(lambda m, x, y: 1, UNIT, symmetry="odd", name="fraction"), trunc.outputs[0]._replace(name="trunc")],
    called={"mkl": "", "torch": ""},  # its results come in the other order
)
fma = Function(
    "fma",
    "x1 * x2 + x3, rounded once.",
    (0.1, 10.0, -1.0),
    [_NUMBER, _NUMBER, _NUMBER],
    [Output(lambda m, a, b, c, y: (b, a, 1), cancels=True)],
    reduced_by=None,
    large_integers=True,
    needs_every_digit=(0, 1, 2),
    outgrows_integers=True,
    called={"torch": ""},
)

FAMILY = family(
    __name__, "Exact", 140, [floor, ceil, trunc, rint, copysign, nextafter, fmod, remainder, ldexp, frexp, modf, fma]
)
