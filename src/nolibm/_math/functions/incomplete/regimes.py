"""The three ways to the smaller tail of a beta distribution at x <= 1/2, or of a gamma distribution, whose b is None.

README.md derives them. Each returns the tail as a factor and an exponent, so that nothing underflows.
"""

from collections.abc import Sequence
from typing import NamedTuple

from nolibm._core.formats import BOOL
from nolibm._core.ir import Value, loop, maximum, minimum, where
from nolibm._math.blocks.bits import round_to_step
from nolibm._math.blocks.division import divide, reciprocal
from nolibm._math.blocks.doubleword import fast_two_sum, horner_double, two_product
from nolibm._math.blocks.multiword import add_words, cancelled_sum
from nolibm._math.blocks.polynomial import horner, mul_add
from nolibm._math.blocks.precise.logarithms import log
from nolibm._math.blocks.precise.number import Precise, select
from nolibm._math.blocks.precise.powers import expm1
from nolibm._math.blocks.precise.tables import Columns, numbers
from nolibm._math.blocks.roots import square_root
from nolibm._math.blocks.rows import Rows, by_rows
from nolibm._math.constants import Stored
from nolibm._math.functions.incomplete import stirling
from nolibm._math.functions.incomplete.iterations import continued_fraction, series, subroutine
from nolibm._math.functions.incomplete.stirling import NEAR, correction, double, growth, near_deviance

SMALL = 1.5  # the series takes an a and a b x up to here
LARGE, WIDTH = 24.0, 0.3  # the expansion takes shapes from here, if |d| is within this share of the smaller
WHOLE = 64  # whole shapes up to this sum are summed outright; beyond, no value near the mean is a float
_SERIES_TERMS = range(4, 64)  # 2**-k / k must fall to the tolerance
_FRACTION_TERMS = 96  # the slowest case is an upper tail at b x = SMALL, with 78
_CLOSE = 2.0**-57  # the terms after one of this share of the fraction add up to under three times as much


class Expansions(NamedTuple):
    inverse_gamma: Columns  # (1 / Gamma(1 + a) - 1) / a, up to SMALL
    temme: Columns  # F_1, F_2, ... as polynomials in the square of the skew, which also multiplies the odd ones
    temme_of_gamma: tuple[float, ...]  # their values at a skew of 1


class Fits:
    expansions = Stored(Expansions)
    mills = Stored(Rows)  # ndtr(-z) exp(z**2 / 2)


class Point(NamedTuple):
    """This holds x = (hi + lo) 2**doublings, where hi is far from underflow even if x is not."""

    hi: Value
    lo: Value
    doublings: Value

    @property
    def lifted(self) -> Precise:
        return double(self.hi, self.lo)

    @property
    def power(self) -> Value:
        """Returns 2**doublings, or 0 where that is not normal."""
        fmt = self.hi.format
        biased = round_to_step(maximum(-fmt.bias, minimum(fmt.bias, self.doublings)), offset=fmt.bias).counter
        return (biased << fmt.mantissa_bits).bitcast(fmt)

    def times(self, b: Value | None = None) -> Precise:
        return self.lifted.scaled(self.power) if b is None else self.lifted * (b * self.power)

    def log(self, lifted: Precise) -> Precise:
        """Computes the logarithm of a multiple of x, given that multiple of hi + lo."""
        return log(lifted) + lifted.of(numbers().ln2) * self.doublings


class Tail(NamedTuple):
    """This holds the tail T = (hi + lo) exp(exponent + exponent_lo), which is under 2/3."""

    hi: Value
    lo: Value
    exponent: Value
    exponent_lo: Value
    is_upper: Value
    hazard: Value
    """This is |d log T / dw|, where w is logit x for a beta distribution, and log x for a gamma distribution."""
    excess: Value
    """This is d = (a + b) x - a, or x - a, which is 0 at the mean."""


def _excess(a: Value, b: Value | None, x: Point) -> Precise:
    """Computes d, with a small relative error however far it cancels."""
    if b is None:
        return (x.times() - a).tidy()
    products = [(*two_product(shape * x.power, x.hi), shape * x.power * x.lo) for shape in (a, b)]
    return double(*fast_two_sum(*cancelled_sum(add_words(3, [-a], *products))))


