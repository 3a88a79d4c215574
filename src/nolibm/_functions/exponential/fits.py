"""Polynomials for 2**r and e**r - 1 on half a step to each side, tables for correct rounding, and ladders."""

import math

import gmpy2

from nolibm._blocks.exponential.fits import excess, half_step, in_ulps
from nolibm._blocks.polynomial import Polynomial
from nolibm._blocks.ziv import ShortSeries
from nolibm._constants import Entries
from nolibm._constants.ladders import ladder, relative, stated
from nolibm._constants.minimax import Curve, Real, fit_polynomial
from nolibm._constants.pieces import cut_at, expansion, scaled
from nolibm._constants.series import U, short_series, taylor_words
from nolibm._formats import BFLOAT16, FLOAT32, FLOAT64, FORMATS, Format
from nolibm._functions.exponential.kernels import Fits
from nolibm._functions.exponential.rounded import FastExp, RoundedFits, SlowExp
from nolibm._functions.exponential.tolerant import Doublings, Overflow, TolerantFits
from nolibm._functions.ladders import Rungs

_POWERS = {"e": gmpy2.exp, "2": gmpy2.exp2, "10": gmpy2.exp10}


def constants() -> Entries:
    for fmt, terms in ((FLOAT32, 6), (FLOAT64, 11)):
        yield Fits.binary.entry(fmt, _binary(fmt, terms))
        yield Fits.binary_loose.entry(fmt, _binary(fmt, terms - 1))
        yield Fits.binary_past_half.entry(fmt, _binary(fmt, terms, lead=0.5))
        yield Fits.less_one.entry(fmt, _less_one(fmt, terms - 1))
        yield Fits.less_one_loose.entry(fmt, _less_one(fmt, terms - 2))
        yield from _tolerant(fmt)
    yield Fits.binary_loose.entry(BFLOAT16, _binary(FLOAT32, 4))
    yield from _rounded()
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


def _rounded() -> Entries:
    ln2 = gmpy2.log(2)
    yield RoundedFits.short.entry(FLOAT64, ShortSeries(*short_series(gmpy2.exp2, (-0.5, 0.5), 9)))
    yield RoundedFits.fast.entry(FLOAT64, _fast_exp(index_bits=8, terms=4, fused=True))
    yield RoundedFits.fast.entry(FLOAT64, _fast_exp(index_bits=5, terms=6, fused=False), fused=False)
    natural = taylor_words(lambda n: 1 / gmpy2.factorial(n + 1), 0.501 * ln2)
    binary = taylor_words(lambda n: ln2 ** (n + 1) / gmpy2.factorial(n + 1), 0.5)
    yield RoundedFits.slow.entry(FLOAT64, SlowExp(natural, _ceiling(FLOAT64.emin * ln2)), "e")
    yield RoundedFits.slow.entry(FLOAT64, SlowExp(binary, float(FLOAT64.emin)), "2")


def _ceiling(negative: Real) -> float:
    nearest = FLOAT64.round(negative)
    return nearest if nearest >= negative else FLOAT64.decode(FLOAT64.encode(nearest) - 1)


def _fast_exp(index_bits: int, terms: int, *, fused: bool) -> FastExp:
    """2**(j / N) = T e**d with T a float, and e**r = 1 + r + r**2 p(r)."""
    step = scaled(gmpy2.log(2), -index_bits)
    reach = step / 2 * 1.0001
    powers = [FLOAT64.round(gmpy2.exp(j * step)) for j in range(1 << index_bits)]
    fit = fit_polynomial(lambda r: (gmpy2.expm1(r) - r) / r**2, lambda r: r**2, (-reach, reach), terms, FLOAT64)
    whole_bits = 11 + index_bits
    pieces = cut_at(step, FLOAT64, [-index_bits - FLOAT64.precision + (0 if fused else whole_bits)])
    # Ten roundings of the quadratic term, and six of the reduced argument's low word; T is under 2.
    error = 2 * (1.01 * fit.error + U * (10 * reach**2 / 2 + 6 * (scaled(pieces[1], whole_bits) + 2 * U)))
    columns = tuple(powers), tuple(FLOAT64.round(j * step - gmpy2.log(power)) for j, power in enumerate(powers))
    log_two = expansion(gmpy2.log(2), FLOAT64, 2)
    return FastExp(columns, FLOAT64.round(1 / step), pieces, log_two, fit.coefficients, float(error))


def _tolerant(fmt: Format) -> Entries:
    interval = -0.501, 0.501  # n comes from a rounded product, so r may lie a little past half a step
    yield TolerantFits.power.entry(fmt, Rungs(ladder(fmt, *relative(gmpy2.exp2), interval, first=2)))
    yield TolerantFits.less_one.entry(fmt, Rungs(ladder(fmt, *relative(lambda r: (gmpy2.exp2(r) - 1) / r), interval)))
    for base, power in _POWERS.items():
        doublings = gmpy2.log2(power(1))
        nearest, step = fmt.round(doublings), 1 / doublings
        pieces = cut_at(doublings, fmt, [gmpy2.get_exp(doublings) - fmt.precision])
        short = gmpy2.get_exp(step) - (fmt.precision - (fmt.bias + fmt.precision).bit_length())
        drift = stated(abs(nearest / doublings - 1))
        yield TolerantFits.doublings.entry(fmt, Doublings(nearest, drift, pieces, cut_at(step, fmt, [short])), base)


def _overflow(function: Curve, fmt: Format) -> Overflow:
    low, high = 0, fmt.encode(min(1024.0, fmt.largest))
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if math.isfinite(fmt.round(function(fmt.decode(middle)))) else (low, middle)
    return Overflow(fmt.decode(low))
