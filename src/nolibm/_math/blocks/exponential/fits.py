"""The steps that reduce an exponent, and the polynomial for e**r on half a step to each side."""

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64, Format
from nolibm._math.blocks.exponential import Base, Fits, LogTwo
from nolibm._math.blocks.polynomial import Polynomial
from nolibm._math.constants import Entries
from nolibm._math.constants.minimax import Curve, Real, fit_polynomial
from nolibm._math.constants.pieces import cut_at, expansion


def constants() -> Entries:
    ln2 = gmpy2.const_log2()
    for fmt, terms in ((FLOAT32, 5), (FLOAT64, 10)):
        for name, log in (("2", ln2), ("e", gmpy2.mpfr(1)), ("10", gmpy2.log(10))):
            yield from (Fits.base.entry(fmt, _base(fmt, log, fused), name, fused=fused) for fused in (True, False))
        fit = fit_polynomial(excess(2), lambda r: r * in_ulps(r), (-half_step(), half_step()), terms, fmt)
        yield Fits.natural.entry(fmt, Polynomial(fit.coefficients))
    yield Fits.log_two.entry(FLOAT64, LogTwo(cut_at(ln2, FLOAT64, [-42, -84, -126]), expansion(1 / ln2, FLOAT64, 3)))


def half_step() -> Real:
    """Returns the largest |r| in base e. The slack covers the roundings that pick n, which move it by under 2**-15."""
    return gmpy2.const_log2() * (0.5 + 2.0**-14)


def _base(fmt: Format, log: Real, fused: bool) -> Base:
    step = gmpy2.const_log2() / log
    count_bits = fmt.bits - fmt.precision  # |n| <= bias + precision + 2 fits the exponent field's width
    return Base(
        inverse=fmt.round(1 / step),
        step=expansion(step, fmt, 2) if fused else cut_at(step, fmt, [count_bits - fmt.precision]),
        log=expansion(log, fmt, 2),
        normal_limit=float(gmpy2.floor(-fmt.emin * step)),
        far_limit=float(gmpy2.ceil((fmt.bias + fmt.precision) * step)),
    )


def in_ulps(r: Real) -> Real:
    """Returns r, in ULP of the power, which are twice as wide above 1."""
    return r if r < 0 else r / 2


def excess(degree: int) -> Curve:
    """Returns the series of e**r from its term of this degree on, divided by that power."""
    return lambda r: (gmpy2.exp(r) - sum(r**k / gmpy2.fac(k) for k in range(degree))) / r**degree