@subroutine
def by_series(a: Value, b: Value | None, *point: Value) -> Sequence[Value]:
    """I = b / (a + b) exp(v) (1 + e), where v and e are multiples of a. So 1 - I keeps its digits at a tiny a."""
    x = Point(*point)
    own, scaled = (double(a.const(0)), x.times()) if b is None else (x.times(), x.times(b))

    def step(k: Value, power: Value, total: Value, a: Value, own: Value, scaled: Value) -> Sequence[Value]:
        term = power * divide(mul_add(k, own, -scaled), k * (a + k))
        return term, term * (a + k), mul_add(term, a + k, total)

    # The k-th term is (1 - b) ... (k - b) x**k / (k! (a + k)). The first three cancel, so they take two words.
    factor = -scaled if b is None else own - scaled
    product, total, density = factor, factor / (factor.of(a) + 1), 1 + factor.hi
    for k, factorial in ((2, 2), (3, 6)):
        factor = factor if b is None else factor + own
        product = product * factor
        total, power = total + product / ((total.of(a) + k) * factorial), product.hi * (1 / factorial)
        density = density + power
    rest, (_, density) = series(_SERIES_TERMS, step, [power, density], [a, own.hi, scaled.hi], a.const(2.0**-59))
    of_sum = (total + double(*rest)) * a
    of_gamma = double(*horner_double(double(a).double, Fits.expansions(a).inverse_gamma)) * a
    e = of_sum + of_gamma + of_sum * of_gamma

    if b is None:
        v, excess = (x.log(x.lifted) * a).tidy(), scaled.hi - a
    else:
        c, n = e.of(b) + 1, e.of(b) + a
        v, excess = (x.log(x.lifted * (c + a)) * a + growth(c, a)).tidy(), mul_add(a, own.hi - 1, scaled.hi)
        density = density * (1 - own.hi)
    power_of_v = expm1(select(v.hi > -40, v, -40.0))
    rise = power_of_v.value.tidy().scaled(power_of_v.power())
    lower, upper, mass = e + 1, -(rise + e + rise * e), a * (1 + of_gamma.hi) * density
    if b is not None:
        share = n.of(b) / n
        lower, upper, mass = share * lower, n.of(a) / n + share * upper, share.hi * mass
    is_upper = upper.tidy().hi < 0.5
    value = select(is_upper, upper, lower).tidy()
    hazard = divide(where(is_upper, mul_add(mass, rise.hi, mass), mass), value.hi)
    return Tail(*value.double, *select(~is_upper, v, 0.0).double, is_upper, hazard, excess)


@subroutine
def _mass(a: Value, b: Value | None, *point: Value) -> Sequence[Value]:
    """Computes x**a (1 - x)**b / B(a, b), or x**a exp(-x) / Gamma(a), as a factor and an exponent; and then d."""
    x = Point(*point)
    d = _excess(a, b, x)
    c = d.of(a) + 1
    if b is None:
        exponent = x.log(x.lifted / c) * a - (d - 1) - correction(c.hi)
        factor = d.of(a) / c.tidy().sqrt()
    else:

        def deviance(shape: Value, d: Precise, log: Precise) -> Precise:
            is_near = abs(d.hi) < NEAR * mul_add(shape, 2, d.hi + 2)
            return select(is_near, near_deviance(shape, 1, d), d - log * shape)

        own, n = x.times(), d.of(a) + b
        other, whole = own.of(1).plus(-own, ordered=True), n + 1
        ratio = whole / (d.of(b) + 1)
        first = deviance(a, (d - other).tidy(), x.log(x.lifted * (whole / c)))
        second = deviance(b, (-d - own).tidy(), log(other * ratio))
        exponent = -(first + second) + (correction(whole.hi) - correction(c.hi) - correction(b + 1))
        factor = (ratio / c).sqrt() * (d.of(b) / n * a)
    return *(factor * stirling.Fits.stirling(a).inverse_root).words, *exponent.tidy().words, *d.words


def _beta_terms(n: Value, r: Value, p: Value, s: Value, qs: Value, ns: Value, first: Value) -> Sequence[Value]:
    """These are the terms for I_s(p, q), by DiDonato and Morris. r is 1 / (p + 2 n - 1), and ns is (p + q) s."""
    following, w = reciprocal(p + mul_add(n, 2, 1)), mul_add(-n, s, qs) * (n * r)
    above = ((p + (n - 1)) * r) * (mul_add(n - 1, s, ns) * w)
    return above, mul_add((p + n) * following, mul_add(n, 2 - s, first), n + w), following


def _legendre_terms(n: Value, a: Value, first: Value) -> Sequence[Value]:
    """These are the limits of `_beta_terms` for a gamma distribution's upper tail."""
    return n * (a - n), mul_add(n, 2, first)


