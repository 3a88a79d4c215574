"""asin s = s + s**3 p(s**2) for |s| <= 1/2."""

from itertools import pairwise

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.constants import Entries
from nolibm._math.constants.pieces import on_unit_circle
from nolibm._math.constants.series import arc_error, biased_words, by_low_bits
from nolibm._math.constants.symmetric import fit_cubic_term, fit_in_half_turns, fit_odd
from nolibm._math.functions.arcsine.first_stage import Rotations, StageFits
from nolibm._math.functions.arcsine.kernels import ArcsineConstants, Fits

_CIRCLE_BITS = {FLOAT32: 41, FLOAT64: 65}  # half of that error in the radius is relative to t, and must fit the margin


def constants() -> Entries:
    quarter_turn = gmpy2.const_pi() / 2
    for fmt, terms in ((FLOAT32, 5), (FLOAT64, 12)):
        rounded, polynomial = fmt.round(quarter_turn), fit_odd(gmpy2.asin, 0.5, terms, fmt)
        shortfall = fmt.round(quarter_turn / rounded - 1)
        yield Fits.arcsine.entry(fmt, record := ArcsineConstants(polynomial, rounded, shortfall, _mirror(fmt)))
        scaled = fit_in_half_turns(gmpy2.asin, lambda v: v**3 / gmpy2.asin(v), 0.5, terms, fmt)
        yield Fits.half_turns.entry(fmt, ArcsineConstants(scaled, 0.5, 0.0, 0.0))
        if fmt is FLOAT32:
            yield Fits.loose.entry(fmt, record._replace(polynomial=fit_odd(gmpy2.asin, 0.5, terms - 1, fmt)))
    yield StageFits.rotations.entry(FLOAT32, _rotations(FLOAT32, 8, 1.39, 3.1, 3))
    yield StageFits.rotations.entry(FLOAT32, _rotations(FLOAT32, 16, 1.19, 7.06, 3), "avx512")
    yield StageFits.rotations.entry(FLOAT64, _rotations(FLOAT64, 16, 1.19, 7.06, 5))


def _rotations(fmt: Format, length: int, tilt: float, density: float, terms: int) -> Rotations:
    """Each row's point lies in the middle of its angles, but for the first."""
    tilt, density, first = fmt.round(tilt), fmt.round(density), -round(density)
    steps = ((first + k + 0.5) / density for k in range(length - 1))
    inner = (gmpy2.atan2(1, tilt) + gmpy2.asin(step / gmpy2.hypot(1, tilt)) for step in steps)
    spans = list(pairwise([0, *inner, gmpy2.const_pi() / 2]))
    points = [(1.0, 0.0), *(on_unit_circle(fmt, sum(span) / 2, _CIRCLE_BITS[fmt]) for span in spans[1:])]
    rows, rests = [], []
    for (cosine, sine), (low, high) in zip(points, spans, strict=True):
        if low and sine * gmpy2.cos(low) > gmpy2.exp2(gmpy2.get_exp(low * 0.995)):
            raise ArithmeticError("the product with the root would not be a whole number of the result's ulps")
        angle = gmpy2.atan2(sine, cosine)
        rests.append(gmpy2.sin(max(angle - low, high - angle)))
        rows.append((cosine, sine, *biased_words(fmt, angle, rests[-1] ** 3 / 6)))
    polynomial = fit_cubic_term(gmpy2.asin, max(rests), terms, fmt)
    return Rotations(tilt, density, by_low_bits(rows, first), polynomial, arc_error(fmt))


def _mirror(fmt: Format) -> float:
    """Returns the float whose bit pattern, less w's, is within 5.1% of 1 / (2 w) for every w from 0 to 1.

    With mantissa m, the product of w and that estimate runs from (1 + m) / 4 to (2 + m)**2 / 16. These lie equally far
    from 1/2 at m = sqrt(24) - 4.
    """
    return fmt.round((gmpy2.sqrt(24) - 3) * gmpy2.exp2(fmt.bias - 2))
