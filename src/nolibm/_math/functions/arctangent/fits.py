"""atan t = t + t**3 p(t**2) for |t| <= 1/3 or 1, and the two angles that are added to it."""

from itertools import pairwise

import gmpy2

from nolibm._core.formats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, Format
from nolibm._math.blocks.circle import lifted_half_turn
from nolibm._math.constants import Entries
from nolibm._math.constants.minimax import Real
from nolibm._math.constants.pieces import cut_at, expansion
from nolibm._math.constants.piecewise import accurate_point, row_ends
from nolibm._math.constants.series import arc_error, biased_words, by_low_bits
from nolibm._math.constants.symmetric import fit_cubic_term, fit_in_half_turns, fit_in_square, fit_odd
from nolibm._math.functions.arctangent import by_rows
from nolibm._math.functions.arctangent.first_stage import Directions, StageFits
from nolibm._math.functions.arctangent.kernels import ArctangentConstants, Fits, PreciseSeries


def constants() -> Entries:
    quarter_turn, tilt = gmpy2.const_pi() / 2, gmpy2.atan(0.5)
    for fmt, terms in ((FLOAT32, 4), (FLOAT64, 10)):
        # The high words are multiples of pi's ulp, so that their sums below 4 are exact.
        angles = (cut_at(angle, fmt, [1 - fmt.mantissa_bits]) for angle in (quarter_turn, tilt))
        yield Fits.careful.entry(fmt, ArctangentConstants(_series(fmt, terms), *angles))
        unit = lifted_half_turn(fmt)
        lifted = cut_at(tilt / gmpy2.const_pi() * unit, fmt, [fmt.precision])  # a multiple of the ulp below 1, lifted
        yield Fits.half_turns.entry(fmt, ArctangentConstants(_series(fmt, terms), (unit / 2, 0.0), lifted))
        series = fit_in_half_turns(gmpy2.atan, lambda t: t**3 / gmpy2.atan(t), gmpy2.mpfr(1) / 3, terms, fmt)
        record = ArctangentConstants(series, (0.5,), (fmt.round(tilt / gmpy2.const_pi()),))
        yield Fits.half_turns_loose.entry(fmt, record)
    for fmt, loose, strict in ((FLOAT32, 2, 3), (FLOAT64, 6, 6)):
        yield Fits.tilts.entry(fmt, _tilts(fmt, loose), "loose")
        yield Fits.tilts.entry(fmt, _tilts(fmt, strict), "strict")
        yield Fits.tilts.entry(fmt, _tilts(fmt, strict, in_half_turns=True), "half turns")
    yield StageFits.directions.entry(FLOAT32, _directions(FLOAT32, 16, 0, 4))
    yield StageFits.directions.entry(FLOAT32, _directions(FLOAT32, 16, 1, 3), "avx512")
    yield StageFits.directions.entry(FLOAT64, _directions(FLOAT64, 256, 4, 4))
    yield StageFits.directions.entry(FLOAT64, _directions(FLOAT64, 16, 1, 6), "avx512")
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


def _tilts(fmt: Format, terms: int, *, in_half_turns: bool = False) -> by_rows.Tilts:
    """Each angle is in the middle of its row, but for the two that are moved to keep t small where the result is."""
    inner = [gmpy2.atan((gmpy2.mpfr(end) - by_rows.START) / by_rows.STRETCH) for end in row_ends(2.0, 1, 7)[1:]]
    rows = list(pairwise([*inner, gmpy2.const_pi() / 2]))
    wanted = [0.192, 0.413, *((low + high) / 2 for low, high in rows[2:])]
    unit = gmpy2.const_pi() if in_half_turns else 1
    there_and_back = (lambda s: gmpy2.atan(s) / unit), (lambda angle: gmpy2.tan(angle * unit))
    points = [accurate_point(fmt, *there_and_back, gmpy2.tan(angle)) for angle in wanted]
    slopes, angles = zip((0.0, 0.0), *points, strict=True)
    reach = gmpy2.tan(max(abs(end - angle) for row, angle in zip(rows, wanted, strict=True) for end in row)) * 1.001
    first = gmpy2.tan(inner[0])

    def weight(t: Real) -> Real:
        """Only in the first row is t the whole result. Beyond, the weight falls as far as the others allow."""
        return t**2 if t < first else t**2 * (first / t) ** 8

    if in_half_turns:
        return by_rows.Tilts(slopes, angles, fit_in_half_turns(gmpy2.atan, weight, reach, terms, fmt))
    higher = fit_in_square(lambda t: (gmpy2.atan(t) - t) / t**3, weight, reach, terms, fmt)
    return by_rows.Tilts(slopes, angles, (1.0, *higher))


def _directions(fmt: Format, reach: int, split_bits: int, terms: int) -> Directions:
    """Each row's slope lies in the middle of its angles, but for the two on the axes."""
    inner = row_ends(1 / reach, split_bits, 2 * (reach.bit_length() - 1) << split_bits)[1:-1]
    spans = list(pairwise([0, *map(gmpy2.atan, inner), gmpy2.const_pi() / 2]))
    slopes = [0.0, *(fmt.round(gmpy2.tan(sum(span) / 2)) for span in spans[1:-1]), 2.0 ** (2 * fmt.precision + 12)]
    angles = [gmpy2.atan(slope) for slope in slopes]
    rests = [gmpy2.tan(max(angle - low, high - angle)) for angle, (low, high) in zip(angles, spans, strict=True)]
    rows = [(slope, *biased_words(fmt, angle, t**3 / 3)) for slope, angle, t in zip(slopes, angles, rests, strict=True)]
    columns = by_low_bits(rows, fmt.encode(1 / reach) >> (fmt.mantissa_bits - split_bits))
    return Directions(
        float(reach), split_bits, columns, fit_cubic_term(gmpy2.atan, max(rests), terms, fmt), arc_error(fmt)
    )
