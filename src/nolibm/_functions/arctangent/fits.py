"""atan t = t + t**3 p(t**2) for |t| <= 1/3 or 1, and the two angles that are added to it."""

import gmpy2

from nolibm._blocks.circle import lifted_half_turn
from nolibm._constants import Entries
from nolibm._constants.pieces import cut_at, expansion
from nolibm._constants.symmetric import fit_odd
from nolibm._formats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, Format
from nolibm._functions.arctangent.kernels import ArctangentConstants, Fits, PreciseSeries


def constants() -> Entries:
    quarter_turn, tilt = gmpy2.const_pi() / 2, gmpy2.atan(0.5)
    for fmt, terms in ((FLOAT32, 4), (FLOAT64, 10)):
        # The high words are multiples of pi's ulp, so that their sums below 4 are exact.
        angles = (cut_at(angle, fmt, [1 - fmt.mantissa_bits]) for angle in (quarter_turn, tilt))
        yield Fits.careful.entry(fmt, ArctangentConstants(_series(fmt, terms), *angles))
        unit = lifted_half_turn(fmt)
        lifted = cut_at(tilt / gmpy2.const_pi() * unit, fmt, [fmt.precision])  # a multiple of the ulp below 1, lifted
        yield Fits.half_turns.entry(fmt, ArctangentConstants(_series(fmt, terms), (unit / 2, 0.0), lifted))
    angles = (expansion(angle, FLOAT64, 1) for angle in (quarter_turn, tilt))
    yield Fits.tilted.entry(FLOAT64, ArctangentConstants(_series(FLOAT64, 10), *angles))
    for fmt, terms in ((FLOAT32, 8), (FLOAT16, 8), (BFLOAT16, 5)):
        polynomial = fit_odd(gmpy2.atan, 1, terms, FLOAT32)
        yield Fits.whole_octant.entry(fmt, ArctangentConstants(polynomial, expansion(quarter_turn, FLOAT32, 1)))
    # A series good to 2**-45, with each coefficient as a float32 double-word.
    precise = tuple(expansion(gmpy2.mpfr(term), FLOAT32, 2) for term in _series(FLOAT64, 8))
    yield Fits.precise.entry(FLOAT32, PreciseSeries(precise))


def _series(fmt: Format, terms: int) -> tuple[float, ...]:
    return fit_odd(gmpy2.atan, gmpy2.mpfr(1) / 3, terms, fmt)
