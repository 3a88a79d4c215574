"""Tables and polynomials for the fast paths, each with its error, and series for the slow ones."""

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.blocks.precise.pieces import Pieces
from nolibm._math.blocks.precise.tables import Arcs, Columns, FastExp, FastSine, Fits, Numbers, Taylor
from nolibm._math.constants import Entries, Stored
from nolibm._math.constants.interpolation import in_pieces
from nolibm._math.constants.ladders import in_square
from nolibm._math.constants.minimax import Curve, Fit, Real, fit_polynomial
from nolibm._math.constants.pieces import cut_at, expansion, scaled
from nolibm._math.constants.series import U, taylor_words


def constants() -> Entries:
    pi, ln2, ln10 = gmpy2.const_pi(), gmpy2.log(2), gmpy2.log(10)
    named = pi, 1 / pi, ln2, 1 / ln2, ln10, 1 / ln10, gmpy2.sqrt(0.5), gmpy2.sqrt(pi) / 2, gmpy2.mpfr(1) / 3
    yield Fits.numbers.entry(FLOAT64, Numbers(*(expansion(value, FLOAT64, 4) for value in named)))
    # An op set without FMA mostly lacks lookup too, and then a table costs one selection for each entry.
    yield Fits.fast_exp.entry(FLOAT64, _fast_exp(FLOAT64, index_bits=8, terms=4, fused=True))
    yield Fits.fast_exp.entry(FLOAT64, _fast_exp(FLOAT64, index_bits=5, terms=6, fused=False), fused=False)
    for fused, grid_bits, terms in ((True, 7, 3), (False, 4, 4)):
        yield Fits.fast_sine.entry(FLOAT64, _fast_sine(grid_bits, terms), fused=fused)
    for fused, grid_bits, terms in ((True, 7, 3), (False, 5, 5)):
        yield Fits.arcsine.entry(FLOAT64, _arcsine(grid_bits, terms), fused=fused)
        for depth in (3, 4):
            yield Fits.arctangent.entry(FLOAT64, _arctangent(grid_bits, terms, depth), str(depth), fused=fused)
    # float32 words are for op sets with FMA. A table of 32 entries is permuted in one instruction with AVX-512.
    yield Fits.fast_exp.entry(FLOAT32, _fast_exp(FLOAT32, index_bits=5, terms=3, fused=True))
    yield Fits.exp.entry(FLOAT64, Taylor(taylor_words(lambda n: 1 / gmpy2.factorial(n + 2), 0.501 * ln2)))
    yield Fits.log.entry(FLOAT64, Taylor(taylor_words(lambda n: (-1) ** (n + 1) / gmpy2.mpfr(n + 2), 2.0**-6)))
    for stored, odd in ((Fits.sine, 1), (Fits.cosine, 0)):
        yield stored.entry(FLOAT64, _in_turns(odd))


def _in_turns(odd: int) -> Taylor:
    def coefficient(n: int) -> Real:
        return (-1) ** n * (2 * gmpy2.const_pi()) ** (2 * n + odd) / gmpy2.factorial(2 * n + odd)

    return Taylor(taylor_words(coefficient, 0.1251**2))


def _fast_exp(fmt: Format, index_bits: int, terms: int, *, fused: bool) -> FastExp:
    """2**(j / N) = T e**d with T a float."""
    step, u = scaled(gmpy2.log(2), -index_bits), 2.0**-fmt.precision
    reach = step / 2 * 1.001
    powers = [fmt.round(gmpy2.exp(j * step)) for j in range(1 << index_bits)]
    fit = fit_polynomial(lambda r: (gmpy2.expm1(r) - r) / r**2, lambda r: r**2, (-reach, reach), terms, fmt)
    whole_bits = fmt.bits - fmt.precision + index_bits
    pieces = cut_at(step, fmt, [-index_bits - fmt.precision + (0 if fused else whole_bits)])
    # Ten roundings of the quadratic term, and six of the reduced argument's low word; T is under 2.
    error = 2 * (1.01 * fit.error + u * (10 * reach**2 / 2 + 6 * (scaled(pieces[1], whole_bits) + 2 * u)))
    cubic = fit_polynomial(
        lambda r: (gmpy2.expm1(r) - r - r**2 / 2) / r**3, lambda r: r**2, (-reach, reach), terms, fmt
    )
    # The result is about T r or more. Twelve roundings touch the cubic term; the low word grows only with the result.
    cubic_error = 1.05 * (cubic.error + u * (12 * reach**2 / 6 + 6 * scaled(pieces[1], whole_bits)))
    columns = tuple(powers), tuple(fmt.round(j * step - gmpy2.log(power)) for j, power in enumerate(powers))
    inverse = fmt.round(1 / step)
    return FastExp(columns, inverse, pieces, fit.coefficients, float(error), cubic.coefficients, float(cubic_error))


