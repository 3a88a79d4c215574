"""sin(pi r) = r (linear + cubic r**2 + p(r**2)) for |r| <= 1/2, and r cot(pi r) for |r| <= 1/4."""

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.constants import Entries
from nolibm._math.constants.minimax import Real
from nolibm._math.constants.pieces import expansion
from nolibm._math.constants.symmetric import fit_in_square
from nolibm._math.functions.half_turns.kernels import Fits, HalfTurnConstants
from nolibm._math.functions.half_turns.tangent import Cotangent, TanpiFits


def constants() -> Entries:
    for fmt, terms, cotangent in ((FLOAT32, 4, 4), (FLOAT64, 8, 9)):
        yield Fits.loose.entry(fmt, _no_leads(fmt, terms))
        yield Fits.fused.entry(fmt, _full_leads(fmt, terms))
        yield Fits.unfused.entry(fmt, _short_leads(fmt, terms))
        yield TanpiFits.cotangent.entry(fmt, _cotangent(fmt, cotangent))


def _cotangent(fmt: Format, terms: int) -> Cotangent:
    pi = gmpy2.const_pi()

    def d(r: Real) -> Real:
        return r * gmpy2.cot(pi * r)

    polynomial = fit_in_square(lambda r: (d(r) - 1 / pi) / r**2, lambda r: r**2 / d(r), 0.25, terms, fmt)
    return Cotangent(polynomial, expansion(1 / pi, fmt, 2), expansion(pi, fmt, 2))


def _slope(r: Real) -> Real:
    return gmpy2.sin(gmpy2.const_pi() * r) / r


def _upper_terms(fmt: Format, terms: int, constant: Real, cubic: float = 0.0) -> tuple[float, ...]:
    """sin(pi r) = r (constant + cubic r**2 + r**2 q(r**2))."""
    return fit_in_square(lambda r: (_slope(r) - constant) / r**2 - cubic, lambda r: r**2 / _slope(r), 0.5, terms, fmt)


def _no_leads(fmt: Format, terms: int) -> HalfTurnConstants:
    pi = fmt.round(gmpy2.const_pi())
    return HalfTurnConstants((pi, *_upper_terms(fmt, terms, pi)))


def _full_leads(fmt: Format, terms: int) -> HalfTurnConstants:
    """The leads take all that a float holds, and p has no term in r**2."""
    linear, rest = expansion(gmpy2.const_pi(), fmt, 2)
    cubic, *upper = _upper_terms(fmt, terms, gmpy2.const_pi())
    return HalfTurnConstants((rest, 0.0, *upper), linear, cubic)


def _short_leads(fmt: Format, terms: int) -> HalfTurnConstants:
    """Returns leads of 8 and 3 bits, whose products with a short r are exact."""
    pi = gmpy2.const_pi()
    linear, cubic = float(gmpy2.mpfr(pi, 8)), float(gmpy2.mpfr(-(pi**3) / 6, 3))
    upper = _upper_terms(fmt, terms, pi, cubic)
    return HalfTurnConstants((fmt.round(pi - linear), *upper), linear, cubic)
