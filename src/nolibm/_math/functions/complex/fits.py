"""The series for each precision that a recipe uses, and the constants of expm1's slowest path."""

from itertools import count

import gmpy2

from nolibm._core.formats import FLOAT32, FLOAT64
from nolibm._math.constants import Entries
from nolibm._math.constants.interpolation import through
from nolibm._math.constants.minimax import Curve, Real, evaluate
from nolibm._math.constants.pieces import cut_at, expansion, scaled
from nolibm._math.functions.complex.arithmetic import FINER, Cancelling, Fits, LogTwo, Precision, Series, Terms
from nolibm._math.functions.complex.elementary import LOWEST, TILT
from nolibm._math.functions.complex.recipes import in_float64, in_two_words

_SLACK = 1.002  # a reduction picks its step from a rounded estimate
_FACTORIALS = 64


def constants() -> Entries:
    ln2 = gmpy2.const_log2()
    precisions = {in_float64(FLOAT32), in_float64(FLOAT32, FINER)}
    for fmt in (FLOAT32, FLOAT64):
        precisions |= {in_two_words(fmt), in_two_words(fmt, FINER)}
        # e**x sin y can be finite until 2**n spans the whole range, so n has one bit more than an exponent.
        yield Fits.log_two.entry(fmt, LogTwo(cut_at(ln2, fmt, [fmt.bits + 1 - 2 * fmt.precision])))
        with gmpy2.context(precision=400):
            rows = [expansion(1 / gmpy2.factorial(k), fmt, 4) for k in range(_FACTORIALS)]
            words = expansion(gmpy2.const_log2(), fmt, 5), expansion(2 * gmpy2.const_pi(), fmt, 4)
        yield Fits.cancelling.entry(fmt, Cancelling(*words, tuple(zip(*rows, strict=True))))
    quarter, doubling = gmpy2.const_pi() / 4, ln2 / 2
    for precision in precisions:
        series = Series(
            sin=_fit(lambda t: gmpy2.sin(t) / t, 1, quarter, precision),
            cos=_fit(lambda t: (gmpy2.cos(t) - 1) / t**2, -0.5, quarter, precision),
            sinh=_fit(lambda t: gmpy2.sinh(t) / t, 1, doubling, precision),
            cosh=_fit(lambda t: (gmpy2.cosh(t) - 1) / t**2, 0.5, doubling, precision, weight=doubling / 2),
            atan=_fit(lambda t: gmpy2.atan(t) / t, 1, gmpy2.mpfr(TILT), precision),
            atanh=_fit(lambda t: gmpy2.atanh(t) / t, 1, gmpy2.mpfr((1 - LOWEST) / (1 + LOWEST)), precision),
        )
        yield Fits.series.entry(precision.working, series, precision.variant)


def _fit(f: Curve, first: float, reach: Real, precision: Precision, weight: Real = 1) -> Terms:
    """Returns the shortest series in t**2 that starts with `first` and is good to the precision's bits.

    It interpolates f at Chebyshev's points. `weight` is f's greatest share of the sum that it joins. A coefficient has
    two words if the rounding of its term would count.
    """
    end, aim = (reach * _SLACK) ** 2, scaled(abs(first) / weight, -precision.bits)

    def points(number: int, shift: float) -> list[Real]:
        return [end * (1 + gmpy2.cos(gmpy2.const_pi() * (k + shift) / number)) / 2 for k in range(number)]

    for length in count(1):
        nodes = points(length, 0.5)
        terms = [gmpy2.mpfr(first), *through(nodes, [(f(gmpy2.sqrt(z)) - first) / z for z in nodes])]
        if max(abs(evaluate(terms, z) - f(gmpy2.sqrt(z))) for z in points(length, 0)) < aim:
            break
    is_long = [k == 0 or scaled(abs(term) * end**k, -precision.working.precision) > aim for k, term in enumerate(terms)]
    return tuple(
        expansion(term, precision.working, precision.depth if long else 1)
        for term, long in zip(terms, is_long, strict=True)
    )