def _in_square(target: Curve, reach: Real, terms: int) -> Fit:
    return fit_polynomial(in_square(target), lambda z: z, (0, reach**2), terms, FLOAT64)


def _fast_sine(grid_bits: int, terms: int) -> FastSine:
    """Builds two words each of the value and slope, of cos and then of sin, at each a = j / 2**grid_bits in [-1, 1)."""
    size, reach = 2 << grid_bits, scaled(1, -grid_bits - 1)
    angles = [scaled(j - size if 2 * j >= size else j, -grid_bits) for j in range(size)]
    pairs = [pair for a in angles for pair in ((gmpy2.cos(a), -gmpy2.sin(a)), (gmpy2.sin(a), gmpy2.cos(a)))]
    rows = [[*expansion(value, FLOAT64, 2), *expansion(slope, FLOAT64, 2)] for value, slope in pairs]
    rows[1][0] = -0.0  # so that sin(-0.0) keeps its sign
    cosine = _in_square(lambda d: (gmpy2.cos(d) - 1) / d**2, reach, terms)
    sine = _in_square(lambda d: (gmpy2.sin(d) - d) / d**3, reach, terms)
    # The result is at least half the table's value, and at least the slope times d. Eleven roundings touch both terms.
    error = 1.01 * (2 * cosine.error + sine.error + 11 * U * reach**2 * (1 + 1 / 6))
    return FastSine(tuple(zip(*rows, strict=True)), cosine.coefficients, sine.coefficients, float(error))


def _arctangent(grid_bits: int, terms: int, depth: int) -> Arcs:
    reach = scaled(0.501, -grid_bits)
    series = taylor_words(lambda n: (-1) ** (n + 1) / gmpy2.mpfr(2 * n + 3), reach**2, depth, reach**2)
    return _arcs(gmpy2.atan, grid_bits, 1, depth, reach, terms, series)


def _arcsine(grid_bits: int, terms: int) -> Arcs:
    def coefficient(n: int) -> Real:
        return gmpy2.comb(2 * n + 2, n + 1) / gmpy2.mpfr(4 ** (n + 1) * (2 * n + 3))

    # Half a step of the sine is that much of the angle.
    reach, last = scaled(0.71, -grid_bits) + 1.1 * 4.0**-grid_bits, gmpy2.sqrt(0.5)
    arcs = _arcs(gmpy2.asin, grid_bits, last, 3, reach, terms, taylor_words(coefficient, reach**2, 3, reach**2))
    return arcs._replace(cosines=_on_grid(lambda sine: gmpy2.sqrt(1 - sine**2), grid_bits, last, 3))


def _arcs(f: Curve, grid_bits: int, last: Real, depth: int, reach: Real, terms: int, series: Columns) -> Arcs:
    """The result is about t or more. Twelve roundings touch the cubic term, of which three are t's own."""
    fit = _in_square(lambda t: (f(t) - t) / t**3, reach, terms)
    error = 1.05 * (fit.error + 12 * U * reach**2 * abs(series[0][0]))
    return Arcs(2.0**-grid_bits, _on_grid(f, grid_bits, last, depth), (), fit.coefficients, float(error), series)


def _on_grid(f: Curve, grid_bits: int, last: Real, depth: int) -> Columns:
    """Returns the words of f at the grid's points from 0 to the one nearest the last, and zeros up to a power of
    two.
    """
    top = int(gmpy2.rint(scaled(last, grid_bits)))
    values = (f(scaled(j, -grid_bits)) if j <= top else gmpy2.mpfr(0) for j in range(1 << top.bit_length()))
    return tuple(zip(*(expansion(value, FLOAT64, depth) for value in values), strict=True))


def piece_entries(stored: Stored[Pieces], f: Curve, binades: int) -> Entries:
    """Fits the rows for `by_pieces`: 256 rows for a fast path, or 32 without FMA, and 16 for a slow one."""
    for variant, fused, rows, bits in (("", True, 256, 66), ("", False, 32, 66), ("slow", True, 16, 147)):
        split_bits = (rows // binades).bit_length() - 1
        yield stored.entry(FLOAT64, Pieces(*in_pieces(f, binades, split_bits, bits)), variant, fused=fused)
