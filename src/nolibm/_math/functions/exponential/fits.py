"""Polynomials for 2**r and e**r - 1 on half a step to each side, and ladders."""

import math
from bisect import bisect_left

import gmpy2
import numpy as np

from nolibm._core.formats import BFLOAT16, FLOAT32, FLOAT64, FORMATS, Format
from nolibm._math.blocks.exponential.fits import excess, half_step, in_ulps
from nolibm._math.blocks.polynomial import Polynomial
from nolibm._math.blocks.ziv import ShortSeries
from nolibm._math.constants import Entries
from nolibm._math.constants.ladders import ladder, relative, stated
from nolibm._math.constants.minimax import Curve, Real, fit_polynomial
from nolibm._math.constants.pieces import cut_at, scaled
from nolibm._math.constants.series import short_series
from nolibm._math.functions.exponential.first_stages import Powers, StageFits
from nolibm._math.functions.exponential.fused import Eighths
from nolibm._math.functions.exponential.kernels import Fits
from nolibm._math.functions.exponential.rounded import RoundedFits
from nolibm._math.functions.exponential.tolerant import Doublings, Overflow, TolerantFits

_POWERS = {"e": gmpy2.exp, "2": gmpy2.exp2, "10": gmpy2.exp10}
# The terms of each first stage's polynomial, and its roundings in units of 2**-precision of the bend. In float32 that
# is the least which the sweeps allow, and in float64 an estimate that the proofs scale.
_STAGES = {
    (FLOAT32, "e", 16): (3, 7),
    (FLOAT32, "e", 8): (3, 6),
    (FLOAT32, "2", 16): (3, 3),
    (FLOAT32, "2", 8): (3, 4),
    (FLOAT64, "e", 16): (6, 4),
    (FLOAT64, "2", 16): (6, 4),
}
_STAGES_LESS_ONE = {(FLOAT32, 8): (3, 12), (FLOAT64, 16): (6, 8), (FLOAT64, 8): (7, 8)}  # in units of r**3 / 6


def constants() -> Entries:
    for fmt, terms in ((FLOAT32, 6), (FLOAT64, 11)):
        yield Fits.binary_loose.entry(fmt, _binary(fmt, terms - 1))
        yield Fits.binary_past_half.entry(fmt, _binary(fmt, terms, lead=0.5))
        yield Fits.less_one.entry(fmt, _less_one(fmt, terms - 1))
        yield Fits.less_one_loose.entry(fmt, _less_one(fmt, terms - 2))
        yield from _tolerant(fmt)
    yield Fits.binary.entry(FLOAT32, _binary(FLOAT32, 6))
    yield Fits.binary_loose.entry(BFLOAT16, _binary(FLOAT32, 4))
    yield from _eighths()
    for (fmt, base, length), shape in _STAGES.items():
        yield StageFits.powers.entry(fmt, _stage_powers(fmt, base, length, *shape), f"{base} {length}")
    for (fmt, length), shape in _STAGES_LESS_ONE.items():
        yield StageFits.less_one.entry(fmt, _stage_less_one(fmt, length, *shape), str(length))
    yield RoundedFits.short.entry(FLOAT64, ShortSeries(*short_series(gmpy2.exp2, (-0.5, 0.5), 9)))
    for fmt in FORMATS.values():
        yield from (TolerantFits.overflow.entry(fmt, _overflow(power, fmt), base) for base, power in _POWERS.items())
        yield TolerantFits.overflow_less_one.entry(fmt, _overflow(gmpy2.expm1, fmt))


def _binary(fmt: Format, terms: int, lead: float = 0.0) -> Polynomial:
    """2**r = 1 + lead * r + r p(r)."""
    fit = fit_polynomial(lambda r: (gmpy2.exp2(r) - 1) / r - lead, in_ulps, (-0.5, 0.5), terms, fmt)
    return Polynomial(fit.coefficients)


def _less_one(fmt: Format, terms: int) -> Polynomial:
    """The result is smallest, and an error worth most, for r < 0 and n = 1."""

    def weight(r: Real) -> Real:
        return r**2 * (abs(r) + 0.125) * (1 if r < 0 else 0.5)

    return Polynomial(fit_polynomial(excess(3), weight, (-half_step(), half_step()), terms, fmt).coefficients)


def _eighths() -> Entries:
    reach = half_step() / 8 + 2.0**-14
    scale, table = nearly_exact_eighths(FLOAT64)
    for base, power in _POWERS.items():
        yield Fits.eighths.entry(FLOAT64, Eighths(table, _scaled_down(power, scale, reach)), base)
    scale, table = nearly_exact_eighths(FLOAT32)
    for base in ("e", "10"):
        log = gmpy2.log(_POWERS[base](1))
        yield Fits.eighths.entry(FLOAT32, Eighths(table, scaled_power(FLOAT32, log, 1 / gmpy2.mpfr(scale), 4)), base)
    for tier, terms in (("loose", 6), ("strict", 7)):
        fit = fit_polynomial(excess(2), lambda r: r, (-reach, reach), terms, FLOAT64)
        yield Fits.less_one_eighths.entry(FLOAT64, Polynomial(fit.coefficients), tier)


