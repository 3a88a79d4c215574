"""The records of the Bessel functions of orders 0 and 1, and of sinc, which is a spherical one."""

import math
from typing import Any

from nolibm._math.functions.record import POSITIVE, UNIT, Function, Input, Output, family
from nolibm._math.functions.special import by_cases, polynomial, special

# Near 0, the closed forms of these two derivatives cancel or divide by 0.
_J1_SLOPE = [(-1 / 4) ** k * (k + 0.5) / (math.factorial(k) * math.factorial(k + 1)) for k in range(10)]
_SINC_SLOPE = [(-(math.pi**2)) ** k * 2 * k / math.factorial(2 * k + 1) for k in range(1, 12)]


def _j1_slope(m: Any, x: Any, y: Any) -> Any:
    return by_cases(m, abs(x) < 1, x, lambda t: polynomial(t * t, _J1_SLOPE), lambda t: m.j0(t) - m.j1(t) / t, 1)


def _sinc_slope(m: Any, x: Any, y: Any) -> Any:
    def series(t: Any) -> Any:
        return t * polynomial(t * t, _SINC_SLOPE)

    slope = by_cases(m, abs(x) < 0.5, x, series, lambda t: (m.cospi(t) - m.sinc(t)) / t, 0.5)
    return m.where(abs(x) == math.inf, 0, slope)


def _bessel(name: str, kind: str, y: Output) -> Function:
    doc = f"The Bessel function of the {kind} kind and order {name[1]}."
    called = {"torch": f"special.bessel_{name}", "mkl": name.upper(), "c": name}
    x, y = Input((-50, 50)) if kind == "first" else Input((0.01, 50), POSITIVE), y._replace(cancels=True)
    example = [1.0, 36.917175397041404]
    return special(name, doc, example, x, y, called, reduced_by="pi", large_integers=True, needs_every_digit=(0,))


j0 = _bessel("j0", "first", Output(lambda m, x, y: -m.j1(x), UNIT, symmetry="even"))
j1 = _bessel("j1", "first", Output(_j1_slope, UNIT, symmetry="odd"))
y0 = _bessel("y0", "second", Output(lambda m, x, y: -m.y1(x)))
y1 = _bessel("y1", "second", Output(lambda m, x, y: m.where(x == 0, math.inf, m.y0(x) - y / x)))
sinc = special(
    "sinc",
    "sin(pi x) / (pi x), which is 1 at 0.",
    [0.0, 0.5, 3.0],
    Input((-10, 10)),
    Output(_sinc_slope, UNIT, symmetry="even", cancels=True),
    {"torch": "sinc"},
)

FAMILY = family(__name__, "Bessel", 150, [j0, j1, y0, y1, sinc])