@subroutine
def by_fraction(upper: bool, a: Value, b: Value | None, *point: Value) -> Sequence[Value]:
    """The tail on the side of the mean where x lies is the mass over a continued fraction, which is its hazard."""
    x = Point(*point)
    hi, lo, exponent, exponent_lo, *words = _mass(a, b, *point)
    d = double(*words)
    first = ((d if upper else -d) + 1).tidy()
    if upper and b is None:
        head = first
        rest = continued_fraction(_FRACTION_TERMS, _legendre_terms, [], [a, first.hi], head.hi * _CLOSE)
    else:
        own = first.of(0.0) if b is None else x.times()
        p, s, qs = a, own, x.times(b)
        if upper and b is not None:
            p, s = b, own.of(1).plus(-own, ordered=True)
            qs = s * a
        ns, share = qs if b is None else (s * p + qs).tidy(), first.of(p) / (first.of(p) + 1)
        head, third = first * share, first.of(p) + 3
        leading = [  # near the mean, their errors are hardly damped
            share * (ns / (first.of(p) + 1)) * (qs - s),
            (first.of(p) + 1) / third * ((ns + s) / third) * (qs - s.scaled(2)).scaled(2),
        ]
        given = p, s.hi, qs.tidy().hi, ns.hi, first.hi
        rest = continued_fraction(_FRACTION_TERMS, _beta_terms, [reciprocal(p + 1)], given, head.hi * _CLOSE, leading)
    hazard = (head + rest).tidy()
    return Tail(*(double(hi, lo) / hazard).double, exponent, exponent_lo, a.const(upper, BOOL), hazard.hi, d.hi)


@subroutine
def by_expansion(a: Value, b: Value | None, *point: Value) -> Sequence[Value]:
    """This is Temme's uniform expansion: a normal tail at z, where z**2 / 2 is the deviance, and a correction."""
    c, d = Fits.expansions(a), _excess(a, b, Point(*point))
    is_upper = d.hi > 0
    sign = where(is_upper, 1.0, -1.0, a.type)
    if b is None:
        deviance, inverse_variance = near_deviance(a, 0, d), reciprocal(a)
        terms = [a.const(term) for term in c.temme_of_gamma]
    else:
        deviance, inverse_variance = near_deviance(a, 0, d) + near_deviance(b, 0, -d), reciprocal(a) + reciprocal(b)
        skew = divide(b - a, b + a)
        sign, terms = sign * skew, [horner(skew * skew, polynomial) for polynomial in c.temme]
    deviance, spread = deviance.tidy(), square_root(inverse_variance)
    z = select(deviance.hi > 2.0**-300, deviance.scaled(2), 2.0**-300).sqrt()

    # From the top down, C_(k-1) = F_k + (k + 1) C_(k+1) / variance. The correction is a polynomial with these terms.
    for k in reversed(range(len(terms) - 2)):
        terms[k] = mul_add(inverse_variance * (k + 2), terms[k + 2], terms[k])
    eta = z.hi * spread
    polynomial = mul_add(eta, horner(eta * eta, terms[1::2]), sign * horner(eta * eta, terms[::2]))
    scale = divide(a.const(stirling.Fits.stirling(a).inverse_root[0]), mul_add(inverse_variance, terms[1], 1))

    rows = Fits.mills(a)  # beyond them the tail is 0, but the root finder still needs to know roughly how fast it falls
    within = select(z.hi < rows.limit, z, rows.limit)
    mills = double(*by_rows(within.hi, rows, within.words[1]))
    mills = select(z.hi < rows.limit, mills, mills.scaled(divide(within.hi, z.hi)))
    value = double(*fast_two_sum(mills.hi, mul_add(spread * scale, polynomial, mills.words[1])))
    return Tail(*value.double, *(-deviance).double, is_upper, divide(scale, spread * value.hi), d.hi)


@subroutine
def by_binomial(upper: bool, a: Value, b: Value, x: Value) -> Sequence[Value]:
    """For whole shapes, I is x**a times the sum of C(a + k - 1, k) (1 - x)**k over k < b.

    In two words throughout, that gives every value which is a float exactly. It is also quicker than the regimes.
    """

    def step(k: Value, *words: Value) -> Sequence[Value]:
        power, term, total, x, y = (double(*words[i : i + 2]) for i in range(0, 10, 2))
        a, b = words[10:]
        power, term = select(k <= a, power * x, power), term * (y * where(k < b, a + (k - 1), 0.0) / k)
        return (k >= a) & (k + 1 >= b), k + 1, *power.words, *term.words, *(total + term).words

    one, zero = x.const(1), x.const(0)
    lower, higher = (x, zero), fast_two_sum(one, -x)
    given = [*higher, *lower, b, a] if upper else [*lower, *higher, a, b]
    _, *words = loop(WHOLE, step, [one, *[one, zero] * 3], given)
    product = double(*words[:2]) * double(*words[4:])
    return (product.hi + product.words[1],)
