"""Fitting even functions, as polynomials in the square of their argument."""

import gmpy2

from nolibm._core.formats import Format
from nolibm._math.constants.minimax import Curve, Real, fit_polynomial


def fit_in_square(target: Curve, weight: Curve, reach: Real, terms: int, fmt: Format) -> tuple[float, ...]:
    """Returns the p that nearly minimises the largest `|weight(r) * (p(r**2) - target(r))|` for r up to `reach`."""
    fit = fit_polynomial(lambda z: target(gmpy2.sqrt(z)), lambda z: weight(gmpy2.sqrt(z)), (0, reach**2), terms, fmt)
    return fit.coefficients


def fit_odd(function: Curve, reach: Real, terms: int, fmt: Format) -> tuple[float, ...]:
    """function(r) = r + r**3 p(r**2), with the least relative error."""
    return fit_in_square(lambda r: (function(r) - r) / r**3, lambda r: r**3 / function(r), reach, terms, fmt)


def fit_in_half_turns(angle: Curve, weight: Curve, reach: Real, terms: int, fmt: Format) -> tuple[float, ...]:
    """angle(r) / pi = r p(r**2). p starts with the rounded 1 / pi, and its further terms make up for that rounding."""
    lead = fmt.round(1 / gmpy2.const_pi())
    return lead, *fit_in_square(lambda r: (angle(r) / gmpy2.const_pi() - lead * r) / r**3, weight, reach, terms, fmt)


def fit_cubic_term(function: Curve, reach: Real, terms: int, fmt: Format) -> tuple[float, ...]:
    """function(r) = r + r**3 p(r**2), with the least error in p itself. The reach gets a little room for roundings."""
    return fit_in_square(lambda r: (function(r) - r) / r**3, lambda r: 1, reach * 1.002, terms, fmt)
