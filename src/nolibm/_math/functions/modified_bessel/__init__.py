"""The records of the modified Bessel functions of orders 0 and 1, with and without their exponential factors."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from nolibm._math.functions.record import POSITIVE, REALS, UNIT, Function, Input, Output, family
from nolibm._math.functions.special import by_cases, polynomial, special

_FAR = 24  # the closed form of a scaled function's derivative loses a factor 2x, and its series serves from here
_I1_SLOPE = [(k + 0.5) / (4**k * math.factorial(k) * math.factorial(k + 1)) for k in range(10)]


def _far_slope(m: Any, order: int, sign: int, t: Any) -> Any:
    """Differentiates Hankel's series, term by term: that of K where the sign is 1, and that of I where it is -1."""
    term, terms = math.sqrt(math.pi / 2 if sign > 0 else 1 / math.tau), []
    for k in range(24):
        terms.append(-(k + 0.5) * term)
        term *= sign * (4 * order**2 - (2 * k + 1) ** 2) / (8 * k + 8)
    return polynomial(1 / t, terms) * m.rsqrt(t) / t


def _scaled_slope(m: Any, order: int, sign: int, t: Any, near: Callable[[Any], Any]) -> Any:
    return by_cases(m, t < _FAR, t, near, partial(_far_slope, m, order, sign), _FAR)


def _i1_slope(m: Any, x: Any, y: Any = None) -> Any:
    """The closed form divides by 0 at 0, and its scaled functions keep it from overflowing early."""

    def closed_form(t: Any) -> Any:
        return m.i0(t) * (1 - m.i1e(t) / (t * m.i0e(t)))

    slope = by_cases(m, abs(x) < 1, x, lambda t: polynomial(t * t, _I1_SLOPE), closed_form, 1)
    return m.where(abs(x) == math.inf, math.inf, slope)


def _i0e_slope(m: Any, x: Any, y: Any) -> Any:
    """At the corner, the slope is taken as 0."""
    slope = _scaled_slope(m, 0, -1, abs(x), lambda t: m.i1e(t) - m.i0e(t))
    return m.where(x == 0, 0, m.where(x < 0, -slope, slope))


def _i1e_slope(m: Any, x: Any, y: Any) -> Any:
    return _scaled_slope(m, 1, -1, abs(x), lambda t: _i1_slope(m, t) * m.exp(-t) - m.i1e(t))


def _k0e_slope(m: Any, x: Any, y: Any) -> Any:
    return m.where(x == 0, -math.inf, _scaled_slope(m, 0, 1, x, lambda t: m.k0e(t) - m.k1e(t)))


def _k1e_slope(m: Any, x: Any, y: Any) -> Any:
    return m.where(x == 0, -math.inf, _scaled_slope(m, 1, 1, x, lambda t: m.k1e(t) * (1 - 1 / t) - m.k0e(t)))


def _first(name: str, y: Output, torch: str) -> Function:
    doc, scaled = f"The modified Bessel function of the first kind and order {name[1]}", name.endswith("e")
    doc, x = (f"{doc}, times exp(-|x|).", Input((-50, 50))) if scaled else (f"{doc}.", Input((-12, 12)))
    called = {"torch": torch, "jax": name, "mkl": "" if scaled else name.upper()}
    return special(name, doc, [1.0, 713.0], x, y, called, large_integers=scaled, outgrows_integers=not scaled)


def _second(name: str, slope: Callable[..., Any]) -> Function:
    scaled = name.endswith("e")
    doc = f"The modified Bessel function of the second kind and order {name[1]}{', times exp(x)' if scaled else ''}."
    torch = f"special.{'scaled_' if scaled else ''}modified_bessel_{name[:2]}"
    x, y = Input((0.01, 50 if scaled else 12), POSITIVE), Output(slope, POSITIVE, monotonic=POSITIVE)
    return special(name, doc, [1.0, 700.0], x, y, {"torch": torch}, large_integers=scaled)


FAMILY = family(
    __name__,
    "Modified Bessel",
    152,
    [
        _first("i0", Output(lambda m, x, y: m.i1(x), (1.0, math.inf), symmetry="even"), "i0"),
        _first("i1", Output(_i1_slope, monotonic=REALS, symmetry="odd"), "special.i1"),
        _first("i0e", Output(_i0e_slope, (0.0, 1.0), symmetry="even"), "special.i0e"),
        _first("i1e", Output(_i1e_slope, UNIT, symmetry="odd"), "special.i1e"),
        _second("k0", lambda m, x, y: -m.k1(x)),
        _second("k1", lambda m, x, y: -m.k0(x) - y / abs(x)),
        _second("k0e", _k0e_slope),
        _second("k1e", _k1e_slope),
    ],
)
