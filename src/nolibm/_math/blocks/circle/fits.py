"""Pieces of pi and of 1 / (2 pi)."""

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.blocks.circle import CodyWaite, Fits, InversePi, PayneHanek, Wide, lifted_half_turn
from nolibm._math.constants import Entries
from nolibm._math.constants.minimax import Real
from nolibm._math.constants.pieces import closest_approach, cut_at, exactly, expansion, scaled

_PRECISION = 1600  # the largest float64 needs 1 / (2 pi) to about 1,200 bits


def constants() -> Entries:
    with gmpy2.context(precision=_PRECISION):
        turn = 2 * gmpy2.const_pi()
        binary_turn = turn / gmpy2.const_log2()
        for fmt, fused, quarter_bits, half_bits in (
            (FLOAT32, True, 13, 16),
            (FLOAT32, False, 12, 9),
            (FLOAT64, True, 20, 40),
            (FLOAT64, False, 20, 21),
        ):
            for unit, whole in (("", turn), ("2", binary_turn)):
                quarter = _cody_waite(fmt, whole, 4, quarter_bits, compensated=2 if fmt is FLOAT32 else 1, fused=fused)
                yield Fits.quarter.entry(fmt, quarter, unit, fused=fused)
            yield Fits.half.entry(fmt, _cody_waite(fmt, turn, 2, half_bits, compensated=0, fused=fused), fused=fused)
        yield Fits.far_quarter.entry(FLOAT32, _far(4))
        yield Fits.far_half.entry(FLOAT32, _far(2))
        for fmt in (FLOAT32, FLOAT64):
            yield Fits.inverse_pi.entry(fmt, InversePi(expansion(lifted_half_turn(fmt) / gmpy2.const_pi(), fmt, 2)))
        for fmt, row_bits in ((FLOAT32, 3), (FLOAT64, 5)):
            yield Fits.huge.entry(fmt, _payne_hanek(fmt, turn, row_bits))
            yield Fits.huge.entry(fmt, _payne_hanek(fmt, binary_turn, row_bits), "2")
            yield Fits.words.entry(fmt, _payne_hanek(fmt, turn, row_bits, pieces=6))
        yield Fits.wide.entry(FLOAT32, _wide(exact=2, limit_bits=22))
        yield Fits.wider.entry(FLOAT32, _wide(exact=3, limit_bits=12))


def _cody_waite(fmt: Format, turn: Real, steps: int, limit_bits: int, *, compensated: int, fused: bool) -> CodyWaite:
    """Returns pieces of turn / steps for |x| <= 2**limit_bits, where n has at most limit_bits bits."""
    step = turn / steps
    width = fmt.precision - limit_bits  # so that n times a piece is exact
    top = gmpy2.get_exp(step)
    last_exact = top - fmt.precision  # down to here, x - n * pieces fits one float
    places = [last_exact] if fused else [*range(top - width, last_exact, -width), last_exact]
    exact = len(places)
    loose_width = fmt.precision if fused else width
    for piece_width in [width] * compensated or [loose_width]:
        places.append(places[-1] - piece_width)
    pieces = cut_at(step, fmt, places)
    # n times the last piece is rounded, so it must stay well below the closest that any x comes to n steps.
    for exponent in range(limit_bits):
        if 2.0 ** (exponent + 1) / step * pieces[-1] > closest_approach(turn / 4, fmt, exponent) / 2:
            raise ArithmeticError(f"{fmt} needs more pieces of a turn / {steps} from 2**{exponent}")
    return CodyWaite(2.0**limit_bits, fmt.round(1 / step), pieces[:exact], pieces[exact:])


def _far(steps: int) -> CodyWaite:
    """Three full pieces leave r good to 2**-52 up to 2**20. No float32 there is within 2**-29 of a step."""
    step = 2 * gmpy2.const_pi() / steps
    top = gmpy2.get_exp(step) - FLOAT32.precision
    first, *rest = cut_at(step, FLOAT32, [top, top - FLOAT32.precision])
    return CodyWaite(2.0**20, FLOAT32.round(1 / step), (first,), tuple(rest))


def _turns_per_ulp(fmt: Format, turn: Real, exponent: int) -> Real:
    """Returns the turns in one ulp of 2**exponent.

    Whole turns are dropped, since every float from there up has whole ulps.
    """
    return gmpy2.frac(scaled(1 / turn, exponent - fmt.mantissa_bits))


def _row_exponents(fmt: Format, row_bits: int) -> range:
    """Returns the first exponent of each row. Biased, these are the upper half of the exponent field."""
    return range(1, fmt.emax + 1, 1 << row_bits)


def _payne_hanek(fmt: Format, turn: Real, row_bits: int, pieces: int = 4) -> PayneHanek:
    """Builds rows of pieces, to multiply an x whose exponent has been brought into the first row.

    The second and third borrow a unit from the piece before, so that neither is less than that unit.
    """
    rows = []
    for exponent in _row_exponents(fmt, row_bits):
        rest, row = scaled(_turns_per_ulp(fmt, turn, exponent), fmt.mantissa_bits - 1), []
        for place in (-2, -2 - fmt.mantissa_bits):
            row.append(exactly(scaled(gmpy2.floor(scaled(rest, -place)) - 1, place), fmt))
            rest -= row[-1]
        rows.append([*row, *expansion(rest, fmt, pieces - 2)])
    return PayneHanek(row_bits, tuple(zip(*rows, strict=True)), expansion(turn, fmt, 2))


def _wide(exact: int, limit_bits: int) -> Wide:
    """Returns float64 pieces for a float32 x. Pieces of 29 bits give exact products."""
    row_bits, width = 5, FLOAT64.precision - FLOAT32.precision
    rows = []
    for exponent in _row_exponents(FLOAT32, row_bits):
        turns, row = _turns_per_ulp(FLOAT32, 2 * gmpy2.const_pi(), exponent), []
        rest = turns - gmpy2.rint(turns)
        for _ in range(exact):
            row.append(gmpy2.mpfr(rest, width))
            rest -= row[-1]
        rows.append([FLOAT64.round(scaled(piece, FLOAT32.mantissa_bits - exponent)) for piece in (*row, rest)])
    inverse = 1 / (2 * gmpy2.const_pi())
    pieces = cut_at(inverse, FLOAT64, [gmpy2.get_exp(inverse) - width])
    limit = 2.0**limit_bits  # the pieces are off by 2**-84 x, and no remainder is under 2**-32
    return Wide(limit, FLOAT64.round(inverse), pieces, row_bits, tuple(zip(*rows, strict=True)))