def _scaled_down(power: Curve, scale: float, reach: Real) -> tuple[float, ...]:
    """Fits power(r) / scale - 1. It has no error at 0, so that a result beside overflow stays on its side."""
    edge = reach / gmpy2.log(power(1))
    fit = fit_polynomial(lambda r: (power(r) - 1) / r / scale, lambda r: r, (-edge, edge), 7, FLOAT64)
    return FLOAT64.round(1 / gmpy2.mpfr(scale) - 1), *fit.coefficients


def scaled_power(fmt: Format, log: Real, factor: Real, terms: int) -> tuple[float, ...]:
    """Fits factor e**(r log) - 1, on half an eighth to each side."""
    edge = (half_step() / 8 + 2.0**-16) / log
    fit = fit_polynomial(lambda r: factor * gmpy2.exp(r * log) - 1, lambda r: 1, (-edge, edge), terms, fmt)
    return fit.coefficients


def nearly_exact_eighths(fmt: Format) -> tuple[float, tuple[int, ...]]:
    """Returns the least float c from 1 up at which each c 2**(j / 8) is near a float, and the patterns of those.

    Near means within 1/16 ulp in float64. In float32 it is 1/8, which keeps c small.
    """
    powers, nearness = [gmpy2.exp2(gmpy2.mpfr(j) / 8) for j in range(8)], 60 if fmt is FLOAT64 else 61
    steps = np.arange(1 << 22, dtype=np.uint64)
    for power in powers:  # in units of 2**-64 ulp, so that whole ulps drop out
        start, stride = (np.uint64(int(scaled(gmpy2.frac(scaled(power, k)), 64))) for k in (fmt.mantissa_bits, 0))
        steps = steps[steps * stride + start + np.uint64(1 << nearness) < 2 << nearness]
    scale = 1 + int(steps[0]) * 2.0**-fmt.mantissa_bits
    patterns = (fmt.encode(fmt.round(scale * power)) - fmt.encode(1 + j / 8) for j, power in enumerate(powers))
    return scale, tuple(map(fmt.unsigned.encode, patterns))


def _stage_powers(fmt: Format, base: str, length: int, terms: int, roundings: int) -> Powers:
    log, reach = gmpy2.log(_POWERS[base](1)), half_step() / length + 2.0**-16

    def row(j: int) -> tuple[float, ...]:
        true = gmpy2.exp2(gmpy2.mpfr(j) / length)
        power, slope = cut_at(true, fmt, [-fmt.mantissa_bits])[0], fmt.round(true * log)
        return power, fmt.round(gmpy2.log(true / power)), slope, fmt.round((true * log - slope) / power)

    powers, offsets, slopes, slope_offsets = zip(*map(row, range(length)), strict=True)
    edge = reach / log
    fit = fit_polynomial(lambda r: excess(2)(r * log) * log**2, lambda r: 2 / log**2, (-edge, edge), terms, fmt)
    error = fit.error + roundings * 2.0**-fmt.precision
    tangents = (slopes, slope_offsets) if base == "2" else ((), ())
    return Powers(powers, offsets, *tangents, fit.coefficients, error, float(reach))


def _stage_less_one(fmt: Format, length: int, terms: int, roundings: int) -> Powers:
    table = _stage_powers(fmt, "e", length, terms, roundings)
    fit = fit_polynomial(lambda r: 2 * excess(3)(r), lambda r: 3, (-table.reach, table.reach), terms, fmt)
    return table._replace(polynomial=fit.coefficients, error=fit.error + roundings * 2.0**-fmt.precision)


def _tolerant(fmt: Format) -> Entries:
    interval = -0.501, 0.501  # n comes from a rounded product, so r may lie a little past half a step
    yield TolerantFits.power.entry(fmt, ladder(fmt, *relative(gmpy2.exp2), interval, first=2))
    yield TolerantFits.less_one.entry(fmt, ladder(fmt, *relative(lambda r: (gmpy2.exp2(r) - 1) / r), interval))
    for base, power in _POWERS.items():
        doublings = gmpy2.log2(power(1))
        nearest, step = fmt.round(doublings), 1 / doublings
        pieces = cut_at(doublings, fmt, [gmpy2.get_exp(doublings) - fmt.precision])
        short = gmpy2.get_exp(step) - (fmt.precision - (fmt.bias + fmt.precision).bit_length())
        drift = stated(abs(nearest / doublings - 1))
        yield TolerantFits.doublings.entry(fmt, Doublings(nearest, drift, pieces, cut_at(step, fmt, [short])), base)


def _overflow(function: Curve, fmt: Format) -> Overflow:
    patterns = range(fmt.encode(min(1024.0, fmt.largest)))
    first = bisect_left(patterns, True, key=lambda bits: not math.isfinite(fmt.round(function(fmt.decode(bits)))))
    return Overflow(fmt.decode(first - 1))
